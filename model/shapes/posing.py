"""New poses of a mesh, in which limbs fold, lie close together and touch."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.transform import Rotation

from ..kernels.arrays import Floats
from .generated import Mesh


def edge_lengths(mesh: Mesh) -> csr_array:
    """A sparse matrix with each face's sides, in one direction."""
    tails, heads = (
        mesh.faces.ravel().astype(np.int32),
        np.roll(mesh.faces, 1, axis=1).ravel().astype(np.int32),
    )
    lengths = np.linalg.norm(mesh.vertices[tails] - mesh.vertices[heads], axis=1)
    return csr_array((lengths, (tails, heads)), (len(mesh.vertices),) * 2)


def posed(mesh: Mesh, random: np.random.Generator, joints: int) -> Mesh:
    """Turn what lies within some distance of a tip about the ring of vertices at that distance."""
    edges, vertices = edge_lengths(mesh), mesh.vertices.copy()
    remoteness = _distances(edges, random.integers(len(vertices)))
    for _ in range(joints):
        tip = np.where(np.isfinite(remoteness), remoteness, -1).argmax()
        distances = _distances(edges, tip)
        remoteness = np.minimum(remoteness, distances)
        for share in np.sort(random.uniform(0.08, 0.4, 2)):
            reach = share * distances[np.isfinite(distances)].max()
            ring = vertices[np.argsort(np.abs(distances - reach))[: int(len(vertices) ** 0.5)]]
            joint = ring.mean(axis=0)
            width = 1.5 * np.linalg.norm(ring - joint, axis=1).mean() + np.finfo(float).tiny
            axis = np.cross(vertices[tip] - joint, random.normal(size=3))
            angle = random.uniform(0.3, 2.2) * min(1, reach / width / 4)  # only a slender part bends far
            turns = ((reach - distances) / width + 0.5).clip(0, 1) * angle / (np.linalg.norm(axis) + 1e-300)
            vertices = joint + Rotation.from_rotvec(np.outer(turns, axis)).apply(vertices - joint)
    return Mesh(vertices, mesh.faces)


def _distances(edges: csr_array, source: np.integer) -> Floats:
    return dijkstra(edges, directed=False, indices=source)
