"""Looks round from a few places at once for the nodes that are worth a link.

This follows views as `views` does, but eight at a time in vectors, since the branches for one view would
mostly be mispredicted. Each round takes every view across one triangle. A block of views is fetched, judged
and recorded in three loops, which lets the processor overlap the turns of each.
"""

from typing import NamedTuple

import numpy as np

from ...kernels import columns, simd
from ...kernels.arrays import Floats, Ints
from ...kernels.compiled import inlined, kernel, routine, signed, unsigned
from ...kernels.simd import Vector
from ...kernels.vectors import at, lay_out, modulus
from ..triangles import Triangles, next_side
from .gates import NO_GATE, Sheet, gate_after, gate_at, gate_code, left_node_of
from .links import Wedge, judge, least_saving
from .views import MAX_VIEWS, choices_at, has_far_side, range_around, side_around

PLACES_AT_ONCE = 16
_LANES, _BLOCK = 8, 128
_ROOM = MAX_VIEWS + 3 * _LANES
"""Vectors are written whole, and rows a power of two apart would crowd each other out of the cache."""
_WEDGE_ROWS, _TAG_ROWS = 10, 4
GATE, _PLACE, PARENT, _WAYS = range(_TAG_ROWS)
LINK_PLACE, LINK_HEAD, LINK_VIEW = range(3)
_NO_NODE = -1


class Lookout(NamedTuple):
    """The working memory of `look_around`, and what it finds."""

    wedges: Floats
    """A column for each view: its `Wedge`, with x and y in a row each."""
    tags: Ints
    """A column for each view: its gate, the place that looks, the view before it or -1, and its `ways`."""
    links: Ints
    """A column for each link: its place, the node that it leads to, and the view that saw that."""
    lengths: Floats
    """[1, links]"""
    numbers: Floats
    """Of a block's views, what `_fetch` hands to `_judge`, and then that to `_record`."""
    codes: Ints
    """Of a block's views: the apex, the gates to its left and right, and the view's position in the block."""
    link_counts: Ints
    savings: Floats
    """For each place, the share that a link must save in this round."""


@kernel
def new_lookout() -> Lookout:
    codes = np.empty((4, _BLOCK + _LANES), np.int32)
    for lane in range(_BLOCK):
        codes[3, lane] = lane
    return Lookout(
        np.empty((_WEDGE_ROWS, _ROOM)),
        np.empty((_TAG_ROWS, _ROOM), np.int32),
        np.empty((3, _ROOM), np.int32),
        np.empty((1, _ROOM)),
        np.empty((5, _BLOCK + _LANES)),
        codes,
        np.empty(PLACES_AT_ONCE, np.int32),
        np.empty(PLACES_AT_ONCE),
    )


@routine
def _open(sheet: Sheet, ends: Ints, origins: Floats, lookout: Lookout) -> int:
    """Look through the far side of each triangle at each place, and return the number of views."""
    positions, triangles, fans = sheet.positions, sheet.triangles, sheet.fans
    wedges, tags, count = lookout.wedges, lookout.tags, unsigned(0)
    for place in range(len(ends)):
        end, lookout.link_counts[place] = signed(ends[place]), 0
        origin = at(positions, end) if end >= 0 else at(origins, place)
        first, last = range_around(fans, end)
        for index in range(first, last):
            side = side_around(fans, end, index)
            left_node, right_node = triangles.corners[side], triangles.corners[next_side(side)]
            left, right = lay_out(origin, at(positions, left_node), at(positions, right_node))
            wedges[0, count] = wedges[4, count] = left.real
            wedges[1, count] = wedges[5, count] = left.imag
            wedges[2, count] = wedges[6, count] = right.real
            wedges[3, count] = wedges[7, count] = right.imag
            wedges[8, count], wedges[9, count] = modulus(left), modulus(right)
            tags[GATE, count], tags[_PLACE, count] = gate_after(triangles, side, left_node), place
            tags[PARENT, count], tags[_WAYS, count] = -1, 1
            count += unsigned(count < MAX_VIEWS)
    return signed(count)


@routine
def _branch(triangles: Triangles, lookout: Lookout, start: int, count: int) -> int:
    """Add a view for each way on from those that wait at a side with several, and return the new count."""
    wedges, tags = lookout.wedges, lookout.tags
    for view in range(start, count):
        if tags[GATE, view] >= NO_GATE:
            continue
        gate = NO_GATE - 1 - tags[GATE, view]
        side, choices = gate >> 1, choices_at(triangles, gate >> 1, signed(tags[_WAYS, view]))
        for _ in range(min(choices, MAX_VIEWS - count)):
            for row in range(_WEDGE_ROWS):
                wedges[row, count] = wedges[row, view]
            side = signed(triangles.mates[side])
            tags[GATE, count] = gate_code(triangles, side, left_node_of(triangles, gate))
            tags[_PLACE, count], tags[PARENT, count] = tags[_PLACE, view], tags[PARENT, view]
            tags[_WAYS, count] = tags[_WAYS, view] * choices
            count += 1
    return count


