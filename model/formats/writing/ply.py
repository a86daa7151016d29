"""Binary PLY."""

import numpy as np

from ...kernels.arrays import Array, Arrays
from .plain import as_columns, as_text

_TYPES = {"<f8": "double", "<i4": "int", "|u1": "uchar"}
_TRIANGLE = np.dtype([("size", "u1"), ("corners", "<i4", 3)])
_CHANNELS = ("red", "green", "blue")
# Low to high. Lightness falls evenly, so the order survives grey print and colour blindness.
_RAMP = np.array(
    [(205, 236, 178), (118, 205, 170), (56, 170, 182), (44, 127, 184), (58, 84, 165), (72, 52, 128)]
)
_NO_VALUE = (158, 166, 178)


def write_ply(vertices: Array, faces: Array, values: Arrays | None = None) -> bytes:
    """With double coordinates, and a point cloud if there are no faces.

    `values` (float64 or int32) become properties of the vertices, and the first also gives them a colour.
    """
    named = {name.replace(" ", "_"): array for name, array in (values or {}).items()}
    columns = as_columns(named, beside=(*"xyz", *_CHANNELS))
    if columns:
        columns |= zip(_CHANNELS, _colours(next(iter(columns.values()))).T, strict=True)
    columns = dict(zip("xyz", np.asarray(vertices, "<f8").T, strict=True)) | columns
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"]
    header += [f"property {_TYPES[column.dtype.str]} {name}" for name, column in columns.items()]
    if len(faces):
        header += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
    points = np.rec.fromarrays(list(columns.values())) if values else np.asarray(vertices, "<f8")
    triangles = np.empty(len(faces), _TRIANGLE)
    triangles["size"], triangles["corners"] = 3, np.reshape(faces, (-1, 3))
    return b"".join([as_text([*header, "end_header"]), points.tobytes(), triangles.tobytes()])


def _colours(values: Array) -> Array:
    known = np.isfinite(values)
    low, high = values[known].min(initial=0), values[known].max(initial=0)
    stops = np.linspace(low, high if high > low else low + 1, len(_RAMP))
    colours = np.column_stack([np.interp(values, stops, channel) for channel in _RAMP.T])
    colours[~known] = _NO_VALUE
    return colours.round().astype(np.uint8)
