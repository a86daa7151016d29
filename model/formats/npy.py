"""NumPy's NPY (points) and NPZ (points, or vertices and faces). Nothing is unpickled."""

import io
import math
import zipfile
from typing import IO

import numpy as np
from numpy.lib import format as npy_format

from ..errors import InvalidFileError
from ..kernels.arrays import Array
from .content import Geometry, ReadLimits, as_indices, as_vertices, check_room, cloud, refusing_damage
from .polygons import triangulate

_VERTEX_NAMES = (
    "vertices",
    "verts",
    "vertex",
    "v",
    "points",
    "pts",
    "xyz",
    "pos",
    "positions",
    "coords",
    "arr_0",
)
_FACE_NAMES = ("faces", "face", "f", "triangles", "tris", "tri", "polys", "cells", "simplices", "arr_1")
# More columns than this are not a point's attributes: the array lies on its side.
_MOST_COLUMNS = 16


def read(data: bytes, limits: ReadLimits) -> Geometry:
    with refusing_damage("NPY or NPZ"):
        if data.startswith(b"PK"):
            return _read_archive(zipfile.ZipFile(io.BytesIO(data)), limits)
        return cloud(_points(load_array(io.BytesIO(data), len(data)), limits))


def _read_archive(archive: zipfile.ZipFile, limits: ReadLimits) -> Geometry:
    members = {member.filename.lower().removesuffix(".npy"): member for member in archive.infolist()}
    vertex_name = next((name for name in _VERTEX_NAMES if name in members), None)
    face_name = next((name for name in _FACE_NAMES if name in members), None)
    if not vertex_name and (face_name or len(members) != 1):
        raise InvalidFileError(
            f"the archive holds {repr(list(members))[:200]}; name its arrays 'vertices' and 'faces'"
        )
    chosen = [members[name] for name in (vertex_name or next(iter(members)), face_name) if name]
    # zipfile unpacks the other methods without a bound, and NumPy writes none of them.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in chosen):
        raise InvalidFileError("the archive is not compressed as NumPy does it; save it with numpy.savez")
    limits.check_bytes(sum(member.file_size for member in chosen))
    points, *faces = (load_array(archive.open(member), member.file_size) for member in chosen)
    if not faces or not faces[0].size:
        return cloud(_points(points, limits))

    vertices, polygons = as_vertices(_points(points, limits)), _upright(faces[0])
    size = polygons.shape[-1]
    if polygons.ndim != 2 or size not in (3, 4):
        raise InvalidFileError(f"{face_name!r} must be m by 3 or m by 4, not of shape {polygons.shape}")
    corners = as_indices(polygons, len(vertices), lambda at: f"face {at // size} of {face_name!r}")
    if size == 4 and len(corners) > _MOST_COLUMNS and (corners[:, 0] == 3).all():
        return Geometry(vertices, corners[:, 1:].copy())  # VTK puts the count of corners first
    return Geometry(vertices, triangulate(vertices, np.full(len(corners), size), corners.ravel()))


def load_array(stream: IO[bytes], size: int) -> Array:
    """`numpy.load`, after a look at the header, since it allocates what that declares."""
    is_first_version = npy_format.read_magic(stream) == (1, 0)
    read_header = npy_format.read_array_header_1_0 if is_first_version else npy_format.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise InvalidFileError(
            "the array holds pickled Python objects, which are never loaded; save plain numbers"
        )
    check_room(math.prod(shape), "values", (size - stream.tell()) // dtype.itemsize)
    stream.seek(0)
    return npy_format.read_array(stream, allow_pickle=False)


def _upright(array: Array) -> Array:
    """The array without a batch axis of one, and with a row for each item."""
    if array.ndim == 3 and len(array) == 1:
        array = array[0]
    return array.T if array.ndim == 2 and len(array) in (2, 3) and array.shape[1] > _MOST_COLUMNS else array


def _points(array: Array, limits: ReadLimits) -> Array:
    fields = {name.lower(): name for name in array.dtype.names or ()}
    if {"x", "y", "z"} <= fields.keys():
        array = np.column_stack([array[fields[axis]].ravel() for axis in "xyz"])
    array = _upright(array)
    if array.ndim != 2 or not 2 <= array.shape[1] <= _MOST_COLUMNS:
        raise InvalidFileError(
            f"points must be n rows of x and y, or that start with x, y and z, not of shape {array.shape}"
        )
    limits.check_vertices(len(array))
    return array[:, :3]
