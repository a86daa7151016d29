"""Geomview's OFF as text, with its variants that add colours, normals or texture coordinates."""

import re

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import spans
from .content import Geometry, ReadLimits, as_indices, as_vertices, check_room
from .polygons import triangulate
from .words import Words, plain_text, without_comments

# The format makes the keyword optional, and ModelNet glues the counts to it.
_HEADER = re.compile(
    rb"\s*+(?:(?:ST)?C?N?C?OFF)?\s*+(\d{1,18})\s++(\d{1,18})(?:[ \t]++\d++)?[ \t]*+\n", re.IGNORECASE
)


def read(data: bytes, limits: ReadLimits) -> Geometry:
    text = without_comments(plain_text(data))
    header = _HEADER.match(text)
    if not header:
        raise InvalidFileError(
            "the file does not start with 'OFF' and the numbers of vertices and faces; "
            "binary OFF and dimensions other than three are not read"
        )
    vertex_count, face_count = int(header[1]), int(header[2])
    words = Words(text, header.end())
    check_room(vertex_count, "vertices", len(words.rows))
    check_room(face_count, "faces", len(words.rows) - vertex_count)
    limits.check_vertices(vertex_count)
    end = vertex_count + face_count
    words.require_end(end)

    rows = words.rows[:vertex_count]
    words.require(words.widths[:vertex_count] >= 3, rows, "a vertex needs three coordinates")
    vertices = as_vertices(words.coordinates(rows[:, None] + np.arange(3)))

    rows = words.rows[vertex_count:end]
    sizes = words.integers(rows)
    complete = (sizes >= 0) & (sizes < words.widths[vertex_count:end])
    words.require(complete, rows, "a face has fewer corners than its first number declares")
    corner_words = spans(rows + 1, sizes)
    corners = as_indices(words.integers(corner_words), vertex_count, lambda at: words.line(corner_words[at]))
    return Geometry(vertices, triangulate(vertices, sizes, corners))
