"""A user's vertices and faces, made ready for kernels.

Kernels see *nodes*: the vertices after welding, renumbered so that neighbours lie near in memory.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..kernels.arrays import Array, Flags, Floats, Ints, Longs, offsets_of, spans
from ..kernels.compiled import kernel
from .triangles import Triangles, connect, group_by
from .weld import weld_boundary, weld_cloud


@dataclass(frozen=True)
class Shape:
    positions: Floats
    """[nodes, 3]"""
    triangles: Triangles
    node_of: Ints
    """[vertices]"""
    vertex_of: Ints
    """[nodes], the lowest vertex number of each node."""

    @cached_property
    def _members(self) -> tuple[Longs, Ints]:
        return offsets_of(np.bincount(self.node_of)), group_by(self.node_of, len(self.positions))

    def vertices_at(self, nodes: Array) -> tuple[Ints, Longs]:
        """Every vertex of each node, end to end, and how many each node has."""
        offsets, members = self._members
        counts = offsets[nodes + 1] - offsets[nodes]
        return members[spans(offsets[nodes], counts)], counts

    def nodes_among(self, vertices: Array) -> Flags:
        chosen = np.zeros(len(self.positions), bool)
        chosen[self.node_of[vertices]] = True
        return chosen

    def without(self, removed: Flags) -> "Shape":
        """The same nodes, less the triangles that touch a removed one."""
        nodes = self.triangles.corners.reshape(-1, 3)
        kept = ~removed[nodes].any(axis=1)
        triangles = connect(nodes[kept], self.triangles.faces[kept], len(self.positions))
        return Shape(self.positions, triangles, self.node_of, self.vertex_of)


@kernel
def _morton_codes(vertices: Floats) -> Longs:
    low = np.array([vertices[:, axis].min() for axis in range(3)])
    size = max([vertices[:, axis].max() - low[axis] for axis in range(3)])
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


def build_shape(vertices: Floats, faces: Ints, weld: float | None) -> Shape:
    """Order, weld and connect. With no faces the shape is a cloud."""
    vertex_of = np.argsort(_morton_codes(vertices), kind="stable").astype(np.int32)
    node_of = np.empty_like(vertex_of)
    node_of[vertex_of] = np.arange(len(vertices), dtype=np.int32)
    positions = vertices.take(vertex_of, axis=0)
    face_numbers = np.arange(len(faces), dtype=np.int32)
    triangles = connect(node_of.take(faces), face_numbers, len(vertices))
    if weld is not None:
        welded = weld_boundary(positions, triangles, weld) if len(faces) else weld_cloud(positions)
        node_count = int(welded.max()) + 1
        if node_count < len(vertices):
            node_of = welded[node_of]
            vertex_of = np.unique(node_of, return_index=True)[1].astype(np.int32)
            positions = vertices[vertex_of]
            triangles = connect(node_of[faces], face_numbers, node_count)
    return Shape(positions, triangles, node_of, vertex_of)
