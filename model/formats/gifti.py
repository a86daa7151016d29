"""GIFTI surfaces, through nibabel."""

import base64
import zlib
from xml.etree import ElementTree

import numpy as np
from nibabel.gifti.gifti import GiftiImage
from nibabel.gifti.util import gifti_encoding_codes

from ..errors import InvalidFileError
from ..kernels.arrays import Array
from .content import Geometry, ReadLimits, cloud, mesh, refusing_damage

_WIDEST_ROW = 3 * 8


def read(data: bytes, limits: ReadLimits) -> Geometry:
    if b"<!ENTITY" in data:
        raise InvalidFileError("the file declares XML entities, which GIFTI does not use")
    with refusing_damage("GIFTI"):
        root = ElementTree.fromstring(data.lstrip())
        points, triangles = (
            root.findall(f"DataArray[@Intent='NIFTI_INTENT_{intent}']") for intent in ("POINTSET", "TRIANGLE")
        )
        if len(points) != 1 or len(triangles) > 1:
            raise InvalidFileError(
                f"a GIFTI surface has one POINTSET array and one TRIANGLE array, but this file has "
                f"{len(points)} and {len(triangles)}; use the .surf.gii file, not a map of values or labels"
            )
        limits.check_vertices(int(points[0].attrib["Dim0"]))
        vertices = _decode(points[0], limits)
        return mesh(vertices, _decode(triangles[0], limits)) if triangles else cloud(vertices)


def _decode(array: ElementTree.Element, limits: ReadLimits) -> Array:
    """nibabel unpacks without a bound, so it sees one array, and only once that is known to fit."""
    encoding = gifti_encoding_codes.label[array.attrib["Encoding"]]
    if encoding == "External":
        raise InvalidFileError("the GIFTI data is in another file; save the surface with its data inside")
    text, rows = array.findtext("Data", "").strip(), int(array.attrib["Dim0"])
    if not text or rows < 1 or array.get("Dimensionality") != "2":
        raise InvalidFileError(f"the {array.attrib['Intent']} array is empty or is not a table of rows")
    if encoding == "B64GZ":
        limits.check_bytes(rows * 3 * 4)
        inflater = zlib.decompressobj()
        inflater.decompress(base64.b64decode(text), rows * _WIDEST_ROW + 1)
        if not inflater.eof:
            raise InvalidFileError("a GIFTI array is truncated, or unpacks to more than it declares")
    document = ElementTree.Element("GIFTI")
    ElementTree.SubElement(ElementTree.SubElement(document, "DataArray", array.attrib), "Data").text = text
    return np.asarray(GiftiImage.from_bytes(ElementTree.tostring(document)).darrays[0].data)
