"""VTK's legacy files, text and binary, in the layouts before and since version 5.

VTK's own package is larger than all of GraphWalks' dependencies together, and meshio reads no polygon data.
"""

import re

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Array
from .content import Geometry, ReadLimits, as_vertices, check_parts, check_room, refusing_damage
from .markup import numbers_in
from .polygons import split_counted
from .vtk_cells import NO_CELLS, Cells, grid_faces, not_polygons, polygon_faces
from .words import plain_text, quoted

_HEADER = re.compile(rb"^[ \t]*+(ascii|binary)\s++dataset\s++(\w++)", re.I | re.M)
_LONGEST_HEADER = 1024
_LINE = re.compile(rb"\s*+([^\n]*+)\n?")
_SECTION = re.compile(rb"\s*+(\w++)(?:[ \t]++(\w++))?(?:[ \t]++([a-z]\w*+|\d++))?", re.I)
_NUMBERS_END = re.compile(rb"\s(?!nan\b|inf)[a-z_]|\Z", re.I)
_METADATA_END = re.compile(rb"\n[ \t\r]*+\n|\Z")
_TYPES = {
    **{"float": "f4", "double": "f8", "int": "i4", "unsigned_int": "u4", "vtkidtype": "i4"},
    **{"char": "i1", "signed_char": "i1", "unsigned_char": "u1", "short": "i2", "unsigned_short": "u2"},
    **{
        "long": "i8",
        "unsigned_long": "u8",
        "vtktypeint32": "i4",
        "vtktypeint64": "i8",
        "vtktypeuint64": "u8",
    },
}
_CELL_LISTS = ("vertices", "lines", "polygons", "triangle_strips", "cells")
_VALUES = ("point_data", "cell_data")


def read(data: bytes, limits: ReadLimits) -> Geometry:
    header = _HEADER.search(data, 0, _LONGEST_HEADER)
    if not header or header[1].lower() == b"ascii":
        header = _HEADER.search(data := plain_text(data), 0, _LONGEST_HEADER)
    if not header:
        raise InvalidFileError("the file is not legacy VTK: no line says ASCII or BINARY before DATASET")
    if header[2].lower() not in (b"polydata", b"unstructured_grid"):
        raise not_polygons(header[2].decode())
    with refusing_damage("legacy VTK"):
        return _geometry(_Sections(data, header.end(), header[1].lower() == b"binary"), limits)


def _geometry(sections: "_Sections", limits: ReadLimits) -> Geometry:
    points, types = np.empty((0, 3)), None
    cells: dict[str, Cells] = {}
    while (line := sections.next()) and line[0] not in _VALUES:
        if line[0] == "points" and not len(points):
            points = as_vertices(sections.numbers(3 * int(line[1]), line[2]).reshape(-1, 3))
            limits.check_vertices(len(points))
        elif line[0] in _CELL_LISTS and line[0] not in cells:
            cells[line[0]] = sections.cells(int(line[1]), int(line[2]))
        elif line[0] == "cell_types" and "cells" in cells and types is None:
            types = sections.numbers(int(line[1]), "int")
        elif line[0] == "field":
            sections.skip_field()
        else:
            raise InvalidFileError(f"the file has {quoted(line[0].encode())} where a section of VTK belongs")
    vertices = as_vertices(points)
    if "cells" in cells:
        return Geometry(
            vertices, grid_faces(vertices, cells["cells"], np.empty(0) if types is None else types)
        )
    polygons, strips = cells.get("polygons", NO_CELLS), cells.get("triangle_strips", NO_CELLS)
    return Geometry(vertices, polygon_faces(vertices, polygons, strips))


class _Sections:
    """Reads on through the file. A section is a keyword with two words, and then its numbers."""

    def __init__(self, data: bytes, start: int, is_binary: bool) -> None:
        self._data, self._at, self._is_binary = data, start, is_binary
        self._section, self._arrays = "", 0

    def next(self) -> list[str]:
        """The next section's words in lower case, or none at the end of the file."""
        self._skip_metadata()
        found = _SECTION.match(self._data, self._at)
        if not found:
            if rest := self._data[self._at :].strip():
                raise InvalidFileError(f"the file has {quoted(rest)} where a section of VTK belongs")
            return []
        words = [word.decode().lower() for word in found.groups(b"")]
        self._at = found.end(2) if words[0] in ("cell_types", "offsets", "connectivity") else found.end()
        self._section = quoted(found[1])
        return words

    def numbers(self, count: int, kind: str) -> Array:
        if kind not in _TYPES:
            raise InvalidFileError(f"the file holds numbers of the type {kind[:40]!r}, which is not read")
        if self._is_binary:
            dtype, start = np.dtype(">" + _TYPES[kind]), self._data.index(b"\n", self._at) + 1
            check_room(count, "numbers", (len(self._data) - start) // dtype.itemsize)
            self._at = start + count * dtype.itemsize
            return np.frombuffer(self._data, dtype, count, start)
        start, self._at = self._at, self._find(_NUMBERS_END).start()
        values = numbers_in(self._data[start : self._at].decode(), f"the section {self._section}")
        check_room(count, f"numbers in {self._section}", len(values))
        if len(values) > count:
            raise InvalidFileError(f"the section {self._section} has more numbers than it declares")
        return values

    def cells(self, count: int, size: int) -> Cells:
        if not self._data[self._at : self._at + _LONGEST_HEADER].lstrip().lower().startswith(b"offsets"):
            return Cells(*split_counted(self.numbers(size, "int"), count))
        offsets = self.numbers(count, self.next()[1])
        return Cells.from_ends(offsets[1:], self.numbers(size, self.next()[1]))

    def skip_field(self) -> None:
        """Values of the whole data set, such as its time, may stand before the points."""
        start = self._data.rfind(b"\n", 0, self._at) + 1
        self._at = start
        for _ in range(int(self._line()[-1])):
            self._skip_metadata()
            _, width, length, kind = self._line()
            count = int(width) * int(length)
            check_room(count, "values", len(self._data) - self._at)
            if kind.lower() == "string":
                self._skip_strings(count)
            else:
                self._at -= 1
                self.numbers(count, kind.lower())

    def _skip_strings(self, count: int) -> None:
        self._arrays += count
        check_parts(self._arrays, "arrays and strings")
        for _ in range(count):
            if not self._is_binary:
                self._at = self._data.index(b"\n", self._at) + 1
                continue
            # The two highest bits say whether the length takes 8, 4, 2 or 1 bytes.
            size = 8 >> (self._data[self._at] >> 6)
            length = int.from_bytes(self._data[self._at : self._at + size]) & ((1 << 8 * size - 2) - 1)
            self._at += size + length

    def _skip_metadata(self) -> None:
        if self._data[self._at : self._at + _LONGEST_HEADER].lstrip().lower().startswith(b"metadata"):
            self._line()
            self._at -= 1
            self._at = self._find(_METADATA_END).end()

    def _line(self) -> list[str]:
        self._arrays += 1
        check_parts(self._arrays, "arrays")
        found = self._find(_LINE)
        self._at = found.end()
        return found[1].decode(errors="replace").split()

    def _find(self, pattern: re.Pattern[bytes]) -> re.Match[bytes]:
        found = pattern.search(self._data, self._at)
        assert found, "each pattern matches at the end of the file"
        return found
