"""Walks round a node whose edges have one or two faces each, however those are wound.

A walk *forward* leaves a corner by its second edge, the side that ends at the node.
"""

from ...kernels.compiled import inlined, signed, unsigned
from ..triangles import next_side, previous_side
from .mesh import BOUNDARY, IRREGULAR, Mesh

AHEAD = complex(1, 0)


@inlined
def next_corner(mesh: Mesh, corner: int, forward: bool) -> tuple[int, bool]:
    """The node's next corner, or -1 at a boundary, and whether the walk is still forward there."""
    exit = previous_side(corner) if forward else corner
    mate = signed(mesh.sides[unsigned(exit)].across)
    if mate == BOUNDARY:
        return mate, forward
    if mate == IRREGULAR:
        mate, forward = signed(mesh.triangles.mates[exit]), not forward
    return mate if forward else next_side(mate), forward


@inlined
def survey_fan(mesh: Mesh, first: int, size: int) -> tuple[bool, complex]:
    """Whether a node has no simple shadow, and its angle less a full turn, as a direction.

    That is 1 if the angle is no larger, and 0 on a boundary. There is no simple shadow if the node's `size`
    corners are several fans, or if the angle is larger by more than a right angle.
    """
    corner, forward, direction, half_turns, count = first, True, AHEAD, 0, 0
    while corner >= 0 and (corner != first or not count):
        direction = direction * mesh.sides[unsigned(corner)].turn
        half_turns += (direction.imag < 0) != (half_turns & 1)
        corner, forward = next_corner(mesh, corner, forward)
        count += 1
    if corner < 0:
        corner, forward = first, False
        while corner >= 0:
            corner, forward = next_corner(mesh, corner, forward)
            count += corner >= 0
        return count != size, 0j
    if half_turns < 2:
        return count != size, AHEAD
    return count != size or half_turns > 2 or direction.real < 0, direction
