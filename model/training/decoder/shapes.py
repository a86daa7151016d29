"""Shapes on which distances are hard to estimate: folds, handles, slivers and rough scans."""

import numpy as np
from mapbox_earcut import triangulate_float64

from ...kernels.arrays import Floats
from ...shapes.generated import Mesh, compacted, creature, ring, smoothed, terrain, waves

_WAVE_SETS = 4


def folded(random: np.random.Generator) -> Mesh:
    """A ball with deep folds like a cortex, or at the roughest a sponge with many handles."""
    from skimage.measure import marching_cubes

    side = int(random.integers(50, 120))
    points = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j, -1 : 1 : side * 1j].reshape(3, -1).T
    radii, frequency = np.linalg.norm(points, axis=1), random.uniform(0.06, 0.13) * side
    places = points / np.maximum(radii, 0.1)[:, None] ** random.choice([0, 0.7, 1])
    noise = sum(waves(random, places, frequency) for _ in range(_WAVE_SETS)) / np.sqrt(_WAVE_SETS)
    depth = 0.75 - radii + random.uniform(0.08, 0.22) * np.tanh(noise)
    vertices, faces, _, _ = marching_cubes(depth.reshape(side, side, side), 0.0, allow_degenerate=False)
    return smoothed(compacted(vertices, faces), random.choice([1, 3, 8]))


def _circle(random: np.random.Generator, centre: Floats, radius: float) -> Floats:
    angles = np.linspace(0, 2 * np.pi, random.choice([4, 6, 16, 32, 64, 128]), endpoint=False)
    return centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def machined(random: np.random.Generator) -> Mesh:
    """A drilled plate as CAD programs mesh it: vertices on the rims only, and slivers between them."""
    side = int(random.integers(2, 8))
    spots = (np.mgrid[:side, :side].reshape(2, -1).T + 0.5) / side - 0.5
    spots = random.permutation(spots)[: random.integers(side, side**2 + 1)]
    rims = [_circle(random, np.zeros(2), 1.05)]
    rims += [_circle(random, spot, random.uniform(0.05, 0.45) / side) for spot in spots]
    plan, sizes = np.vstack(rims), [len(rim) for rim in rims]
    stops = np.cumsum(sizes, dtype=np.uint32)
    cap = triangulate_float64(plan, stops).reshape(-1, 3).astype(np.int64)
    here, count = np.arange(len(plan)), len(plan)
    after = here + 1
    after[stops - 1] -= sizes
    wall = np.column_stack([here, after, after + count, here, after + count, here + count]).reshape(-1, 3)
    heights = np.linspace(0, np.exp(random.uniform(-4, 1)), random.choice([2, 2, 3, 6]))
    vertices = np.vstack([np.column_stack([plan, np.full(count, height)]) for height in heights])
    walls = [wall + storey * count for storey in range(len(heights) - 1)]
    return compacted(vertices, np.vstack([cap, *walls, cap + len(walls) * count]))


def _distorted(random: np.random.Generator, mesh: Mesh) -> Mesh:
    """Stretched until its triangles are thin, or roughened like a scan, or as it is."""
    vertices, faces = mesh
    spacing = np.median(np.linalg.norm(vertices[faces[:, 0]] - vertices[faces[:, 1]], axis=1))
    stretched = vertices * np.exp(random.uniform(-1.5, 1.5, 3))
    rough = vertices + random.normal(size=vertices.shape) * spacing * random.uniform(0.05, 0.3)
    return Mesh((stretched, rough, vertices, vertices, vertices)[random.integers(5)], faces)


def generated_shape(random: np.random.Generator, number: int) -> Mesh:
    """The kinds take turns, so that a few shapes already hold one of each."""
    kinds = (ring, machined, creature, folded, terrain, machined, creature, folded)
    return _distorted(random, kinds[number % len(kinds)](random))


def uneven_costs(random: np.random.Generator, vertices: Floats) -> Floats:
    """Smooth hills of cost, or sharp-edged regions that are many times as dear."""
    places = (vertices - vertices.mean(axis=0)) / (np.ptp(vertices, axis=0).max() or 1)
    noise = waves(random, places, random.uniform(3, 20))
    return np.exp(noise) if random.random() < 0.5 else np.where(noise > 0.5, random.choice([3, 10, 100]), 1.0)
