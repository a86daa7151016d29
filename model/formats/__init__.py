"""Turns a file's bytes into vertices and triangles, keeping the file's vertex numbers."""

from graphwalks.formats.content import Geometry
from graphwalks.formats.dispatch import EXTENSIONS, is_supported, read, read_file
from graphwalks.formats.ply import write_ply

__all__ = ["EXTENSIONS", "Geometry", "is_supported", "read", "read_file", "write_ply"]
