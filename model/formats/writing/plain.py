"""JSON, CSV and NPY, and what all writers check."""

import io
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from ...errors import InvalidInputError, UnsupportedFormatError
from ...kernels.arrays import Array, Arrays

# Such a name needs no quoting in any of the formats, and is no formula to a spreadsheet.
_NAME = re.compile(r"\w[\w .-]*")


def output_extension(file: Path, extensions: Collection[str]) -> str:
    """The extension of a file that can be written."""
    if file.suffix.lower() not in extensions:
        raise UnsupportedFormatError(
            f"cannot write this answer as {file.name!r}; use {', '.join(extensions)}"
        )
    if not file.parent.is_dir():
        raise InvalidInputError(f"cannot write {file}: the folder {file.parent} does not exist")
    return file.suffix.lower()


def checked_values(values: Mapping[str, Any], count: int, noun: str) -> Arrays:
    """Named arrays of numbers, each [count] or [count, maps], as int32 or float64."""
    checked = {}
    for name, given in values.items():
        array = np.asarray(given.detach().cpu() if hasattr(given, "detach") else given)
        if not _NAME.fullmatch(name):
            raise InvalidInputError(f"Name values with letters, digits, spaces and _ . -, not {name!r}.")
        if (
            array.dtype.kind not in "biuf"
            or array.ndim not in (1, 2)
            or len(array) != count
            or 0 in array.shape[1:]
        ):
            raise InvalidInputError(
                f"`{name}` needs a number or a row of numbers for each of {count} {noun}, "
                f"not {array.dtype} of shape {array.shape}."
            )
        is_whole = array.dtype.kind != "f" and np.array_equal(array.astype(np.int32), array)
        checked[name] = array.astype(np.int32 if is_whole else np.float64)
    return checked


def as_columns(values: Arrays, beside: Collection[str] = ()) -> Arrays:
    """An array of several maps becomes the columns `name_0`, `name_1` and so on."""
    columns: Arrays = {}
    for name, array in values.items():
        maps = {name: array} if array.ndim == 1 else {f"{name}_{n}": each for n, each in enumerate(array.T)}
        if taken := [each for each in maps if each in columns or each in beside]:
            raise InvalidInputError(f"This file has a column {taken[0]!r} already; choose another name.")
        columns |= maps
    return columns


def as_json(answer: Mapping[str, Any]) -> bytes:
    """Unreachable becomes `null`."""
    return orjson.dumps(answer, default=lambda value: value.tolist(), option=orjson.OPT_APPEND_NEWLINE)


def as_npy(array: Array) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def as_csv(columns: Mapping[str, Array]) -> bytes:
    rows = zip(*(map(repr, column.tolist()) for column in columns.values()), strict=True)
    return as_text([",".join(columns), *map(",".join, rows)])


def as_matrix_csv(matrix: Array) -> bytes:
    return as_text(",".join(map(repr, row.tolist())) for row in matrix)


def as_obj(points: Array, keyword: str, elements: Iterable[Array]) -> bytes:
    """Wavefront OBJ, with faces (`f`) or polylines (`l`) that count their points from 0."""
    rows = (f"{keyword} {' '.join(map(str, (element + 1).tolist()))}" for element in elements)
    return as_text([*(f"v {x!r} {y!r} {z!r}" for x, y, z in points.tolist()), *rows])


def as_text(lines: Iterable[str]) -> bytes:
    return "\n".join([*lines, ""]).encode()
