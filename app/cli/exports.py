"""Answers as the bytes of files that other tools open."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson

from graphwalks.kernels.arrays import Array, Floats

# Near to far. Lightness falls evenly, so the order survives grey print and colour blindness.
_RAMP = np.array(
    [(205, 236, 178), (118, 205, 170), (56, 170, 182), (44, 127, 184), (58, 84, 165), (72, 52, 128)]
)
_NO_DISTANCE = (158, 166, 178)
_PLY_TYPES = {"<f8": "double", "|u1": "uchar"}


def as_json(answer: Mapping[str, Any]) -> bytes:
    """Unreachable becomes `null`."""
    return orjson.dumps(answer, default=np.ndarray.tolist, option=orjson.OPT_APPEND_NEWLINE)


def as_npy(array: Array) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def as_csv(columns: Mapping[str, Array]) -> bytes:
    rows = zip(*(map(repr, column.tolist()) for column in columns.values()), strict=True)
    return _lines([",".join(columns), *map(",".join, rows)])


def as_matrix_csv(matrix: Floats) -> bytes:
    return _lines([",".join(map(repr, row.tolist())) for row in matrix])


def as_polyline(points: Floats) -> bytes:
    """Wavefront OBJ. Some readers take only the first two vertices of an `l` line, so each has two."""
    segments = [f"l {end - 1} {end}" for end in range(2, len(points) + 1)]
    return _lines([*(f"v {x!r} {y!r} {z!r}" for x, y, z in points.tolist()), *segments])


def as_coloured_ply(vertices: Floats, faces: Array, distances: Floats) -> bytes:
    """The shape, with a `distance` and a colour on each vertex."""
    columns = [*vertices.T, distances, *_colours(distances).T]
    records = np.rec.fromarrays(
        columns, names="x,y,z,distance,red,green,blue", formats="<f8,<f8,<f8,<f8,u1,u1,u1"
    )
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(records)}"]
    header += [f"property {_PLY_TYPES[kind]} {name}" for name, kind, *_ in records.dtype.descr]
    if len(faces):
        header += [f"element face {len(faces)}", "property list int int vertex_indices"]
    polygons = np.insert(faces.astype("<i4"), 0, 3, axis=1)
    return _lines([*header, "end_header"]) + records.tobytes() + polygons.tobytes()


def as_gifti(distances: Floats) -> bytes:
    """An overlay with one value per vertex, in single precision, which is all that GIFTI allows."""
    from nibabel.gifti.gifti import GiftiDataArray, GiftiImage, GiftiMetaData

    values = distances.astype(np.float32)
    overlay = GiftiDataArray(
        values, intent="NIFTI_INTENT_SHAPE", meta=GiftiMetaData(Name="geodesic distance")
    )
    return GiftiImage(darrays=[overlay]).to_bytes()


def _colours(distances: Floats) -> Array:
    known = np.isfinite(distances)
    stops = np.linspace(0, distances[known].max(initial=0) or 1, len(_RAMP))
    colours = np.column_stack([np.interp(distances, stops, channel) for channel in _RAMP.T])
    colours[~known] = _NO_DISTANCE
    return colours.round().astype(np.uint8)


def _lines(lines: list[str]) -> bytes:
    return "\n".join([*lines, ""]).encode()
