"""Data: the layout of each BIF version, the chip table, and the JSON Schemas."""
