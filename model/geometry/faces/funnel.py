"""The shortest path through a strip of triangles: unfold it, then run the funnel of Lee and Preparata."""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Array, Ints
from ...kernels.compiled import inlined, routine, signed, unsigned
from ...kernels.vectors import Vector, at, inner, lay_out, modulus, outer, squared_gap, unfold
from ..triangles import next_side
from .strips import PathQuery, coincide, touches, triangle_of

POST = np.dtype(
    [
        ("place", "c16"),  # in the plane
        ("hand", "f8"),  # 1 on the left of the strip, -1 on the right
        ("node", "i4"),
        ("before", "i4"),  # the post from which the shortest path to this one comes
        ("left", "i4"),  # the posts of the gate at which this one first appears
        ("right", "i4"),
    ],
    align=True,
)
"""A node of the unfolded strip. Post 0 is the start, and gate `k` brings in post `k + 2`."""

_COLLINEAR, _CLEAR = 1e-11, 1e-9
_MOST_SCANS = 12
_CLEARS, _STOPS_SHORT, _GRAZES, _BENDS = range(4)
_LEFT, _RIGHT = signed(1), signed(-1)


class Funnel(NamedTuple):
    posts: Array
    chain: Ints
    """Twice as long as `posts`: the funnel's posts from the left end of the gate to the right."""


@inlined
def _turn(posts: Array, start: int, middle: int, end: int, hand: int) -> int:
    """How the way from `start` to `end` passes `middle`, a post on its left (`hand` 1) or right (-1)."""
    first, second = posts[middle].place - posts[start].place, posts[end].place - posts[start].place
    turn, rounding = hand * outer(first, second), _COLLINEAR * (inner(first, first) + inner(second, second))
    if abs(turn) > rounding:
        return _BENDS if turn > 0 else _CLEARS
    if inner(first, second - first) >= -rounding:
        return _GRAZES
    return _STOPS_SHORT if inner(first, second) >= -rounding else _CLEARS


@inlined
def _unfold_strip(query: PathQuery, steps: Array, start: Vector, end: Vector, posts: Array) -> None:
    positions, corners = query.positions, query.triangles.corners
    left, right = 1, 2
    left_node, right_node = corners[steps[0].code], corners[next_side(steps[0].code)]
    flat_left, flat_right = lay_out(start, at(positions, left_node), at(positions, right_node))
    posts[0].place, posts[1].place, posts[2].place = 0j, flat_left, flat_right
    posts[1].hand, posts[2].hand = _LEFT, _RIGHT
    posts[1].node, posts[2].node, posts[2].left, posts[2].right = left_node, right_node, left, right
    for gate in range(1, len(steps)):
        post, code = posts[unsigned(gate + 2)], steps[unsigned(gate)].code
        first, second = corners[unsigned(code)], corners[next_side(code)]
        keeps_left = (first == left_node) | (second == left_node)
        node = first ^ second ^ (left_node if keeps_left else right_node)
        hinge = at(positions, left_node), at(positions, right_node)
        flat = unfold(*hinge, at(positions, node), posts[unsigned(left)].place, posts[unsigned(right)].place)
        left, left_node = (left, left_node) if keeps_left else (gate + 2, node)
        right, right_node = (gate + 2, node) if keeps_left else (right, right_node)
        post.place, post.node, post.left, post.right, post.hand = flat, node, left, right, 1 - 2 * keeps_left
    hinge = at(positions, left_node), at(positions, right_node)
    post = posts[len(steps) + 2]
    post.place, post.left = unfold(*hinge, end, posts[left].place, posts[right].place), -1


@inlined
def _bend_at_worst(funnel: Funnel, last: int) -> bool:
    """Set `before` along the shortest path, if that is easy, and return whether it was.

    Each straight piece is bent at the post furthest on its wrong side, until none is left. On a nearly
    straight strip that finds the path with few branches to mispredict. It counts only if no post is grazed
    and every bend is toward its post, which proves it shortest.
    """
    posts, pending = funnel
    here, top, work, arrival = 0, 0, 0, 0j
    pending[0] = last
    while top >= 0:
        goal, origin, first = signed(pending[top]), posts[here].place, here if here > 2 else 2
        heading = posts[goal].place - origin
        while first < goal and (posts[first].left == here) | (posts[first].right == here):
            first += 1
        least, worst = np.inf, 0
        if first < goal:  # the older post of the first gate to cross
            worst = posts[first].left + posts[first].right - first
            least = posts[worst].hand * outer(heading, posts[worst].place - origin)
        for index in range(unsigned(first), unsigned(goal)):
            clearance = posts[index].hand * outer(heading, posts[index].place - origin)
            worst, least = (signed(index) if clearance < least else worst), min(clearance, least)
        work += goal - first
        margin = _CLEAR * (inner(heading, heading) + inner(arrival, arrival) + inner(origin, origin))
        if least > margin:
            if here and not posts[here].hand * outer(arrival, heading) > margin:
                return False
            posts[goal].before, here, top, arrival = here, goal, top - 1, heading
        elif least < -margin and worst > here and work < _MOST_SCANS * last:
            top += 1
            pending[top] = worst
        else:
            return False
    return True


