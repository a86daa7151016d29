"""A GIFTI document and its arrays.

nibabel is not used to read: it unpacks without a bound, and scrambles text arrays in column-major order.
"""

import base64
import math
import zlib
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Array
from .content import ReadLimits, refusing_damage
from .markup import numbers_in, parse_xml
from .packing import in_another_file, read_beside, unpacked


def intent(array: Element) -> str:
    return array.get("Intent", "").removeprefix("NIFTI_INTENT_")


def metadata_value(element: Element, name: str) -> str:
    entries = element.findall("MetaData/MD")
    found = (each.findtext("Value", "") for each in entries if each.findtext("Name", "").strip() == name)
    return next(found, "").strip()


def is_column_major(array: Element) -> bool:
    return "col" in array.get("ArrayIndexingOrder", "").lower()


def is_text(array: Element) -> bool:
    return "ASCII" in array.attrib["Encoding"]


def decode(array: Element, limits: ReadLimits) -> Array:
    shape, dtype = _shape(array), _dtype(array)
    count, text = math.prod(shape), array.findtext("Data", "")
    if "External" in array.attrib["Encoding"] or "EXTBIN" in array.attrib["Encoding"]:
        raise in_another_file(array.get("ExternalFileName", ""))
    if min(shape) < 1 or not text.strip():
        raise InvalidFileError(f"the {intent(array)} array is empty")
    if is_text(array):
        values = numbers_in(text, f"the {intent(array)} array")
        if dtype.kind == "f":
            values = values.astype(dtype)
    else:
        content = base64.b64decode(text)
        if "GZ" in array.attrib["Encoding"]:
            limits.check_bytes(count * dtype.itemsize)
            inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # with a zlib or a gzip header
            content = inflater.decompress(content, count * dtype.itemsize + 1)
            if not inflater.eof:
                raise InvalidFileError("a GIFTI array is truncated, or unpacks to more than it declares")
        values = np.frombuffer(content, dtype)
    if len(values) != count:
        raise InvalidFileError(f"the {intent(array)} array declares {count:,} values but has {len(values):,}")
    return values.reshape(shape, order="F" if is_column_major(array) else "C")


def pack(file: Path, limits: ReadLimits) -> bytes | None:
    data = unpacked(file.read_bytes(), limits)
    if b"ExternalFileBinary" not in data:
        return None
    with refusing_damage("GIFTI"):
        root, total = parse_xml(data), 0
        for array in root.findall("DataArray[@Encoding='ExternalFileBinary']"):
            name, size = array.get("ExternalFileName", ""), math.prod(_shape(array)) * _dtype(array).itemsize
            limits.check_bytes(total := total + size)
            content = read_beside(file, name, size, int(array.get("ExternalFileOffset") or 0))
            if content is None:
                raise in_another_file(name)
            array.attrib |= {"Encoding": "Base64Binary", "ExternalFileName": "", "ExternalFileOffset": ""}
            array[:] = [child for child in array if child.tag != "Data"]
            SubElement(array, "Data").text = base64.b64encode(content).decode()
        return tostring(root)


def _shape(array: Element) -> tuple[int, ...]:
    return tuple(int(array.attrib[f"Dim{axis}"]) for axis in range(int(array.attrib["Dimensionality"])))


def _dtype(array: Element) -> np.dtype[Any]:
    name = array.attrib["DataType"].removeprefix("NIFTI_TYPE_").lower()
    if name not in np.sctypeDict or np.dtype(name).kind not in "fiu":
        raise InvalidFileError(f"the {intent(array)} array holds {name[:40]!r} values, which are not read")
    return np.dtype(name).newbyteorder(">" if "big" in array.get("Endian", "").lower() else "<")
