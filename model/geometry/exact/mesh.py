"""A mesh as lengths and angles, which is all that unfolding needs."""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Array, Flags, Floats, Ints
from ...kernels.compiled import inlined, kernel, unsigned
from ...kernels.vectors import Vector, angle_between, at, cross, dot, magnitude, minus, scaled
from ..faces.fans import Fans
from ..triangles import Triangles, next_side
from .windows import Record, smaller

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

_SLIVER_SINE = 1e-8
"""Directions are not trusted in a triangle that has an angle with a smaller sine."""
_SHORT_SHARE = 0.1
_SIXTY_DEGREES = complex(0.5, np.sqrt(0.75))


class Mesh(NamedTuple):
    sides: Array
    irregular: Flags
    """[nodes], those of an edge with more than two faces, or of a triangle with next to no area."""
    fans: Fans
    triangles: Triangles
    positions: Floats


@inlined
def _turn(forward: Vector, back: Vector, doubled_area: float, lengths: float, opposite: float) -> complex:
    """A corner's angle. A side of no length counts as the limit of a short one in an isosceles triangle."""
    if lengths > 0:
        return scaled(complex(-dot(forward, back), doubled_area), 1 / lengths)
    return 1j if opposite > 0 else _SIXTY_DEGREES


@inlined
def _set_side(side: Record, length: float, turn: complex, node: int) -> None:
    side.length, side.turn, side.node = length, turn, node


@kernel
def _measure(positions: Floats, corners: Ints, mates: Ints, sides: Array, irregular: Flags) -> None:
    for triangle in range(len(corners) // 3):
        first, second, third = unsigned(3 * triangle), unsigned(3 * triangle + 1), unsigned(3 * triangle + 2)
        a, b, c = at(positions, corners[first]), at(positions, corners[second]), at(positions, corners[third])
        ab, bc, ca = minus(b, a), minus(c, b), minus(a, c)
        ab_length, bc_length, ca_length = magnitude(ab), magnitude(bc), magnitude(ca)
        # A very short side has to be a factor of the area, or the angles at its ends are lost in rounding.
        doubled_area = magnitude(cross(bc if bc_length < _SHORT_SHARE * ab_length else ab, ca))
        at_a = _turn(ab, ca, doubled_area, ab_length * ca_length, bc_length)
        at_b = _turn(bc, ab, doubled_area, bc_length * ab_length, ca_length)
        at_c = _turn(ca, bc, doubled_area, ca_length * bc_length, ab_length)
        _set_side(sides[first], ab_length, at_a, corners[first])
        _set_side(sides[second], bc_length, at_b, corners[second])
        _set_side(sides[third], ca_length, at_c, corners[third])
        if doubled_area == 0 or smaller(at_a.imag, smaller(at_b.imag, at_c.imag)) < _SLIVER_SINE:
            irregular[corners[first]] = irregular[corners[second]] = irregular[corners[third]] = True
    for side in range(len(corners)):
        mate = unsigned(mates[side])
        sides[side].across = mate
        if mates[mate] != side or corners[mate] == corners[side]:
            sides[side].across = BOUNDARY if mates[side] == side else IRREGULAR
        if mates[mate] != side:
            irregular[corners[side]] = irregular[corners[next_side(side)]] = True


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
