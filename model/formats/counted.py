"""Text whose blocks follow their counts: a mesh of vertices and triangles, or the scans of a PTS file."""

import re

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Array, Floats
from .content import Geometry, ReadLimits, as_indices, as_vertices
from .words import Words, without_comments

# Titles and comments, then the first line that holds only numbers, if they are up to three whole ones.
_COUNTS = re.compile(
    rb"(?:[ \t,;\"]*+(?:[^\d\s,;\"+.-][^\n]*+)?\n){0,50}+"
    rb"([ \t\"]*+\d{1,12}+(?:[ \t,;\"]++\d{1,12}+){0,2}[ \t,;\"]*+)(?:#[^\n]*+)?\n"
)
_LONE_COUNT = re.compile(rb"^[ \t\"]*+(\d{1,12})[ \t,;\"]*+$", re.M)
_FREESURFER = b"#!ascii"


def read_mesh(text: bytes, limits: ReadLimits) -> Geometry | None:
    """FreeSurfer's text surface, and others like it. `None` if the text is no such mesh."""
    header = _COUNTS.match(text)
    if not header:
        return None
    counts = [int(count) for count in re.findall(rb"\d+", header[1])]
    lines = text.count(b"\n", header.end())
    # Three numbers may be a cloud's first point, and one its count.
    if not 3 <= counts[0] < lines - 1 or (len(counts) == 3 and not 0 < counts[1] <= lines - counts[0]):
        return None
    separator = (
        b","
        if b"," in header[1] or re.match(rb"[^\n\t ;]*,[^\n\t ;]*,", text[header.end() :][:999])
        else b";"
    )
    body = without_comments(text[header.end() :]).translate(bytes.maketrans(separator + b'"', b"  "))
    words = Words(b"\n" * text.count(b"\n", 0, header.end()) + body)
    rows, widths = words.rows, words.widths
    lone = next((row for row in (0, counts[0]) if row < len(rows) and widths[row] == 1), None)
    if len(counts) == 1 and lone is not None and words[rows[lone]].isdigit():
        counts.append(int(words[rows[lone]]))
        rows, widths = np.delete(rows, lone), np.delete(widths, lone)
    count, is_freesurfer = counts[0], text.lstrip().startswith(_FREESURFER)
    is_complete = len(counts) > 1 and len(rows) == count + counts[1]
    if len(counts) == 1 or len(rows) <= count or (len(counts) == 3 and not is_complete):
        return None
    try:
        corners = words.numbers((rows[count:, None] + np.arange(3))[widths[count:] >= 3].ravel())
    except InvalidFileError:
        if is_complete and lone is None:
            raise
        return None
    are_indices = corners.size and not (corners % 1).any() and corners.min() >= 0
    if not is_freesurfer and not (are_indices and (corners.max() <= count or (is_complete and lone is None))):
        return None
    if not is_complete:
        if count * counts[1] == len(rows):  # the rows and columns of a grid of points
            return None
        raise InvalidFileError(
            f"the file is truncated or its header is wrong: it declares {count:,} vertices and "
            f"{counts[1]:,} faces, but has {len(rows):,} rows"
        )
    if len(counts) == 3 and corners.max() < count - 1:
        return None
    limits.check_vertices(count)
    geometry = _mesh(words, rows, widths, count, is_freesurfer)
    if geometry.faces.max() < count - 1:  # the counts may be the other way round
        refuse_faces(geometry.vertices)
    return geometry


def _mesh(words: Words, rows: Array, widths: Array, count: int, is_freesurfer: bool) -> Geometry:
    words.require(widths[count:] == widths[-1], rows[count:], "the faces differ in their number of columns")
    table = words.coordinates(rows[count:, None] + np.arange(widths[-1]))
    numbered = [
        int(widths[part].min() > 3 and _counts_up(words.numbers(rows[part])) and not is_freesurfer)
        for part in (slice(count), slice(count, None))
    ]
    vertices = as_vertices(words.points(rows[:count] + numbered[0], widths[:count] - numbered[0]))
    if table.shape[1] == 4 and np.isin(table[:, 3], (0, 1)).all():  # FreeSurfer's flag
        table = table[:, :3]
    elif table.shape[1] == 4 and (all(numbered) or (table[:, 0] == 3).all()):
        table = table[:, 1:]
    if table.shape[1] != 3:
        raise InvalidFileError(
            f"{words.line(rows[count])}: a face is no triangle; save the mesh as OFF or OBJ"
        )
    if not is_freesurfer and table.min() > 0:
        if table.max() < count:
            raise InvalidFileError(
                "the faces may count vertices from 0 or from 1; save the mesh as OFF or OBJ"
            )
        table = table - 1
    return Geometry(vertices, as_indices(table, count, lambda at: words.line(rows[count + at // 3])))


def _counts_up(numbers: Floats) -> bool:
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def without_scan_counts(text: bytes) -> tuple[bytes, int | None]:
    """The text with the count before each of several scans blanked, and the sum of those counts."""
    header = _COUNTS.match(text)
    if (
        not header
        or not _LONE_COUNT.fullmatch(header[1])
        or int(header[1].strip(b' \t,;"')) + 2 > text.count(b"\n")
    ):
        return text, None
    counts = _LONE_COUNT.findall(text)
    return (_LONE_COUNT.sub(b"", text), sum(map(int, counts))) if len(counts) > 1 else (text, None)


def refuse_faces(points: Floats) -> None:
    """Refuse a cloud whose rows turn from coordinates into what can only be the numbers of those before."""
    if (points[-1] % 1).any():
        return
    is_index = ((points % 1 == 0) & (points >= 0) & (points <= len(points))).all(axis=1)
    start = len(points) - int(is_index[::-1].argmin())
    faces = points[start:]
    if start < 3 or len(faces) < max(2, start // 4):
        return
    used = np.unique(faces)
    if len(used) >= max(min(start, len(faces)) / 2, 4) and start / 4 <= np.median(used) <= start:
        distinct = (faces != np.roll(faces, 1, axis=1)).all(axis=1)
        if distinct.mean() > 0.75 and (points[:start] % 1).any():
            raise InvalidFileError(
                f"the last {len(faces):,} rows look like a mesh's faces, not like points; put the numbers "
                "of vertices and faces on the first line, or add a header x y z if they are points"
            )
