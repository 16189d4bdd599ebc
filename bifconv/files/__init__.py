"""The file system: walking inputs, and the one place that writes outputs."""
