"""The host's side of the sweeps: fields, anchor tables, and proofs of walks."""

import numpy as np
import torch
from torch import Tensor

from ...geometry.anchors import FAR
from ...geometry.graph import Graph
from ...kernels.arrays import Array, Floats, Ints, aligned_empty
from ...work import slices
from ..layout import DeviceSpace
from ..memory import DeviceMemory
from .frontier import Front, Links, bound_pairs, sweep_fields

_FIELD_NODES, _FIELD_WARPS = 256, 8
"""A field's front is hundreds of nodes long. With fewer nodes than threads, several warps would read each
distance, and could disagree on it while it changes."""
_PROOF_NODES, _PROOF_WARPS = 4, 1
"""A proof's front is narrow, and thousands run at once."""
_PROOFS_PER_PROCESSOR = 16
_LIST_BYTES = 12
"""Per node of a front, besides its distance."""
_UNIT_BYTES = 12
"""Per link, while lengths become units."""


def _fronts(distances: Tensor) -> Front:
    rounds = torch.zeros_like(distances, dtype=torch.int32)
    return Front(distances, rounds, rounds.new_empty((len(distances), 2, distances.shape[1])))


def _in_units(lengths: Tensor, unit: float) -> Tensor:
    """Rounded down, exactly as `relax_lanes` does."""
    return (lengths * (1 / unit)).clamp_(max=FAR).int()


def _swept(memory: DeviceMemory, links: Links, seeds: Ints, far: float) -> Tensor:
    """[rows of seeds, nodes]"""
    node_count, lengths = len(links.offsets) - 1, links.lengths
    numbers = lengths.new_full((2,), far)
    numbers[0] = lengths[:: max(len(lengths) // 4096, 1)].double().mean()
    distances = lengths.new_full((len(seeds), node_count), far)
    sweep_fields[(len(seeds),)](
        links, _fronts(distances), memory.upload(seeds), numbers, node_count, seeds.shape[1], _FIELD_NODES,
        num_warps=_FIELD_WARPS, num_stages=1, enable_fp_fusion=False,
    )  # fmt: skip
    return distances


def fields_at_once(memory: DeviceMemory, graph: Graph, source_count: int, target_count: int) -> int:
    each = (8 + _LIST_BYTES) * len(graph.offsets) + 8 * target_count
    staged = max(2**28 // (8 * target_count), 64)  # bounds the page-locked memory that results pass through
    return memory.programs(min(source_count, 8 * memory.processors, staged), each, 4 * target_count)


def fields(memory: DeviceMemory, graph: Graph, sources: Ints, targets: Ints, out: Floats) -> Floats:
    """Fill and return `out` [sources, targets]."""
    distances = _swept(memory, Links(*memory.resident(*graph)), sources[:, None], np.inf)
    staged = memory.download(distances.index_select(1, memory.upload(targets)))
    torch.from_numpy(out).copy_(torch.from_numpy(staged))  # on all cores: most of the time is page faults
    return out


def anchor_table(memory: DeviceMemory, graph: Graph, picks: Ints, unit: float) -> Array:
    """[nodes, ANCHORS] from the anchors `picks` [components, ANCHORS]."""
    node_count, columns = len(graph.offsets) - 1, picks.shape[1]
    at_once = memory.programs(columns, (8 + _LIST_BYTES) * node_count, _UNIT_BYTES * len(graph.lengths))
    offsets, neighbors, lengths = memory.resident(*graph)
    links, table = (
        Links(offsets, neighbors, _in_units(lengths, unit)),
        aligned_empty((node_count, columns), np.int32),
    )
    for block in slices(columns, at_once):
        torch.from_numpy(table)[:, block] = _swept(memory, links, picks.T[block], FAR).T.contiguous()
    return table


def lower_bounds(
    memory: DeviceMemory, space: DeviceSpace, unit: float, pairs: Tensor, wanted: Tensor
) -> Tensor:
    """Lower bounds on the distances of connected pairs. One falls short of what is `wanted` only if some
    route does, give or take a unit for each link."""
    node_count = len(space.offsets) - 1
    programs = memory.programs(
        min(len(pairs), memory.processors * _PROOFS_PER_PROCESSOR),
        (4 + _LIST_BYTES) * node_count,
        _UNIT_BYTES * len(space.lengths),
    )
    links = Links(space.offsets, space.neighbors, _in_units(space.lengths, unit))
    cutoffs = (_in_units(wanted, unit) + 1).clamp_(max=FAR)
    bound_pairs[(programs,)](
        links, _fronts(cutoffs.new_empty((programs, node_count))), space.table, pairs, cutoffs,
        cutoffs.new_zeros(1), node_count, len(pairs), _PROOF_NODES,
        num_warps=_PROOF_WARPS, num_stages=1, enable_fp_fusion=False,
    )  # fmt: skip
    return cutoffs.double() * unit
