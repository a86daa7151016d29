"""Answers as files that other tools open. A file's extension names its format."""

from .lines import LINE_OUTPUTS, PATH_OUTPUTS, save_lines, save_path
from .ply import write_ply
from .shapes import SHAPE_OUTPUTS, save_shape

__all__ = [
    "LINE_OUTPUTS",
    "PATH_OUTPUTS",
    "SHAPE_OUTPUTS",
    "save_lines",
    "save_path",
    "save_shape",
    "write_ply",
]
