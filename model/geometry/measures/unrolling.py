"""A cloud's neighbourhood unrolled into its source's tangent plane: a discrete exponential map.

Each point is placed, nearest first, by its linked neighbours that have a place, and takes over their frame.
"""

import numpy as np

from ...kernels.arrays import Floats, Ints, Longs
from ...kernels.compiled import inlined, kernel
from ...kernels.vectors import Vector, at, cross, dot, magnitude, minus, moved, put
from ..graph import Graph
from ..scratch import Scratch

_ZERO = (0.0, 0.0, 0.0)


@inlined
def _carried(tangent: Vector, normal: Vector, onto: Vector) -> Vector:
    """A tangent after the least rotation that takes its `normal` to `onto`."""
    return moved(tangent, moved(normal, onto, 1.0), -dot(tangent, onto) / (1 + dot(normal, onto)))


@kernel
def unrolled_angles(
    graph: Graph,
    positions: Floats,
    offsets: Longs,
    nodes: Ints,
    normals: Floats,
    frames: Floats,
    scratch: Scratch,
) -> Floats:
    """The angle of each of `nodes`, which lie in rows, nearest first. `normals` has a row for each."""
    angles, is_placed, slots = np.zeros(len(nodes)), scratch.marks, scratch.slots
    places, tangents, upward = (
        np.zeros(len(nodes), np.complex128),
        np.empty_like(normals),
        np.empty_like(normals),
    )
    for row in range(len(frames)):
        for member in range(offsets[row], offsets[row + 1]):
            node, own = nodes[member], at(normals, member)
            place, tangent, agreement, total = 0j, _ZERO, 0.0, 0.0
            for link in range(graph.offsets[node], graph.offsets[node + 1]):
                neighbor = graph.neighbors[link]
                if not is_placed[neighbor]:
                    continue
                first, normal = at(tangents, slots[neighbor]), at(upward, slots[neighbor])
                step, side = (
                    minus(at(positions, node), at(positions, neighbor)),
                    np.copysign(1.0, dot(own, normal)),
                )
                flat, weight = complex(dot(step, first), dot(step, cross(normal, first))), 1 / dot(step, step)
                if abs(flat) > 0:
                    place += weight * (places[slots[neighbor]] + flat * (magnitude(step) / abs(flat)))
                    tangent = moved(tangent, _carried(first, normal, moved(_ZERO, own, side)), weight)
                    agreement, total = agreement + weight * side, total + weight
            if magnitude(tangent) > 0:
                places[member] = place / total
                put(tangents, member, moved(_ZERO, tangent, 1 / magnitude(tangent)))
                put(upward, member, moved(_ZERO, own, np.copysign(1.0, agreement)))
            else:  # the source, or a point at its very place
                put(tangents, member, at(frames[row], 0))
                put(upward, member, at(frames[row], 2))
            angles[member] = np.arctan2(places[member].imag, places[member].real)
            is_placed[node], slots[node] = 1, member
        for member in range(offsets[row], offsets[row + 1]):
            is_placed[nodes[member]] = 0
    return angles
