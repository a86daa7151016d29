"""A metric's tables as tensors, and the steps that a walker may choose from."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..geometry.graph import Graph, tails_of
from ..geometry.space import Space
from ..kernels.arrays import Array
from ..network.architecture import LONG_SHORTLIST, SHORTLIST, TINY, Architecture
from ..network.features import Steps, box_of, lengths_of, lower_units

_UNGUIDED_SHORTLIST = 16
"""A network without anchors scores every neighbour, as in the paper, up to this many."""


class Journeys(NamedTuple):
    """For each of `B` walkers, its goal's anchor rows [B, anchors] and its ends' positions [B, 3]."""

    at_most: Tensor
    at_least: Tensor
    source: Tensor
    target: Tensor

    def at(self, rows: Tensor) -> "Journeys":
        return Journeys(*(part[rows] for part in self))


class Links(NamedTuple):
    """Every link out of `B` nodes, end to end."""

    owners: Tensor
    """Which of the `B` nodes each leaves."""
    numbers: Tensor


def indices(array: Array, device: torch.device) -> Tensor:
    return torch.from_numpy(array.astype(np.int64)).to(device)


def ranks_within(groups: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
    """The order by group and then by key, and in that order each item's rank within its group."""
    order = keys.argsort(stable=True)
    order = order[groups[order].argsort(stable=True)]
    return order, torch.arange(len(order), device=order.device) - torch.searchsorted(
        groups[order], groups[order]
    )


class LinkedNodes:
    """A graph over `positions` [nodes, 3]. Given others that were `moved` from them, lengths follow."""

    def __init__(
        self, graph: Graph, positions: Array, device: torch.device, moved: Tensor | None = None
    ) -> None:
        self.offsets, self.neighbors = indices(graph.offsets, device), indices(graph.neighbors, device)
        self.tails = indices(tails_of(graph), device)
        self.positions = torch.from_numpy(positions).to(device)
        self.lengths = torch.from_numpy(graph.lengths).to(device)
        if moved is not None:
            before, after = (
                lengths_of(at[self.neighbors] - at[self.tails]) for at in (self.positions, moved)
            )
            self.lengths = self.lengths * torch.where(
                before > 0, after / torch.where(before > 0, before, 1), 1
            )
            self.positions = moved

    @property
    def links(self) -> Tensor:
        return torch.stack([self.tails, self.neighbors])


class Terrain(LinkedNodes):
    def __init__(
        self, space: Space, architecture: Architecture, device: torch.device, moved: Tensor | None = None
    ) -> None:
        super().__init__(space.graph, space.positions, device, moved)
        self.table = torch.from_numpy(space.anchors.table).to(device)
        self.unit, self.stretch, self.guided = (
            space.anchors.unit,
            space.stretch,
            architecture.features == "anchors",
        )
        self.degrees, self.box = self.offsets.diff(), box_of(self.positions)
        totals = self.lengths.new_zeros(len(self.degrees)).index_add(0, self.tails, self.lengths)
        self.mean_links = totals / self.degrees.clamp(min=1) + self.unit

    def journeys(self, sources: Tensor, targets: Tensor) -> Journeys:
        return Journeys(
            self.table[targets], self.table[targets], self.positions[sources], self.positions[targets]
        )

    def links_from(self, nodes: Tensor) -> Links:
        degrees = self.degrees[nodes]
        owners = torch.repeat_interleave(degrees)
        shifts = self.offsets[nodes] - (degrees.cumsum(0) - degrees)
        return Links(owners, torch.arange(len(owners), device=nodes.device) + shifts[owners])

    def bounds(self, nodes: Tensor, journeys: Journeys) -> tuple[Tensor, Tensor]:
        """Two lower bounds on the distance left: the straight line and the anchors'."""
        straight = lengths_of(journeys.target - self.positions[nodes]) * self.stretch
        lower = lower_units(self.table[nodes], journeys.at_most, journeys.at_least) * self.unit
        return straight, lower * self.guided

    @torch.no_grad()
    def shortlist(
        self,
        nodes: Tensor,
        journeys: Journeys,
        links: Links,
        is_open: Callable[[Tensor], Tensor] | None = None,
    ) -> tuple[Tensor, Tensor]:
        """The links that waste least of their length, by the better of the two bounds, as numbers [B, K] and
        a mask [B, K] of the places in use. `is_open` gets the bound after each link, and may rule it out."""
        straight, lower = self.bounds(nodes, journeys)
        ahead = torch.where(
            (straight > lower)[links.owners],
            *self.bounds(self.neighbors[links.numbers], journeys.at(links.owners)),
        )
        waste = (ahead - torch.maximum(straight, lower)[links.owners]) / (self.lengths[links.numbers] + TINY)
        if is_open:
            kept = is_open(ahead)
            links, waste = Links(links.owners[kept], links.numbers[kept]), waste[kept]
        order, ranks = ranks_within(links.owners, waste)
        owners, width = links.owners[order], LONG_SHORTLIST if self.guided else _UNGUIDED_SHORTLIST
        is_long = (self.degrees[nodes] > LONG_SHORTLIST) | (not self.guided)
        listed = ranks < torch.where(is_long, width, SHORTLIST)[owners]
        numbers = nodes.new_full((len(nodes), width), -1)
        numbers[owners[listed], ranks[listed]] = links.numbers[order][listed]
        return numbers.clamp(min=0), numbers >= 0

    def steps(self, nodes: Tensor, journeys: Journeys, numbers: Tensor) -> Steps:
        following = self.neighbors[numbers]
        return Steps(
            row=self.table[nodes],
            next_rows=self.table[following],
            goal_at_most=journeys.at_most,
            goal_at_least=journeys.at_least,
            position=self.positions[nodes],
            next_positions=self.positions[following],
            source=journeys.source,
            target=journeys.target,
            lengths=self.lengths[numbers],
            mean_link=self.mean_links[nodes],
            degree=self.degrees[nodes].clamp(min=1).double(),
            box=self.box,
            unit=self.unit,
            stretch=self.stretch,
        )
