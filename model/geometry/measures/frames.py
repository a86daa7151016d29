"""Tangent frames: rows of two tangents and a normal, which make a right-handed system."""

import numpy as np

from ...kernels.arrays import Array, Floats, Ints, Longs, offsets_of, spans
from ..faces.fans import Fans
from ..graph import Graph
from ..shape import Shape

_NEAR_AXIS = 0.9
"""Where a normal has this much of the x axis, the y axis gives the first tangent."""


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(np.finfo(float).tiny)


def _sums(values: Floats, sizes: Longs) -> Floats:
    """Of runs of rows that lie end to end."""
    sums = np.zeros((len(sizes), *values.shape[1:]))
    sums[sizes > 0] = np.add.reduceat(values, offsets_of(sizes)[:-1][sizes > 0])
    return sums


def _axes(vectors: Floats, sizes: Longs) -> Floats:
    """[runs, 3, 3]: the principal axes of each run of vectors as columns, the weakest first."""
    return np.linalg.eigh(_sums(vectors[:, :, None] * vectors[:, None], sizes))[1]


def frames_of(normals: Floats) -> Floats:
    """The first tangent is the x axis, laid into the plane. What has no normal gets the z axis."""
    normals = np.where(normals.any(axis=1, keepdims=True), _unit(normals), (0, 0, 1))
    axes = np.eye(3)[(np.abs(normals[:, 0]) > _NEAR_AXIS).astype(int)]
    tangents = _unit(axes - np.vecdot(axes, normals)[:, None] * normals)
    return np.stack([tangents, np.cross(normals, tangents), normals], axis=1)


def _spokes(shape: Shape, corners: Array) -> tuple[Floats, Floats]:
    """The directions of the two sides at each corner."""
    here, ahead, behind = (
        shape.positions[shape.triangles.corners[corners - corners % 3 + (corners + step) % 3]]
        for step in range(3)
    )
    return _unit(ahead - here), _unit(behind - here)


def triangle_normals(shape: Shape, triangles: Ints) -> Floats:
    return _unit(np.cross(*_spokes(shape, 3 * triangles)))


def node_normals(shape: Shape, fans: Fans, nodes: Ints) -> Floats:
    """The mean over each node's triangles, weighted by their angles. Mixed winding goes with the majority."""
    sizes = fans.offsets[nodes + 1] - fans.offsets[nodes]
    corners, (starts, mates, _) = fans.corners[spans(fans.offsets[nodes], sizes)], shape.triangles
    ahead, behind = _spokes(shape, corners)
    normals = np.cross(ahead, behind)
    normals = _unit(normals) * np.arctan2(np.linalg.norm(normals, axis=1), np.vecdot(ahead, behind))[:, None]
    is_against = (mates[corners] != corners) & (starts[mates[corners]] == starts[corners])
    before = corners - corners % 3 + (corners + 2) % 3
    is_against |= (mates[before] != before) & (starts[mates[before]] == starts[before])
    sums, is_mixed = _sums(normals, sizes), _sums(is_against.astype(float), sizes) > 0
    mixed, sizes = normals[is_mixed.repeat(sizes)], sizes[is_mixed]
    axes = _axes(mixed, sizes)[..., -1]
    axes *= np.where(np.vecdot(axes, sums[is_mixed]) < 0, -1, 1)[:, None]
    sums[is_mixed] = _sums(mixed * np.sign(np.vecdot(mixed, axes.repeat(sizes, axis=0)))[:, None], sizes)
    return sums


def cloud_normals(positions: Floats, graph: Graph, nodes: Ints) -> Floats:
    """The normal of the plane that best fits each node's neighbours. A cloud has no outside: it points up."""
    starts = graph.offsets[nodes].astype(np.int64)
    sizes = graph.offsets[nodes + 1] - starts
    offsets = positions[graph.neighbors[spans(starts, sizes)]] - positions[nodes.repeat(sizes)]
    normals = _axes(offsets - (_sums(offsets, sizes) / (sizes[:, None] + 1)).repeat(sizes, axis=0), sizes)[
        ..., 0
    ]
    return normals * np.where(normals[:, 2:] < 0, -1, 1)


def angles_in(frames: Floats, normals: Floats, directions: Floats) -> Floats:
    """The angle of each direction, once its plane is turned onto its frame's about their common line."""
    upward = frames[:, 2]
    normals = np.where(np.vecdot(normals, upward)[:, None] < 0, -normals, normals)
    rise = np.vecdot(directions, upward) / (1 + np.vecdot(normals, upward))
    turned = directions - rise[:, None] * normals
    return np.arctan2(np.vecdot(turned, frames[:, 1]), np.vecdot(turned, frames[:, 0]))
