"""STL, text and binary. It has no vertex numbers, so equal corners get one, by first appearance."""

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Floats
from ..kernels.copies import first_copies
from .content import Geometry, ReadLimits, check_room
from .words import Words, plain_text

_HEADER_SIZE = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
# The words that follow "outer", by their distance from it.
_LOOP = {1: b"loop", 2: b"vertex", 6: b"vertex", 10: b"vertex", 14: b"endloop"}
_COORDINATES = np.array([3, 4, 5, 7, 8, 9, 11, 12, 13])


def read(data: bytes, limits: ReadLimits) -> Geometry:
    # Binary files may start with "solid" too, but their count and attributes hold zero bytes.
    is_text = b"\0" not in plain_text(data[:1024]) and not _has_binary_size(data)
    corners = _text_corners(data) if is_text else _binary_corners(data)
    if not len(corners):
        raise InvalidFileError("the file has no triangles, or is not an STL file")
    geometry = _merge(corners)
    limits.check_vertices(len(geometry.vertices))
    return geometry


def _declared_count(data: bytes) -> int:
    return int.from_bytes(data[_HEADER_SIZE - 4 : _HEADER_SIZE], "little")


def _has_binary_size(data: bytes) -> bool:
    return len(data) == _HEADER_SIZE + _declared_count(data) * _FACET.itemsize


def _binary_corners(data: bytes) -> Floats:
    if len(data) < _HEADER_SIZE:
        raise InvalidFileError("the file is truncated: it ends inside the header of a binary STL file")
    count = _declared_count(data)
    room, rest = divmod(len(data) - _HEADER_SIZE, _FACET.itemsize)
    # Exporters that write a stream leave the count at zero.
    if count == 0 and rest == 0:
        count = room
    check_room(count, "triangles", room)
    if count < room and data[_HEADER_SIZE + count * _FACET.itemsize :].strip(b"\0 \r\n") and not rest:
        raise InvalidFileError(f"the header declares {count:,} triangles, but the file holds {room:,}")
    corners = np.frombuffer(data, _FACET, count, _HEADER_SIZE)["corners"].astype(np.float64)
    if not (finite := np.isfinite(corners)).all():
        raise InvalidFileError(f"triangle {finite.argmin() // 9} has a coordinate that is NaN or infinite")
    return corners.reshape(-1, 3)


def _text_corners(data: bytes) -> Floats:
    words = Words(plain_text(data))
    # A solid's name may have any word in it, so each keyword counts only with the word that follows it.
    outers, corners = (np.flatnonzero(words.match(slice(-1), keyword)) for keyword in (b"outer", b"vertex"))
    loops, corners = outers[words.match(outers + 1, b"loop")], corners[words.look_numeric(corners + 1)]
    corners = corners[~(words.match(corners - 1, b"solid") | words.match(corners - 1, b"endsolid"))]
    words.require(loops + max(_LOOP) < len(words), loops, "the file is truncated inside this facet")
    for distance, keyword in _LOOP.items():
        places = loops + distance
        problem = f"expected {keyword.decode()!r}; a facet has three vertices of three coordinates"
        words.require(words.match(places, keyword), places, problem)
    if len(corners) > 3 * len(loops):
        inside = np.isin(corners, loops[:, None] + _COORDINATES - 1)
        words.require(inside, corners, "a vertex stands outside 'outer loop'")
    if len(loops) and b"endsolid" not in words.text[words.starts[loops[-1]] :].lower():
        raise InvalidFileError(f"{words.line(len(words) - 1)}: the file is truncated: 'endsolid' is missing")
    return words.coordinates((loops[:, None] + _COORDINATES).reshape(-1, 3))


def _merge(corners: Floats) -> Geometry:
    firsts = first_copies(corners)
    is_first = firsts == np.arange(len(firsts))
    numbers = np.cumsum(is_first, dtype=np.int32) - 1
    return Geometry(corners[is_first] + 0.0, numbers[firsts].reshape(-1, 3))
