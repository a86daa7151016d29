"""Chooses a reader by a file's name, and unpacks gzip in front of it."""

import gzip
import io
import zlib
from importlib import import_module
from os import PathLike
from pathlib import Path, PureWindowsPath

import numpy as np

from ..errors import InvalidFileError, UnsupportedFormatError
from .content import Geometry, ReadLimits

# Extension to module. Each module has `read(data, limits)`, and is imported when first needed.
_READERS = {
    ".obj": "obj",
    ".off": "off",
    ".ply": "ply",
    ".stl": "stl",
    ".gii": "gifti",
    ".pcd": "pcd",
    **dict.fromkeys([".glb", ".gltf"], "gltf"),
    **dict.fromkeys([".las", ".laz"], "las"),
    **dict.fromkeys([".npy", ".npz"], "npy"),
    **dict.fromkeys([".xyz", ".csv", ".txt", ".tsv", ".pts", ".asc", ".xyzn", ".xyzrgb"], "table"),
    **dict.fromkeys(
        [".pial", ".white", ".inflated", ".sphere", ".orig", ".smoothwm", ".midthickness", ".surf"],
        "freesurfer",
    ),
}
EXTENSIONS = frozenset(_READERS)

_GZIP_STEP = 1 << 20


def is_supported(name: str) -> bool:
    """Whether `name` ends in one of `EXTENSIONS`, in any letter case, with or without `.gz`."""
    return _extension(name) in _READERS


def read(
    data: bytes, name: str, *, max_bytes: int | None = None, max_vertices: int | None = None
) -> Geometry:
    """Read a mesh or a point cloud. `name` only tells the format: no file is opened.

    `max_bytes` bounds what compressed or instanced content may unpack to. The result has at least
    one vertex, finite coordinates and indices in range; otherwise an `InvalidInputError` says why.
    """
    if not is_supported(name):
        raise UnsupportedFormatError(
            f"the name {name[-80:]!r} has no known extension; "
            f"use one of {', '.join(_READERS)}, with or without .gz"
        )
    limits = ReadLimits(max_bytes, max_vertices)
    # Browsers unpack a download and keep its name, so the content decides.
    if data.startswith(b"\x1f\x8b\x08"):
        data = _gunzip(data, limits)
    if not data or data.isspace():
        raise InvalidFileError("the file is empty")
    reader = import_module(f"{__package__}.{_READERS[_extension(name)]}")
    # Damaged numbers overflow on their way to the check that refuses them.
    with np.errstate(all="ignore"):
        return reader.read(data, limits)


def read_file(
    path: str | PathLike[str], *, max_bytes: int | None = None, max_vertices: int | None = None
) -> Geometry:
    """`read` for a file on disk. A file that cannot be opened raises `OSError`."""
    file = Path(path)
    return read(file.read_bytes(), file.name, max_bytes=max_bytes, max_vertices=max_vertices)


def _extension(name: str) -> str:
    name = PureWindowsPath(name).name.lower().removesuffix(".gz")
    _, dot, extension = name.rpartition(".")
    # FreeSurfer names a surface by its hemisphere, then freely: lh.sphere.reg, rh.pial.T1.
    if dot + extension not in _READERS and name.startswith(("lh.", "rh.")):
        return ".surf"
    return dot + extension


def _gunzip(data: bytes, limits: ReadLimits) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            while piece := stream.read(_GZIP_STEP):
                limits.check_bytes(unpacked.tell() + len(piece))
                unpacked.write(piece)
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidFileError(f"the gzip data is truncated or damaged: {error}") from error
    return unpacked.getvalue()
