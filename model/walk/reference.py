"""The beam search of `graphwalks.walk.rules` in torch, many pairs in step. It walks any architecture."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from ..geometry.anchors import FAR
from ..geometry.graph import Graph
from ..geometry.ports import Ports
from ..geometry.routes import Routes
from ..geometry.space import Space
from ..kernels.arrays import Floats, Ints, Singles, offsets_of
from ..network.architecture import SHORTLIST
from ..network.embedding import vertex_features
from ..network.features import Steps, lengths_of, lower_units, selector_features
from ..network.model import Network
from .rules import CONVINCING, DETOUR, GOOD_ENOUGH, HOPELESS
from .terrain import Journeys, LinkedNodes, Terrain, ranks_within

_CPU = torch.device("cpu")

Scorer = Callable[[Steps, Tensor, Tensor], Tensor]
"""Logits [B, K] from the steps, their nodes' embeddings [B, K, WIDTH] and the descriptors [B, WIDTH]."""


class _Walks(NamedTuple):
    """Beams or candidates, of all pairs together."""

    pairs: Tensor
    nodes: Tensor
    lengths: Tensor
    costs: Tensor
    origins: Tensor
    descriptors: Tensor

    def at(self, rows: Tensor) -> "_Walks":
        return _Walks(*(part[rows] for part in self))


