"""Distances by SciPy and pygeodesic, from the raw arrays alone."""

import numpy as np
from pygeodesic.geodesic import PyGeodesicAlgorithmExact
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra


def edge_matrix(vertices, faces, cost=None):
    faces = np.asarray(faces)
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    tails, heads = np.unique(np.sort(np.c_[faces.ravel(), np.roll(faces, 1, axis=1).ravel()]), axis=0).T
    lengths = np.linalg.norm(vertices[tails] - vertices[heads], axis=1)
    lengths = lengths if cost is None else lengths * (cost[tails] + cost[heads]) / 2
    return csr_array((lengths, (tails.astype(np.int32), heads.astype(np.int32))), shape=(len(vertices),) * 2)


def along_edges(vertices, faces, sources=None, cost=None):
    return dijkstra(edge_matrix(vertices, faces, cost), directed=False, indices=sources)


def across_faces(vertices, faces, sources):
    solver = PyGeodesicAlgorithmExact(vertices, faces)
    return np.array([solver.geodesicDistances(np.array([source]))[0] for source in sources])


def polyline_length(points):
    return np.linalg.norm(np.diff(points, axis=0), axis=1).sum()
