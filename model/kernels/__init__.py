"""What compiled kernels are made of: array types, numba's settings and vectors."""
