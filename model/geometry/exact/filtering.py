"""Which windows go on from the edge that they have come to, and how soon."""

import numpy as np

from ...kernels.compiled import inlined, routine, signed, unsigned
from ...kernels.vectors import at, dot, inner, magnitude, minus, modulus, moved, outer
from ..triangles import next_side
from .arrivals import goal_of
from .front import Front, Query
from .mesh import BOUNDARY, IRREGULAR, Mesh
from .windows import LEAST_WIDTH, MARGIN, NEAR_MISS, ROUNDING, Record, either, larger, smaller, span_between

_IN_LINE = 1e-5
"""A bend by this angle lengthens a path by less than the margin."""


@inlined
def _goes_in_circles(window: Record, most_steps: int) -> bool:
    """A shortest path crosses no side twice, but a ray can wind round a tube of no width for ever.

    The marker moves whenever the steps have doubled, as in Brent's search for a cycle.
    """
    steps, is_back = window.steps, window.marker == window.exit
    window.marker = window.marker if steps & (steps - 1) else window.exit
    return is_back | (steps > most_steps)


@inlined
def _is_taken_over(mesh: Mesh, front: Front, window: Record, node: int, gap: float) -> bool:
    """Whether a node that lies in line with a window, `gap` from its origin, sends rays that are as good.

    Along a row of triangles with no area nothing is clearly shorter, and such windows would pile up.
    """
    return mesh.irregular[node] and front.distances[node] <= (window.offset + gap) * (1 + LEAST_WIDTH)


@routine
def filter_windows(mesh: Mesh, front: Front, count: int, radius: float) -> None:
    """Key the ready windows by their distance, and list as pending those that are on an irregular edge.

    A window is dropped if the way by one end of the edge is shorter even to its far side (Xin and Wang).
    The tests are multiplied through by the sines at which the rays meet the edge, which may be 0.
    """
    sides, windows, ready, distances, pending = mesh.sides, front.windows, front.ready, front.distances, 0
    for position in range(count):
        index = ready[position]
        window = windows[index]
        start, along, left, right = window.start, window.along, window.left, window.right
        side, left_end = sides[window.exit], sides[next_side(signed(window.exit))].node
        offset, length, height, past = window.offset, side.length, outer(along, start), inner(along, start)
        left_sine, right_sine = abs(outer(along, left)), abs(outer(along, right))
        steepest = 1.0 if inner(along, left) * inner(along, right) < 0 else larger(left_sine, right_sine)
        scale, aside = window.nearest + length, larger(past, -past - length)
        least_height, least_offset = height - ROUNDING * scale, offset - MARGIN * scale
        nearest = larger(window.nearest, offset + larger(aside, least_height / steepest))
        by_left_end = (distances[left_end] - least_offset) * right_sine + outer(right, start)
        by_right_end = (distances[side.node] + length - least_offset) * left_sine - outer(left, start)
        dropped = (
            (by_left_end < least_height)
            | (by_right_end < least_height)
            | (distances[window.origin] < offset)
            | (side.across == BOUNDARY)
            | (not nearest <= radius)
            | _goes_in_circles(window, len(sides))
        )
        if height < _IN_LINE * aside and aside > NEAR_MISS * scale:
            near_end = left_end if past > 0 else side.node
            dropped |= _is_taken_over(
                mesh, front, window, unsigned(near_end), modulus(complex(aside, height))
            )
        window.nearest, window.entry = nearest, side.across
        front.keys[index] = either(dropped, np.inf, nearest)
        if side.across == IRREGULAR and not dropped:
            front.special[unsigned(pending)] = index
            pending += 1
    front.counts[0].pending = pending


@routine
def add_remaining(mesh: Mesh, query: Query, front: Front, count: int) -> None:
    """Add to the key of each ready window the straight line from it to the goal."""
    sides, goal = mesh.sides, goal_of(query)
    for position in range(count):
        index = front.ready[position]
        window = front.windows[index]
        side = sides[window.exit]
        left_end = at(mesh.positions, sides[next_side(signed(window.exit))].node)
        edge, offset = minus(at(mesh.positions, side.node), left_end), minus(goal, left_end)
        scale, inverse = window.nearest + side.length, 1 / side.length
        low, high = span_between(window.start, window.along, window.left, window.right, side.length, scale)
        foot = smaller(high, larger(low, dot(offset, edge) * inverse))
        front.keys[index] += larger(0.0, magnitude(moved(offset, edge, -foot * inverse)) - query.goal[3])
