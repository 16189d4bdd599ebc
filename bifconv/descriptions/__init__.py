"""YAML descriptions: building binaries from them, and dumping binaries to them."""
