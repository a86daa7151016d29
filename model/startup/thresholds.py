"""Measures, through the library's own queries, how much work it takes for the device to be the faster."""

from collections.abc import Callable, Sequence
from functools import cache
from math import inf
from timeit import repeat

import numpy as np

from ..engine import Engine
from ..errors import DeviceUnavailableError
from ..gpu.accelerator import TRIAL_NODES, Accelerator, Thresholds
from ..gpu.card import Card
from ..results import Method
from ..shapes.hills import hills
from ..surface import Surface

_MARGIN = 0.8
"""The device must need at most this share of the time, so that noise does not decide."""
_PAIRS, _PROOFS = (1, 4, 16, 64, 256, 1024, 4096), (64, 256, 1024, 4096)
_FIELDS, _NODES = (4, 16, 64, 256), (2**12, 2**14, 2**16)


def crossover(sizes: Sequence[int], share_of_time: Callable[[int], float]) -> float:
    """The first size at which the device wins, if it also wins at the next."""
    wins = cache(lambda size: share_of_time(size) <= _MARGIN)
    return next((size for at, size in enumerate(sizes) if all(map(wins, sizes[at : at + 2]))), inf)


def measure(card: Card, threads: int) -> Thresholds:
    engine = Engine("cpu", threads, card.weights)
    engine.gpu = gpu = Accelerator(card.weights, engine.workers, None)
    gpu.use(card, Thresholds())
    shape_of = cache(lambda node_count: Surface(*hills(node_count), engine=engine))
    surface, everything = shape_of(TRIAL_NODES), np.arange(TRIAL_NODES)
    surface.prepare("edges")
    pairs = np.random.default_rng(0).integers(TRIAL_NODES, size=(_PAIRS[-1], 2))

    def threshold(name: str, sizes: Sequence[int], query: Callable[[int], object], **given: float) -> float:
        def seconds(size: int, least: float) -> float:
            gpu.use(card, Thresholds(**given, **{name: least}))
            return min(repeat(lambda: query(size), number=1, repeat=3))

        return crossover(sizes, lambda size: seconds(size, 0) / seconds(size, inf))

    def lengths(method: Method) -> Callable[[int], object]:
        return lambda count: surface.pair_distances(pairs[:count], metric="edges", method=method)

    def embedding(node_count: int) -> object:
        tables = shape_of(node_count).tables
        card.memory.forget()  # a new shape has to be copied to the device
        return engine.embed(tables.edge_graph, tables.shape.positions)

    proven_pairs = threshold("proven_pairs", _PROOFS, lengths("auto"), auto_pairs=0)
    found = Thresholds(
        walked_pairs=threshold("walked_pairs", _PAIRS, lengths("walk")),
        auto_pairs=threshold("auto_pairs", _PAIRS, lengths("auto"), proven_pairs=proven_pairs),
        proven_pairs=proven_pairs,
        fields=threshold(
            "fields",
            _FIELDS,
            lambda count: surface.distance_matrix(pairs[:count, 0], everything, metric="edges"),
        ),
        embedded_nodes=threshold("embedded_nodes", _NODES, embedding),
    )
    if gpu.name == "cpu":
        raise DeviceUnavailableError("a kernel failed while it was timed")
    return found
