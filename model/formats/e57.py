"""ASTM E57, through pye57: every scan in the file's order, placed by its pose."""

import numpy as np

from ..errors import InvalidFileError
from .content import ReadLimits, ShapeFile, scan
from .isolated import decode


def read(data: bytes, limits: ReadLimits) -> ShapeFile:
    if not data.startswith(b"ASTM-E57"):
        raise InvalidFileError("the file does not start with 'ASTM-E57', as E57 files do")
    points = decode("pye57", "E57", [data], limits)[0]["points"]
    return scan(points, np.isnan(points[:, 0]))
