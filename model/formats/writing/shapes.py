"""A shape with values on its vertices."""

import io
import zipfile
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InvalidInputError
from ...files import write_atomically
from ...kernels.arrays import Array, Arrays
from .plain import as_columns, as_csv, as_npy, as_obj, checked_values, output_extension
from .ply import write_ply
from .vtp import as_vtp

SHAPE_OUTPUTS = (".ply", ".vtp", ".gii", ".csv", ".npy", ".npz", ".obj")


def save_shape(
    file: str | PathLike[str],
    vertices: Array,
    faces: Array,
    values: Mapping[str, Any],
    metadata: Mapping[str, str] | None = None,
) -> None:
    """Write named `values`, each [vertices] or [vertices, maps], with the shape if the format holds one."""
    path = Path(file)
    extension = output_extension(path, SHAPE_OUTPUTS)
    arrays = checked_values(values, len(vertices), "vertices")
    numbers = np.arange(len(vertices))
    match extension:
        case ".ply":
            content = write_ply(vertices, faces, arrays)
        case ".vtp" if len(faces):
            content = as_vtp(vertices, "Polys", np.full(len(faces), 3), faces.ravel(), arrays)
        case ".vtp":
            content = as_vtp(vertices, "Verts", np.ones_like(numbers), numbers, arrays)
        case ".gii":
            from .gifti import as_gifti  # nibabel is slow to import

            content = as_gifti(path.name, vertices, faces, arrays, (metadata or {}).get("structure"))
        case ".csv":
            columns = as_columns(arrays, beside=["vertex"]) or dict(zip("xyz", vertices.T, strict=True))
            content = as_csv({"vertex": numbers, **columns})
        case ".npz":
            content = _as_npz({"vertices": vertices, "faces": faces}, arrays)
        case ".npy" if len(arrays) == 1:
            content = as_npy(*arrays.values())
        case ".obj" if not arrays:
            content = as_obj(vertices, "f", faces)
        case _:
            holds = "one array of values" if extension == ".npy" else "no values"
            raise InvalidInputError(f"An {extension} file holds {holds}; use .npz, .vtp or .ply.")
    write_atomically(path, content)


def _as_npz(shape: Arrays, values: Arrays) -> bytes:
    if taken := shape.keys() & values.keys():
        raise InvalidInputError(f"This file has an array {taken.pop()!r} already; choose another name.")
    stream = io.BytesIO()
    # numpy.savez takes the names as keywords, among its own.
    with zipfile.ZipFile(stream, "w") as archive:
        for name, array in (shape | values).items():
            archive.writestr(f"{name}.npy", as_npy(array))
    return stream.getvalue()
