"""Turns a file's bytes into vertices and triangles, keeping the file's vertex numbers."""

from .content import Geometry
from .dispatch import EXTENSIONS, is_supported, read, read_file
from .ply import write_ply

__all__ = ["EXTENSIONS", "Geometry", "is_supported", "read", "read_file", "write_ply"]
