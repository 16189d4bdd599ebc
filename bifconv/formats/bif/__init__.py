"""BIF 2.0 to 3.1: telling them apart, naming their symbols, and grouping those into kernels."""
