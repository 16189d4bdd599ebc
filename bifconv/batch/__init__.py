"""Many files: walking inputs, running a function over them in a pool, and writing outputs."""
