"""Generated shapes: limbs, fingers, handles and holes, on even and uneven sampling. Needs no torch."""

from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.spatial import Delaunay

from ..kernels.arrays import Array, Floats, Ints


class Mesh(NamedTuple):
    vertices: Floats
    faces: Ints


class _Capsule(NamedTuple):
    start: Floats
    end: Floats
    radius: float


def compacted(vertices: Floats, faces: Array) -> Mesh:
    used, numbers = np.unique(faces, return_inverse=True)
    return Mesh(vertices[used].astype(np.float64), numbers.reshape(-1, 3).astype(np.int32))


def smoothed(mesh: Mesh, rounds: int) -> Mesh:
    """Taubin's smoothing, which evens the triangles out and shrinks little."""
    vertices, tails = mesh.vertices, mesh.faces.ravel()
    links = coo_array((np.ones(len(tails)), (tails, np.roll(mesh.faces, 1, axis=1).ravel()))).tocsr()
    links = links + links.T
    for rate in (0.6, -0.55) * rounds:
        vertices = vertices + rate * (links @ vertices / links.sum(axis=1)[:, None] - vertices)
    return Mesh(vertices, mesh.faces)


def _skin(capsules: list[_Capsule], cell: float, focus: Floats | None = None) -> Mesh:
    """The blended surface of capsules. Around a `focus` the sampling is about three times as fine."""
    from skimage.measure import marching_cubes

    margin = max(capsule.radius for capsule in capsules) + 0.1 + 3 * cell
    ends = np.array([end for capsule in capsules for end in capsule[:2]])
    axes = []
    for axis, (low, high) in enumerate(
        zip(ends.min(axis=0) - margin, ends.max(axis=0) + margin, strict=True)
    ):
        ticks = [low]
        while ticks[-1] < high:
            ticks.append(
                ticks[-1]
                + cell * (1 if focus is None else min(0.4 + 1.5 * abs(ticks[-1] - focus[axis]), 1.3))
            )
        axes.append(np.array(ticks))
    density = np.zeros([len(ticks) for ticks in axes], np.float32)
    for start, end, radius in capsules:
        near = tuple(
            slice(
                *np.searchsorted(
                    ticks, (min(a, b) - 2 * radius - 2 * cell, max(a, b) + 2 * radius + 2 * cell)
                )
            )
            for ticks, a, b in zip(axes, start, end, strict=True)
        )
        grid = np.meshgrid(*(ticks[part] for ticks, part in zip(axes, near, strict=True)), indexing="ij")
        offsets, axis_line = np.stack(grid, axis=-1) - start, end - start
        along = np.clip(offsets @ axis_line / (axis_line @ axis_line), 0, 1)
        depth = 1 - np.linalg.norm(offsets - along[..., None] * axis_line, axis=-1) / radius
        density[near] += np.exp(8 * depth)
    cells, faces, _, _ = marching_cubes(
        np.log(density + 1e-9), 0.0, allow_degenerate=False, gradient_direction="ascent"
    )
    vertices = np.column_stack(
        [np.interp(cells[:, axis], np.arange(len(axes[axis])), axes[axis]) for axis in range(3)]
    )
    return compacted(vertices, faces)


def _direction(random: np.random.Generator, toward: Floats | float = 0.0, spread: float = 1.0) -> Floats:
    direction = toward + spread * random.normal(size=3)
    return direction / np.linalg.norm(direction)


def creature(random: np.random.Generator) -> Mesh:
    """A trunk with jointed limbs, some ending in fingers and some joined into handles."""
    spine = _direction(random) * random.uniform(0.2, 0.5)
    capsules, tips = [_Capsule(-spine, spine, random.uniform(0.15, 0.3))], []
    for _ in range(random.integers(3, 7)):
        joint, heading, radius = spine * random.uniform(-1, 1), _direction(random), random.uniform(0.08, 0.14)
        for _ in range(random.integers(1, 4)):
            heading = _direction(random, heading, 0.4)
            capsules.append(_Capsule(joint, joint := joint + heading * random.uniform(0.3, 0.5), radius))
            radius *= 0.85
        tips.append(joint)
        for _ in range(random.choice([0, 3, 5])):
            capsules.append(_Capsule(joint, joint + _direction(random, heading, 0.6) * 0.3, 0.035))
    for _ in range(random.choice([0, 0, 1, 3])):
        first, second = random.choice(len(tips), 2, replace=False)
        capsules.append(_Capsule(tips[first], tips[second], 0.06))
    mesh = _skin(capsules, random.uniform(0.02, 0.04), tips[0] if random.random() < 0.6 else None)
    return smoothed(mesh, random.choice([0, 2, 6]))


