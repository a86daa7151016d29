"""What shapes share: the weights, the threads and the device."""

import os
from functools import cache, cached_property
from typing import TYPE_CHECKING

from graphwalks.arrays import Floats, Ints, Singles
from graphwalks.errors import DeviceUnavailableError, InvalidInputError
from graphwalks.geometry.graph import Graph
from graphwalks.geometry.ports import Ports
from graphwalks.geometry.routes import Routes
from graphwalks.geometry.scratch import Scratch
from graphwalks.geometry.space import Space
from graphwalks.network.architecture import Architecture
from graphwalks.network.weights import Weights
from graphwalks.walk.cpu.beam import Walker, walk_routes
from graphwalks.walk.cpu.embedding import embed
from graphwalks.walk.cpu.selector import Selector, selector_of
from graphwalks.work import Workers

if TYPE_CHECKING:
    from graphwalks.network.model import Network


def _available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Engine:
    """An argument left at `None` comes from its `GRAPHWALKS_*` variable, or else has its default."""

    def __init__(
        self,
        device: str | None = None,
        threads: int | None = None,
        weights: str | os.PathLike[str] | Weights | None = None,
        device_memory: int | None = None,
    ) -> None:
        device = device or os.environ.get("GRAPHWALKS_DEVICE") or "auto"
        if device not in ("auto", "cpu", "cuda"):
            raise InvalidInputError(f"The device must be auto, cpu or cuda, not {device!r}.")
        if device == "cuda":
            raise DeviceUnavailableError("No CUDA device was found. Use the device `auto` or `cpu`.")
        count = str(
            os.environ.get("GRAPHWALKS_THREADS") or _available_cores() if threads is None else threads
        )
        if not count.isdecimal() or int(count) < 1:
            raise InvalidInputError(f"The number of threads must be a whole number from 1 up, not {count!r}.")
        weights = weights or os.environ.get("GRAPHWALKS_WEIGHTS")
        self.weights = weights if isinstance(weights, Weights) else Weights.load(weights)
        self.device, self.threads, self.workers = "cpu", int(count), Workers(int(count))
        self._compiled = self.weights.architecture == Architecture()

    @property
    def weights_hash(self) -> str:
        return self.weights.hash

    @cached_property
    def _selector(self) -> Selector:
        return selector_of(self.weights)

    @cached_property
    def _network(self) -> "Network":
        from graphwalks.network.model import Network

        return Network.from_weights(self.weights)

    def embed(self, graph: Graph, positions: Floats) -> Singles:
        if not self._compiled:
            from graphwalks.walk import reference

            return reference.embed(self._network, graph, positions)
        return embed(self.weights, graph, positions)

    def walk(
        self, space: Space, embedding: Singles, ports: Ports, pairs: Ints, beam_width: int, both_ways: bool,
        scratch: Scratch,
    ) -> Routes:  # fmt: skip
        if not self._compiled:
            from graphwalks.walk import reference

            return reference.BeamSearch(self._network, space, embedding, beam_width).routes(
                ports, pairs, both_ways
            )
        return walk_routes(
            space, Walker(self._selector, embedding, beam_width, both_ways), ports, pairs, scratch
        )

    def warm_up(self) -> None:
        """Compile every kernel, or load it from the disk cache."""
        from graphwalks.warm_up import run_every_query

        run_every_query(self)


@cache
def default_engine() -> Engine:
    return Engine()
