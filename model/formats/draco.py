"""Draco's own files, through DracoPy."""

from ..errors import InvalidFileError
from .content import Geometry, ReadLimits, mesh
from .isolated import decode


def read(data: bytes, limits: ReadLimits) -> Geometry:
    if not data.startswith(b"DRACO"):
        raise InvalidFileError("the file does not start with 'DRACO', as Draco files do")
    (arrays,) = decode("DracoPy", "Draco", [data], limits)
    return mesh(arrays["points"], arrays["faces"])
