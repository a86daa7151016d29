"""A user's vertices and faces, made ready for kernels.

Kernels see *nodes*: the vertices after welding, renumbered so that neighbours lie near in memory.
They see *triangles*: the user's faces, less the repeated ones, and split where a T-junction lies on a side.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from ..errors import InvalidGeometryError
from ..kernels.arrays import Array, Flags, Floats, Ints, Longs, offsets_of
from ..kernels.compiled import kernel
from ..lazy import lazy
from .reach import open_sides
from .seams import close_seams
from .triangles import Triangles, areas, connect, group_by
from .weld import weld_copies

_SMALLEST_FACE = 1e-70
"""Unfolding multiplies four lengths, and for a face much smaller than this the product would be 0."""


@dataclass(frozen=True)
class Shape:
    positions: Floats
    """[nodes, 3]"""
    triangles: Triangles
    node_of: Ints
    """[vertices]"""
    vertex_of: Ints
    """[nodes], the lowest vertex number of each node."""
    t_junctions: int = 0
    """How many nodes were joined to the middle of an edge."""
    removed_faces: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    """The user's faces whose triangles `without` took away."""

    @property
    def boundary_edges(self) -> int:
        return int(np.count_nonzero(open_sides(self.triangles)))

    def count_degenerate(self, faces: Ints, avoid: Array | None) -> int:
        """How many of the user's faces have no area or repeat another, avoided ones aside."""
        is_sound = np.zeros(len(faces), bool)
        is_sound[self.triangles.faces[areas(self.positions, self.triangles) > 0]] = True
        is_sound[self.removed_faces] = True
        if avoid is not None:
            is_sound |= self.nodes_among(avoid)[self.node_of[faces]].any(axis=1)
        return len(faces) - int(np.count_nonzero(is_sound))

    @lazy
    def members(self) -> tuple[Longs, Ints]:
        """The vertices of each node, in CSR form."""
        return offsets_of(np.bincount(self.node_of)), group_by(self.node_of, len(self.positions))

    def nodes_among(self, vertices: Array) -> Flags:
        chosen = np.zeros(len(self.positions), bool)
        chosen[self.node_of[vertices]] = True
        return chosen

    def without(self, removed: Flags) -> "Shape":
        """The same nodes, less the user's faces that touch a removed one, at a corner or a T-junction."""
        nodes, faces = self.triangles.corners.reshape(-1, 3), self.triangles.faces
        removed_faces = np.union1d(self.removed_faces, faces[removed[nodes].any(axis=1)])
        kept = ~np.isin(faces, removed_faces)
        triangles = connect(nodes[kept], faces[kept], len(self.positions))
        return replace(self, triangles=triangles, removed_faces=removed_faces)


@kernel
def _morton_codes(vertices: Floats, low: Floats, size: float) -> Longs:
    codes = np.zeros(len(vertices), np.int64)
    for vertex in range(len(vertices) if size > 0 else 0):
        for axis in range(3):
            bits = np.int64((vertices[vertex, axis] - low[axis]) / size * (2**21 - 1))
            bits = (bits | bits << 32) & 0x1F00000000FFFF
            bits = (bits | bits << 16) & 0x1F0000FF0000FF
            bits = (bits | bits << 8) & 0x100F00F00F00F00F
            bits = (bits | bits << 4) & 0x10C30C30C30C30C3
            bits = (bits | bits << 2) & 0x1249249249249249
            codes[vertex] |= bits << axis
    return codes


def _refuse_tiny_faces(vertices: Floats, faces: Ints) -> None:
    sizes = np.abs(vertices)
    if not ((sizes > 0) & (sizes < _SMALLEST_FACE * 2**53)).any():  # no others can differ by so little
        return
    extents = np.ptp(vertices[faces], axis=1).max(axis=1)
    if len(tiny := np.flatnonzero((extents > 0) & (extents < _SMALLEST_FACE))):
        raise InvalidGeometryError(
            f"Face {tiny[0]} is {extents[tiny[0]]:g} across, too small to measure. "
            f"Remove it, or scale the shape until every face is at least {_SMALLEST_FACE:g} across."
        )


def build_shape(vertices: Floats, faces: Ints, weld: float | None) -> Shape:
    """Order, weld and connect. With no faces the shape is a cloud."""
    _refuse_tiny_faces(vertices, faces)
    low = np.array([column.min() for column in vertices.T])
    size = float(max(column.max() - least for column, least in zip(vertices.T, low, strict=True)))
    vertex_of = np.argsort(_morton_codes(vertices, low, size), kind="stable").astype(np.int32)
    node_of = np.empty_like(vertex_of)
    node_of[vertex_of] = np.arange(len(vertices), dtype=np.int32)
    positions = vertices.take(vertex_of, axis=0)
    nodes = node_of.take(faces)
    triangles = connect(nodes, np.arange(len(faces), dtype=np.int32), len(vertices))
    if weld is None:
        return Shape(positions, triangles, node_of, vertex_of)
    if len(faces):
        welded, triangles, t_junctions = close_seams(positions, vertex_of, nodes, triangles, weld)
    else:
        welded, t_junctions = weld_copies(positions, np.arange(len(positions), dtype=np.int32)), 0
    if welded.max() + 1 < len(vertices):
        node_of = welded[node_of]
        vertex_of = np.unique(node_of, return_index=True)[1].astype(np.int32)
        positions = vertices[vertex_of]
    return Shape(positions, triangles, node_of, vertex_of, t_junctions)
