"""What shapes share: the weights, the threads and the device."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from numba.core.compiler_lock import global_compiler_lock

from . import hooks
from .errors import InvalidInputError
from .extras import needing
from .geometry.graph import Graph
from .geometry.ports import Ports
from .geometry.routes import Routes
from .geometry.scratch import Scratch
from .geometry.space import Space
from .gpu.accelerator import Accelerator, has_driver
from .inputs.environment import variable
from .kernels.arrays import Floats, Ints, Singles
from .kernels.compiled import direct
from .lazy import lazy
from .network.architecture import Architecture
from .network.decoder_kernel import Layers, layers_of
from .network.weights import Weights
from .walk.cpu.beam import walk_routes
from .walk.cpu.embedding import embed
from .walk.cpu.selector import Selector, selector_of
from .walk.cpu.step import BeamSettings
from .work import Workers

if TYPE_CHECKING:
    from .network.model import Network


_walk_routes = direct(walk_routes)
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])
"""Under cgroups 2 and 1: the microseconds that a container may run in each period, then the period."""


def available_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may run on, or a container's quota if that is less."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in _QUOTA_FILES:
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((cgroup / file).read_text() for file in files).split())
            cores = min(cores, -(-quota // period)) if quota > 0 else cores
    return cores


def checked_device(name: str | None) -> str:
    name = name or variable("device") or "auto"
    if name not in ("auto", "cpu", "cuda"):
        raise InvalidInputError(f"The device must be auto, cpu or cuda, not {name!r}.")
    return name


def _setting(given: int | None, key: str, name: str) -> int | None:
    text = variable(key) if given is None else str(given)
    if text is not None and (not text.isdecimal() or int(text) < 1):
        raise InvalidInputError(f"{name} must be a whole number from 1 up, not {text!r}.")
    return None if text is None else int(text)


class Engine:
    """The threads, the device and the weights that surfaces share.

    An argument left at `None` comes from its `GRAPHWALKS_*` variable, or else has its default.

    Args:
        device: `auto`, `cpu` or `cuda`.
        threads: How many share a batch; by default every core, or the container's quota.
        weights: A weights file, in place of the shipped ones.
        device_memory: The bytes of a GPU's memory that tables and work may take.

    Example:
        >>> surface = Surface.load("hand.ply", engine=Engine(device="cpu", threads=2))
    """

    def __init__(
        self,
        device: str | None = None,
        threads: int | None = None,
        weights: str | os.PathLike[str] | Weights | None = None,
        device_memory: int | None = None,
    ) -> None:
        device = checked_device(device)
        self.threads = _setting(threads, "threads", "The number of threads") or available_cores()
        budget = _setting(device_memory, "device_memory", "The device memory, in bytes,")
        self.weights = weights if isinstance(weights, Weights) else Weights.load(weights)
        self.workers = Workers(self.threads)
        self._compiled = self.weights.architecture == Architecture()
        if not self._compiled:
            with needing("torch", "Walking with weights of another architecture"):
                import_module(".walk.reference", __package__)
        self.gpu: Accelerator | None = None
        if device == "cuda" or (device == "auto" and has_driver()):
            gpu = Accelerator(self.weights, self.workers, budget, required=device == "cuda")
            self.gpu = gpu if self._compiled else None
            _WITH_GPU.add(self)
        self._arguments = device, threads, self.weights, device_memory

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process has a default engine of its own, which follows its own variables."""
        is_default = default_engine.cache_info().currsize and self is default_engine()
        return (default_engine, ()) if is_default else (Engine, self._arguments)

    @property
    def device(self) -> str:
        """`cpu`, or `cuda` with the card's name."""
        return self.gpu.name if self.gpu else "cpu"

    @property
    def weights_hash(self) -> str:
        """Names the weights in use."""
        return self.weights.hash

    @lazy
    def _selector(self) -> Selector:
        return selector_of(self.weights)

    @lazy
    def decoder(self) -> Layers:
        return layers_of(self.weights.part("decoder").tensors)

    @lazy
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
        return _walk_routes(
            space, BeamSettings(self._selector, embedding, beam_width, both_ways), ports, pairs, scratch
        )

    def warm_up(self, when_usable: Callable[[], object] | None = None) -> None:
        """Compile every kernel on all cores, or load it from the disk cache. A GPU is checked and timed.

        Args:
            when_usable: Called once. After an install that is early, when plain queries on meshes are ready.

        Example:
            >>> Engine().warm_up()
        """

        def start_device() -> None:
            if self.gpu:
                self.gpu.start()
            if when_usable:
                when_usable()

        hooks.run_every_query(self, start_device)


@cache
def default_engine() -> Engine:
    return Engine()


_WITH_GPU: WeakSet[Engine] = WeakSet()


def _leave_gpus() -> None:
    """CUDA cannot be used in a forked child, so it answers on the CPU."""
    for engine in _WITH_GPU:
        engine.gpu = None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_gpus)
    # A fork waits for the compiler, whose lock would otherwise stay held in the child for good.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )
