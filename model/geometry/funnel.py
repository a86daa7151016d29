"""The shortest path through a strip of triangles: unfold it, then run the funnel of Lee and Preparata."""

from typing import NamedTuple

import numpy as np

from graphwalks.arrays import Array, Ints
from graphwalks.compiled import inlined, routine
from graphwalks.geometry.strips import Course, coincide, touches
from graphwalks.geometry.triangles import next_side
from graphwalks.geometry.vectors import Vector, at, inner, lay_out, norm, outer, squared_gap, unfold

POST = np.dtype(
    [
        ("place", "c16"),  # in the plane
        ("node", "i4"),
        ("before", "i4"),  # the post from which the shortest path to this one comes
        ("left", "i4"),  # the posts of the gate at which this one first appears
        ("right", "i4"),
    ],
    align=True,
)
"""A node of the unfolded strip. Post 0 is the start, and gate `k` brings in post `k + 2`."""

_COLLINEAR = 1e-11


class Funnel(NamedTuple):
    posts: Array
    chain: Ints
    """Twice as long as `posts`: the funnel's posts from the left end of the gate to the right."""


@inlined
def _bends(posts: Array, start: int, middle: int, end: complex, sign: float) -> bool:
    """Whether the way to `end` clearly turns left at `middle`, or right if `sign` is -1."""
    first, second = posts[middle].place - posts[start].place, end - posts[start].place
    return sign * outer(first, second) > _COLLINEAR * (inner(first, first) + inner(second, second))


@routine
def _unfold_strip(course: Course, steps: Array, start: Vector, end: Vector, posts: Array) -> None:
    positions, corners = course.positions, course.triangles.corners
    left, right = 1, 2
    left_node, right_node = corners[steps[0].code], corners[next_side(steps[0].code)]
    posts[0].place = 0j
    posts[1].place, posts[2].place = lay_out(start, at(positions, left_node), at(positions, right_node))
    posts[1].node, posts[2].node, posts[2].left, posts[2].right = left_node, right_node, left, right
    for gate in range(1, len(steps)):
        post = posts[gate + 2]
        first, second = corners[steps[gate].code], corners[next_side(steps[gate].code)]
        keeps_left = (first == left_node) | (second == left_node)
        node = first ^ second ^ (left_node if keeps_left else right_node)
        hinge = at(positions, left_node), at(positions, right_node)
        post.place = unfold(*hinge, at(positions, node), posts[left].place, posts[right].place)
        left, left_node = (left, left_node) if keeps_left else (gate + 2, node)
        right, right_node = (gate + 2, node) if keeps_left else (right, right_node)
        post.node, post.left, post.right = node, left, right
    hinge = at(positions, left_node), at(positions, right_node)
    post = posts[len(steps) + 2]
    post.place, post.left = unfold(*hinge, end, posts[left].place, posts[right].place), -1


@routine
def _run_funnel(funnel: Funnel, last: int) -> None:
    """Set `before` for the posts up to `last`."""
    posts, chain = funnel
    left, apex, right = last - 1, last, last + 1
    chain[left], chain[apex], chain[right] = 1, 0, 2
    posts[1].before = posts[2].before = 0
    for post in range(3, last + 1):
        place = posts[post].place
        if posts[post].left == post:
            while left < apex and not _bends(posts, chain[left + 1], chain[left], place, 1.0):
                left += 1
            while left == apex < right and _bends(posts, chain[apex], chain[apex + 1], place, -1.0):
                left = apex = apex + 1
            posts[post].before = chain[left]
            left -= 1
            chain[left] = post
        else:
            while right > apex and not _bends(posts, chain[right - 1], chain[right], place, -1.0):
                right -= 1
            while right == apex > left and _bends(posts, chain[apex], chain[apex - 1], place, 1.0):
                right = apex = apex - 1
            posts[post].before = chain[right]
            right += 1
            chain[right] = post


@inlined
def _append_pin(out: Array, count: int, code: int, length: float) -> int:
    out[count].code, out[count].share, out[count].loose = code, length, True
    return count + 1


@routine
def pull_taut(
    course: Course, steps: Array, start: Vector, end: Vector, funnel: Funnel, out: Array, count: int
) -> tuple[int, float]:
    """Append to `out` the shortest path through `steps`, which are gates and then one pin at `end`.

    Returns the new count and that path's length. No gate that is written touches the pin before or after.
    """
    triangles, (posts, chain) = course.triangles, funnel
    first, stop = 0, len(steps) - 1
    while first < stop and touches(course, steps[first].code, start):
        first += 1
    pin = steps[stop].code
    while first < stop and touches(course, steps[stop - 1].code, end):
        stop -= 1
        gate = steps[stop].code
        at_start = coincide(course, at(course.positions, triangles.corners[gate]), end)
        pin = ~(gate if at_start else next_side(gate))
    if first == stop:
        length = np.sqrt(squared_gap(start, end))
        return (count if coincide(course, start, end) else _append_pin(out, count, pin, length)), length

    gates = steps[first:stop]
    last = len(gates) + 2
    _unfold_strip(course, gates, start, end, posts)
    _run_funnel(funnel, last)
    bends, post = 0, last
    while post:
        chain[bends], bends, post = post, bends + 1, posts[post].before

    total, gate, here, previous = 0.0, 0, 0j, start
    for bend in range(bends - 1, -1, -1):
        post = chain[bend]
        place = at(course.positions, posts[post].node) if bend else end
        if bend and (coincide(course, place, previous) or coincide(course, place, end)):
            continue
        reached = min(max(post - 2, 0), len(gates))
        arrival = reached
        while arrival > gate and touches(course, gates[arrival - 1].code, place):
            arrival -= 1
        heading = posts[post].place - here
        for index in range(gate, arrival):
            left, right = posts[posts[index + 2].left], posts[posts[index + 2].right]
            share = outer(left.place - here, heading) / outer(left.place - right.place, heading)
            share = min(share, 1.0) if share > 0 else 0.0
            code = gates[index].code
            out[count].code, out[count].share = (
                code,
                share if triangles.corners[code] == left.node else 1 - share,
            )
            count += 1
        if bend:
            code = gates[arrival].code
            at_start = coincide(course, at(course.positions, triangles.corners[code]), place)
            code = ~(code if at_start else next_side(code))
        else:
            code = pin
        count = _append_pin(out, count, code, norm(heading))
        total, here, previous, gate = total + norm(heading), posts[post].place, place, reached
        while gate < len(gates) and touches(course, gates[gate].code, place):
            gate += 1
    return count, total
