"""Decides what goes to the device. Each method may decline, and the caller then uses the CPU."""

import ctypes
import logging
import sys
from collections.abc import Callable
from math import inf, sqrt
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from .. import hooks
from ..errors import DeviceUnavailableError
from ..extras import needing
from ..geometry.graph import Graph
from ..geometry.space import Space
from ..inputs.options import Options
from ..kernels.arrays import Arrays, Floats, Ints, Singles
from ..network.weights import Weights
from ..work import Workers, slices, supervised
from .merging import Merger
from .proposals import PAIRS_PER_LAUNCH, Proposal, Proposals

if TYPE_CHECKING:
    import torch

    from ..geometry.cloud.judged import Judged
    from .card import Card
    from .memory import DeviceMemory

Result = TypeVar("Result")
log = logging.getLogger("graphwalks.gpu")

TRIAL_NODES = 128**2
"""The size of the shape on which thresholds are measured. Smaller shapes need more work in proportion."""
_PATIENCE, _PATIENCE_IF_REQUIRED = 20.0, 0.5
"""Seconds of work for the CPU after which a device that was never warmed up is started."""
_SECONDS_PER_STEP, _SECONDS_PER_LINK = 3e-6, 1e-8
"""Roughly, on one core. They decide only when that is."""


class Thresholds(NamedTuple):
    """The least work that the device does faster than the CPU."""

    walked_pairs: float = inf
    auto_pairs: float = inf
    proven_pairs: float = inf
    """From this many pairs on, the device also searches for the proofs that anchors do not give."""
    fields: float = inf
    embedded_nodes: float = inf


def has_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def _open_card(weights: Weights, budget: int | None) -> "Card":
    if not has_driver():
        raise DeviceUnavailableError("there is no NVIDIA driver")
    with needing("torch", "The NVIDIA card"):
        from .card import Card

    return Card.open(weights, budget)


