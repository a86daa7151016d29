"""Files in and out. Vertices always keep the numbers that they have in the file."""

from .content import Geometry, ShapeFile
from .dispatch import (
    EXTENSIONS,
    is_supported,
    metadata_of,
    packed,
    read,
    read_file,
    read_shape,
    read_shape_file,
)
from .per_vertex import read_labels, read_values, read_vertices
from .writing import LINE_OUTPUTS, PATH_OUTPUTS, SHAPE_OUTPUTS, save_lines, save_path, save_shape, write_ply

__all__ = [
    "EXTENSIONS",
    "LINE_OUTPUTS",
    "PATH_OUTPUTS",
    "SHAPE_OUTPUTS",
    "Geometry",
    "ShapeFile",
    "is_supported",
    "metadata_of",
    "packed",
    "read",
    "read_file",
    "read_labels",
    "read_shape",
    "read_shape_file",
    "read_values",
    "read_vertices",
    "save_lines",
    "save_path",
    "save_shape",
    "write_ply",
]
