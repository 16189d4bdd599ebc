"""Clang's offload bundles, plain and compressed, and the host programs that carry them."""
