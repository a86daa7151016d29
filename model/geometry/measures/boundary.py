"""The edges that have only one triangle."""

from ...kernels.arrays import Ints
from ..reach import open_sides
from ..triangles import Triangles, side_ends


def boundary_edges(triangles: Triangles) -> tuple[Ints, Ints]:
    """The nodes at their two ends."""
    is_open = open_sides(triangles)
    return triangles.corners[is_open], side_ends(triangles)[is_open]
