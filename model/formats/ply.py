"""Stanford PLY: text and both byte orders, with polygons or triangle strips."""

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Floats, Ints
from .content import Geometry, ReadLimits, as_indices, as_vertices
from .ply_header import parse_header
from .ply_records import BinaryRecords, Column, TextRecords
from .polygons import triangulate, unstrip
from .words import plain_text

_NO_HEIGHTS = {"red", "green", "blue", "alpha", "nx", "ny", "nz", "s", "t", "u", "v"}


def read(data: bytes, limits: ReadLimits) -> Geometry:
    records: BinaryRecords | TextRecords
    if b"binary_" in data[:4096].lower() and (header := parse_header(data)).byte_order:
        records = BinaryRecords(data, header)
    else:
        text = plain_text(data)
        header = parse_header(text)
        records = TextRecords(text, header)
    taken = [(part.name, records.take(part)) for part in header.elements if part.length and part.properties]
    records.finish()

    points = [columns for name, columns in taken if name == "vertex"]
    if len(points) != 1:
        raise InvalidFileError(
            "the file has several 'vertex' elements" if points else "the file has no vertices"
        )
    # A third property under another name may be the height, so only x and y by themselves make a plane.
    axes = "xy" if set(points[0]) - _NO_HEIGHTS == {"x", "y"} else "xyz"
    if not all(axis in points[0] and (points[0][axis].sizes == 1).all() for axis in axes):
        raise InvalidFileError("the 'vertex' element lacks one of the properties x, y and z")
    limits.check_vertices(len(points[0]["x"].starts))
    vertices = as_vertices(records.points([points[0][axis] for axis in axes]))

    faces = [np.empty((0, 3), np.int32)]
    faces += [_faces(records, *element, vertices) for element in taken if element[0] in ("face", "tristrips")]
    return Geometry(vertices, np.concatenate(faces))


def _faces(
    records: BinaryRecords | TextRecords, name: str, columns: dict[str, Column], vertices: Floats
) -> Ints:
    column = columns.get("vertex_indices") or columns.get("vertex_index")
    if column is None:
        raise InvalidFileError(f"the {name!r} element has no list named 'vertex_indices'")
    corners, locate = records.indices(column)
    if name == "face":
        return triangulate(vertices, column.sizes, as_indices(corners, len(vertices), locate))
    as_indices(np.where(corners == -1, 0, corners), len(vertices), locate)
    return unstrip(np.insert(corners.astype(np.int32), np.cumsum(column.sizes), -1))
