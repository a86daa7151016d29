"""Files that name vertices or give each a number: regions, costs, labels and values."""

from .meaning import read_labels, read_values, read_vertices

__all__ = ["read_labels", "read_values", "read_vertices"]
