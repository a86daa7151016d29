"""Leica's PTX: scans as grids of points, each with the transform that registers it."""

import re

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Floats
from .content import ReadLimits, ShapeFile, check_parts, check_room, scan
from .words import Words, plain_text

# A scan's columns, its rows, the scanner's position and three axes, and a matrix.
_HEADER_WIDTHS = np.array([1, 1, 3, 3, 3, 3, 4, 4, 4, 4])
_MATRIX_ROWS = slice(6, 10)


def read(data: bytes, limits: ReadLimits) -> ShapeFile:
    text = plain_text(data)
    words = Words(
        text.replace(b",", b" ") if re.search(rb"\.\d+,|,\d+,", text[:4096]) else text.replace(b";", b" ")
    )
    scans, missing, row, total = [np.empty((0, 3))], [np.empty(0, bool)], 0, 0
    while row < len(words.rows):
        check_parts(len(scans), "scans")
        first = row + len(_HEADER_WIDTHS)
        header = words.rows[row:first]
        fits = words.widths[row:first] == _HEADER_WIDTHS[: len(header)]
        words.require(fits, header, "a PTX scan starts with its columns, its rows, and 8 lines of its pose")
        check_room(first, "lines", len(words.rows))
        columns, rows = words.integers(header[:2]).tolist()
        if min(columns, rows) < 1:
            raise InvalidFileError(f"{words.line(header[0])}: the scan has no points")
        check_room(columns * rows, "points", len(words.rows) - first)
        limits.check_vertices(total := total + columns * rows)
        row = first + columns * rows
        firsts = words.rows[first:row]
        words.require(words.widths[first:row] >= 3, firsts, "a point needs three coordinates")
        points = words.coordinates(firsts[:, None] + np.arange(3))
        missing.append(
            np.count_nonzero(points, axis=1) == 0
        )  # a beam that did not return is written as 0 0 0
        scans.append(_registered(points, words.coordinates(header[_MATRIX_ROWS, None] + np.arange(4))))
    return scan(np.concatenate(scans), np.concatenate(missing))


def _registered(points: Floats, matrix: Floats) -> Floats:
    """The translation belongs in the last row, but some programs write it in the last column."""
    if matrix[:3, 3].any() and not matrix[3, :3].any():
        matrix = matrix.T
    return points @ matrix[:3, :3] + matrix[3, :3]