class Accelerator:
    """A device that is opened when it is first named or needed, and used once it has passed its check."""

    def __init__(
        self, weights: Weights, workers: Workers, budget: int | None, required: bool = False
    ) -> None:
        self._weights, self._workers, self._budget = weights, workers, budget
        self._card: Card | None = None
        self._given_up, self._patience = False, _PATIENCE_IF_REQUIRED if required else _PATIENCE
        self._opening, self._starting, self._device = Lock(), Lock(), Lock()
        self._merger: Merger[Proposal | None] = Merger(self._device, PAIRS_PER_LAUNCH)
        self.thresholds: Thresholds | None = None
        if required:
            try:
                self._card = _open_card(weights, budget)
            except (DeviceUnavailableError, ImportError, RuntimeError) as error:
                raise DeviceUnavailableError(
                    f"No CUDA device can be used: {error}. Or use the device `auto` or `cpu`."
                ) from None

    def use(self, card: "Card", thresholds: Thresholds) -> None:
        self._card, self.thresholds = card, thresholds

    @property
    def name(self) -> str:
        card = self._opened()
        return card.name if card else "cpu"

    def _give_up(self, error: Exception) -> None:
        log.warning("Serving from the CPU, since the GPU cannot be used: %s: %s", type(error).__name__, error)
        self._given_up, self._card, self.thresholds = True, None, Thresholds()

    def _opened(self) -> "Card | None":
        with self._opening:
            if self._card is None and not self._given_up:
                try:
                    self._card = _open_card(self._weights, self._budget)
                except Exception as error:
                    self._give_up(error)
            return self._card

    def start(self) -> None:
        """Compile the kernels, compare each with the CPU's answers, and measure the thresholds."""
        with self._starting, supervised():
            if self.thresholds is None and (card := self._opened()):
                try:
                    self.thresholds = hooks.qualify_card(card, self._workers.count)
                    log.info("Using %s from %s", card.name, self.thresholds)
                except Exception as error:
                    self._give_up(error)

    def _thresholds_for(self, core_seconds: float) -> Thresholds:
        if self.thresholds is None:
            self._patience -= core_seconds / self._workers.count
            if self._patience < 0 and not self._starting.locked():
                self.start()
        return self.thresholds or Thresholds()

    def _attempt(self, work: "Callable[[Card], Result]") -> Result | None:
        """The caller holds the device."""
        if card := self._card:
            try:
                with card.job():
                    return work(card)
            except MemoryError as error:
                log.info("The CPU takes a job. %s", error)
            except Exception as error:
                self._give_up(error)
        return None

    def _run(self, work: "Callable[[Card], Result]") -> Result | None:
        with self._device:
            return self._attempt(work)

    def run_beside(self, device: "torch.device", work: "Callable[[DeviceMemory], Result]") -> Result | None:
        """Run plain torch on the card, if a caller's tensors are on a `device` of its kind."""
        card = self._opened() if device.type == "cuda" else self._card
        if card is None or card.memory.device.type != device.type:
            return None
        return self._run(lambda card: work(card.memory))

    def proposals(
        self, space: Space, embedding: Singles, pairs: Ints, options: Options, straightens: bool
    ) -> Proposals | None:
        steps, only_walks = sqrt(len(embedding)), options.method == "walk"
        least = self._thresholds_for(len(pairs) * steps * _SECONDS_PER_STEP)
        work = len(pairs) * min(steps / sqrt(TRIAL_NODES), 1)
        if (
            work < (least.walked_pairs if only_walks else least.auto_pairs)
            or not len(pairs)
            or pairs.min() < 0
        ):
            return None

        def launch(merged: Ints) -> Proposal | None:
            proves = len(merged) >= least.proven_pairs
            return self._attempt(lambda card: card.propose(space, embedding, merged, options, proves))

        def propose(part: Ints) -> Proposal | None:
            merged, place = self._merger.run((id(space), options), part, launch)
            return merged.at(place, place + len(part)) if merged else None

        # What is left to do for a walk along edges is so little that only large chunks pay for their call.
        sizes = (2048, 2048) if only_walks and not straightens else (8, 512)
        return Proposals(pairs, self._workers.split(len(pairs), *sizes), propose)

    def _gains_on_fields(self, graph: Graph, count: int, reached: int) -> bool:
        share = reached / (len(graph.offsets) - 1)
        least = self._thresholds_for(count * share * len(graph.lengths) * _SECONDS_PER_LINK)
        return count * min(share, reached / TRIAL_NODES) >= least.fields

    def fill_matrix(self, graph: Graph, sources: Ints, targets: Ints, reached: int, matrix: Floats) -> bool:
        """Whether `matrix` was filled. A sweep on the CPU would stop after about `reached` nodes."""
        if not len(sources) or min(sources.min(), targets.min()) < 0:
            return False
        if not self._gains_on_fields(graph, len(sources), reached):
            return False
        from .sweep.launch import fields, fields_at_once

        def fill(rows: slice) -> bool:
            return (
                self._run(lambda card: fields(card.memory, graph, sources[rows], targets, matrix[rows]))
                is not None
            )

        at_once = self._run(lambda card: fields_at_once(card.memory, graph, len(sources), len(targets)))
        # One thread, so that the caller's supervisor is heard between launches.
        return bool(at_once and all(Workers(1).map(fill, slices(len(sources), at_once))))

    def anchor_table(self, graph: Graph, picks: Ints, unit: float) -> Ints | None:
        # The CPU's lanes of integers are twice as fast as its fields.
        if not len(picks) or not self._gains_on_fields(graph, np.size(picks, 1) // 2, len(graph.offsets) - 1):
            return None
        from .sweep.launch import anchor_table

        return self._run(lambda card: anchor_table(card.memory, graph, picks, unit))

    def embed(self, graph: Graph, positions: Floats) -> Singles | None:
        least = self._thresholds_for(len(graph.lengths) * _SECONDS_PER_LINK)
        if len(positions) < least.embedded_nodes or not len(graph.lengths):
            return None
        from .embedding import embed

        return self._run(lambda card: embed(card.memory, card.weights, graph, positions))

    def judge_cloud(self, tensors: Arrays, points: Floats, nearest: Ints) -> "Judged | None":
        if len(points) < self._thresholds_for(nearest.size * _SECONDS_PER_LINK).embedded_nodes:
            return None
        from .linker import judge_cloud

        return self._run(lambda card: judge_cloud(card.memory, tensors, points, nearest))
