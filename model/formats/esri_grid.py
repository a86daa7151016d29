"""An ESRI or GRASS elevation grid as a terrain: a vertex at each cell's centre, row by row from the north."""

import re

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Flags, Floats, Ints
from . import georeference
from .content import ReadLimits, ShapeFile, as_vertices, check_room
from .words import Words

_KEYS = (
    rb"n?cols|n?rows|[xy]ll(?:corner|cent(?:er|re))|cellsize|d[xy]|nodata(?:_value)?"
    rb"|north|south|east|west|null|multiplier"
)
_ENTRY = re.compile(rb'^[ \t"]*+(' + _KEYS + rb')"?[\s:=;,"]++([^\s;"]+?)[ \t;,"]*+$', re.I | re.M)
_SEPARATORS = bytes.maketrans(b';"|', b"   ")
_LONGEST_HEADER = 4096
_DEFAULT_NO_DATA = -9999
# No ground rises by this many cell widths from one cell to the next on average.
_TOO_STEEP = 20


def is_grid(text: bytes) -> bool:
    keys = {entry[1].lower().removeprefix(b"n") for entry in _ENTRY.finditer(text, 0, _LONGEST_HEADER)}
    return bool(keys & {b"cols", b"rows"}) and len(keys) > 2


def read(text: bytes, limits: ReadLimits) -> ShapeFile:
    entries = list(_ENTRY.finditer(text, 0, _LONGEST_HEADER))
    header = {entry[1].decode().lower().replace("centre", "center"): entry[2] for entry in entries}
    rows, columns = _number(header, "nrows", "rows"), _number(header, "ncols", "cols")
    if min(rows, columns) < 2 or rows % 1 or columns % 1:
        raise InvalidFileError("a grid needs whole numbers of rows and columns, two or more of each")
    rows, columns = int(rows), int(columns)
    heights = _heights(text, entries[-1].end(), header, rows * columns, limits).reshape(rows, columns)
    known = ~np.isnan(heights)
    faces = _triangles(heights, known)
    if not len(faces):
        raise InvalidFileError("the grid has no three adjacent cells with data")
    (west, width), (south, depth) = _axis(header, "x", columns), _axis(header, "y", rows)
    x, y = np.meshgrid(west + width * np.arange(columns), south + depth * np.arange(rows)[::-1])
    # A cell without data is in no face. It lies at the lowest height, which leaves the bounds as they are.
    vertices = as_vertices(np.dstack([x, y, np.where(known, heights, heights[known].min())]).reshape(-1, 3))
    if max(width, depth) <= 1 and georeference.fits_degrees(vertices):
        rise = np.ptp(vertices[faces, 2], axis=1).mean()
        if rise > _TOO_STEEP * max(width, depth):
            raise georeference.in_degrees(
                f"as heights that differ by {rise:.3g} across cells of {width:g} show"
            )
    return ShapeFile(vertices, faces, terrain=True)


def _number(header: dict[str, bytes], *keys: str) -> float:
    key = next((key for key in keys if key in header), None)
    try:
        number = float(header[key].replace(b",", b".")) if key else np.nan
    except ValueError:
        number = np.nan
    if not np.isfinite(number):
        raise InvalidFileError(f"the grid's header needs a number for {key or ' or '.join(keys)}")
    return number


def _axis(header: dict[str, bytes], axis: str, count: int) -> tuple[float, float]:
    """The centre of the lowest cell, and the size of a cell."""
    low, high = ("west", "east") if axis == "x" else ("south", "north")
    start = _number(header, f"{axis}llcenter", f"{axis}llcorner", low)
    size = (
        (_number(header, high) - start) / count if high in header else _number(header, f"d{axis}", "cellsize")
    )
    if size <= 0:
        raise InvalidFileError("the grid's cells must have a size above 0")
    return start if f"{axis}llcenter" in header else start + size / 2, size


def _heights(text: bytes, start: int, header: dict[str, bytes], count: int, limits: ReadLimits) -> Floats:
    """NaN where a cell has no data."""
    check_room(count, "cells", (len(text) - start) // 2)
    limits.check_vertices(count)
    text = text.translate(_SEPARATORS).replace(b"*", b"nan")  # GRASS's mark for no data
    words = Words(text, start)
    if len(words) != count and b"," in text:
        words = Words(text.replace(b",", b" "), start)
    check_room(count, "cells", len(words))
    if len(words) > count:
        raise InvalidFileError(f"{words.line(count)}: the grid has more values than its header declares")
    heights = words.numbers(np.arange(count))
    key = next((key for key in ("nodata_value", "nodata", "null") if key in header), None)
    if key is None or header[key].lower() not in (b"*", b"nan", b"-nan"):
        no_data = _number(header, key) if key else _DEFAULT_NO_DATA
        # The header may give the lowest float with other digits than the cells do.
        heights[np.isclose(heights, no_data, rtol=1e-4 if abs(no_data) > 1e30 else 0, atol=0)] = np.nan
    return heights * _number(header, "multiplier") if "multiplier" in header else heights


def _triangles(heights: Floats, known: Flags) -> Ints:
    """Two for each square of cells with data, and one where a corner has none.

    A square is cut along its more level diagonal, which follows a ridge or a valley and does not cross it.
    """
    numbers = np.arange(heights.size, dtype=np.int32).reshape(heights.shape)
    corners = np.stack([numbers[:-1, :-1], numbers[1:, :-1], numbers[1:, 1:], numbers[:-1, 1:]], -1).reshape(
        -1, 4
    )
    rises = [np.abs(heights.take(corners[:, end]) - heights.take(corners[:, end + 2])) for end in (0, 1)]
    turned = np.isnan(rises[0]) | (rises[1] < rises[0])
    corners[turned] = np.roll(corners[turned], -1, axis=1)
    faces = corners[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return faces[known.take(faces).all(axis=1)]
