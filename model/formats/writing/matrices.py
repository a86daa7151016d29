"""Matrices that are filled in place on disk: NumPy's `.npy`, and CIFTI-2 dense connectivity."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InvalidInputError
from ...files import replacing
from ...kernels.arrays import Array

CIFTI_EXTENSION = ".dconn.nii"
CIFTI_UNREACHED = -1
"""What Connectome Workbench writes for it."""


def _mapped(file: Path, start: int, shape: tuple[int, int], dtype: Any) -> Array:
    """A full disk must be met now: in the middle of a write to a map it would end the process."""
    size = start + shape[0] * shape[1] * np.dtype(dtype).itemsize
    if hasattr(os, "posix_fallocate"):
        with file.open("r+b") as stream:
            os.posix_fallocate(stream.fileno(), 0, size)
    return np.memmap(file, dtype, "r+", start, shape)


@contextmanager
def npy_matrix(file: Path, shape: tuple[int, int], dtype: Any) -> Iterator[Array]:
    """A matrix to fill. The file appears under its name once the block has succeeded."""
    with replacing(file) as partial:
        start = np.lib.format.open_memmap(partial, "w+", dtype, shape).offset
        yield _mapped(partial, start, shape, dtype)


@contextmanager
def cifti_matrix(
    file: Path, rows: Array, columns: Array, vertex_count: int, structure: str
) -> Iterator[Array]:
    """The same as float32, with a row and a column for these distinct vertices of one surface."""
    from nibabel import Nifti2Header
    from nibabel.cifti2.cifti2 import Cifti2Header
    from nibabel.cifti2.cifti2_axes import BrainModelAxis
    from nibabel.nifti1 import Nifti1Extension

    try:
        name = BrainModelAxis.to_cifti_brain_structure_name(structure)
    except (ValueError, IndexError):
        raise InvalidInputError(
            f"CIFTI knows no structure {structure!r}; name one such as CortexLeft."
        ) from None
    # CIFTI's first dimension runs along a row.
    axes = [BrainModelAxis.from_surface(each, vertex_count, name) for each in (columns, rows)]
    header = Nifti2Header(endianness="<")
    header.set_data_shape((1, 1, 1, 1, len(columns), len(rows)))
    header.set_data_dtype(np.float32)
    header.set_intent("NIFTI_INTENT_CONNECTIVITY_DENSE", name="ConnDense")
    header.extensions.append(Nifti1Extension("cifti", Cifti2Header.from_axes(axes).to_xml()))
    with replacing(file) as partial:
        with partial.open("wb") as stream:
            header.write_to(stream)
        yield _mapped(partial, header.get_data_offset(), (len(rows), len(columns)), "<f4")
