"""Decoders that turn bytes and an architecture into instructions."""
