"""T-junctions: boundary nodes that lie on another triangle's boundary side, which is split to join them."""

from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Floats, Ints, Longs, offsets_of, spans
from ..work import checkpoint, slices
from .reach import open_sides
from .triangles import Triangles, corners_from

_FEW_POINTS = 6
"""A stretch of a side with this many points around it is halved, so that long sides meet few points."""
_CHUNK = 2**13
_FLAT = 2.0**-22
"""A triangle whose height is a smaller share of its base has none, but for rounding."""


class Junctions(NamedTuple):
    """Nodes and the sides on which they lie, ordered by side and then along it."""

    sides: Longs
    nodes: Ints


NO_JUNCTIONS = Junctions(np.empty(0, np.int64), np.empty(0, np.int32))


def _points_near(points: Floats, starts: Floats, steps: Floats, reach: Floats) -> tuple[Longs, Longs]:
    """Pairs of a segment and a point, among which are all that lie within that segment's reach."""
    from scipy.spatial import KDTree

    tree, lengths, found = KDTree(points, balanced_tree=False), np.linalg.norm(steps, axis=1), []
    # The tree takes one radius for a whole query, so segments go together that are about as long.
    scales = np.frexp(lengths)[1] // 2
    for scale in np.unique(scales):
        alike = np.flatnonzero(scales == scale)
        for chunk in slices(len(alike), _CHUNK):
            checkpoint()
            rows, half = alike[chunk], 0.5
            middles = np.full(len(rows), half)
            while len(rows):
                radii, centres = (
                    half * lengths[rows] + reach[rows],
                    starts[rows] + middles[:, None] * steps[rows],
                )
                gaps, near = tree.query(centres, _FEW_POINTS, distance_upper_bound=radii.max())
                inside = gaps <= radii[:, None]
                crowded = inside[:, -1] & (half * lengths[rows] > reach[rows])
                row, column = np.nonzero(inside & ~crowded[:, None])
                found.append(rows[row] * len(points) + near[row, column])
                half /= 2
                rows, middles = rows[crowded].repeat(2), (middles[crowded, None] + [-half, half]).ravel()
    return np.divmod(np.concatenate(found), len(points))


def find_junctions(positions: Floats, triangles: Triangles, reach: Floats) -> Junctions:
    """Each boundary node that is within `reach` [nodes] of a boundary side, between that side's ends."""
    sides = np.flatnonzero(open_sides(triangles))
    corners = corners_from(triangles, sides)
    nodes = np.unique(corners[:, :2])
    starts = positions[corners[:, 0]]
    steps = positions[corners[:, 1]] - starts
    lengths, side_reach = np.linalg.norm(steps, axis=1), reach[corners[:, :2]].max(axis=1, initial=0)
    long_enough = np.flatnonzero((lengths > side_reach) & (side_reach > 0))
    if not len(long_enough):
        return NO_JUNCTIONS
    rows, near = _points_near(positions[nodes], *(part[long_enough] for part in (starts, steps, side_reach)))
    rows, nodes = long_enough[rows], nodes[near]
    is_foreign = (corners[rows] != nodes[:, None]).all(axis=1)
    rows, nodes = rows[is_foreign], nodes[is_foreign]

    directions, offsets = steps[rows] / lengths[rows, None], positions[nodes] - starts[rows]
    along = np.einsum("nx,nx->n", offsets, directions)
    gaps = np.linalg.norm(np.cross(offsets, directions), axis=1)
    # The far side of a thin ribbon is near, but it is no nearer than the ribbon's own triangles are high.
    heights = np.linalg.norm(np.cross(positions[corners[rows, 2]] - starts[rows], directions), axis=1)
    allowed = np.minimum(np.minimum(reach[nodes], side_reach[rows]), heights / 2 + _FLAT * lengths[rows])
    joins = np.flatnonzero((gaps <= allowed) & (along > 0) & (along < lengths[rows]))
    joins = joins[np.lexsort((nodes[joins], along[joins], rows[joins]))]
    rows, nodes = rows[joins], nodes[joins]
    is_first = (np.diff(rows, prepend=-1) != 0) | (np.diff(nodes, prepend=-1) != 0)
    return Junctions(sides[rows[is_first]], nodes[is_first])


def split_at(junctions: Junctions, corners: Ints, faces: Ints) -> tuple[Ints, Ints]:
    """The triangles `corners` [m, 3] and their `faces`, with each side split toward its far corner."""
    rows, side_corners = np.divmod(junctions.sides, 3)
    for corner in range(3):
        following, chosen = (corner + 1) % 3, np.flatnonzero(side_corners == corner)
        chosen = chosen[np.argsort(rows[chosen], kind="stable")]
        split, counts = np.unique(rows[chosen], return_counts=True)
        nodes, bounds = junctions.nodes[chosen], offsets_of(counts)
        # A triangle keeps the piece up to its first junction, and each junction starts a new piece.
        pieces, inner = corners[rows[chosen]], spans(bounds[:-1], counts - 1)
        pieces[:, corner], pieces[inner, following] = nodes, nodes[inner + 1]
        holders = np.arange(len(corners))
        holders[split] = len(corners) + bounds[1:] - 1
        corners, faces = np.concatenate([corners, pieces]), np.concatenate([faces, faces[rows[chosen]]])
        corners[split, following] = nodes[bounds[:-1]]
        rows = np.where(side_corners == following, holders[rows], rows)
    return corners, faces
