"""Smoothing, large matrices, loops, angles, costs and the geodesic loss, beside their peers."""
