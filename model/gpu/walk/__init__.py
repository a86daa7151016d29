"""The beam search as one Triton kernel. Tests hold it to the numba kernels and the torch reference."""