class _Side:
    """One end of each pair: its ports, and the trail [pairs, nodes] of the walks that leave it."""

    def __init__(self, terrain: Terrain, ports: Ports, ends: Ints) -> None:
        rows = [slice(ports.offsets[~end], ports.offsets[~end + 1]) if end < 0 else None for end in ends]
        nodes = [ports.neighbors[row] if row else [end] for row, end in zip(rows, ends, strict=True)]
        self.pairs = torch.repeat_interleave(torch.tensor([len(seen) for seen in nodes]))
        self.nodes = torch.from_numpy(np.concatenate(nodes).astype(np.int64))
        self.lengths = torch.from_numpy(
            np.concatenate([ports.lengths[row] if row else [0.0] for row in rows])
        )
        self.places = torch.stack(
            [torch.from_numpy(ports.points[~end]) if end < 0 else terrain.positions[end] for end in ends]
        )
        self.distances = torch.full((len(ends), len(terrain.positions)), torch.inf, dtype=torch.float64)
        self.origins = torch.full(self.distances.shape, -1, dtype=torch.int32)
        self.distances[self.pairs, self.nodes] = self.lengths
        self.meetings = torch.full((len(ends),), -1)
        """Where the shortest way found leaves this trail."""
        units = (self.lengths / terrain.unit).clamp(max=FAR // 2).int()[:, None]
        self.at_most = self.least(terrain.table[self.nodes] + units)
        self.at_least = -self.least(units - terrain.table[self.nodes])

    def least(self, values: Tensor) -> Tensor:
        """For each pair, the least of its ports' values."""
        return torch.stack([part.amin(0) for part in values.split(self.pairs.bincount().tolist())])

    def trace(self, pair: int) -> list[int]:
        origins, route = self.origins[pair].numpy(), [int(self.meetings[pair])]
        while origins[route[-1]] >= 0:
            route.append(int(origins[route[-1]]))
        return route


def _firsts(groups: Tensor, keys: Tensor, count: int = 1) -> Tensor:
    """The rows with the `count` least keys of each group."""
    order, ranks = ranks_within(groups, keys)
    return order[ranks < count]


class BeamSearch:
    def __init__(
        self,
        network: Network,
        space: Space,
        embedding: Singles,
        beam_width: int,
        scorer: Scorer | None = None,
    ) -> None:
        self.network, self.beam_width, self.space = network, beam_width, space
        self.terrain, self.embedding = Terrain(space, network.architecture, _CPU), torch.from_numpy(embedding)
        self.scorer = scorer or self._logits

    def _logits(self, steps: Steps, embeddings: Tensor, descriptors: Tensor) -> Tensor:
        features, situation = selector_features(steps, self.network.architecture)
        return self.network.selector(features, embeddings, situation, descriptors)

    def _merge(self, walks: _Walks) -> _Walks:
        """Of the walks that reach one node, the shortest goes on, at the least of their costs."""
        places = walks.pairs * len(self.embedding) + walks.nodes
        return walks.at(_firsts(places, walks.lengths))._replace(
            costs=walks.costs[_firsts(places, walks.costs)]
        )

    def _walk(self, near: _Side, far: _Side, chosen: Tensor, best: Tensor, margin: float) -> None:
        terrain, journeys = self.terrain, Journeys(far.at_most, far.at_least, near.places, far.places)

        def meet(pairs: Tensor, here: Tensor, there: Tensor, lengths: Tensor) -> None:
            totals = lengths + far.distances[pairs, there]
            rows = _firsts(pairs, totals)
            rows = rows[totals[rows] < best[pairs[rows]]]
            best[pairs[rows]] = totals[rows]
            near.meetings[pairs[rows]], far.meetings[pairs[rows]] = here[rows], there[rows]

        def expand(beams: _Walks) -> _Walks:
            links, theirs = terrain.links_from(beams.nodes), journeys.at(beams.pairs)
            pairs, heads = beams.pairs[links.owners], terrain.neighbors[links.numbers]
            offers = beams.lengths[links.owners] + terrain.lengths[links.numbers]
            meet(pairs, beams.nodes[links.owners], heads, offers)
            shorter = offers < near.distances[pairs, heads]
            numbers, listed = terrain.shortlist(
                beams.nodes, theirs, links, lambda ahead: shorter & (offers + ahead < best[pairs])
            )
            steps, following = terrain.steps(beams.nodes, theirs, numbers), terrain.neighbors[numbers]
            logits = self.scorer(steps, self.embedding[following], beams.descriptors)
            if self.network.architecture.is_literal:
                costs = -logits.masked_fill(~listed, -torch.inf).log_softmax(1)
            else:
                costs = softplus(-logits) * steps.mean_link[:, None]
                if self.beam_width == 1 and margin < torch.inf:
                    listed[:, SHORTLIST:] &= ~(logits[:, :SHORTLIST] > CONVINCING).any(1, keepdim=True)
            parents = beams.at(listed.nonzero()[:, 0])
            return parents._replace(
                nodes=following[listed],
                lengths=parents.lengths + steps.lengths[listed],
                costs=parents.costs + costs[listed],
                origins=parents.nodes,
            )

        costs = near.lengths + torch.maximum(*terrain.bounds(near.nodes, journeys.at(near.pairs)))
        origins = torch.full_like(near.nodes, -1)
        walks = _Walks(near.pairs, near.nodes, near.lengths, costs, origins, self.embedding[near.nodes])
        walks = walks.at(chosen[near.pairs])
        meet(walks.pairs, walks.nodes, walks.nodes, walks.lengths)
        margins = torch.full_like(best, torch.inf)
        for _ in range(len(self.embedding) if len(terrain.neighbors) else 0):
            if not len(walks.pairs):
                break
            beams = walks.at(_firsts(walks.pairs, walks.costs, self.beam_width))
            leaders = beams.at(torch.searchsorted(beams.pairs, beams.pairs))
            beams = beams.at(beams.costs <= leaders.costs + margins[beams.pairs])
            margins[leaders.pairs] = margin * terrain.mean_links[leaders.nodes]
            near.distances[beams.pairs, beams.nodes] = beams.lengths
            near.origins[beams.pairs, beams.nodes] = beams.origins.int()
            descriptors = self.network.describe(beams.descriptors, self.embedding[beams.nodes])
            walks = self._merge(expand(beams._replace(descriptors=descriptors)))

    def _length(self, route: list[int]) -> float:
        nodes = torch.tensor(route)
        links = self.terrain.links_from(nodes[:-1])
        taken = self.terrain.neighbors[links.numbers] == nodes[1:][links.owners]
        return float(self.terrain.lengths[links.numbers[taken]].sum())

    @torch.no_grad()
    def routes(self, ports: Ports, pairs: Ints, both_ways: bool) -> Routes:
        """Memory is 24 bytes for each pair and node."""
        terrain = self.terrain
        start, end = _Side(terrain, ports, pairs[:, 0]), _Side(terrain, ports, pairs[:, 1])
        components = torch.from_numpy(self.space.components)
        connected = start.least(components[start.nodes]) == end.least(components[end.nodes])
        rows, at_most, at_least = (
            terrain.table[start.nodes],
            end.at_most[start.pairs],
            end.at_least[start.pairs],
        )
        upper = (rows + at_most).amin(1).double() + len(components)
        best = DETOUR * start.least(start.lengths + upper * terrain.unit)
        margin = torch.inf if both_ways or not terrain.guided else HOPELESS
        self._walk(start, end, connected, best, margin)
        if both_ways and not self.network.architecture.is_literal:
            lower = start.least(start.lengths + lower_units(rows, at_most, at_least) * terrain.unit)
            lower = torch.maximum(lower, lengths_of(start.places - end.places) * terrain.stretch)
            self._walk(end, start, connected & (best > lower * GOOD_ENOUGH), best, margin)

        routes: list[list[int]] = [[] for _ in pairs]
        lengths = np.full(len(pairs), np.inf)
        for pair in (start.meetings >= 0).nonzero()[:, 0].tolist():
            first, second = start.trace(pair)[::-1], end.trace(pair)
            routes[pair] = route = first + second[first[-1] == second[0] :]
            lengths[pair] = (
                start.distances[pair, route[0]] + self._length(route) + end.distances[pair, route[-1]]
            )
        nodes = np.array([node for route in routes for node in route], np.int32)
        return Routes(offsets_of(np.array([len(route) for route in routes])), nodes, lengths)


def embed_nodes(network: Network, nodes: LinkedNodes) -> Tensor:
    """[nodes, WIDTH], from the edge graph."""
    links = nodes.links
    return network.embed(vertex_features(nodes.positions, links, nodes.lengths, network.architecture), links)


@torch.no_grad()
def embed(network: Network, graph: Graph, positions: Floats) -> Singles:
    return embed_nodes(network, LinkedNodes(graph, positions, _CPU)).numpy()
