"""The header of a PLY file: which elements follow, and what each record holds."""

import re
from typing import NamedTuple

from ..errors import InvalidFileError
from .words import quoted

# Type codes that NumPy and, given a byte order, `struct` both understand.
_TYPES = {
    name: code
    for names, code in {
        "char int8": "b",
        "uchar uint8": "B",
        "short int16": "h",
        "ushort uint16": "H",
        "int int32": "i",
        "uint uint32": "I",
        "int64": "q",
        "uint64": "Q",
        "float float32": "f",
        "double float64": "d",
    }.items()
    for name in names.split()
}
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_LONGEST = 1 << 20
_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*+ply[ \t]*+(\r\n|\r|\n)", re.IGNORECASE)
_END = re.compile(rb"[\r\n][ \t]*+end_header[ \t]*+(\r\n|\r|\n|\Z)", re.IGNORECASE)


class Property(NamedTuple):
    name: str
    code: str
    size_code: str = ""  # the type of a list's length; empty for a single number


class Element(NamedTuple):
    name: str
    length: int
    properties: list[Property]


class Header(NamedTuple):
    byte_order: str  # empty for text
    elements: list[Element]
    end: int


def parse_header(data: bytes) -> Header:
    start, end = _START.match(data), _END.search(data, 0, _LONGEST)
    if not start:
        raise InvalidFileError("line 1: the file does not start with 'ply', as a PLY file does")
    if not end:
        raise InvalidFileError("the file is truncated or damaged: 'end_header' is missing")
    byte_order = None
    elements: list[Element] = []
    for number, line in enumerate(data[: end.start()].splitlines(), 1):
        match line.decode("latin-1").lower().split():
            case ["format", encoding, *_] if encoding in _BYTE_ORDERS:
                byte_order = _BYTE_ORDERS[encoding]
            case ["element", name, length] if length.isdecimal() and len(length) < 19:
                elements.append(Element(name, int(length), []))
            case ["property", "list", size, kind, name] if (
                elements and kind in _TYPES and _TYPES.get(size, "f") not in "fd"
            ):
                elements[-1].properties.append(Property(name, _TYPES[kind], _TYPES[size]))
            case ["property", kind, name, *_] if elements and kind in _TYPES:
                elements[-1].properties.append(Property(name, _TYPES[kind]))
            case ["format" | "element" | "property", *_]:
                raise InvalidFileError(f"line {number}: {quoted(line)} is not a valid PLY header line")
    if byte_order is None:
        raise InvalidFileError("the PLY header has no 'format' line")
    # Where lines end in a bare carriage return, a line feed after the header is already data.
    return Header(byte_order, elements, end.start(1) + 1 if start[1] == b"\r" else end.end())
