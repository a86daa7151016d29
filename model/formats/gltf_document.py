"""A glTF 2.0 document and the arrays in its buffers. Only `pack` opens the buffers in other files."""

import base64
import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Array, Arrays
from .content import ReadLimits, as_indices, check_room, refusing_damage
from .isolated import decode
from .packing import in_another_file, read_beside, unpacked

Json = dict[str, Any]

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_DRACO = "KHR_draco_mesh_compression"
_OTHER_COMPRESSIONS = ("EXT_meshopt_compression", "KHR_meshopt_compression")


class Document:
    def __init__(self, data: bytes, limits: ReadLimits) -> None:
        self.root, self._binary = _parse(data)
        self._limits = limits
        self._buffers: dict[int, memoryview] = {}
        for name in _OTHER_COMPRESSIONS:
            if name in self.root.get("extensionsRequired", ()):
                raise InvalidFileError(
                    f"the geometry is compressed with {name}; export it with Draco or without compression"
                )
        primitives = (each for mesh in self.root.get("meshes", ()) for each in mesh["primitives"])
        views = sorted({view for each in primitives if (view := self._draco_view(each)) is not None})
        streams = [self._content(view) for view in views]
        limits.check_bytes(sum(map(len, streams)))
        decoded = decode("DracoPy", _DRACO, list(map(bytes, streams)), limits) if views else []
        self._decoded = dict(zip(views, decoded, strict=True))

    def _draco_view(self, primitive: Json) -> int | None:
        """`None` too where the file also has the primitive uncompressed."""
        if _DRACO not in primitive.get("extensions", ()):
            return None
        is_plain = "bufferView" in self.item("accessors", primitive["attributes"]["POSITION"])
        if is_plain and _DRACO not in self.root.get("extensionsRequired", ()):
            return None
        return primitive["extensions"][_DRACO]["bufferView"]

    def decoded(self, primitive: Json) -> Arrays | None:
        """The `points`, `faces` and further attributes of a compressed primitive."""
        view = self._draco_view(primitive)
        return None if view is None else self._decoded[view]

    def attribute(self, primitive: Json, name: str) -> Array:
        """POSITION, or one of a skin's attributes."""
        index, decoded = primitive["attributes"][name], self.decoded(primitive)
        ids = primitive["extensions"][_DRACO]["attributes"] if decoded else {}
        if not decoded or name not in ids:
            return self.array(index, "VEC3" if name == "POSITION" else "VEC4")
        return _normalized(
            decoded["points" if name == "POSITION" else str(ids[name])], self.item("accessors", index)
        )

    def item(self, kind: str, index: int) -> Json:
        if not 0 <= index < len(self.root.get(kind, ())):
            raise InvalidFileError(f"the file refers to {kind}[{index}], which it does not have")
        return self.root[kind][index]

    def array(self, index: int, kind: str) -> Array:
        """An accessor's values, as [count, 1] for the kind SCALAR, [count, 3] for VEC3 and so on."""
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
        return _normalized(values, accessor)

    def _content(self, index: int) -> memoryview:
        view = self.item("bufferViews", index)
        start = view.get("byteOffset", 0)
        if min(start, view["byteLength"]) < 0:
            raise InvalidFileError(f"bufferViews[{index}] has a wrong offset or length")
        return self._buffer(view["buffer"])[start : start + view["byteLength"]]

    def _view(self, source: Json, dtype: np.dtype[Any], shape: tuple[int, int]) -> Array:
        index, offset, row = source["bufferView"], source.get("byteOffset", 0), shape[1] * dtype.itemsize
        stride = self.item("bufferViews", index).get("byteStride") or row
        if min(offset, stride - row, shape[0]) < 0:
            raise InvalidFileError(f"bufferViews[{index}] has a wrong offset, length or stride")
        content = self._content(index)[offset:]
        check_room(shape[0], "values in an accessor", (len(content) - row) // stride + 1)
        return np.ndarray(shape, dtype, content, strides=(stride, dtype.itemsize))

    def _buffer(self, index: int) -> memoryview:
        uri = self.item("buffers", index).get("uri")
        if uri is None:
            return self._binary
        if not uri.startswith("data:"):
            raise in_another_file(uri)
        if index not in self._buffers:
            self._buffers[index] = memoryview(base64.b64decode(uri.partition(",")[2]))
        return self._buffers[index]


def pack(file: Path, limits: ReadLimits) -> bytes | None:
    """A buffer that is not found stays named, since it may hold only animations or images."""
    with refusing_damage("GLB or glTF"):
        root, binary = _parse(unpacked(file.read_bytes(), limits))
        total, changed = 0, False
        for buffer in root.get("buffers", ()):
            if (uri := buffer.get("uri", "data:")).startswith("data:"):
                continue
            limits.check_bytes(total := total + max(buffer["byteLength"], 0))
            # Some exporters do not escape the name.
            for name in (unquote(uri), uri):
                if content := read_beside(file, name, buffer["byteLength"]):
                    buffer["uri"], changed = _data_uri(content), True
                    break
        if not changed:
            return None
        for buffer in root["buffers"][:1]:
            buffer.setdefault("uri", _data_uri(binary))
        return json.dumps(root).encode()


def _data_uri(content: bytes | memoryview) -> str:
    return "data:application/octet-stream;base64," + base64.b64encode(content).decode()


def _normalized(values: Array, accessor: Json) -> Array:
    if not accessor.get("normalized") or values.dtype.kind == "f":
        return values
    return np.maximum(values / np.iinfo(_COMPONENTS[accessor["componentType"]]).max, -1)


def _parse(data: bytes) -> tuple[Json, memoryview]:
    text, binary = _split_chunks(data) if data.startswith(b"glTF") else (data, memoryview(b""))
    return json.loads(text, parse_float=_number), binary


def _number(text: str) -> float:
    """JSON has one kind of number, so a count may be written 36.0."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _split_chunks(data: bytes) -> tuple[bytes, memoryview]:
    version, length, text_length = struct.unpack_from("<III", data, 4)
    if version != 2:
        raise InvalidFileError(f"the file is GLB version {version}; only version 2 is read")
    check_room(length, "bytes", len(data))
    end = 20 + text_length
    return data[20:end].rstrip(b"\0"), memoryview(data)[end + 8 :]
