"""Many files: running a function over them in a pool, with one result for each."""
