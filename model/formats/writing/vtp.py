"""VTK's XML polygon data, which ParaView and PyVista open. Its arrays are binary, so `inf` survives."""

import base64
import struct
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from ...kernels.arrays import Array, Arrays

_CELL_KINDS = ("Verts", "Lines", "Strips", "Polys")


def as_vtp(points: Array, kind: str, sizes: Array, corners: Array, values: Arrays) -> bytes:
    """Cells of one kind, of which cell i has the next `sizes[i]` of `corners`; `values` are point data."""
    root = Element("VTKFile", type="PolyData", version="1.0", byte_order="LittleEndian", header_type="UInt64")
    counts = {f"NumberOf{each}": str(len(sizes) if each == kind else 0) for each in _CELL_KINDS}
    piece = SubElement(SubElement(root, "PolyData"), "Piece", {"NumberOfPoints": str(len(points)), **counts})
    point_data = SubElement(piece, "PointData", {"Scalars": next(iter(values))} if values else {})
    for name, array in values.items():
        _add_array(point_data, name, array)
    _add_array(SubElement(piece, "Points"), "Points", points)
    cells = SubElement(piece, kind)
    _add_array(cells, "connectivity", corners.astype(np.int64))
    _add_array(cells, "offsets", np.cumsum(sizes, dtype=np.int64))
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True) + b"\n"


def _add_array(parent: Element, name: str, array: Array) -> None:
    content = array.astype(array.dtype.newbyteorder("<")).tobytes()
    attributes = {"type": array.dtype.name.capitalize(), "Name": name, "format": "binary"}
    attributes["NumberOfComponents"] = str(array.shape[1] if array.ndim == 2 else 1)
    text = base64.b64encode(struct.pack("<Q", len(content)) + content).decode()
    SubElement(parent, "DataArray", attributes).text = text
