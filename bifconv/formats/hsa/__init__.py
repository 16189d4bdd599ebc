"""HSA code objects, versions 1 to 6."""
