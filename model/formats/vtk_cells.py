"""The faces among VTK's cells, for both of its file formats."""

from typing import NamedTuple

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Array, Floats, Ints, spans
from .content import as_indices
from .polygons import triangulate, unstrip

_LAST_LINE_TYPE, _STRIP, _PIXEL = 4, 6, 8
_POLYGON_TYPES = (5, 7, _PIXEL, 9)


class Cells(NamedTuple):
    """Cell i has the next `sizes[i]` of `corners`."""

    sizes: Array
    corners: Array

    @classmethod
    def from_ends(cls, ends: Array, corners: Array) -> "Cells":
        sizes = np.diff(ends.astype(np.int64), prepend=0)
        if (
            (ends % 1).any()
            or (sizes < 0).any()
            or (sizes > len(corners)).any()
            or sizes.sum() != len(corners)
        ):
            raise InvalidFileError("the offsets of the cells do not fit their list of points")
        return cls(sizes, corners)

    def chosen(self, which: Array) -> "Cells":
        starts = np.cumsum(self.sizes) - self.sizes
        return Cells(self.sizes[which], self.corners[spans(starts[which], self.sizes[which])])


NO_CELLS = Cells(np.empty(0, np.int64), np.empty(0, np.int64))


def polygon_faces(vertices: Floats, polygons: Cells, strips: Cells) -> Ints:
    """Polygons come before strips, as VTK numbers its cells."""
    corners, strip_corners = (
        as_indices(cells.corners, len(vertices), lambda _: "a cell") for cells in (polygons, strips)
    )
    separated = np.insert(strip_corners, np.cumsum(strips.sizes), -1)
    return np.concatenate([triangulate(vertices, polygons.sizes, corners), unstrip(separated)])


def grid_faces(vertices: Floats, cells: Cells, types: Array) -> Ints:
    """Of an unstructured grid, which must have no other cells than points, lines and flat faces."""
    if len(types) != len(cells.sizes):
        raise InvalidFileError(f"the file has {len(cells.sizes):,} cells but {len(types):,} cell types")
    is_polygon = np.isin(types, _POLYGON_TYPES)
    if (other := ~is_polygon & (types != _STRIP) & (types > _LAST_LINE_TYPE)).any():
        raise InvalidFileError(
            f"the grid has volumes or curved cells (type {types[other][0]:g}); "
            "save its surface, with Extract Surface in ParaView or extract_surface() in PyVista"
        )
    # A pixel lists its corners row by row.
    third = (np.cumsum(cells.sizes) - 2)[(types == _PIXEL) & (cells.sizes == 4)]
    corners = cells.corners.copy()
    corners[third], corners[third + 1] = corners[third + 1], corners[third]
    cells = Cells(cells.sizes, corners)
    return polygon_faces(vertices, cells.chosen(is_polygon), cells.chosen(types == _STRIP))


def not_polygons(kind: str) -> InvalidFileError:
    return InvalidFileError(
        f"the file holds {kind[:40]!r} data; save polygon data, with Extract Surface in ParaView "
        "or extract_surface() in PyVista"
    )
