"""GIFTI surfaces."""

from xml.etree.ElementTree import Element

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Array
from .content import ReadLimits, ShapeFile, cloud, mesh, refusing_damage
from .gifti_document import decode, intent, is_column_major, is_text, metadata_value, pack
from .markup import parse_xml

__all__ = ["metadata", "pack", "read"]

# A scrambled array gives far fewer shared edges or far longer ones; a smaller difference proves nothing.
_CLEARLY_LESS = 0.9


def read(data: bytes, limits: ReadLimits) -> ShapeFile:
    with refusing_damage("GIFTI"):
        root = parse_xml(data)
        points, triangles = (
            [array for array in root.findall("DataArray") if intent(array) == name]
            for name in ("POINTSET", "TRIANGLE")
        )
        if len(points) != 1 or len(triangles) > 1:
            raise InvalidFileError(
                f"a GIFTI surface has one POINTSET array and one TRIANGLE array, but this file has "
                f"{len(points)} and {len(triangles)}; use the .surf.gii file, not a map of values or labels"
            )
        limits.check_vertices(int(points[0].attrib["Dim0"]))
        vertices = decode(points[0], limits)
        if not triangles:
            if _may_be_in_rows(points[0]):
                raise InvalidFileError(
                    "the points are said to be in column-major order but are laid out in rows, and no "
                    "triangles tell which is true; save the file with a binary encoding"
                )
            return ShapeFile(*cloud(vertices), metadata=_structure(root))
        vertices, faces = mesh(vertices, decode(triangles[0], limits))
        if _is_column_text(triangles[0]):
            in_rows = _may_be_in_rows(triangles[0]) and (
                _paired_sides(faces) < _CLEARLY_LESS * _paired_sides(_in_rows(faces))
            )
            faces = _in_rows(faces) if in_rows else faces
        else:
            in_rows = _may_be_in_rows(points[0]) and (
                _edge_length(_in_rows(vertices), faces) < _CLEARLY_LESS * _edge_length(vertices, faces)
            )
        vertices = _in_rows(vertices) if in_rows and _may_be_in_rows(points[0]) else vertices
        return ShapeFile(vertices, faces, metadata=_structure(root))


def metadata(data: bytes) -> dict[str, str]:
    with refusing_damage("GIFTI"):
        return _structure(parse_xml(data))


def _structure(root: Element) -> dict[str, str]:
    names = (
        metadata_value(each, "AnatomicalStructurePrimary") for each in [*root.findall("DataArray"), root]
    )
    return next(({"structure": name} for name in names if name not in ("", "Invalid")), {})


def _is_column_text(array: Element) -> bool:
    return is_text(array) and is_column_major(array)


def _may_be_in_rows(array: Element) -> bool:
    """nibabel writes text a row to a line even when it declares column-major order."""
    lines = array.findtext("Data", "").strip().count("\n") + 1 if _is_column_text(array) else 0
    return lines == int(array.attrib["Dim0"]) > 1


def _in_rows(array: Array) -> Array:
    return array.ravel("F").reshape(array.shape)


def _paired_sides(faces: Array) -> int:
    """The sides that one triangle has in one direction and one other in the opposite, as on a surface."""
    tails, heads = faces.astype(np.int64), np.roll(faces, 1, axis=1).astype(np.int64)
    proper = (tails != heads).all(axis=1)
    sides, counts = np.unique((tails << 32 | heads)[proper], return_counts=True)
    sides = sides[counts == 1]
    return int(np.isin((sides & 0xFFFFFFFF) << 32 | sides >> 32, sides).sum())


def _edge_length(vertices: Array, faces: Array) -> float:
    return float(np.linalg.norm(vertices[faces] - vertices[np.roll(faces, 1, axis=1)], axis=2).sum())
