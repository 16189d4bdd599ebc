"""What is known of the real files that the tests use. The files themselves belong to others."""