@inlined
def _extend(funnel: Funnel, post: int, hand: int, near: int, apex: int, far: int) -> tuple[int, int]:
    """Add a post at the `near` end of the chain. Returns the new places of that end and of the apex.

    A funnel of no width has no left or right, so the apex moves up as soon as the two sides touch.
    """
    posts, chain = funnel
    while near != apex and _turn(posts, chain[near + hand], chain[near], post, hand) != _BENDS:
        near += hand
    turn = _CLEARS
    while near == apex != far:
        turn = _turn(posts, chain[apex], chain[apex + hand], post, -hand)
        if turn < _GRAZES:
            break
        near = apex = apex + hand
    posts[post].before = chain[near]
    near -= 0 if turn == _STOPS_SHORT else hand
    chain[near] = post
    return near, apex


@inlined
def _run_funnel(funnel: Funnel, last: int) -> None:
    """Set `before` for the posts up to `last`."""
    posts, chain = funnel
    left, apex, right = last - 1, last, last
    chain[left], chain[apex], posts[1].before = 1, 0, 0
    for post in range(2, last + 1):
        is_left = posts[post].left == post
        hand, near, far = (_LEFT, left, right) if is_left else (_RIGHT, right, left)
        near, apex = _extend(funnel, post, hand, near, apex, far)
        left, right = (near, far) if is_left else (far, near)


@inlined
def _append_pin(out: Array, count: int, step: int, node: int, length: float) -> int:
    """Add a pin in the triangle of the step with the code `step`."""
    pin = out[count]
    pin.code, pin.node, pin.share, pin.loose = ~triangle_of(step), node, length, True
    return count + 1


@routine
def pull_taut(
    query: PathQuery, steps: Array, start: Vector, end: Vector, funnel: Funnel, out: Array, count: int
) -> tuple[int, float]:
    """Append to `out` the shortest path through `steps`, which are gates and then one pin at `end`.

    Returns the new count and that path's length. No gate that is written touches the pin before or after.
    """
    triangles, (posts, chain) = query.triangles, funnel
    first, stop = 0, len(steps) - 1
    while first < stop and touches(query, signed(steps[first].code), start):
        first += 1
    while first < stop and touches(query, signed(steps[stop - 1].code), end):
        stop -= 1
    end_node = steps[len(steps) - 1].node
    if first == stop:
        length = np.sqrt(squared_gap(start, end))
        if not coincide(query, start, end):
            count = _append_pin(out, count, steps[stop].code, end_node, length)
        return count, length

    gates = steps[first:stop]
    last = len(gates) + 2
    _unfold_strip(query, gates, start, end, posts)
    if not _bend_at_worst(funnel, last):
        _run_funnel(funnel, last)
    bends, post = 0, last
    while post:
        chain[bends], bends, post = post, bends + 1, posts[post].before

    total, gate, here = 0.0, 0, 0j
    for bend in range(bends - 1, -1, -1):
        post = chain[bend]
        place = at(query.positions, posts[post].node) if bend else end
        heading = posts[post].place - here
        if bend and inner(heading, heading) <= query.tiny:
            continue
        reached = post - 2 if post > 2 else 0
        arrival = reached
        while arrival > gate and touches(query, signed(gates[arrival - 1].code), place):
            arrival -= 1
        for index in range(gate, arrival):
            newest, step = posts[unsigned(index + 2)], out[unsigned(count)]
            left, right = posts[unsigned(newest.left)], posts[unsigned(newest.right)]
            share = outer(left.place - here, heading) / outer(left.place - right.place, heading)
            share = min(share, 1.0) if share > 0 else 0.0
            step.code = gates[unsigned(index)].code
            step.share = share if triangles.corners[unsigned(step.code)] == left.node else 1 - share
            count += 1
        node = posts[post].node if bend else end_node
        count = _append_pin(out, count, steps[first + arrival].code, node, modulus(heading))
        total, here, gate = total + modulus(heading), posts[post].place, reached
        while gate < len(gates) and touches(query, signed(gates[gate].code), place):
            gate += 1
    return count, total
