"""The network and its beam search as numba kernels. Tests hold each to the torch reference."""
