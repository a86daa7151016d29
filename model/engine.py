"""What shapes share: the weights, the threads and the device."""

import os
from functools import cache, cached_property
from typing import TYPE_CHECKING

from . import hooks
from .errors import InvalidInputError
from .geometry.graph import Graph
from .geometry.ports import Ports
from .geometry.routes import Routes
from .geometry.scratch import Scratch
from .geometry.space import Space
from .gpu.accelerator import Accelerator, has_driver
from .inputs.environment import variable
from .kernels.arrays import Floats, Ints, Singles
from .network.architecture import Architecture
from .network.weights import Weights
from .walk.cpu.beam import walk_routes
from .walk.cpu.embedding import embed
from .walk.cpu.selector import Selector, selector_of
from .walk.cpu.step import BeamSettings
from .work import Workers

if TYPE_CHECKING:
    from .network.model import Network


def _available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def checked_device(name: str) -> str:
    if name not in ("auto", "cpu", "cuda"):
        raise InvalidInputError(f"The device must be auto, cpu or cuda, not {name!r}.")
    return name


def _setting(given: int | None, key: str, name: str) -> int | None:
    text = variable(key) if given is None else str(given)
    if text is not None and (not text.isdecimal() or int(text) < 1):
        raise InvalidInputError(f"{name} must be a whole number from 1 up, not {text!r}.")
    return None if text is None else int(text)


class Engine:
    """An argument left at `None` comes from its `GRAPHWALKS_*` variable, or else has its default."""

    def __init__(
        self,
        device: str | None = None,
        threads: int | None = None,
        weights: str | os.PathLike[str] | Weights | None = None,
        device_memory: int | None = None,
    ) -> None:
        device = checked_device(device or variable("device") or "auto")
        self.threads = _setting(threads, "threads", "The number of threads") or _available_cores()
        budget = _setting(device_memory, "device_memory", "The device memory, in bytes,")
        self.weights = weights if isinstance(weights, Weights) else Weights.load(weights)
        self.workers = Workers(self.threads)
        self._compiled = self.weights.architecture == Architecture()
        self.gpu: Accelerator | None = None
        if device == "cuda" or (device == "auto" and has_driver()):
            gpu = Accelerator(self.weights, self.workers, budget, required=device == "cuda")
            self.gpu = gpu if self._compiled else None

    @property
    def device(self) -> str:
        """`cpu`, or `cuda` with the card's name."""
        return self.gpu.name if self.gpu else "cpu"

    @property
    def weights_hash(self) -> str:
        return self.weights.hash

    @cached_property
    def _selector(self) -> Selector:
        return selector_of(self.weights)

    @cached_property
    def _network(self) -> "Network":
        from .network.model import Network

        return Network.from_weights(self.weights)

    def embed(self, graph: Graph, positions: Floats) -> Singles:
        if not self._compiled:
            from .walk import reference

            return reference.embed(self._network, graph, positions)
        if self.gpu and (embedding := self.gpu.embed(graph, positions)) is not None:
            return embedding
        return embed(self.weights, graph, positions)

    def walk(
        self,
        space: Space,
        embedding: Singles,
        ports: Ports,
        pairs: Ints,
        beam_width: int,
        both_ways: bool,
        scratch: Scratch,
    ) -> Routes:
        if not self._compiled:
            from .walk import reference

            return reference.BeamSearch(self._network, space, embedding, beam_width).routes(
                ports, pairs, both_ways
            )
        return walk_routes(
            space, BeamSettings(self._selector, embedding, beam_width, both_ways), ports, pairs, scratch
        )

    def warm_up(self) -> None:
        """Compile every kernel, or load it from the disk cache. A GPU is also checked and timed."""
        hooks.run_every_query(self)
        if self.gpu:
            self.gpu.start()


@cache
def default_engine() -> Engine:
    return Engine()
