"""Estimates in plain torch, on tables that stay on the device. It restates `portals/lookup.py`."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..geometry.anchors import Anchors
from ..geometry.lanes import LANES
from ..geometry.portals import evidence as column
from ..geometry.portals.evidence import FLAT, LARGEST_SHARE, RATIOS, SHORTEST_ROUTE, Evidence, Traits
from ..geometry.portals.lookup import NO_KEY
from ..geometry.portals.table import NO_BLOCK, Portals
from ..geometry.space import Space
from ..kernels.arrays import Arrays, Flags, Floats, Ints
from ..network.decoder import Decoder
from ..network.decoding import decoded
from ..work import slices
from .memory import DeviceMemory

_WORK_BYTES_PER_COLUMN = 48
_MOST_PAIRS_AT_ONCE = 2**16


def _unfolded(distance: Tensor, onward: Tensor, gap: Tensor) -> tuple[Tensor, Tensor]:
    x = (((distance - onward) * (distance + onward) / gap + gap) / 2).clamp(-distance, distance)
    return x, ((distance - x) * (distance + x)).sqrt()


def _crossings(legs: Tensor, onward: Tensor, gaps: Tensor) -> Tensor:
    """[pairs, SIDES, PER_SIDE] from the nearer and the further end's `legs` [pairs, 2, 1] to a portal, their
    `onward` distances [pairs, 2, SIDES] to its neighbours, and the `gaps` [pairs, SIDES] to those."""
    (x1, x2), (y1, y2) = (part.unbind(1) for part in _unfolded(legs, onward, gaps[:, None]))
    x = ((x1 * (y2 + FLAT) + x2 * y1) / (y1 + y2 + FLAT)).clamp(min=0).minimum(gaps)
    rises = onward - legs
    lengths = torch.hypot(x - x1, y1) + torch.hypot(x - x2, y2)
    crossings = torch.stack([lengths, gaps, *(rises / gaps[:, None]).unbind(1)], 2)
    is_second_better = rises[..., 1].sum(1) < rises[..., 0].sum(1)
    return torch.where(is_second_better[:, None, None], crossings.flip(1), crossings)


def _best_portal(keys: Tensor, units: Tensor, shared: Tensor) -> tuple[Tensor, Tensor]:
    least = keys.view(len(keys), -1, LANES).amin(2)
    length, slot = torch.where(shared, least * units, torch.inf).min(1, keepdim=True)
    return length[:, 0], (slot * LANES + least.gather(1, slot) % LANES)[:, 0]


def look_up(space: Any, portals: Any, traits: Traits, pairs: Tensor) -> Evidence:
    """`space` and `portals` hold tensors in the place of arrays."""
    pairs, rows = pairs.sort(1).values, torch.arange(len(pairs), device=pairs.device)
    blocks, others = portals.blocks[pairs].long().unbind(1)
    shared, units = (blocks == others) & (blocks != NO_BLOCK), portals.units[blocks]
    distances = portals.codes[pairs].int().square()
    lanes = torch.arange(distances.shape[2], dtype=torch.int32, device=pairs.device) % LANES
    sums = distances[:, 0] + distances[:, 1]
    keys = sums // LANES * LANES + lanes
    cut_bound = _best_portal(sums - portals.detours[blocks].flatten(1), units, shared)[0].clamp(min=0)
    portal = _best_portal(keys, units, shared)[1]
    slot = portal // LANES
    block, unit = blocks[rows, slot], units[rows, slot]
    used = torch.cat([portal[:, None], portals.neighbors[block, portal % LANES].long()], 1)
    legs = distances.gather(2, used[:, None].expand(-1, 2, -1)).double()
    legs = torch.where(legs[:, :1, :1] > legs[:, 1:, :1], legs.flip(1), legs)
    gaps = portals.gaps[block, portal % LANES].double().square().clamp(min=1)
    crossings = _crossings(legs[..., :1], legs[..., 1:], gaps)
    crossings[..., :2] *= unit[:, None, None]

    here, there = space.anchors.table[pairs].unbind(1)
    anchored = (here - there).abs().amax(1).double() * space.anchors.unit
    over_anchor = (here + there).amin(1).double() * space.anchors.unit
    straight = space.positions[pairs].diff(dim=1).norm(dim=2)[:, 0] * space.stretch
    upper = (legs[:, :, 0].sum(1) * unit).minimum(over_anchor).maximum(straight)
    route = crossings[..., 0].amin(1).minimum(upper)
    lower = (anchored.maximum(cut_bound) * traits.slack).maximum(straight).minimum(upper)
    here, there = distances.view(len(pairs), 2, -1, LANES)[rows, :, slot].unbind(1)
    edges = portals.edge_lengths[pairs]

    ratios = route.new_empty(len(pairs), RATIOS)
    for place, length in {
        column.UPPER: upper,
        column.ANCHORED: anchored,
        column.STRAIGHT: straight,
        column.PORTAL_BOUND: (here - there).abs().amax(1) * unit,
        column.CUT_BOUND: cut_bound,
        column.OVER_ANCHOR: over_anchor,
        column.RUNNER_UP: _best_portal(keys.scatter(1, used, NO_KEY), units, shared)[0],
    }.items():
        ratios[:, place] = length / route - 1
    for place, length in {
        column.SHORTER_EDGE: edges.amin(1),
        column.LONGER_EDGE: edges.amax(1),
        column.NEAR_LEG: legs[:, 0, 0] * unit,
    }.items():
        ratios[:, place] = (length / route).clamp(max=LARGEST_SHARE)
    crossings[..., :2] /= route[:, None, None]
    crossings[..., 0] -= 1
    ratios[:, column.FIRST_SIDE : column.KIND] = crossings.flatten(1)
    ratios[:, column.KIND], ratios[:, column.HAS_COSTS] = traits.kind, traits.has_costs

    is_same, components = pairs[:, 0] == pairs[:, 1], space.components[pairs]
    is_known = shared[:, 0] & (blocks != others).any(1) & (route > SHORTEST_ROUTE * unit)
    return Evidence(
        ratios.where(is_known[:, None], 0).float(),
        lower.where(is_known, 0).where(components[:, 0] == components[:, 1], torch.inf),
        route.where(is_known, 1),
        upper.where(is_known, torch.inf).where(~is_same, 0),
    )


@torch.no_grad()
def decode_on(
    space: Space, portals: Portals, traits: Traits, weights: Arrays, pairs: Ints, memory: DeviceMemory
) -> tuple[Floats, Flags]:
    """The distances of `pairs` [n, 2] of nodes, and which of them are doubtful."""
    held: list[Any] = memory.resident(space.anchors.table, space.components, space.positions, *portals)
    there = space._replace(
        anchors=Anchors(held[0], space.anchors.unit), components=held[1], positions=held[2]
    )
    # In float64, so that neither autocast, TF32 nor the batch's size shows in an estimate.
    decoder = Decoder.from_tensors(weights).to(memory.device, torch.float64)
    at_once = memory.programs(_MOST_PAIRS_AT_ONCE, _WORK_BYTES_PER_COLUMN * portals.codes.shape[1])
    distances, doubtful = np.empty(len(pairs)), np.empty(len(pairs), bool)
    for rows in slices(len(pairs), at_once):
        evidence = look_up(there, Portals(*held[3:]), traits, memory.upload(pairs[rows]).long())
        found = decoded(evidence, decoder(evidence.ratios.double()))
        distances[rows], doubtful[rows] = map(memory.download, found)
    return distances, doubtful
