"""Geomview's OFF as text, with its variants that add colours, normals or texture coordinates."""

import re

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import spans
from .content import Geometry, ReadLimits, as_indices, as_vertices, check_room
from .polygons import split_counted, triangulate
from .words import Words, plain_text, without_comments

# The format makes the keyword optional, and ModelNet glues the counts to it.
_HEADER = re.compile(
    rb"\s*+(?:(?-i:n)OFF\s++[23]\s|(?P<letters>(?:ST)?C?N?C?)OFF)?"
    rb"\s*+(?P<vertices>\d{1,18})\s++(?P<faces>\d{1,18})(?P<edges>[ \t]++\d++)?(?=\s)",
    re.IGNORECASE,
)
# The numbers that each letter before OFF adds to a vertex.
_ATTRIBUTES = {b"N": 3, b"C": 4, b"ST": 2}


def read(data: bytes, limits: ReadLimits) -> Geometry:
    text = without_comments(plain_text(data))
    header = _HEADER.match(text)
    if not header:
        raise InvalidFileError(
            "the file does not start with 'OFF' and the numbers of vertices and faces; "
            "binary OFF and more than three dimensions are not read"
        )
    vertex_count, face_count = int(header["vertices"]), int(header["faces"])
    words = Words(text, header.end())
    try:
        return _by_rows(words, vertex_count, face_count, limits)
    except InvalidFileError as error:
        letters = (header["letters"] or b"").upper()
        width = 3 + sum(added for letter, added in _ATTRIBUTES.items() if letter in letters)
        try:
            return _by_words(words, int(not header["edges"]), width, vertex_count, face_count, limits)
        except InvalidFileError:
            raise error from None


def _by_words(
    words: Words, first: int, width: int, vertex_count: int, face_count: int, limits: ReadLimits
) -> Geometry:
    """With line breaks anywhere. No face may have a colour, which would pass for the next face."""
    end = first + vertex_count * width
    check_room(end, "numbers", len(words))
    sizes, corners = split_counted(words.integers(np.arange(end, len(words))), face_count)
    if (sizes < 3).any():
        raise InvalidFileError("a face needs at least three corners")
    limits.check_vertices(vertex_count)
    vertices = as_vertices(words.coordinates(np.arange(first, end, width)[:, None] + np.arange(3)))
    return Geometry(
        vertices, triangulate(vertices, sizes, as_indices(corners, vertex_count, lambda _: "a face"))
    )


def _by_rows(words: Words, vertex_count: int, face_count: int, limits: ReadLimits) -> Geometry:
    check_room(vertex_count, "vertices", len(words.rows))
    check_room(face_count, "faces", len(words.rows) - vertex_count)
    limits.check_vertices(vertex_count)
    end = vertex_count + face_count
    words.require_end(end)

    vertices = as_vertices(words.points(words.rows[:vertex_count], words.widths[:vertex_count]))

    rows = words.rows[vertex_count:end]
    sizes = words.integers(rows)
    complete = (sizes >= 0) & (sizes < words.widths[vertex_count:end])
    words.require(complete, rows, "a face has fewer corners than its first number declares")
    corner_words = spans(rows + 1, sizes)
    corners = as_indices(words.integers(corner_words), vertex_count, lambda at: words.line(corner_words[at]))
    return Geometry(vertices, triangulate(vertices, sizes, corners))
