"""A mesh as lengths and angles, which is all that unfolding needs."""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Array, Flags, Floats, Ints
from ...kernels.compiled import inlined, kernel, unsigned
from ...kernels.vectors import Vector, angle_between, at, cross, dot, magnitude, minus, scaled
from ..faces.fans import Fans
from ..triangles import Triangles, next_side

SIDE = np.dtype(
    [
        ("length", np.float64),
        ("turn", np.complex128),  # the cosine and sine of the angle at the side's start
        ("across", np.int32),  # the mate, where there is just one and it runs the other way
        ("node", np.uint32),
    ],
    align=True,
)
BOUNDARY, IRREGULAR = -1, -2
"""Values of `across`. An irregular edge has more than two faces, or two of opposite winding."""

SLIVER_SINE = 1e-5
"""Directions are not trusted in a triangle that has an angle with a smaller sine."""
_SIXTY_DEGREES = complex(0.5, np.sqrt(0.75))


class Mesh(NamedTuple):
    sides: Array
    irregular: Flags
    """[nodes], those of a boundary, an irregular edge or a sliver."""
    fans: Fans
    triangles: Triangles
    positions: Floats


@inlined
def _turn(forward: Vector, back: Vector, doubled_area: float, lengths: float, opposite: float) -> complex:
    """A corner's angle. A side of no length counts as the limit of a short one in an isosceles triangle."""
    if lengths > 0:
        return scaled(complex(-dot(forward, back), doubled_area), 1 / lengths)
    return 1j if opposite > 0 else _SIXTY_DEGREES


@kernel
def _measure(positions: Floats, corners: Ints, mates: Ints, sides: Array, irregular: Flags) -> None:
    for first in range(0, len(corners), 3):
        a, b, c = (
            at(positions, corners[first]),
            at(positions, corners[first + 1]),
            at(positions, corners[first + 2]),
        )
        ab, bc, ca = minus(b, a), minus(c, b), minus(a, c)
        lengths = magnitude(ab), magnitude(bc), magnitude(ca)
        # The two shortest sides give the area with the least rounding.
        if lengths[0] >= max(lengths[1], lengths[2]):
            doubled_area = magnitude(cross(bc, ca))
        else:
            doubled_area = magnitude(cross(ab, ca if lengths[1] >= lengths[2] else bc))
        turns = (
            _turn(ab, ca, doubled_area, lengths[0] * lengths[2], lengths[1]),
            _turn(bc, ab, doubled_area, lengths[1] * lengths[0], lengths[2]),
            _turn(ca, bc, doubled_area, lengths[2] * lengths[1], lengths[0]),
        )
        is_sliver = doubled_area == 0 or min(turns[0].imag, turns[1].imag, turns[2].imag) < SLIVER_SINE
        for corner in range(3):
            index = unsigned(first + corner)
            side, mate, node = sides[index], unsigned(mates[index]), unsigned(corners[index])
            side.length, side.turn, side.node, side.across = lengths[corner], turns[corner], node, mate
            if unsigned(mates[mate]) != index or corners[mate] == corners[index]:
                side.across = BOUNDARY if mate == index else IRREGULAR
            if is_sliver or side.across < 0:
                irregular[node] = irregular[corners[next_side(first + corner)]] = True


def measured_mesh(positions: Floats, triangles: Triangles, fans: Fans) -> Mesh:
    sides, irregular = np.empty(len(triangles.corners), SIDE), np.zeros(len(positions), bool)
    _measure(positions, triangles.corners, triangles.mates, sides, irregular)
    return Mesh(sides, irregular, fans, triangles, positions)


@inlined
def place_on(mesh: Mesh, side: int, point: Vector) -> complex:
    """A point of a triangle, in the plane where `side` runs from 0 along the real axis below it."""
    start, length = at(mesh.positions, mesh.sides[side].node), mesh.sides[side].length
    if length == 0:
        return complex(0, magnitude(minus(point, start)))
    edge = minus(at(mesh.positions, mesh.sides[next_side(side)].node), start)
    return scaled(angle_between(edge, minus(point, start)), 1 / length)
