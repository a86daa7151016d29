"""Arrays, vertex numbers and masks, as users pass them."""

import os
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from ..errors import InvalidGeometryError, InvalidInputError, InvalidQueryError
from ..kernels.arrays import Array, Floats, Ints

_SHORTEST_MASK = 8
"""On a smaller shape, a list as long as the shape may well name only the vertices 0 and 1."""


def entry(name: str, shape: tuple[int, ...], position: int) -> str:
    """Words for the row of an argument that holds its flat `position`."""
    return f"`{name}[{np.unravel_index(position, shape)[0]}]`" if shape and shape[0] > 1 else f"`{name}`"


def as_array(values: Any, name: str, error: type[InvalidInputError] = InvalidGeometryError) -> Array:
    """Nested lists, an array or a tensor, as an array."""
    if hasattr(values, "detach"):
        values = values.detach().cpu().numpy()
    elif not hasattr(values, "__getitem__") and isinstance(values, Iterable):
        values = list(values)
    try:
        array = np.asarray(values)
    except ValueError:
        sizes = [len(row) if hasattr(row, "__len__") else -1 for row in values]
        odd = next((f", first at row {row}" for row, size in enumerate(sizes) if size != sizes[0]), "")
        remedy = " Write a point as graphwalks.Point(x, y, z)." if error is InvalidQueryError else ""
        raise error(f"The rows of `{name}` differ in length{odd}.{remedy}") from None
    if array.dtype.kind == "f" and array.size and isinstance(values, list | tuple):
        # NumPy makes floats of a list that mixes np.uint64 with other integers.
        items = np.array(values, object)
        if all(isinstance(item, Integral) and -(2**63) <= int(item) < 2**63 for item in items.flat):
            return items.astype(np.int64)
    return array


def reals(values: Any, name: str, error: type[InvalidInputError] = InvalidGeometryError) -> Floats:
    array = as_array(values, name, error)
    if array.dtype.kind not in "iuf":
        raise error(f"`{name}` must hold numbers, not {array.dtype} values.")
    return np.add(array, 0.0, dtype=np.float64, order="C")  # a copy, in which -0.0 hashes as 0.0


def _first_odd(array: Array) -> int:
    """The position of the first entry that no vertex number equals, or 0."""
    items = enumerate(array.ravel().tolist())
    return next((at for at, item in items if not str(item).removesuffix(".0").isdecimal()), 0)


def vertex_numbers(array: Array, count: int, name: str, error: type[InvalidInputError]) -> Ints:
    """A checked copy of an array of vertex numbers."""
    if array.size and array.dtype.kind not in "iu":
        position = _first_odd(array)
        raise error(
            f"{entry(name, array.shape, position)} must hold whole vertex numbers from 0 to {count - 1}, "
            f"not {array.item(position)!r:.40}."
        )
    # A single query's numbers are checked sooner without NumPy.
    extremes = array.ravel().tolist() if array.size <= 2 else (array.min(), array.max())
    if array.size and (min(extremes) < 0 or max(extremes) >= count):
        position = int(((array < 0) | (array >= count)).argmax())
        raise error(
            f"{entry(name, array.shape, position)} names vertex {array.flat[position]}, "
            f"but the vertices are numbered 0 to {count - 1}."
        )
    return array.astype(np.int32, order="C")


def unmasked(array: Array, count: int, name: str, error: type[InvalidInputError]) -> Array:
    """The numbers of the vertices that a boolean mask marks. Any other array is returned as it is."""
    if array.dtype == bool and array.ndim:
        if array.shape != (count,):
            raise error(
                f"A mask for `{name}` needs one entry for each of {count} vertices, not {array.shape}."
            )
        return np.flatnonzero(array)
    is_like_mask = count >= _SHORTEST_MASK and array.shape == (count,) and array.dtype.kind in "iuf"
    if is_like_mask and array.max() == 1 and ((array == 0) | (array == 1)).all():
        raise error(
            f"`{name}` has a 0 or 1 for each vertex. If it is a mask, pass it as booleans: `{name} == 1`."
        )
    return array


def vertex_list(values: Any, count: int, name: str, error: type[InvalidInputError]) -> Array:
    """Vertices, still unchecked, from their numbers, a mask, or the name of a file of either."""
    if isinstance(values, str | os.PathLike):
        from ..formats import read_vertices

        return read_vertices(values, count)
    return unmasked(as_array(values, name, error), count, name, error)


def vertex_values(values: Any, count: int) -> Any:
    """Values for each vertex as they are given, or from the file that they name."""
    if isinstance(values, str | os.PathLike):
        from ..formats import read_values

        return read_values(values, count)
    return values
