"""What each loader would do with a file."""
