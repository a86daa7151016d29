"""Bulk work on a CUDA device. Only `card` and what it imports need torch and Triton."""
