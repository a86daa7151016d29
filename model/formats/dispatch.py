"""Chooses a reader by a file's name."""

import re
from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path, PureWindowsPath
from types import ModuleType

import numpy as np

from ..errors import InvalidInputError, UnsupportedFormatError
from .content import Geometry, ReadLimits, ShapeFile
from .packing import unpacked

# Extension to module. Each module has `read(data, limits)`, and is imported when first needed.
# One whose files may name others has `pack(path, limits)`, which takes those in.
_READERS = {
    ".obj": "obj",
    ".off": "off",
    ".ply": "ply",
    ".stl": "stl",
    ".gii": "gifti",
    ".pcd": "pcd",
    ".ptx": "ptx",
    ".e57": "e57",
    ".drc": "draco",
    ".vtk": "vtk_legacy",
    **dict.fromkeys([".vtp", ".vtu"], "vtk_xml"),
    **dict.fromkeys([".glb", ".gltf"], "gltf"),
    **dict.fromkeys([".las", ".laz"], "las"),
    **dict.fromkeys([".npy", ".npz"], "npy"),
    **dict.fromkeys([".xyz", ".csv", ".txt", ".tsv", ".pts", ".asc", ".xyzn", ".xyzrgb", ".srf"], "table"),
    **dict.fromkeys(
        [".pial", ".white", ".inflated", ".sphere", ".orig", ".smoothwm", ".midthickness", ".surf"],
        "freesurfer",
    ),
}
EXTENSIONS = frozenset(_READERS)

_LAS_CLASSES = range(256)
# As FreeSurfer, the Human Connectome Project and BIDS put it in a file's name.
_HEMISPHERES = {
    "CortexLeft": re.compile(r"(?:^|[._-])(?i:lh|left)[._-]|\.L\.|hemi-L"),
    "CortexRight": re.compile(r"(?:^|[._-])(?i:rh|right)[._-]|\.R\.|hemi-R"),
}


def is_supported(name: str) -> bool:
    """Whether `name` ends in one of `EXTENSIONS`, in any letter case, with or without `.gz`."""
    return _extension(name) in _READERS


def read(
    data: bytes, name: str, *, max_bytes: int | None = None, max_vertices: int | None = None
) -> Geometry:
    """Read a mesh or a point cloud. `name` only tells the format: no file is opened.

    `max_bytes` bounds what compressed or instanced content may unpack to. The result has at least
    one vertex and indices in range; otherwise an `InvalidInputError` says why. Coordinates are finite,
    but for NaN where a scan has no position for a point.
    """
    shape = read_shape(data, name, max_bytes=max_bytes, max_vertices=max_vertices)
    return Geometry(shape.vertices, shape.faces)


def read_file(
    path: str | PathLike[str], *, max_bytes: int | None = None, max_vertices: int | None = None
) -> Geometry:
    """`read` for a file on disk, with the files beside it that it names. May raise `OSError`."""
    shape = read_shape_file(path, max_bytes=max_bytes, max_vertices=max_vertices)
    return Geometry(shape.vertices, shape.faces)


def read_shape(
    data: bytes,
    name: str,
    *,
    classes: Iterable[int] | int | None = None,
    max_bytes: int | None = None,
    max_vertices: int | None = None,
) -> ShapeFile:
    """`read`, with all that `Surface` needs. Points of other LAS classes than `classes` become unused."""
    reader, limits = _reader(name), ReadLimits(max_bytes, max_vertices)
    # Damaged numbers overflow on their way to the check that refuses them.
    with np.errstate(all="ignore"):
        found = reader.read(unpacked(data, limits), limits)
    shape = found if isinstance(found, ShapeFile) else ShapeFile(*found)
    shape = replace(shape, metadata={**_named_hemisphere(name), **shape.metadata})
    return shape if classes is None else _of_classes(shape, classes)


def read_shape_file(
    path: str | PathLike[str],
    *,
    classes: Iterable[int] | int | None = None,
    max_bytes: int | None = None,
    max_vertices: int | None = None,
) -> ShapeFile:
    """`read_shape` for a file on disk."""
    file = Path(path)
    file.stat()  # a missing file is the first thing to say
    data = packed(file, max_bytes) or file.read_bytes()
    return read_shape(data, file.name, classes=classes, max_bytes=max_bytes, max_vertices=max_vertices)


def packed(path: str | PathLike[str], max_bytes: int | None = None) -> bytes | None:
    """The file with the data of the files beside it taken in, or `None` if it needs no other."""
    file, limits = Path(path), ReadLimits(max_bytes)
    reader = _reader(file.name)
    return reader.pack(file, limits) if hasattr(reader, "pack") else None


def metadata_of(path: str | PathLike[str]) -> dict[str, str]:
    """`ShapeFile.metadata` without reading the geometry."""
    file = Path(path)
    reader = _reader(file.name)
    stated = reader.metadata(unpacked(file.read_bytes(), ReadLimits())) if hasattr(reader, "metadata") else {}
    return {**_named_hemisphere(file.name), **stated}


def _reader(name: str) -> ModuleType:
    if not is_supported(name):
        raise UnsupportedFormatError(
            f"the name {name[-80:]!r} has no known extension; "
            f"use one of {', '.join(_READERS)}, with or without .gz"
        )
    return import_module(f"{__package__}.{_READERS[_extension(name)]}")


def _named_hemisphere(name: str) -> dict[str, str]:
    name = PureWindowsPath(name).name
    is_brain = _READERS[_extension(name)] in ("gifti", "freesurfer") or name.startswith(("lh.", "rh."))
    found = [structure for structure, pattern in _HEMISPHERES.items() if pattern.search(name)]
    return {"structure": found[0]} if is_brain and len(found) == 1 else {}


def _of_classes(shape: ShapeFile, classes: Iterable[int] | int) -> ShapeFile:
    wanted = list(classes) if isinstance(classes, Iterable) else [classes]
    if not wanted or not all(isinstance(each, int | np.integer) and each in _LAS_CLASSES for each in wanted):
        raise InvalidInputError(f"`classes` must be whole numbers from 0 to 255, not {repr(classes)[:80]}.")
    if shape.classes is None:
        raise InvalidInputError("`classes` applies to LAS and LAZ files; this file has no classes.")
    others = np.flatnonzero(~np.isin(shape.classes, wanted)).astype(np.int32)
    if len(others) == len(shape.vertices):
        raise InvalidInputError(
            f"No point is of the classes {sorted(set(map(int, wanted)))}; "
            f"the file has the classes {np.unique(shape.classes).tolist()}."
        )
    return replace(shape, unused=others if len(others) else None)


def _extension(name: str) -> str:
    name = PureWindowsPath(name).name.lower().removesuffix(".gz")
    _, dot, extension = name.rpartition(".")
    # FreeSurfer names a surface by its hemisphere, then freely: lh.sphere.reg, rh.pial.T1.
    if dot + extension not in _READERS and name.startswith(("lh.", "rh.")):
        return ".surf"
    return dot + extension
