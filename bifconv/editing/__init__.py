"""Safe edits to a BIF. Each gives a new one, with every offset repaired and read back."""
