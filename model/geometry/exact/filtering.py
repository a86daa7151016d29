"""Which windows go on from the edge that they have come to, and how soon."""

import numpy as np

from ...kernels.compiled import inlined, routine, signed, unsigned
from ...kernels.vectors import at, dot, inner, magnitude, minus, moved, outer
from ..triangles import next_side
from .front import Front, Query, goal_of
from .mesh import BOUNDARY, IRREGULAR, Mesh
from .windows import MARGIN, ROUNDING, Record, larger, smaller, span_of


@inlined
def _goes_in_circles(window: Record, most_steps: int) -> bool:
    """A shortest path crosses no side twice, but a ray can wind round a tube of no width for ever.

    The marker moves whenever the steps have doubled, as in Brent's search for a cycle.
    """
    steps, is_back = window.steps, window.marker == window.exit
    window.marker = window.marker if steps & (steps - 1) else window.exit
    return is_back | (steps > most_steps)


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
        side, start, along, left, right = (
            sides[window.exit],
            window.start,
            window.along,
            window.left,
            window.right,
        )
        offset, length, height, past = window.offset, side.length, outer(along, start), inner(along, start)
        left_sine, right_sine = abs(outer(along, left)), abs(outer(along, right))
        steepest = 1.0 if inner(along, left) * inner(along, right) < 0 else larger(left_sine, right_sine)
        scale = window.nearest + length
        gap = larger(larger(past, -past - length), (height - ROUNDING * scale) / steepest)
        nearest = larger(window.nearest, offset + gap)
        by_left_end = (distances[sides[next_side(signed(window.exit))].node] - offset) * right_sine
        by_right_end = (distances[side.node] + length - offset) * left_sine
        clearly = height - MARGIN * scale
        dropped = (
            (by_left_end + outer(right, start) < clearly)
            | (by_right_end - outer(left, start) < clearly)
            | (distances[window.origin] < offset)
            | (side.across == BOUNDARY)
            | (not nearest <= radius)
            | _goes_in_circles(window, len(sides))
        )
        window.nearest, window.entry, front.keys[index] = nearest, side.across, np.inf if dropped else nearest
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
        low, high = span_of(window, side.length)
        inverse = 1 / side.length
        foot = smaller(high, larger(low, dot(offset, edge) * inverse))
        front.keys[index] += larger(0.0, magnitude(moved(offset, edge, -foot * inverse)) - query.goal[3])