@routine
def _fetch(sheet: Sheet, ends: Ints, lookout: Lookout, start: int, size: int) -> None:
    """Lay out what lies behind the gates of a block of views."""
    numbers, codes, tags = lookout.numbers, lookout.codes, lookout.tags
    for lane in range(unsigned(size)):
        simd.prefetch(sheet.gates, tags[GATE, unsigned(start) + lane])
    for lane in range(unsigned(size)):
        gate, place = tags[GATE, unsigned(start) + lane], unsigned(tags[_PLACE, unsigned(start) + lane])
        across, node, codes[1, lane], codes[2, lane] = gate_at(sheet, max(gate, 0))
        is_home = (node == ends[place]) | (~(gate // 6) == ends[place])  # the line has gone all round
        codes[0, lane] = _NO_NODE if is_home | (gate < 0) else node
        numbers[0, lane], numbers[1, lane], numbers[2, lane] = (
            across.real,
            across.imag,
            lookout.savings[place],
        )
        numbers[3, lane] = sheet.heights[unsigned(node)] if len(sheet.heights) else 0.0
    for lane in range(size, size + _LANES):
        codes[0, lane] = _NO_NODE


@inlined
def _wedges_at(lookout: Lookout, first: int) -> Wedge:
    a, b, c, d, e, f, g, h, left_route, right_route = columns.read(lookout.wedges, first, _WEDGE_ROWS, _LANES)
    return Wedge(complex(a, b), complex(c, d), complex(e, f), complex(g, h), left_route, right_route)


@routine
def _judge(lookout: Lookout, start: int, size: int) -> None:
    """Take a block of views across their triangles, and strike out the links and gates that do not pay."""
    for lane in range(0, size, _LANES):
        wedge = _wedges_at(lookout, start + lane)
        x, y, saving, height = columns.read(lookout.numbers, lane, 4, _LANES)
        node, left_gate, right_gate = columns.read(lookout.codes, lane, 3, _LANES)
        apex = wedge.left + complex(x, y) * (wedge.right - wedge.left)
        is_linked, goes_left, goes_right, limit, route = judge(wedge, apex, height, saving)
        columns.write(lookout.numbers, lane, (apex.real, apex.imag, limit.real, limit.imag, route))
        counts = (node > _NO_NODE) & has_far_side(wedge.left, wedge.right)
        left_gate = simd.where(counts & goes_left, left_gate, NO_GATE)
        right_gate = simd.where(counts & goes_right, right_gate, NO_GATE)
        columns.write(
            lookout.codes, lane, (simd.where(counts & is_linked, node, _NO_NODE), left_gate, right_gate)
        )


@inlined
def _add_views(lookout: Lookout, count: int, wedge: Wedge, tags: tuple[Vector, ...]) -> int:
    a, b, c, d, left_route, right_route = wedge
    rows = (a.real, a.imag, b.real, b.imag, c.real, c.imag, d.real, d.imag, left_route, right_route)
    goes = ~(tags[GATE] == NO_GATE)
    columns.append(lookout.wedges, count, goes, rows)
    return min(columns.append(lookout.tags, count, goes, tags), MAX_VIEWS)


@routine
def _record(lookout: Lookout, start: int, size: int, count: int, found: int) -> tuple[int, int, bool]:
    """Add the views and the links that a block needs. Returns their new numbers, and whether to `_branch`."""
    crowded = 0
    for lane in range(0, size, _LANES):
        left, right, left_limit, right_limit, left_route, right_route = _wedges_at(lookout, start + lane)
        _, place, _, ways = columns.read(lookout.tags, start + lane, _TAG_ROWS, _LANES)
        x, y, limit_x, limit_y, route = columns.read(lookout.numbers, lane, 5, _LANES)
        node, left_gate, right_gate, view = columns.read(lookout.codes, lane, 4, _LANES)
        apex, limit, view, is_linked = complex(x, y), complex(limit_x, limit_y), view + start, node > _NO_NODE
        columns.append(lookout.lengths, found, is_linked, (route,))
        found = columns.append(lookout.links, found, is_linked, (place, node, view))
        wedge = Wedge(left, apex, left_limit, limit, left_route, route)
        count = _add_views(lookout, count, wedge, (left_gate, place, view, ways))
        wedge = Wedge(apex, right, limit, right_limit, route, right_route)
        count = _add_views(lookout, count, wedge, (right_gate, place, view, ways))
        crowded += simd.count(simd.minimum(left_gate, right_gate) < NO_GATE)
    return count, found, crowded > 0


@routine
def look_around(sheet: Sheet, ends: Ints, origins: Floats, lookout: Lookout) -> tuple[int, int]:
    """Follow every view from up to `PLACES_AT_ONCE` ends while that pays. Returns how many links and views.

    An end is a node, or `~triangle` for a point at its row of `origins`. What one finds does not depend on
    the others, unless the views run out, and then there are `MAX_VIEWS`.
    """
    count, start, found, must_branch = _open(sheet, ends, origins, lookout), signed(0), signed(0), True
    while start < count:
        for place in range(len(ends)):
            lookout.savings[place] = least_saving(lookout.link_counts[place])
        count = _branch(sheet.triangles, lookout, start, count) if must_branch else count
        stop, counted, must_branch = count, found, False
        for first in range(start, stop, _BLOCK):
            size = min(stop - first, _BLOCK)
            _fetch(sheet, ends, lookout, first, size)
            _judge(lookout, first, size)
            count, found, is_crowded = _record(lookout, first, size, count, found)
            must_branch |= is_crowded
        for link in range(unsigned(counted), unsigned(found)):
            lookout.link_counts[unsigned(lookout.links[LINK_PLACE, link])] += 1
        start = stop
    return found, count
