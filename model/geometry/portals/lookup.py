"""Reads the evidence on pairs of nodes from the tables. `gpu/estimates.py` does the same in torch."""

from typing import Any

import numpy as np
from numba import types

from ...kernels import simd
from ...kernels.arrays import Ints, Singles
from ...kernels.compiled import inlined, kernel, signed, unsigned
from ...kernels.simd_types import VectorType
from ..anchors import prefetch_row, row_of
from ..graph import separation
from ..lanes import LANES
from ..space import Space
from . import evidence as column
from .evidence import FIRST_SIDE, FLAT, LARGEST_SHARE, PER_SIDE, RATIOS, SHORTEST_ROUTE, Evidence, Traits
from .table import NO_BLOCK, SIDES, Portals

NO_KEY = 2**31 - 1
"""A portal's key is the sum of its distances to both ends, with its lane in the lowest bits."""
_LANE_NUMBERS = np.arange(LANES, dtype=np.int32)
_LOOK_AHEAD = 4
_USUAL_SHARED_SLOTS = 5

Crossing = tuple[float, float, float, float]
"""The length of the way across a gap, the gap's width, and the two slopes."""


@simd.instruction(lambda vector: VectorType(types.int32, vector.count))
def _widened(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
    return builder.sext(vector, context.get_value_type(signature.return_type))


@inlined
def _block_distances(portals: Portals, node: int, slot: int) -> simd.Vector:
    codes = _widened(simd.load(portals.codes, node * portals.blocks.shape[1] + slot, LANES))
    return codes * codes


@inlined
def _distance(portals: Portals, node: int, portal: int) -> float:
    return float(portals.codes[unsigned(node), unsigned(portal)]) ** 2


@inlined
def _block(portals: Portals, node: int, slot: int) -> int:
    return portals.blocks[unsigned(node), unsigned(slot)]


@inlined
def _prefetch(space: Space, portals: Portals, node: int) -> None:
    first_slot = node * portals.blocks.shape[1]
    prefetch_row(space.anchors, node)
    for slot in range(_USUAL_SHARED_SLOTS):
        simd.prefetch(portals.codes, (first_slot + slot) * LANES)
    simd.prefetch(portals.blocks, first_slot)
    simd.prefetch(portals.blocks, first_slot + _USUAL_SHARED_SLOTS)
    simd.prefetch(portals.edge_lengths, node)
    simd.prefetch(space.positions, 3 * node)
    simd.prefetch(space.components, node)


@inlined
def _fill_keys(portals: Portals, first: int, second: int, keys: Ints) -> tuple[int, float]:
    """How many slots two nodes share, or 0 if their leaves are the same or siblings; and a lower bound on
    every route across those slots' cuts."""
    bound = np.inf
    for slot in range(portals.blocks.shape[1]):
        block = _block(portals, first, slot)
        if block != _block(portals, second, slot):
            return slot, max(bound, 0.0)
        if block == NO_BLOCK:
            break
        sums = _block_distances(portals, first, slot) + _block_distances(portals, second, slot)
        simd.store(keys, slot, sums / LANES * LANES + simd.load(_LANE_NUMBERS, 0, LANES))
        least = simd.smallest(sums - simd.load(portals.detours, block, LANES))
        bound = min(bound, least * portals.units[unsigned(block)])
    return 0, 0.0


@inlined
def _best_portal(portals: Portals, node: int, shared: int, keys: Ints) -> tuple[float, int]:
    """The least key as a length, and its column."""
    best, portal = np.inf, 0
    for slot in range(shared):
        key = simd.smallest(simd.load(keys, slot, LANES))
        length = key * portals.units[unsigned(_block(portals, node, slot))]
        portal = slot * LANES + key % LANES if length < best else portal
        best = min(best, length)
    return best, portal


@inlined
def _unfolded(distance: float, onward: float, gap: float) -> tuple[float, float]:
    """Where in the plane a point lies that is `distance` from (0, 0) and `onward` from (`gap`, 0)."""
    x = min(max(((distance - onward) * (distance + onward) / gap + gap) / 2, -distance), distance)
    return x, np.sqrt((distance - x) * (distance + x))


@inlined
def _crossing(portals: Portals, near: int, far: int, portal: int, side: int, keys: Ints) -> Crossing:
    """Unfold the two ends onto opposite sides of the gap beside a portal, whose neighbour is then used up."""
    place = unsigned(_block(portals, near, portal // LANES)), unsigned(portal % LANES), side
    neighbor, gap = portals.neighbors[place], max(float(portals.gaps[place]) ** 2, 1.0)
    keys[unsigned(neighbor)] = NO_KEY
    near_leg, near_onward = _distance(portals, near, portal), _distance(portals, near, neighbor)
    far_leg, far_onward = _distance(portals, far, portal), _distance(portals, far, neighbor)
    (x1, y1), (x2, y2) = _unfolded(near_leg, near_onward, gap), _unfolded(far_leg, far_onward, gap)
    x = min(max((x1 * (y2 + FLAT) + x2 * y1) / (y1 + y2 + FLAT), 0.0), gap)
    length = np.sqrt((x - x1) ** 2 + y1 * y1) + np.sqrt((x - x2) ** 2 + y2 * y2)
    return length, gap, near_onward - near_leg, far_onward - far_leg


@inlined
def _write_crossing(ratios: Singles, side: int, crossing: Crossing, per_unit: float) -> None:
    (length, gap, near_rise, far_rise), at = crossing, FIRST_SIDE + side * PER_SIDE
    ratios[at], ratios[at + 1] = length * per_unit - 1, gap * per_unit
    ratios[at + 2], ratios[at + 3] = near_rise / gap, far_rise / gap


@inlined
def _look_up(
    space: Space, portals: Portals, traits: Traits, near: int, far: int, keys: Ints, ratios: Singles
) -> tuple[float, float, float]:
    """Fill a pair's `ratios`, and return its lower bound, route and upper bound."""
    if near == far:
        return 0.0, 1.0, 0.0
    if space.components[unsigned(near)] != space.components[unsigned(far)]:
        return np.inf, 1.0, np.inf
    shared, cut_bound = _fill_keys(portals, near, far, keys)
    if not shared:
        return 0.0, 1.0, np.inf
    portal = _best_portal(portals, near, shared, keys)[1]
    if _distance(portals, near, portal) > _distance(portals, far, portal):
        near, far = far, near
    slot, near_leg = portal // LANES, _distance(portals, near, portal)
    unit = portals.units[unsigned(_block(portals, near, slot))]
    legs = near_leg + _distance(portals, far, portal)
    keys[unsigned(portal)] = NO_KEY
    one = _crossing(portals, near, far, portal, signed(0), keys)
    other = _crossing(portals, near, far, portal, signed(SIDES - 1), keys)
    if other[2] + other[3] < one[2] + one[3]:
        one, other = other, one

    here, there = row_of(space.anchors, near), row_of(space.anchors, far)
    anchored = simd.largest(simd.maximum(here - there, there - here)) * space.anchors.unit
    over_anchor = simd.smallest(here + there) * space.anchors.unit
    straight = separation(space.positions, near, far) * space.stretch
    upper = max(min(legs * unit, over_anchor), straight)  # links are rounded down
    route = min(min(one[0], other[0]) * unit, upper)
    if not route > SHORTEST_ROUTE * unit:
        return 0.0, 1.0, np.inf

    here, there = _block_distances(portals, near, slot), _block_distances(portals, far, slot)
    edges, share = (portals.edge_lengths[unsigned(near)], portals.edge_lengths[unsigned(far)]), 1 / route
    ratios[column.UPPER], ratios[column.ANCHORED] = upper * share - 1, anchored * share - 1
    ratios[column.STRAIGHT], ratios[column.CUT_BOUND] = straight * share - 1, cut_bound * share - 1
    ratios[column.OVER_ANCHOR] = over_anchor * share - 1
    ratios[column.PORTAL_BOUND] = simd.largest(simd.maximum(here - there, there - here)) * unit * share - 1
    ratios[column.RUNNER_UP] = _best_portal(portals, near, shared, keys)[0] * share - 1
    ratios[column.SHORTER_EDGE] = min(min(edges[0], edges[1]) * share, LARGEST_SHARE)
    ratios[column.LONGER_EDGE] = min(max(edges[0], edges[1]) * share, LARGEST_SHARE)
    ratios[column.NEAR_LEG] = near_leg * unit * share
    _write_crossing(ratios, signed(0), one, unit * share)
    _write_crossing(ratios, signed(1), other, unit * share)
    ratios[column.KIND], ratios[column.HAS_COSTS] = traits.kind, traits.has_costs
    return min(max(max(anchored, cut_bound) * traits.slack, straight), upper), route, upper


@kernel
def look_up(space: Space, portals: Portals, traits: Traits, pairs: Ints) -> Evidence:
    """The evidence on `pairs` [n, 2] of nodes. It does not depend on which of two comes first."""
    count, keys = len(pairs), np.empty(portals.codes.shape[1], np.int32)
    found = Evidence(np.zeros((count, RATIOS), np.float32), np.empty(count), np.empty(count), np.empty(count))
    for row in range(count):
        for end in range(2):
            _prefetch(space, portals, signed(pairs[min(row + _LOOK_AHEAD, count - 1), end]))
        first, second = signed(min(pairs[row, 0], pairs[row, 1])), signed(max(pairs[row, 0], pairs[row, 1]))
        found.lower[row], found.route[row], found.upper[row] = _look_up(
            space, portals, traits, first, second, keys, found.ratios[row]
        )
    return found
