"""The graph of the `edges` metric."""

import numpy as np

from ..kernels.arrays import Floats
from .graph import Graph, straight_graph, tails_of
from .shape import Shape
from .triangles import one_side_per_edge, side_ends


def mesh_edges(shape: Shape) -> Graph:
    sides = one_side_per_edge(shape.triangles)
    return straight_graph(shape.positions, shape.triangles.corners[sides], side_ends(shape.triangles)[sides])


def node_costs(shape: Shape, vertex_costs: Floats) -> Floats:
    """Per node, the mean over its welded vertices."""
    return np.bincount(shape.node_of, vertex_costs) / np.bincount(shape.node_of)


def weighted(graph: Graph, costs: Floats) -> Graph:
    """Each link's length times the mean cost of its ends."""
    return graph._replace(lengths=graph.lengths * ((costs[tails_of(graph)] + costs[graph.neighbors]) / 2))
