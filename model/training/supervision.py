"""Stretches of true shortest paths, with the regret of every step that the walker could take instead."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..geometry.graph import Graph, tails_of
from ..geometry.ports import NO_PORTS
from ..geometry.sweep import distances_to
from ..kernels.arrays import Floats, Ints, Longs
from ..network.architecture import Architecture
from ..network.features import selector_features
from ..tables.metric import MetricTables
from ..walk.terrain import Terrain

STRETCH_STEPS = 4
_NEAR_SHARE = 0.3
"""Of sources are drawn log-uniformly by rank in distance, since few vertices lie near a target."""
_LARGEST_REGRET = 4.0


class LabelledSteps(NamedTuple):
    """`S` stretches of `T` teacher-forced steps with `K` choices. Lengths are in mean links."""

    nodes: Tensor  # [S, T]
    following: Tensor  # [S, T, K]
    listed: Tensor  # [S, T, K]; all False once the target is reached
    features: Tensor  # [S, T, K, WIDTH]
    situation: Tensor  # [S, T, WIDTH]
    regrets: Tensor  # [S, T, K]
    shortfalls: Tensor  # [S, T, K], from the longest step that is listed
    offsets: Tensor  # [S, T, K, 3], from the true next node

    def at(self, rows: Tensor) -> "LabelledSteps":
        return LabelledSteps(*(part.index_select(0, rows) for part in self))


def _next_nodes(graph: Graph, tails: Ints, field: Floats) -> Longs:
    """Each node's successor on a shortest path; the target and unreachable nodes stay put."""
    tight = (graph.lengths + field[graph.neighbors] == field[tails]) & (field[graph.neighbors] < field[tails])
    successors = np.arange(len(field))
    successors[tails[tight]] = graph.neighbors[tight]
    return successors


def _stretches(
    random: np.random.Generator, field: Floats, successors: Longs, count: int
) -> tuple[Longs, Longs]:
    """Sources [count], and stretches [count, T + 1] that start somewhere on their paths."""
    ranked = np.argsort(field)[: np.isfinite(field).sum()]
    near = np.exp(random.uniform(0, np.log(len(ranked)), count)).astype(int)
    sources = ranked[
        np.where(random.random(count) < _NEAR_SHARE, near, random.integers(1, len(ranked), count))
    ]
    starts, left = sources, field[sources] * np.sqrt(random.random(count))
    while (moves := (field[successors[starts]] > left) & (successors[starts] != starts)).any():
        starts = np.where(moves, successors[starts], starts)
    stretches = [starts]
    for _ in range(STRETCH_STEPS):
        stretches.append(successors[stretches[-1]])
    return sources, np.column_stack(stretches)


@torch.no_grad()
def labelled_steps(
    tables: MetricTables,
    architecture: Architecture,
    random: np.random.Generator,
    targets: int,
    per_target: int,
) -> LabelledSteps:
    """One sweep from each target labels every vertex. The graph must have a link."""
    terrain, graph = Terrain(tables.space, architecture, torch.device("cpu")), tables.graph
    tails, every_node = tails_of(graph), np.arange(len(graph.offsets) - 1, dtype=np.int32)
    parts = []
    for target in random.choice(np.flatnonzero(np.diff(graph.offsets)), targets):
        with tables.shared.scratches.borrow() as scratch:
            field = distances_to(
                graph, NO_PORTS, every_node[target : target + 1], every_node, False, scratch
            )[0]
        sources, stretches = _stretches(random, field, _next_nodes(graph, tails, field), per_target)
        nodes, true_next = torch.tensor(stretches[:, :-1]).flatten(), torch.tensor(stretches[:, 1:]).flatten()
        journeys = terrain.journeys(
            torch.tensor(sources).repeat_interleave(STRETCH_STEPS), torch.full_like(nodes, target)
        )
        numbers, listed = terrain.shortlist(nodes, journeys, terrain.links_from(nodes))
        steps, following = terrain.steps(nodes, journeys, numbers), terrain.neighbors[numbers]
        listed &= (true_next != nodes)[:, None]
        distances, per_link = torch.from_numpy(field), 1 / steps.mean_link[:, None]
        regrets = (steps.lengths + distances[following] - distances[nodes, None]) * per_link
        offsets = (steps.next_positions - terrain.positions[true_next, None]) * per_link[..., None]
        shortfalls = ((steps.lengths * listed).amax(1, keepdim=True) - steps.lengths) * per_link
        features, situation = selector_features(steps, architecture)
        examples = LabelledSteps(
            nodes.int(),
            following.int(),
            listed,
            (features * listed[..., None]).half(),
            situation.half(),
            torch.where(listed, regrets, 0).clamp(0, _LARGEST_REGRET).half(),
            torch.where(listed, shortfalls, 0).clamp(0, _LARGEST_REGRET).half(),
            (offsets * listed[..., None]).clamp(-_LARGEST_REGRET, _LARGEST_REGRET).half(),
        )
        parts.append([part.unflatten(0, (per_target, STRETCH_STEPS)) for part in examples])
    return LabelledSteps(*map(torch.cat, zip(*parts, strict=True)))
