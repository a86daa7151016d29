"""Kernels for measuring jobs, built on the graph, the sweeps and the straightener."""
