"""A device is used only after each of its kernels has given the CPU's answers on a small shape."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import numpy as np

from ..engine import Engine
from ..errors import DeviceUnavailableError
from ..geometry.graph import tails_of
from ..geometry.ports import NO_PORTS
from ..geometry.routes import Routes
from ..geometry.space import Space
from ..gpu import embedding
from ..gpu.card import Card, KernelTooLargeError
from ..gpu.sweep import launch as sweeps
from ..inputs.options import Options
from ..kernels.arrays import Ints
from ..results import Metric
from ..shapes.hills import hills
from ..surface import Surface

_PROCESSORS = 2
_SAME_WALKS = 0.9
"""Rounding may tip a near tie between two steps, so only this share must be as short as the CPU's."""


def _require(holds: object, what: str) -> None:
    if not holds:
        raise DeviceUnavailableError(f"its {what} differ from the CPU's")


def are_routes(space: Space, pairs: Ints, routes: Routes) -> bool:
    """Whether each route that was found joins its pair along links, and is as long as it claims."""
    graph = space.graph
    links = dict(
        zip(zip(tails_of(graph).tolist(), graph.neighbors.tolist(), strict=True), graph.lengths, strict=True)
    )
    for ends, nodes, claimed in zip(
        pairs, np.split(routes.nodes, routes.offsets[1:-1]), routes.lengths, strict=True
    ):
        length = sum(links.get(step, np.nan) for step in pairwise(nodes.tolist())) if len(nodes) else np.inf
        if not np.isclose(length, claimed, rtol=1e-12, atol=0) or (
            len(nodes) and any(nodes[[0, -1]] != ends)
        ):
            return False
    return True


def _compare_metric(
    card: Card, surface: Surface, metric: Metric, pairs: Ints, beam_widths: Sequence[int]
) -> None:
    memory, space, nodes = card.memory, surface.tables_of(metric).space, surface.tables.shape.node_of
    exact = surface.distance_matrix(pairs[:, 0], np.arange(len(nodes)), metric=metric)
    fields = sweeps.fields(memory, space.graph, nodes[pairs[:, 0]], nodes, np.empty_like(exact))
    _require(np.array_equal(fields, exact), "fields")
    table = space.anchors.table[:, : len(pairs)]
    picks = table.argmin(axis=0).astype(np.int32)[None]
    _require(
        np.array_equal(sweeps.anchor_table(memory, space.graph, picks, space.anchors.unit), table), "anchors"
    )

    shortest = exact[np.arange(len(pairs)), pairs[:, 1]]
    engine, embedded = surface.tables.engine, surface.tables.embedding
    for width in beam_widths:
        # With a tolerance this small, `auto` walks as `walk` does, and has to search for most of its proofs.
        options = Options("auto", 1e-3, width)
        try:
            with card.job():
                routes, bounds, unfinished = card.propose(space, embedded, nodes[pairs], options, True)
        except KernelTooLargeError:
            if width == beam_widths[0]:
                raise
            continue
        with surface.tables.scratches.borrow() as scratch:
            expected = engine.walk(space, embedded, NO_PORTS, nodes[pairs], width, True, scratch).lengths
        _require(not unfinished.any() and are_routes(space, nodes[pairs], routes), "routes")
        _require(np.mean(routes.lengths <= expected * (1 + 1e-9)) >= _SAME_WALKS, "walks")
        enough = np.where(
            routes.lengths < np.inf, np.minimum(shortest, routes.lengths / (1 + options.tolerance)), 0
        )
        _require(np.all((bounds <= shortest * (1 + 1e-12)) & (bounds >= enough * (1 - 1e-5))), "bounds")


@contextmanager
def _few_programs(card: Card) -> Iterator[None]:
    """A large card would give each pair a program, and no program would reuse its working memory."""
    processors, card.memory.processors = card.memory.processors, min(card.memory.processors, _PROCESSORS)
    try:
        yield
    finally:
        card.memory.processors = processors


def compare_with_cpu(
    card: Card, node_count: int = 1500, pair_count: int = 128, beam_widths: Sequence[int] = (3, 8, 16, 32)
) -> None:
    """Raise `DeviceUnavailableError` at the first difference. Each of these widths has its own kernel."""
    surface = Surface(*hills(node_count), engine=Engine("cpu", 1, card.weights))
    tables, pairs = (
        surface.tables,
        np.random.default_rng(0).integers(node_count, size=(pair_count, 2), dtype=np.int32),
    )
    with card.job(), _few_programs(card):
        embedded = embedding.embed(card.memory, card.weights, tables.edge_graph, tables.shape.positions)
        # A variance next to the least that counts may fall on either side of it.
        _require(np.mean(np.abs(embedded - tables.embedding) < 1e-3) > 0.99, "embeddings")
        for metric in ("surface", "edges"):
            _compare_metric(card, surface, metric, pairs, beam_widths)
