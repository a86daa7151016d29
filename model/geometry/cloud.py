"""The neighbour graph of a point cloud."""

import numpy as np
from scipy.spatial import KDTree

from graphwalks.arrays import Floats
from graphwalks.geometry.graph import Graph, straight_graph

DEFAULT_NEIGHBORS = 16


def neighbor_graph(positions: Floats, neighbors: int | None, max_link: float | None) -> Graph:
    """Join each of the distinct `positions` to its nearest `neighbors`, no further than `max_link`."""
    count = min((neighbors or DEFAULT_NEIGHBORS) + 1, len(positions))
    distances, nearest = KDTree(positions).query(positions, range(1, count + 1))
    tails, ranks = np.nonzero(distances <= (np.inf if max_link is None else max_link))
    return straight_graph(positions, tails.astype(np.int32), nearest[tails, ranks].astype(np.int32))
