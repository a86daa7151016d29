"""Finds the properties of a PLY file's records, as text or as binary, one element after another."""

import struct
from array import array
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Array, spans
from .content import Locate, check_room
from .ply_header import Element, Header, Property
from .words import Words


class Column(NamedTuple):
    """Where one property's values start in each record, and for a list, how many there are."""

    code: str
    starts: Array | range
    sizes: Array


class TextRecords:
    """One record a line. Positions are word numbers."""

    def __init__(self, text: bytes, header: Header) -> None:
        self._words = Words(text, header.end)
        self._row = 0

    def take(self, element: Element) -> dict[str, Column]:
        words = self._words
        check_room(element.length, f"{element.name!r} lines", len(words.rows) - self._row)
        records = slice(self._row, self._row + element.length)
        self._row = records.stop
        rows = words.rows[records]
        places, ends = rows, rows + words.widths[records]
        problem = f"the values do not match the properties that the header declares for {element.name!r}"
        columns = {}
        for name, code, size_code in element.properties:
            words.require(places < ends, rows, problem)
            sizes = np.broadcast_to(1, element.length)
            if size_code:
                sizes = words.integers(places)
                places = places + 1
                words.require((sizes >= 0) & (sizes <= ends - places), rows, problem)
            columns[name] = Column(code, places, sizes)
            places = places + sizes
        return columns

    def finish(self) -> None:
        self._words.require_end(self._row)

    def points(self, columns: list[Column]) -> Array:
        return self._words.coordinates(np.column_stack([column.starts for column in columns]))

    def indices(self, column: Column) -> tuple[Array, Locate]:
        places = spans(np.asarray(column.starts), column.sizes)
        return self._words.integers(places), lambda at: self._words.line(places[at])


class BinaryRecords:
    """Positions are byte offsets: a range where all records have one size, as in most files."""

    def __init__(self, data: bytes, header: Header) -> None:
        self._data, self._order, self._offset = data, header.byte_order, header.end

    def take(self, element: Element) -> dict[str, Column]:
        smallest = sum(struct.calcsize(field.size_code or field.code) for field in element.properties)
        check_room(element.length, f"{element.name!r} records", (len(self._data) - self._offset) // smallest)
        found = self._take_alike(element)
        columns, self._offset = found or self._walk(element.properties, element.length)
        return {field.name: column for field, column in zip(element.properties, columns, strict=True)}

    def _take_alike(self, element: Element) -> tuple[list[Column], int] | None:
        """The columns and their end, if every record is laid out as the first."""
        first, end = self._walk(element.properties, 1)
        stride = end - self._offset
        extent = stride * element.length
        if self._offset + extent > len(self._data):
            return None
        columns = []
        for field, (code, (start,), (size,)) in zip(element.properties, first, strict=True):
            if field.size_code:
                place = start - struct.calcsize(field.size_code)
                if (self._values(field.size_code, range(place, place + extent, stride)) != size).any():
                    return None
            sizes = np.broadcast_to(size, element.length)
            columns.append(Column(code, range(start, start + extent, stride), sizes))
        return columns, self._offset + extent

    def _walk(self, properties: list[Property], length: int) -> tuple[list[Column], int]:
        """The columns of `length` records and their end, found one list at a time."""
        lists: list[tuple[Callable[[bytes, int], tuple[int, ...]], int, int, int]] = []
        gaps = [0]  # gaps[i] is the bytes between the end of list i - 1 and the values of list i
        anchors = []
        for _, code, size_code in properties:
            anchors.append((len(lists), gaps[-1]))
            if size_code:
                size = struct.Struct(self._order + size_code.upper())
                lists.append((size.unpack_from, gaps[-1], gaps[-1] + size.size, struct.calcsize(code)))
                gaps.append(0)
            else:
                gaps[-1] += struct.calcsize(code)
        data, offset, tail, marks = self._data, self._offset, gaps[-1], array("q")
        try:
            for _ in range(length):
                for unpack, before, through, item_size in lists:
                    marks.append(offset)
                    offset += through + unpack(data, offset + before)[0] * item_size
                marks.append(offset)
                offset += tail
        except (struct.error, OverflowError):
            offset = len(data) + 1
        if offset > len(data):
            raise InvalidFileError("the file is truncated or damaged: a record runs past its end")
        bases = np.frombuffer(marks, np.int64).reshape(length, -1)
        columns = []
        for (_, code, size_code), (base, gap) in zip(properties, anchors, strict=True):
            starts, sizes = bases[:, base] + gap, np.broadcast_to(1, length)
            if size_code:
                sizes = self._values(size_code.upper(), starts).astype(np.int64)
                starts += struct.calcsize(size_code)
            columns.append(Column(code, starts, sizes))
        return columns, offset

    def finish(self) -> None:
        if self._data[self._offset :].strip(b"\0\x1a \t\r\n"):
            extra = len(self._data) - self._offset
            raise InvalidFileError(f"the file has {extra:,} more bytes than its header declares")

    def points(self, columns: list[Column]) -> Array:
        return np.column_stack([self._values(column.code, column.starts) for column in columns])

    def indices(self, column: Column) -> tuple[Array, Locate]:
        code, starts, sizes = column
        step = struct.calcsize(code)
        if isinstance(starts, range):
            shape = (len(starts), sizes[0])
            values = np.ndarray(
                shape, self._order + code, self._data, starts.start, (starts.step, step)
            ).ravel()
        else:
            values = self._values(code, np.repeat(starts, sizes) + step * spans(np.zeros_like(sizes), sizes))
        return values, lambda at: f"face {np.searchsorted(np.cumsum(sizes), at, side='right')}"

    def _values(self, code: str, places: Array | range) -> Array:
        length = len(self._data) - struct.calcsize(code) + 1
        at_every_byte: Array = np.ndarray(length, self._order + code, self._data, strides=1)
        return at_every_byte[
            slice(places.start, places.stop, places.step) if isinstance(places, range) else places
        ]
