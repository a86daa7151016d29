"""Seeded meshes of the kinds that CAD programs write: few vertices, and long thin triangles between them."""

import numpy as np
import trimesh
from scipy.spatial import ConvexHull, Delaunay

from tests.geometry.meshes import grid, tube


def _arrays(mesh):
    return np.array(mesh.vertices), np.array(mesh.faces)


def _spread(rng, low, high):
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def cylinder(rng, sides):
    return _arrays(trimesh.creation.cylinder(1, _spread(rng, 0.1, 30), sides))


def cone(rng, sides):
    return _arrays(trimesh.creation.cone(1, _spread(rng, 0.2, 10), sides))


def washer(rng, sides):
    return _arrays(trimesh.creation.annulus(rng.uniform(0.2, 0.95), 1, _spread(rng, 0.1, 5), sides))


def pipe(rng, sides):
    return tube(sides, 1, _spread(rng, 0.5, 100), rng.integers(2, 5), rng.choice([1, rng.uniform(0.1, 1)]))


def stretched_grid(rng, sides):
    """Sheared, and with its diagonals either way."""
    columns = rng.integers(3, 8)
    vertices, faces = grid(columns, sides, (columns - 1) * _spread(rng, 3, 100), sides - 1)
    vertices[:, 1] += rng.choice([0, rng.normal()]) * vertices[:, 0]
    return vertices, faces


def stretched_terrain(rng, sides):
    flat = rng.random((3 * sides, 2))
    heights = rng.choice([0, 0.3]) * np.sin(5 * flat).prod(axis=1)
    return np.c_[flat * [_spread(rng, 3, 100), 1], heights], Delaunay(flat).simplices


def drilled_plate(rng, sides):
    """Round holes in a square, with no other vertices, bent into a trough."""
    centres = (np.mgrid[:2, :2].reshape(2, -1).T + rng.uniform(0.35, 0.65, (4, 2))) / 2
    turn = np.exp(2j * np.pi * np.arange(sides // 2) / (sides // 2))
    rims = (centres @ [1, 1j])[:, None] + rng.uniform(0.02, 0.15, (4, 1)) * turn
    points = np.r_[rims.ravel(), 0, 1, 1j, 1 + 1j]
    faces = Delaunay(np.c_[points.real, points.imag]).simplices
    hole = faces // len(turn)
    in_hole = (hole == hole[:, :1]).all(axis=1) & (hole[:, 0] < 4)
    return np.c_[points.real, points.imag, rng.choice([0, 1]) * (points.real - 0.5) ** 2], faces[~in_hole]


def loft(rng, sides):
    """The hull of two ellipses in different planes. Its caps are slivers from rim to rim."""
    rims = []
    for height, count in ((0, sides), (_spread(rng, 0.3, 5), sides // rng.integers(1, 6))):
        angles = np.arange(count) * 2 * np.pi / count + rng.random()
        x, y = np.cos(angles) * rng.uniform(0.3, 1), np.sin(angles) * rng.uniform(0.3, 1)
        rims.append(np.c_[x, y, height * (1 + 0.3 * x * rng.random())])
    vertices = np.concatenate(rims)
    return vertices, ConvexHull(vertices).simplices


def _clipped_ears(ring, stride):
    ring, faces, place = list(ring), [], 0
    while len(ring) > 2:
        place = (place + stride()) % len(ring)
        faces.append((ring[place - 1], ring.pop(place), ring[place % len(ring)]))
    return faces


def prism(rng, sides):
    """A cylinder whose caps have no centre: one is halved again and again, the other cut up at random."""
    vertices, faces = tube(sides, 1, _spread(rng, 0.1, 5))
    bottom = _clipped_ears(range(sides), lambda: 1)
    top = _clipped_ears(range(sides, 2 * sides), lambda: rng.integers(sides))
    return vertices, np.r_[faces, bottom, top]


KINDS = (cylinder, cone, washer, pipe, prism, stretched_grid, stretched_terrain, drilled_plate, loft)
