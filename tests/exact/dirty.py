"""Seeded dirty meshes. Each comes with the distances from its first vertices, where they are known."""

from itertools import product

import numpy as np

from tests.geometry.meshes import (
    bumpy_ball,
    grid,
    scattered_square,
    soup,
    spoiled,
    straight_distances,
    tube,
    turned,
)
from tests.library.truth import across_faces

KNOWN = range(4)


def _maybe_turned(rng, vertices):
    """Turning trades exact ties for ties that rounding breaks."""
    return turned(rng, vertices) if rng.random() < 0.5 else np.array(vertices, float)


def _noise(rng, vertices, least, most):
    return rng.normal(size=vertices.shape) * 10.0 ** rng.integers(least, most)


def plane(rng):
    """Ties, slivers, faces of no area, edges of no length and mixed winding."""
    regular = grid(*rng.integers(3, 16, 2), 1, 10.0 ** rng.integers(-4, 1))
    vertices, faces = spoiled(
        rng, *(regular if rng.random() < 0.6 else scattered_square(rng, 60)), rng.choice([0, 10, 300])
    )
    vertices = _maybe_turned(rng, vertices)
    return vertices, faces, straight_distances(vertices, KNOWN)


def spoiled_ball(rng):
    clean = bumpy_ball(rng, 100)
    return *spoiled(rng, *clean, rng.choice([30, 300])), across_faces(*clean, KNOWN)


def nearly_no_area(rng):
    vertices, faces = spoiled(rng, *(bumpy_ball(rng, 60) if rng.random() < 0.5 else grid(7, 7)), 100)
    return vertices + _noise(rng, vertices, -16, -5), faces, None


def nearly_flat(rng):
    vertices, faces = grid(20, 20)
    vertices = vertices + _noise(rng, vertices, -14, -3) * rng.choice([[0, 0, 1], [1, 1, 1]])
    if rng.random() < 0.5:
        vertices = turned(rng, vertices).astype(np.float32).astype(float)
    return vertices, faces, straight_distances(vertices, KNOWN) if np.ptp(vertices[:, 2]) < 1e-7 else None


def wire(rng):
    """A tube that may have no width at all."""
    radius = 10.0 ** rng.integers(-12, 1) * (rng.random() < 0.8)
    vertices, faces = tube(int(rng.integers(3, 16)), radius, 1, int(rng.integers(2, 8)))
    return _maybe_turned(rng, vertices), faces, None


def tangle(rng):
    """Crowded edges and pinches everywhere."""
    count = rng.integers(5, 40)
    vertices, faces = soup(rng, count, rng.integers(count, 6 * count))
    vertices = _maybe_turned(rng, vertices * [1, 1, rng.random() < 0.7])
    return vertices + _noise(rng, vertices, -14, -1) * (rng.random() < 0.3), faces, None


def double_sheet(rng, side=10):
    """Each square has both diagonals, so ways part and meet again at every edge."""
    vertices, faces = grid(side, side)
    low = faces[: len(faces) // 2, 0]
    faces = np.r_[faces, np.c_[low, low + side, low + side + 1], np.c_[low, low + side + 1, low + 1]]
    if rng.random() < 0.3:
        return vertices, faces, straight_distances(vertices, KNOWN)
    return vertices + _noise(rng, vertices, -12, -1), faces, None


def voxels(rng, side=4):
    """Saddles and ties, and cubes that touch along an edge or at a corner."""
    filled, steps, quads = np.pad(rng.random((side,) * 3) < 0.5, 1), np.eye(3, dtype=int), []
    for cell, axis in product(product(range(side + 1), repeat=3), range(3)):
        corner, first, second = cell + steps[axis], steps[axis - 2], steps[axis - 1]
        if filled[cell] != filled[tuple(corner)]:
            quad = [corner, corner + first, corner + first + second, corner + second]
            quads.append(quad if filled[cell] else quad[::-1])
    vertices, numbers = np.unique(np.reshape(quads, (-1, 3)), axis=0, return_inverse=True)
    return _maybe_turned(rng, vertices), numbers.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), None


def terraces(rng):
    """A regular grid with steps. pygeodesic itself misses some shortest paths on these."""
    vertices, faces = grid(14, 14, 13, 13)
    vertices[:, 2] = rng.random(len(vertices)) < rng.random()
    return _maybe_turned(rng, vertices), faces, None


def rounded(rng):
    """Coordinates with so few digits that many triangles collapse or fold over."""
    vertices, faces = bumpy_ball(rng, 150)
    return _maybe_turned(rng, np.round(vertices * rng.choice([1, 2, 4]))), faces, None


KINDS = (
    plane,
    spoiled_ball,
    nearly_no_area,
    nearly_flat,
    wire,
    tangle,
    double_sheet,
    voxels,
    terraces,
    rounded,
)
