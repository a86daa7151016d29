"""Shapes for the service's tests, and what SciPy says of them."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra


def sheet(side, seed=0, bumps=0.0):
    """A square of `side` by `side` vertices, one unit apart; those inside are moved a little."""
    rows, columns = np.divmod(np.arange(side * side), side)
    vertices = np.column_stack([columns, rows, bumps * np.sin(columns / 3) * np.cos(rows / 4)])
    inside = (np.minimum(rows, columns) > 0) & (np.maximum(rows, columns) < side - 1)
    vertices[inside, :2] += np.random.default_rng(seed).uniform(-0.2, 0.2, (inside.sum(), 2))
    low = np.flatnonzero(np.maximum(rows, columns) < side - 1)
    corners = [[low, low + 1, low + side + 1], [low, low + side + 1, low + side]]
    return vertices, np.concatenate([np.column_stack(triangle) for triangle in corners])


def edge_distances(vertices, faces, sources, cost=None):
    edges = np.unique(np.sort(faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)
    lengths = np.linalg.norm(vertices[edges[:, 0]] - vertices[edges[:, 1]], axis=1)
    weights = lengths if cost is None else lengths * cost[edges].mean(axis=1)
    graph = csr_array((weights, edges.T.astype(np.int32)), shape=(len(vertices),) * 2)
    return dijkstra(graph, directed=False, indices=sources)
