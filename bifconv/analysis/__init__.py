"""Questions about one binary or two: what it is, what it holds, whether it would load."""
