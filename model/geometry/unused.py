"""Points that keep their numbers but are no part of a cloud. They are its last nodes, and have no links."""

from dataclasses import replace

import numpy as np

from ..kernels.arrays import Floats, Ints
from .graph import Graph
from .shape import Shape, build_shape


def cloud_shape(vertices: Floats, unused: Ints, weld: float | None) -> Shape:
    """`build_shape` for a cloud, in which the distinct vertices `unused` are never welded."""
    used = np.delete(np.arange(len(vertices), dtype=np.int32), unused)
    shape = build_shape(vertices[used], np.empty((0, 3), np.int32), weld)
    vertex_of = np.concatenate([used[shape.vertex_of], unused], dtype=np.int32)
    node_of = np.empty(len(vertices), np.int32)
    node_of[used], node_of[unused] = shape.node_of, len(shape.positions) + np.arange(len(unused))
    positions = np.concatenate([shape.positions, vertices[unused]])
    return replace(shape, positions=positions, node_of=node_of, vertex_of=vertex_of)


def with_lone_nodes(graph: Graph, node_count: int) -> Graph:
    return graph._replace(offsets=np.pad(graph.offsets, (0, node_count + 1 - len(graph.offsets)), "edge"))
