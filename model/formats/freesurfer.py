"""FreeSurfer's surfaces; the binary ones through nibabel."""

import re
import struct
from pathlib import Path
from tempfile import TemporaryDirectory

from nibabel.freesurfer.io import read_geometry

from ..errors import InvalidFileError
from .content import Geometry, ReadLimits, check_room, mesh, refusing_damage
from .counted import read_mesh
from .words import plain_text

_TRIANGLES = re.compile(rb"\xff\xff\xfe[^\n]*+\n[^\n]*+\n(.{8})", re.DOTALL)
_QUADS = re.compile(rb"\xff\xff([\xff\xfd])(.{3})(.{3})", re.DOTALL)
_FACE_SIZE = 12


def read(data: bytes, limits: ReadLimits) -> Geometry:
    if header := _TRIANGLES.match(data):
        vertex_count, face_count = struct.unpack(">II", header[1])
        vertex_size = 12
    elif header := _QUADS.match(data):
        vertex_count, face_count = int.from_bytes(header[2]), int.from_bytes(header[3])
        vertex_size = 6 if header[1] == b"\xff" else 12
    elif geometry := read_mesh(plain_text(data), limits):
        return geometry
    else:
        raise InvalidFileError("the file does not start as a FreeSurfer surface does")
    room = len(data) - header.end()
    try:
        check_room(vertex_count, "vertices", room // vertex_size)
        check_room(face_count, "faces", (room - vertex_count * vertex_size) // _FACE_SIZE)
    except InvalidFileError as error:
        raise InvalidFileError(f"{error}; a map of values, such as lh.curv, is no surface") from None
    limits.check_vertices(vertex_count)
    with TemporaryDirectory() as folder:  # nibabel reads this format only from disk
        copy = Path(folder, "surface")
        copy.write_bytes(data)
        with refusing_damage("a FreeSurfer surface"):
            return mesh(*read_geometry(copy))
