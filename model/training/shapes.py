"""The shapes that training draws, and the sample that it never sees."""

import numpy as np

from ..shapes.generated import Mesh, compacted, creature, ring, sample_shape, smoothed, terrain, waves

__all__ = ["Mesh", "generated_shape", "remodelled", "sample_shape"]


def generated_shape(random: np.random.Generator) -> Mesh:
    return (creature, creature, creature, terrain, ring)[random.integers(5)](random)


def remodelled(random: np.random.Generator, mesh: Mesh, most_vertices: int) -> Mesh:
    """A bent copy of a mesh, with each triangle split into four if that leaves at most `most_vertices`."""
    from trimesh.remesh import subdivide

    if 4 * len(mesh.vertices) <= most_vertices:
        mesh = smoothed(compacted(*subdivide(*mesh)[:2]), 1)
    points = (mesh.vertices - mesh.vertices.mean(axis=0)) / np.ptp(mesh.vertices, axis=0).max()
    return Mesh(points + 0.05 * np.column_stack([waves(random, points, 3) for _ in range(3)]), mesh.faces)
