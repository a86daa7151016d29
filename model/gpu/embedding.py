"""Restates `graphwalks.network.embedding` for a run of nodes at a time, which bounds its memory."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softsign

from ..geometry.graph import Graph
from ..kernels.arrays import Floats, Singles, aligned_empty
from ..network.architecture import EMBEDDING_LAYERS, TINY, VERTEX_FEATURES, WIDTH
from ..network.weights import Weights
from ..walk.cpu.embedding import LEAST_VARIANCE
from .memory import DeviceMemory

_BYTES_PER_NODE, _BYTES_PER_ITEM = 128, 512
"""At most: for every node of the shape, and for every node or link of a run."""


class _Run(NamedTuple):
    """Consecutive nodes and their links."""

    nodes: slice
    links: slice
    degrees: Tensor
    tails: Tensor
    heads: Tensor

    def over_rings(self, values: Tensor, reduction: str) -> Tensor:
        """`values` [links, n] to [nodes, n], 0 for no links. Unlike a scatter, it adds in a fixed order."""
        reduced = torch.segment_reduce(values, reduction, lengths=self.degrees, unsafe=True)
        return torch.where(self.degrees[:, None] > 0, reduced, 0)


def _vertex_features(run: _Run, positions: Tensor, lengths: Tensor, typical: Tensor) -> Tensor:
    steps, own = positions[run.heads] - positions[run.tails], lengths[run.links, None]
    bend = run.over_rings(steps / (steps.norm(dim=1, keepdim=True) + TINY), "mean").norm(dim=1, keepdim=True)
    mean, degrees = run.over_rings(own, "mean") + TINY, run.degrees[:, None]
    stretches = [run.over_rings(own, reduction) / mean for reduction in ("min", "max")]
    return torch.where(
        degrees > 0, torch.cat([(mean / typical).log(), degrees.log(), *stretches, bend], 1), 0
    )


def _convolved(run: _Run, projected: Tensor) -> Tensor:
    messages = projected[run.tails] - projected[run.heads]
    mean, least, most = (run.over_rings(messages, reduction) for reduction in ("mean", "min", "max"))
    variance = run.over_rings(messages * messages, "mean") - mean * mean
    return softsign(
        torch.cat([mean, least, most, torch.where(variance > LEAST_VARIANCE, variance, 0).sqrt()], 1)
    )


def embed(memory: DeviceMemory, weights: Weights, graph: Graph, positions: Floats) -> Singles:
    """[nodes, WIDTH]"""
    count = len(positions)
    items_before = graph.offsets.astype(np.int64) + np.arange(count + 1)
    items = memory.programs(int(items_before[-1]), _BYTES_PER_ITEM, _BYTES_PER_NODE * count)
    stops = np.unique(
        np.searchsorted(items_before, [*range(items, items_before[-1], items), items_before[-1]])
    )
    offsets, neighbors, lengths, points = memory.resident(*graph, positions)

    def runs() -> Iterator[_Run]:
        for start, stop in zip([0, *stops.tolist()], stops.tolist(), strict=False):
            links, degrees = (
                slice(*graph.offsets[[start, stop]].tolist()),
                offsets[start : stop + 1].diff().long(),
            )
            tails = start + torch.repeat_interleave(degrees, output_size=links.stop - links.start)
            yield _Run(slice(start, stop), links, degrees, tails, neighbors[links])

    features = torch.empty((count, WIDTH), dtype=torch.float32, device=memory.device)
    typical = lengths.mean() + TINY
    for run in runs():
        features[run.nodes, :VERTEX_FEATURES] = _vertex_features(run, points, lengths, typical)
    for layer in range(EMBEDDING_LAYERS):
        weight = memory.upload(weights.tensors[f"embedding.layers.{layer}.project.weight"])
        projected = features[:, : weight.shape[1]] @ weight.T
        for run in runs():
            features[run.nodes] = _convolved(run, projected)
    embedding = aligned_empty((count, WIDTH), np.float32)
    torch.from_numpy(embedding).copy_(features)
    return embedding
