"""A glTF 2.0 document and the arrays in its buffers. Buffers in other files are refused, never opened."""

import base64
import json
import struct
from typing import Any

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Array
from .content import ReadLimits, as_indices, check_room

Json = dict[str, Any]

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3}
_COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression")


class Document:
    def __init__(self, data: bytes, limits: ReadLimits) -> None:
        text, self._binary = _split_chunks(data) if data.startswith(b"glTF") else (data, memoryview(b""))
        self.root: Json = json.loads(text)
        self._limits = limits
        self._buffers: dict[int, memoryview] = {}
        for name in _COMPRESSIONS:
            if name in self.root.get("extensionsRequired", ()):
                raise InvalidFileError(
                    f"the geometry is compressed with {name}; export it without compression"
                )

    def item(self, kind: str, index: int) -> Json:
        if not 0 <= index < len(self.root.get(kind, ())):
            raise InvalidFileError(f"the file refers to {kind}[{index}], which it does not have")
        return self.root[kind][index]

    def array(self, index: int, kind: str) -> Array:
        """An accessor's values, as [count, 1] for the kind SCALAR and [count, 3] for VEC3."""
        accessor = self.item("accessors", index)
        if accessor["type"] != kind or not ("bufferView" in accessor or "sparse" in accessor):
            raise InvalidFileError(f"accessors[{index}] holds no {kind} data; the file may be compressed")
        dtype, shape = np.dtype(_COMPONENTS[accessor["componentType"]]), (accessor["count"], _WIDTHS[kind])
        if "bufferView" in accessor:
            values = self._view(accessor, dtype, shape)
        else:
            self._limits.check_vertices(shape[0])
            self._limits.check_bytes(shape[0] * shape[1] * dtype.itemsize)
            values = np.zeros(shape, dtype)
        if sparse := accessor.get("sparse"):
            index_type = np.dtype(_COMPONENTS[sparse["indices"]["componentType"]])
            places = self._view(sparse["indices"], index_type, (sparse["count"], 1)).ravel()
            places = as_indices(places, len(values), lambda _: f"accessors[{index}]")
            values = values.copy()
            values[places] = self._view(sparse["values"], dtype, (len(places), shape[1]))
        return np.maximum(values / np.iinfo(dtype).max, -1) if accessor.get("normalized") else values

    def _view(self, source: Json, dtype: np.dtype[Any], shape: tuple[int, int]) -> Array:
        view = self.item("bufferViews", source["bufferView"])
        buffer, row = self._buffer(view["buffer"]), shape[1] * dtype.itemsize
        start, offset, stride = (
            view.get("byteOffset", 0),
            source.get("byteOffset", 0),
            view.get("byteStride") or row,
        )
        if min(start, offset, stride - row, view["byteLength"], shape[0]) < 0:
            raise InvalidFileError(
                f"bufferViews[{source['bufferView']}] has a wrong offset, length or stride"
            )
        content = buffer[start : start + view["byteLength"]][offset:]
        check_room(shape[0], "values in an accessor", (len(content) - row) // stride + 1)
        return np.ndarray(shape, dtype, content, strides=(stride, dtype.itemsize))

    def _buffer(self, index: int) -> memoryview:
        uri = self.item("buffers", index).get("uri")
        if uri is None:
            return self._binary
        if not uri.startswith("data:"):
            raise InvalidFileError(f"the geometry is in another file, {uri[:80]!r}; export a single .glb")
        if index not in self._buffers:
            self._buffers[index] = memoryview(base64.b64decode(uri.partition(",")[2]))
        return self._buffers[index]


def _split_chunks(data: bytes) -> tuple[bytes, memoryview]:
    version, length, text_length = struct.unpack_from("<III", data, 4)
    if version != 2:
        raise InvalidFileError(f"the file is GLB version {version}; only version 2 is read")
    check_room(length, "bytes", len(data))
    end = 20 + text_length
    return data[20:end].rstrip(b"\0"), memoryview(data)[end + 8 :]
