"""Geodesic farthest-point samples."""

import numpy as np

from ..errors import InvalidQueryError
from ..geometry.graph import Graph
from ..geometry.ports import NO_PORTS, Ports
from ..geometry.scratch import Scratch, new_scratch
from ..geometry.sweep import sweep
from ..kernels.arrays import Floats, Ints
from ..kernels.compiled import kernel
from ..tables.metric import MetricTables
from ..work import checkpoint, slices

_BLOCK = 512
"""Nodes whose furthest member is remembered, so that a sample need not look at every node."""


@kernel
def _spread(graph: Graph, ports: Ports, samples: Ints, first: int, peaks: Floats, scratch: Scratch) -> None:
    """Sweep from `samples[first:]` in turn, choosing those that are -1. A sweep stops at nearer samples."""
    distances, stale = scratch.distances, np.zeros(len(peaks), np.bool_)
    for index in range(first, len(samples)):
        if samples[index] < 0:
            start = np.argmax(peaks) * _BLOCK
            samples[index] = start + np.argmax(distances[start : start + _BLOCK])
        touched = sweep(
            graph, ports, samples[index : index + 1], samples[:0], np.inf, len(distances), scratch
        )
        distances[samples[index]] = -1.0
        stale[samples[index] // _BLOCK] = True
        for node in scratch.touched[:touched]:
            stale[node // _BLOCK] = True
        for block in np.flatnonzero(stale):
            peaks[block], stale[block] = distances[block * _BLOCK : (block + 1) * _BLOCK].max(), False


def farthest_samples(tables: MetricTables, count: int) -> Ints:
    """Each component gets a sample, the largest first, before any gets a second."""
    shared, graph = tables.shared, tables.graph
    used = shared.used_nodes[np.argsort(shared.shape.vertex_of[shared.used_nodes])]
    if count > len(used):
        raise InvalidQueryError(
            f"`count` is {count}, but the shape has only {len(used)} distinct points in use."
        )
    _, firsts, sizes = np.unique(shared.components[used], return_index=True, return_counts=True)
    seeds = used[firsts[np.lexsort((firsts, -sizes))]][:count]
    samples = np.concatenate([seeds, np.full(count - len(seeds), -1, np.int32)])
    scratch = new_scratch(len(shared.components))
    scratch.distances[:] = -1.0
    scratch.distances[used] = np.inf
    peaks = np.full(len(shared.components) // _BLOCK + 1, -1.0)
    for chunk in slices(count, 256):
        checkpoint()
        _spread(graph, NO_PORTS, samples[: chunk.stop], chunk.start, peaks, scratch)
    return shared.shape.vertex_of[samples]
