"""`.npy` and `.npz` as the service and its client exchange them: in pieces, and never with a pickle."""

import io
import math
import zipfile
from collections.abc import Iterator, Sequence
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy

from graphwalks.kernels.arrays import Array, Arrays
from graphwalks.results import Path

PIECE_BYTES = 1 << 20
_LONGEST_HEADER = 1 << 12
_NO_FACE = -1


def npy_header(shape: tuple[int, ...], dtype: np.dtype[Any]) -> bytes:
    header = io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": dtype.str, "fortran_order": False, "shape": shape})
    return header.getvalue()


def read_npy_header(start: bytes | bytearray) -> tuple[tuple[int, ...], bool, np.dtype[Any], int]:
    """The shape, whether it is in Fortran order, the type, and where the data begin. Raises `ValueError`."""
    file = io.BytesIO(start[:_LONGEST_HEADER])
    read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    try:
        return *read(file), file.tell()
    except (TypeError, IndexError, SyntaxError, TokenError, RecursionError) as error:
        raise ValueError("its header cannot be read") from error


def read_npy(data: bytearray) -> Array:
    """The numbers in a `.npy` file, without a copy. Raises `ValueError`."""
    shape, is_fortran, dtype, start = read_npy_header(data)
    if dtype.kind not in "iuf":
        raise ValueError(f"it holds {dtype.name} values, not numbers")
    if math.prod(shape) * dtype.itemsize != len(data) - start:
        raise ValueError(f"its size does not fit its shape {shape}")
    array = np.frombuffer(data, dtype, offset=start).reshape(shape, order="F" if is_fortran else "C")
    return np.require(array, dtype.newbyteorder("="), "A")


def data_pieces(array: Array) -> Iterator[bytes]:
    """An array's bytes in C order. They are copies, so whoever keeps one does not keep the array."""
    data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    for start in range(0, len(data), PIECE_BYTES):
        yield data[start : start + PIECE_BYTES].tobytes()


class _Pipe(list[bytes]):
    """Takes what a zip file writes. It cannot seek, so each member's sizes follow its data."""

    def write(self, data: bytes) -> int:
        self.append(data)
        return len(data)

    def flush(self) -> None:
        """Nothing is buffered."""

    def close(self) -> None:
        """Nothing is open."""

    def drained(self) -> bytes:
        data = b"".join(self)
        self.clear()
        return data


def npz_pieces(arrays: Arrays) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, array in arrays.items():
            with archive.open(
                f"{name}.npy", "w", force_zip64=array.nbytes > zipfile.ZIP64_LIMIT // 2
            ) as member:
                member.write(npy_header(array.shape, array.dtype))
                for piece in data_pieces(array):
                    member.write(piece)
                    yield pipe.drained()
    yield pipe.drained()


def paths_as_arrays(paths: Sequence[Path]) -> Arrays:
    """Path `i` has the rows from `indptr[i]` up to `indptr[i + 1]` of `points`, `vertices` and `faces`."""
    arrays = {
        "indptr": np.cumsum([0, *(len(path.points) for path in paths)], dtype=np.int64),
        "points": np.concatenate([np.empty((0, 3)), *(path.points for path in paths)]),
        "method": np.array([path.method for path in paths], str),
        "arrived": np.array([path.arrived for path in paths], bool),
    }
    for name in ("length", "route_bound", "snap_distance", "cost"):
        arrays[name] = np.array([getattr(path, name) for path in paths], np.float64)  # None becomes NaN.
    if vertices := [path.vertices for path in paths if path.vertices is not None]:
        arrays["vertices"] = np.concatenate(vertices)
    if faces := [path.faces for path in paths if path.faces is not None]:
        has_segment = np.ones(len(arrays["points"]), bool)
        has_segment[arrays["indptr"][1:][arrays["arrived"]] - 1] = False
        arrays["faces"] = np.full(len(has_segment), _NO_FACE, np.int32)
        arrays["faces"][has_segment] = np.concatenate(faces)
    return arrays


def paths_from_arrays(arrays: Arrays) -> list[Path]:
    names = ("length", "method", "arrived", "route_bound", "snap_distance", "cost")
    rows = zip(*(arrays[name].tolist() for name in names), strict=True)
    offsets, paths = arrays["indptr"].tolist(), []
    for index, row in enumerate(rows):
        span = slice(offsets[index], offsets[index + 1])
        values: dict[str, Any] = {
            name: None if isinstance(value, float) and math.isnan(value) else value
            for name, value in zip(names, row, strict=True)
        }
        vertices = arrays["vertices"][span] if "vertices" in arrays else None
        faces = arrays["faces"][span][:-1] if "faces" in arrays else None
        paths.append(Path(points=arrays["points"][span], vertices=vertices, faces=faces, **values))
    return paths
