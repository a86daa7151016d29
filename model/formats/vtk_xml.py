"""VTK's XML files of polygon data and unstructured grids, with every way to store an array."""

import base64
import lzma
import re
import zlib
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Array, Floats, Ints
from .content import Geometry, ReadLimits, as_vertices, check_parts, check_room, mesh, refusing_damage
from .markup import numbers_in, parse_xml
from .vtk_cells import NO_CELLS, Cells, grid_faces, not_polygons, polygon_faces

_APPENDED = re.compile(rb"<AppendedData[^>]{0,200}+>\s*+_")
_INFLATERS: dict[str, Any] = {
    "vtkZLibDataCompressor": zlib.decompressobj,
    "vtkLZMADataCompressor": lambda: lzma.LZMADecompressor(memlimit=1 << 28),
}
# What a block counts for at least, so that the limit on bytes bounds the work too.
_BLOCK_BYTES = 1024
_TYPE = re.compile(r"U?Int(?:8|16|32|64)|Float(?:32|64)")


def read(data: bytes, limits: ReadLimits) -> Geometry:
    with refusing_damage("VTK's XML"):
        document = _Document(data, limits)
        kind = document.root.attrib["type"]
        if kind not in ("PolyData", "UnstructuredGrid"):
            raise not_polygons(kind)
        vertices, faces, total = [np.empty((0, 3))], [np.empty((0, 3), np.int32)], 0
        pieces = document.root.findall(f"{kind}/Piece")
        check_parts(len(pieces), "pieces")
        for piece in pieces:
            if count := int(piece.attrib["NumberOfPoints"]):
                limits.check_vertices(total + count)
                vertices.append(
                    as_vertices(document.array(piece, "Points/DataArray", 3 * count).reshape(-1, 3))
                )
                faces.append(_faces(document, piece, vertices[-1]) + total)
                total += count
        return mesh(np.concatenate(vertices), np.concatenate(faces))


def _faces(document: "_Document", piece: Element, vertices: Floats) -> Ints:
    def cells(kind: str) -> Cells:
        if not (count := int(piece.get(f"NumberOf{kind}", 0))):
            return NO_CELLS
        ends = document.array(piece, f"{kind}/DataArray[@Name='offsets']", count)
        return Cells.from_ends(
            ends, document.array(piece, f"{kind}/DataArray[@Name='connectivity']", int(ends[-1]))
        )

    if count := int(piece.get("NumberOfCells", 0)):
        return grid_faces(
            vertices, cells("Cells"), document.array(piece, "Cells/DataArray[@Name='types']", count)
        )
    return polygon_faces(vertices, cells("Polys"), cells("Strips"))


def _own_text(element: Element) -> str:
    """Without the text of its children, in which VTK keeps facts about the array."""
    return "".join([element.text or "", *(each.tail or "" for each in element)])


class _Document:
    def __init__(self, data: bytes, limits: ReadLimits) -> None:
        self._appended, self._is_raw = memoryview(b""), False
        if start := _APPENDED.search(data):  # raw bytes are no XML
            self._appended, self._is_raw = memoryview(data)[start.end() :], b"raw" in start[0]
            data = data[: start.start()] + b"</VTKFile>"
        self.root = parse_xml(data)
        self._is_big_endian = self.root.get("byte_order") == "BigEndian"
        self._size_type = self._dtype(self.root.get("header_type", "UInt32"))
        self._limits, self._unpacked = limits, 0

    def array(self, piece: Element, path: str, count: int) -> Array:
        element = piece.find(path)
        if element is None or count < 0:
            raise InvalidFileError(f"a piece of the file lacks its {path}")
        if element.attrib["format"] == "ascii":
            values: Array = numbers_in(_own_text(element), path)
        else:
            dtype = self._dtype(element.attrib["type"])
            # Pieces may all point at the same appended bytes, so each reading counts.
            self._unpacked += count * dtype.itemsize
            values = np.frombuffer(self._content(element, count * dtype.itemsize), dtype)
        if len(values) != count:
            raise InvalidFileError(f"{path} has {len(values):,} values, where {count:,} are declared")
        return values

    def _dtype(self, name: str) -> np.dtype[Any]:
        if not _TYPE.fullmatch(name):
            raise InvalidFileError(f"the file holds numbers of the type {name[:40]!r}, which is not read")
        return np.dtype(name.lower()).newbyteorder(">" if self._is_big_endian else "<")

    def _content(self, element: Element, size: int) -> bytes:
        """An array starts with its size; a compressed one with the count and the sizes of its blocks."""
        if element.attrib["format"] == "appended":
            stream = _Stream(self._appended[int(element.attrib["offset"]) :], self._is_raw)
        else:
            stream = _Stream(memoryview("".join(_own_text(element).split()).encode()), is_raw=False)

        def sizes(count: int) -> list[int]:
            return np.frombuffer(stream.take(count * self._size_type.itemsize), self._size_type).tolist()

        compressor = self.root.get("compressor")
        if not compressor:
            content = stream.take(sizes(1)[0])
            self._limits.check_bytes(self._unpacked)
            return content
        if compressor not in _INFLATERS:
            raise InvalidFileError(f"the file is compressed with {compressor[:40]!r}; save it with zlib")
        self._limits.check_bytes(self._unpacked)
        blocks, room = [], size
        for length in sizes(sizes(3)[0]):
            inflater = _INFLATERS[compressor]()
            blocks.append(inflater.decompress(stream.take(length), room + 1))
            room -= len(blocks[-1])
            self._unpacked += max(max(length, _BLOCK_BYTES) - len(blocks[-1]), 0)
            self._limits.check_bytes(self._unpacked)
            if not inflater.eof or room < 0:
                raise InvalidFileError("an array is truncated, or unpacks to more than it declares")
        return b"".join(blocks)


class _Stream:
    """Bytes as they are, or in base64 that may start anew after any padding."""

    def __init__(self, source: memoryview, is_raw: bool) -> None:
        self._source, self._is_raw, self._spare = source, is_raw, b""

    def take(self, size: int) -> bytes:
        needed = max(size - len(self._spare), 0)
        length = needed if self._is_raw else (needed + 2) // 3 * 4
        check_room(length, "bytes in an array", len(self._source))
        piece, self._source = self._source[:length], self._source[length:]
        content = self._spare + (bytes(piece) if self._is_raw else base64.b64decode(piece))
        check_room(size, "bytes in an array", len(content))
        self._spare = content[size:]
        return content[:size]
