"""The linker in torch: the reference for its kernels, and what is trained."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softsign

from ...geometry.cloud.judged import Judged
from ...geometry.cloud.nearest import NEAREST, find_nearest
from ...kernels.arrays import Arrays, Floats, Ints
from ...work import checkpoint, slices
from .architecture import (
    AGGREGATIONS,
    DESCRIPTORS,
    FEATURES,
    FLOOR,
    ROUNDS,
    SMALLEST_UNIT,
    STAGES,
    STRONGEST_PULL,
)
from .frames import Frames, bends_of, closeness, dot, fit_planes, gathered, invariants_of, projected, steps_to
from .layers import LinkJudge, LinkRMAGC


class Inferred(NamedTuple):
    frames: list[Frames]
    """After each stage."""
    nearest: Tensor
    """[K, N], of the last stage. A point stands in for the neighbours that it lacks."""
    odds: Tensor
    """[2, K, N], the log odds that each link is a leap, and that it cuts a corner."""

    def judged(self) -> Judged:
        last, points = self.frames[-1], torch.arange(self.nearest.shape[1], device=self.nearest.device)
        projectors = last.projectors[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
        nearest = torch.where(self.nearest == points, -1, self.nearest).int()
        parts = last.positions, last.units, projectors, nearest, *self.odds
        return Judged(*(np.ascontiguousarray(part.detach().cpu().numpy().T) for part in parts))


def _in_runs(step: Callable[[slice], Sequence[Tensor]], runs: list[slice]) -> Sequence[Tensor]:
    """The results of each run of points, joined along their last axis."""
    if len(runs) == 1:
        return step(runs[0])
    parts = []
    for run in runs:
        checkpoint()
        parts.append(step(run))
    return [torch.cat(results, -1) for results in zip(*parts, strict=True)]


def _table(nearest: Ints, device: torch.device) -> Tensor:
    padded = np.where(nearest < 0, np.arange(len(nearest))[:, None], nearest)
    return torch.tensor(padded.T.copy(), device=device)


class Linker(nn.Module):
    """Each layer weighs a point's neighbours, fits a plane to them, and moves the point along its normal.

    Gradients pass from layer to layer through the features, and not through the geometry.
    """

    def __init__(self, aggregations: Sequence[str] = AGGREGATIONS) -> None:
        super().__init__()
        self.start = nn.Linear(DESCRIPTORS, FEATURES)
        self.layers = nn.ModuleList(LinkRMAGC(aggregations) for _ in range(STAGES * ROUNDS))
        self.judge = LinkJudge()

    @classmethod
    def of(cls, tensors: Arrays, aggregations: Sequence[str] = AGGREGATIONS) -> "Linker":
        with torch.random.fork_rng([]):  # the first weights must not use up the caller's random numbers
            linker = cls(aggregations)
        linker.load_state_dict({name: torch.tensor(tensor) for name, tensor in tensors.items()})
        return linker

    def forward(self, points: Floats, nearest: Ints, at_once: int | None = None) -> Inferred:
        """`points` [N, 3] are distinct, and two at least. `at_once` points' links are held at a time."""
        device, runs = self.start.weight.device, slices(len(points), at_once or len(points))
        positions, table = torch.tensor(points.T.copy(), device=device), _table(nearest, device)
        *parts, features = _in_runs(lambda run: self._start(positions, table[:, run], run), runs)
        frames, stages = Frames(positions, *parts), []
        for number, layer in enumerate(self.layers):
            if number and number % ROUNDS == 0:
                table = _table(find_nearest(frames.positions.detach().T.cpu().numpy(), NEAREST), device)
            frames, features = _advance(cast(LinkRMAGC, layer), frames, features, table, runs)
            if (number + 1) % ROUNDS == 0:
                stages.append(frames)

        def judge(run: slice) -> list[Tensor]:
            invariants = invariants_of(frames, table[:, run], run, steps_to(frames, table[:, run], run))
            return [self.judge(features.T, table[:, run], run, invariants)]

        return Inferred(stages, table, _in_runs(judge, runs)[0])

    def _start(self, positions: Tensor, nearest: Tensor, run: slice) -> list[Tensor]:
        steps = gathered(positions, nearest) - positions[:, None, run]
        lengths = dot(steps, steps).sqrt()
        units = (lengths.sum(0) / (lengths > 0).sum(0).clamp(min=1)).clamp(min=SMALLEST_UNIT)
        steps = (steps / units).float()
        projectors, centres, descriptors = fit_planes(steps, closeness(dot(steps, steps)).square())
        still = torch.zeros_like(centres)
        bends = bends_of(projectors, centres, still)
        return [units, projectors, centres, bends, still, self.start(descriptors.T).T]


def _advance(
    layer: LinkRMAGC, frames: Frames, features: Tensor, table: Tensor, runs: list[slice]
) -> tuple[Frames, Tensor]:
    def step(run: slice) -> list[Tensor]:
        nearest = table[:, run]
        steps = steps_to(frames, nearest, run)
        statistics, votes = layer(features.T, nearest, run, invariants_of(frames, nearest, run, steps))
        weights = votes[0].sigmoid()
        shares = weights / (weights.sum(0) + FLOOR)
        projectors, centres, descriptors = fit_planes(steps, weights)
        moves = projected(projectors, (steps * (shares * STRONGEST_PULL * softsign(votes[1]))).sum(1))
        bends = bends_of(projectors, centres, (gathered(frames.bends, nearest) * shares.detach()).sum(1))
        return [
            frames.positions[:, run] + moves * frames.units[run],
            frames.units[run],
            projectors,
            centres - moves,
            bends,
            frames.shifts[:, run] + moves,
            layer.updated(features.T[run], statistics, descriptors).T,
        ]

    *parts, updated = _in_runs(step, runs)
    return Frames(*parts), updated
