"""The host's side of the beam search: working memory, the launch, and routes put in order."""

from math import isqrt
from typing import NamedTuple

import numpy as np
import torch
import triton
from torch import Tensor

from ...geometry.space import Space
from ...kernels.arrays import Singles
from ...network.architecture import SHORTLIST, WIDTH
from ..layout import BEAMS_PER_WARP, DeviceSpace
from ..memory import DeviceMemory
from .beam import Findings, walk_pairs
from .selector import DeviceSelector
from .trail import Trail

_WARPS_PER_PROCESSOR = 8
"""As many as its registers hold."""
_STEPS = 2048
"""A trail has room for this many steps of every beam, as far as int16 can number them."""
_ENTRY_TYPES = (torch.int32, torch.int32, torch.float64, torch.float64)
_BYTES_PER_ROUTE_NODE = 24
"""While the routes are put in order."""


class Walked(NamedTuple):
    """As `Routes`, with each pair's lower bound and whether its walk was given up for lack of room."""

    offsets: Tensor
    nodes: Tensor
    lengths: Tensor
    bounds: Tensor
    unfinished: Tensor


def resident_space(memory: DeviceMemory, space: Space, embedding: Singles) -> DeviceSpace:
    return DeviceSpace(
        *memory.resident(*space.graph, space.anchors.table, space.components, space.positions, embedding)
    )


def _expected_route_size(node_count: int) -> int:
    return 2 * isqrt(node_count) + 2


def walk(
    memory: DeviceMemory, space: Space, resident: DeviceSpace, selector: DeviceSelector, pairs: Tensor,
    beam_width: int, good_enough: float,
) -> Walked:  # fmt: skip
    """Walk between `pairs` [n, 2] of nodes, and back if that is over `good_enough` times the bound."""
    count, node_count, device = len(pairs), len(space.positions), memory.device
    beams = max(triton.next_power_of_2(beam_width), BEAMS_PER_WARP.value)
    warps, room = beams // BEAMS_PER_WARP.value, min(node_count, _STEPS * beams, 2**15 - 1)
    buffer_size = beams * SHORTLIST * 2 * WIDTH
    numbers = memory.upload(np.array([space.anchors.unit, space.stretch, good_enough]))

    def launch(node_room: int) -> Findings:
        programs = memory.programs(
            min(count, memory.processors * _WARPS_PER_PROCESSOR // warps or 1),
            each=2 * (2 * node_count + room * sum(kind.itemsize for kind in _ENTRY_TYPES)) + 4 * buffer_size,
            besides=_BYTES_PER_ROUTE_NODE * node_room + 64 * count,
        )
        trails = Trail(
            torch.empty((2 * programs, node_count), dtype=torch.int16, device=device),
            *(torch.empty((2 * programs, room), dtype=kind, device=device) for kind in _ENTRY_TYPES),
        )
        findings = Findings(
            lengths=torch.full((count,), torch.inf, dtype=torch.float64, device=device),
            bounds=torch.zeros(count, dtype=torch.float64, device=device),
            starts=torch.zeros(count, dtype=torch.int64, device=device),
            sizes=torch.zeros(count, dtype=torch.int32, device=device),
            nodes=torch.empty(node_room, dtype=torch.int32, device=device),
            counters=torch.zeros(2, dtype=torch.int64, device=device),
        )
        buffers = torch.empty((programs, buffer_size), dtype=torch.float32, device=device)
        walk_pairs[(programs,)](
            resident, selector, numbers, pairs, trails, buffers, findings, count, node_count, room, node_room,
            beam_width, beams, num_warps=warps, num_stages=1, enable_fp_fusion=True,
        )  # fmt: skip
        return findings

    findings = launch(count * _expected_route_size(node_count))
    total = int(findings.counters[1])
    if total > len(findings.nodes):
        findings = launch(total)
    sizes = findings.sizes.clamp(min=0).long()
    offsets = torch.nn.functional.pad(sizes.cumsum(0), (1, 0))
    places = (findings.starts - offsets[:-1]).repeat_interleave(sizes, output_size=total)
    places += torch.arange(total, device=device)
    return Walked(offsets, findings.nodes[places], findings.lengths, findings.bounds, findings.sizes < 0)
