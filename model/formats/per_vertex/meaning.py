"""Reads any file of per-vertex data, and takes its numbers as vertices, values or labels."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike, fspath
from pathlib import Path

import numpy as np

from ...errors import InvalidFileError
from ...kernels.arrays import Array, Floats, Ints, Longs
from .. import gifti_document
from ..content import ReadLimits, as_indices, refusing_damage
from ..npy import load_array
from ..packing import unpacked
from . import brain
from .content import VertexData
from .text import read_text

File = str | PathLike[str]

_NO_LABEL = {"", "???", "unknown", "unlabeled", "unlabelled", "background"}
_NAMES_SHOWN = 8


def read_vertices(file: File, vertex_count: int) -> Ints:
    """The vertices that a file lists, in its order, or that it marks as a mask or a label.

    `FILE:NAME` chooses one label, map or column, as in `lh.aparc.annot:precentral`.
    """
    with _opened(file, vertex_count, one_per_vertex=False) as data:
        if data.is_region and data.vertices is not None:
            return _listed(data.vertices, vertex_count)
        column = _one_map(data)
        if data.may_be_list and not _is_mask(column, vertex_count):
            return _listed(column, vertex_count)
        column = _spread(data, vertex_count)[:, 0]
        inside = ~np.isnan(column) & (column != 0) if data.labels is None else _only_label(column, data)
        if len(np.unique(column[inside])) > 1 or (data.labels is None and (column[inside] < 0).any()):
            raise InvalidFileError("it holds values, and is no mask: a mask is 0 outside and 1 inside")
        return np.flatnonzero(inside).astype(np.int32)


def read_values(file: File, vertex_count: int) -> Floats:
    """A number for each vertex, as [vertices] or [vertices, maps]. One that the file lacks is NaN."""
    with _opened(file, vertex_count, one_per_vertex=True) as data:
        values = _spread(data, vertex_count)
        return values[:, 0] if values.shape[1] == 1 else values


def read_labels(file: File, vertex_count: int) -> Longs:
    """A whole number for each vertex. A mask or a region gives 1 inside and 0 outside."""
    with _opened(file, vertex_count, one_per_vertex=True) as data:
        if data.is_region and data.vertices is not None and not any(data.names):
            return np.isin(np.arange(vertex_count), _listed(data.vertices, vertex_count)).astype(np.int64)
        _one_map(data)
        labels = _spread(data, vertex_count, missing=np.nan if data.labels is None else 0)[:, 0]
        if (wrong := ~(np.abs(labels) < 2**53) | (labels != np.trunc(labels))).any():
            raise InvalidFileError(f"vertex {wrong.argmax()} has {labels[wrong][0]}, and labels are whole")
        return labels.astype(np.int64)


@contextmanager
def _opened(file: File, vertex_count: int, one_per_vertex: bool) -> Iterator[VertexData]:
    """The file's content. Every refusal inside the block names the file."""
    path, choice = Path(file).expanduser(), None
    stem, _, name = fspath(path).rpartition(":")
    if not path.exists() and stem and Path(stem).is_file():
        path, choice = Path(stem), name
    try:
        with np.errstate(all="ignore"):
            data = _read(path, vertex_count, one_per_vertex)
            yield data if choice is None else _chosen(data, choice)
    except InvalidFileError as error:
        raise InvalidFileError(f"{path.name}: {error}") from None


def _read(path: Path, vertex_count: int, one_per_vertex: bool) -> VertexData:
    name, limits = path.name.lower().removesuffix(".gz"), ReadLimits()
    data = unpacked(path.read_bytes(), limits)
    if name.endswith(".gii"):
        return brain.read_gifti(gifti_document.pack(path, limits) or data)
    if name.endswith(".annot"):
        return brain.read_annotation(data)
    if name.endswith((".mgh", ".mgz")):
        return brain.read_mgh(data)
    if data.startswith(brain.CURVATURE_MAGIC):
        return brain.read_curvature(data)
    if data.startswith(b"\x93NUMPY"):
        return _read_npy(data)
    if name.endswith(".label") or data.startswith(b"#!ascii label"):
        return brain.read_label(data)
    with refusing_damage("a list of numbers"):
        return read_text(data, vertex_count, one_per_vertex)