def waves(random: np.random.Generator, points: Floats, frequency: float) -> Floats:
    """Smooth noise of about unit size."""
    directions = random.normal(size=(points.shape[1], 8)) * frequency
    return np.sin(points @ directions + random.uniform(0, 2 * np.pi, 8)).sum(axis=1) / 2


def _pierced(random: np.random.Generator, mesh: Mesh, holes: int) -> Mesh:
    kept, size = np.ones(len(mesh.vertices), bool), np.ptp(mesh.vertices, axis=0).max()
    for centre in random.choice(mesh.vertices, holes):
        kept &= np.linalg.norm(mesh.vertices - centre, axis=1) > size * random.uniform(0.02, 0.09)
    return compacted(mesh.vertices, mesh.faces[kept[mesh.faces].all(axis=1)])


def terrain(random: np.random.Generator) -> Mesh:
    """Hills on unevenly scattered points, with holes."""
    points = random.random((random.integers(4000, 16000), 2))
    points = points[random.random(len(points)) < np.exp(waves(random, points, 4) - 1)]
    heights = waves(random, points, random.uniform(3, 12)) * random.uniform(0, 0.08)
    mesh = Mesh(np.column_stack([points, heights]), Delaunay(points).simplices)
    return _pierced(random, mesh, int(random.integers(0, 12)))


def ring(random: np.random.Generator) -> Mesh:
    """A lumpy torus, or a bent tube, on a regular grid."""
    rows, columns, closed = random.integers(60, 200), random.integers(20, 70), random.random() < 0.5
    row, column = np.divmod(np.arange(rows * columns), columns)
    along, around = row * 2 * np.pi / rows * (1 if closed else 0.7), column * 2 * np.pi / columns
    centres = np.column_stack([np.cos(along), np.sin(along), np.zeros(len(row))])
    outward = centres * np.cos(around)[:, None] + np.outer(np.sin(around), [0, 0, 1])
    radii = random.uniform(0.1, 0.4) * np.exp(
        random.uniform(0, 0.35) * waves(random, centres + 0.3 * outward, 2)
    )
    right, up = row * columns + (column + 1) % columns, (row + 1) % rows * columns + column
    quads = np.column_stack([np.arange(len(row)), right, up[right], up])[closed | (row < rows - 1)]
    turned = random.random(len(quads)) < random.choice([0, 0, 0.5])
    quads[turned] = np.roll(quads[turned], 1, axis=1)
    mesh = Mesh(centres + radii[:, None] * outward, np.vstack([quads[:, :3], quads[:, [0, 2, 3]]]))
    return _pierced(random, mesh, random.choice([0, 0, 5]))


def hand() -> Mesh:
    """A hand whose thumb touches its first finger, in centimetres: near in space is far on the skin."""
    bones: list[tuple[float, list[tuple[float, float, float]]]] = [
        (2.0, [(0, -5, 0), (0, 0, 0)]),
        (0.95, [(-1, 1, 0), (-4.2, 3.5, 2), (-5, 6.5, 4.2), (-4, 8.6, 5.6)]),
        (0.78, [(-2.6, 8, 0), (-3.2, 11.5, 1.6), (-3.6, 11.6, 4.4), (-3.9, 9.6, 5.7)]),
        (0.8, [(-0.6, 8.5, 0), (-0.7, 13, 0.3), (-0.8, 17, 1.6)]),
        (0.76, [(1.3, 8.2, 0), (2.1, 12.4, 0), (2.8, 16, 0.9)]),
        (0.68, [(3, 7.4, 0), (4.7, 10.5, -0.2), (6, 13.2, 0.3)]),
    ]
    bones += [(1.15, [(x / 2.2, 0.5, 0), (x, 7.4 - abs(x) / 4, 0)]) for x in (-2.5, -1.2, 0.1, 1.4, 2.7)]
    capsules = [
        _Capsule(np.array(start) / 10, np.array(end) / 10, radius / 10)
        for radius, joints in bones
        for start, end in pairwise(joints)
    ]
    mesh = smoothed(_skin(capsules, 0.022), 8)
    return Mesh(mesh.vertices * 10, mesh.faces)


def sample_shape() -> Mesh:
    """`hand()` as it is shipped, so that serving it needs no scikit-image."""
    with np.load(Path(__file__).with_name("hand.npz")) as arrays:
        return Mesh(**arrays)
