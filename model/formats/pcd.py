"""The Point Cloud Library's PCD: text, binary and compressed."""

import re
import struct
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Array, Flags
from .content import ReadLimits, ShapeFile, check_room, scan
from .words import Words, plain_text

_LONGEST_HEADER = 1 << 16
_DATA_LINE = re.compile(rb"^[ \t]*+DATA[ \t]++(ascii|binary_compressed|binary)[ \t]*+\r?\n", re.I | re.M)
_TYPES = {"f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"}
# LZF's longest match is 264 bytes, and takes 3.
_BEST_RATIO = 88


class _Header(NamedTuple):
    points: int
    is_organised: bool
    axes: list[int]  # the fields x, y and z
    types: list[str]
    columns: list[int]  # the values before each field, then of a whole point
    offsets: list[int]  # the same in bytes


def read(data: bytes, limits: ReadLimits) -> ShapeFile:
    last = _DATA_LINE.search(data, 0, _LONGEST_HEADER)
    if not last or last[1].lower() == b"ascii":
        data = plain_text(data)
        last = _DATA_LINE.search(data, 0, _LONGEST_HEADER)
    if not last:
        raise InvalidFileError("the file is not PCD: no line says DATA ascii, binary or binary_compressed")
    header = _parse_header(plain_text(data[: last.start()]).decode())
    if not header.points:
        raise InvalidFileError("the file has no vertices")
    read_points = {b"ascii": _text, b"binary": _binary, b"binary_compressed": _compressed}[last[1].lower()]
    points = read_points(data, last.end(), header, limits)
    return scan(points, _lack_position(points, header))


def _lack_position(points: Array, header: _Header) -> Flags:
    """A depth frame may keep a pixel's x and y. Anywhere else, a NaN beside numbers is damage."""
    return np.isfinite(points).sum(axis=1) < (3 if header.is_organised else 1)


def _parse_header(text: str) -> _Header:
    entries = {words[0]: words[1:] for words in map(str.split, text.lower().splitlines()) if words}
    fields = entries.get("fields") or entries.get("columns", [])
    if not {"x", "y", "z"} <= set(fields):
        raise InvalidFileError("the PCD header's FIELDS line lacks one of x, y and z")

    def numbers(key: str, default: list[int]) -> list[int]:
        words = entries.get(key, list(map(str, default)))
        if len(words) != len(default) or not all(word.isdecimal() and len(word) < 13 for word in words):
            raise InvalidFileError(
                f"the PCD header's {key.upper()} line needs {len(default)} whole number(s)"
            )
        return list(map(int, words))

    sizes, counts = numbers("size", [4] * len(fields)), numbers("count", [1] * len(fields))
    kinds = entries.get("type", ["f"] * len(fields))
    types = [f"{kind}{size}" for kind, size in zip(kinds, sizes, strict=False)]
    axes = [fields.index(axis) for axis in "xyz"]
    if len(kinds) != len(fields) or not all(types[axis] in _TYPES and counts[axis] == 1 for axis in axes):
        raise InvalidFileError("the PCD header's TYPE, SIZE and COUNT do not make x, y and z one number each")
    (points,) = numbers("points", [numbers("width", [0])[0] * numbers("height", [1])[0]])
    widths = (size * count for size, count in zip(sizes, counts, strict=True))
    return _Header(
        points, numbers("height", [1])[0] > 1, axes, types, [0, *accumulate(counts)], [0, *accumulate(widths)]
    )


def _text(text: bytes, start: int, header: _Header, limits: ReadLimits) -> Array:
    words = Words(text, start)
    check_room(header.points, "points", len(words.rows))
    limits.check_vertices(header.points)
    words.require_end(header.points)
    rows, columns = words.rows[: header.points], np.take(header.columns, header.axes)
    complete = words.widths[: header.points] >= header.columns[-1]
    words.require(complete, rows, "a point has fewer values than the header declares")
    points = words.coordinates(rows[:, None] + columns, allow_nan=True)
    sound = np.isfinite(points).all(axis=1) | _lack_position(points, header)
    words.require(sound, rows, "a coordinate is NaN or infinite")
    return points


def _binary(data: bytes, start: int, header: _Header, limits: ReadLimits) -> Array:
    stride = header.offsets[-1]
    check_room(header.points, "points", (len(data) - start) // stride)
    limits.check_vertices(header.points)
    return np.column_stack(
        [
            np.ndarray(header.points, "<" + header.types[axis], data, start + header.offsets[axis], stride)
            for axis in header.axes
        ]
    )


def _compressed(data: bytes, start: int, header: _Header, limits: ReadLimits) -> Array:
    """One LZF block, which holds all values of one field and then all of the next."""
    import lzf

    check_room(start + 8, "bytes", len(data))
    packed_size, size = struct.unpack_from("<II", data, start)
    check_room(packed_size, "compressed bytes", len(data) - start - 8)
    check_room(header.points, "points", min(size, packed_size * _BEST_RATIO) // header.offsets[-1])
    limits.check_vertices(header.points)
    size = header.points * header.offsets[-1]
    limits.check_bytes(size)
    try:
        fields = lzf.decompress(data[start + 8 : start + 8 + packed_size], size)
    except (ValueError, OverflowError):
        fields = None
    if fields is None or len(fields) != size:
        raise InvalidFileError("the compressed points are damaged, or do not match the header")
    return np.column_stack(
        [
            np.frombuffer(
                fields, "<" + header.types[axis], header.points, header.offsets[axis] * header.points
            )
            for axis in header.axes
        ]
    )