def _read_npy(data: bytes) -> VertexData:
    with refusing_damage("NPY"):
        array = np.atleast_1d(load_array(io.BytesIO(data), len(data)).squeeze())
    if array.dtype.kind not in "biuf" or array.ndim > 2:
        raise InvalidFileError(f"it must hold a list of numbers, not {array.dtype} of shape {array.shape}")
    values = array[:, None] if array.ndim == 1 else array
    return VertexData(values, [""] * values.shape[1], may_be_list=array.dtype != bool)


def _chosen(data: VertexData, choice: str) -> VertexData:
    """One label as a mask, or one map."""
    keys = [key for key, name in (data.labels or {}).items() if choice in (name, str(key))]
    if keys:
        return VertexData(np.isin(_one_map(data), keys)[:, None], [choice], data.vertices)
    numbered = [str(place) for place in range(len(data.names))]
    names = data.names if choice in data.names else numbered
    if choice not in names:
        known = [*(data.labels or {}).values(), *data.names]
        raise InvalidFileError(
            f"it has no label or map named {choice!r}; it has {_some(known) or 'no names'}"
        )
    return data._replace(values=data.values[:, [names.index(choice)]], names=[choice])


def _some(names: list[str]) -> str:
    named = [repr(name[:40]) for name in names if name]
    return ", ".join(named[:_NAMES_SHOWN] + ["..."] * (len(named) > _NAMES_SHOWN))


def _one_map(data: VertexData) -> Array:
    if data.values.shape[1] != 1:
        raise InvalidFileError(
            f"it has {data.values.shape[1]} columns or maps; choose one as FILE:NAME, "
            f"of {_some(data.names) or 'the numbers from 0'}"
        )
    return data.values[:, 0]


def _is_mask(numbers: Array, vertex_count: int) -> bool:
    """Two numbers may be vertices 0 and 1; more are a mask, since a list does not repeat itself so."""
    distinct = np.unique(numbers[~np.isnan(numbers)])
    if len(numbers) > 2 and np.isin(distinct, (0, 1)).all():
        if len(numbers) != vertex_count:
            raise InvalidFileError(
                f"it looks like a 0/1 mask, but has {len(numbers):,} values for {vertex_count:,} vertices"
            )
        return True
    if len(numbers) == vertex_count and 2 * len(distinct) <= vertex_count:
        raise InvalidFileError(
            "it looks like a label for each vertex; list vertex numbers, or give a mask of 0 and 1"
        )
    return False


def _listed(numbers: Array, vertex_count: int) -> Ints:
    return as_indices(numbers, vertex_count, lambda at: f"entry {at + 1}")


def _spread(data: VertexData, vertex_count: int, missing: float = np.nan) -> Floats:
    """[vertices, maps]"""
    if not data.values.shape[1]:
        raise InvalidFileError("it lists vertices, but has no values for them")
    if data.vertices is None:
        if len(data.values) != vertex_count:
            raise InvalidFileError(
                f"it has {len(data.values):,} values, but the shape has {vertex_count:,} vertices"
            )
        return data.values.astype(np.float64)
    if len(data.vertices) != len(data.values):
        raise InvalidFileError(f"it has {len(data.values):,} values for {len(data.vertices):,} vertices")
    vertices = _listed(data.vertices, vertex_count)
    values = np.full((vertex_count, data.values.shape[1]), missing, np.float64)
    values[vertices] = data.values
    if not np.array_equal(values[vertices], data.values, equal_nan=True):
        raise InvalidFileError("it gives a vertex two different values")
    return values


def _only_label(column: Floats, data: VertexData) -> Array:
    labels = data.labels or {}
    used = {int(key): labels.get(int(key), str(int(key))) for key in np.unique(column[np.isfinite(column)])}
    named = {key: name for key, name in used.items() if name.lower() not in _NO_LABEL}
    if len(named) > 1:
        raise InvalidFileError(
            f"it has several labels; choose one as FILE:NAME, of {_some([*used.values()])}"
        )
    return np.isin(column, list(named))
