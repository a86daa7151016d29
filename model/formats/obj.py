"""Wavefront OBJ. Only `v` and `f` matter: materials, groups and textures never renumber a vertex."""

import re

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Array, spans
from .content import Geometry, ReadLimits, as_vertices
from .polygons import triangulate
from .words import Words, plain_text, quoted, without_comments

# A carriage return keeps the count of lines, but does not end the row.
_CONTINUATION = re.compile(rb"\\[ \t]*+\n")


def read(data: bytes, limits: ReadLimits) -> Geometry:
    text = without_comments(plain_text(data))
    words = Words(_CONTINUATION.sub(b" \r", text) + b"\n" if b"\\" in text else text)
    is_vertex, is_face = words.match(words.rows, b"v"), words.match(words.rows, b"f")
    vertex_rows, face_rows = words.rows[is_vertex], words.rows[is_face]
    if not len(vertex_rows):
        raise InvalidFileError(
            "the file has no vertices: no line starts with 'v', as lines of an OBJ file do"
        )
    limits.check_vertices(len(vertex_rows))
    _check_other_rows(words, words.rows[~(is_vertex | is_face)], has_faces=len(face_rows) > 0)

    vertices = as_vertices(words.points(vertex_rows + 1, words.widths[is_vertex] - 1))

    sizes = words.widths[is_face] - 1
    words.require(sizes >= 3, face_rows, "a face needs at least three corners")
    corner_words = spans(face_rows + 1, sizes)
    corners = words.integers(corner_words, stop=b"/") - 1
    if (relative := corners < -1).any():
        corners[relative] += np.repeat(np.cumsum(is_vertex)[is_face] + 1, sizes)[relative]
    if (wrong := (corners < 0) | (corners >= len(vertices))).any():
        word = corner_words[wrong.argmax()]
        raise InvalidFileError(
            f"{words.line(word)}: vertex index {quoted(words[word])} is out of range; "
            f"the vertices are numbered 1 to {len(vertices)}"
        )
    return Geometry(vertices, triangulate(vertices, sizes, corners.astype(np.int32)))


def _check_other_rows(words: Words, rows: Array, has_faces: bool) -> None:
    """Refuse rows that cannot be skipped without losing a vertex or the surface."""
    starts = words.starts[rows]
    glued = np.isin(words.codes[starts], list(b"vVfF")) & np.isin(
        words.codes[starts + 1], list(b"0123456789+-.,;")
    )
    words.require(~glued, rows, "a space must follow 'v' or 'f'")
    words.require(~words.look_numeric(rows), rows, "a line of numbers lacks its 'v' or 'f'")
    if not has_faces:
        words.require(~words.match(rows, b"surf"), rows, "free-form surfaces are not read; export polygons")
