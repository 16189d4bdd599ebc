"""The SQLite catalogue of an archive, and its report."""
