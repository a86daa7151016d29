"""Generated shapes that are hard to link as clouds: folded and slit sheets, boxes and twigs."""

import numpy as np

from ..kernels.arrays import Array
from .generated import Mesh, compacted, waves


def _grid_faces(rows: int, columns: int, closed: bool = False) -> Array:
    row, column = np.divmod(np.arange((rows - 1) * columns), columns)
    here, right = row * columns + column, row * columns + (column + 1) % columns
    quads = np.column_stack([here, right, right + columns, here + columns])[closed | (column < columns - 1)]
    return np.vstack([quads[:, :3], quads[:, [0, 2, 3]]])


def sheet(random: np.random.Generator) -> Mesh:
    """A grid that may be stretched, creased, folded back on itself and slit."""
    size = 32
    turns = np.zeros(size)
    for _ in range(random.choice([0, 1, 1, 2])):
        start, width = random.integers(6, size - 10), random.choice([1, 1, 2, 4, 8])
        angle = random.choice([np.pi / 2, random.uniform(0.3, 2.2), np.pi if width > 2 else np.pi / 2])
        turns[start : start + width] += random.choice([-1, 1]) * angle / width
    profile = np.cumsum(np.exp(1j * np.cumsum(turns)))
    row, column = np.divmod(np.arange(size * size), size)
    stretch = random.choice([1, 1, np.exp(random.uniform(-1.3, 1.3))])
    vertices = np.column_stack([profile.real[row], column * stretch, profile.imag[row]])
    faces = _grid_faces(size, size)
    for _ in range(random.choice([0, 1, 2, 3])):
        across, along = (row, column) if random.random() < 0.5 else (column, row)
        start = random.integers(5, size - 8)
        slit = (
            (across >= start) & (across < start + random.integers(2, 5)) & (along < random.integers(10, 26))
        )
        faces = faces[~slit[faces].any(axis=1)]
    return compacted(vertices, faces)


def box(random: np.random.Generator) -> Mesh:
    from trimesh.creation import box as cuboid

    mesh = cuboid(np.exp(random.uniform(-1.5, 0, 3))).subdivide().subdivide().subdivide().subdivide()
    return compacted(np.array(mesh.vertices), np.array(mesh.faces))


def twig(random: np.random.Generator) -> Mesh:
    """A winding tube of unevenly spaced rings, from as thin as a line to as thick as a limb."""
    around = int(random.choice([5, 8, 12, 16, 24, 40]))
    rings = 1000 // around
    along = np.cumsum(random.uniform(1, random.choice([1, 2, 5]), rings))
    along /= along[-1]
    thinness = np.exp(random.uniform(np.log(0.02 if around < 10 else 0.17), np.log(1.5)))
    radius = min(thinness * around / (2 * np.pi * rings), 0.2)
    sway = random.uniform(0, min(0.15, 0.002 / radius))
    axis = np.column_stack([*(sway * waves(random, along[:, None], 5) for _ in range(2)), along])
    tangents = np.gradient(axis, axis=0)
    first = np.cross(tangents, [1, 0, 0])
    sides = [side / np.linalg.norm(side, axis=1)[:, None] for side in (first, np.cross(tangents, first))]
    angles = np.arange(around)[:, None, None] * 2 * np.pi / around
    vertices = axis + radius * (np.cos(angles) * sides[0] + np.sin(angles) * sides[1])
    return compacted(vertices.transpose(1, 0, 2).reshape(-1, 3), _grid_faces(rings, around, closed=True))
