"""Builds a graph's table of anchor distances."""

from collections.abc import Callable

import numpy as np

from ..kernels.arrays import Indices, Ints, aligned_empty
from ..work import Workers
from .anchors import ANCHORS, FAR, Anchors, pick_anchors, unit_for
from .graph import Graph
from .lanes import LANES, relax_lanes
from .ports import NO_PORTS
from .scratch import ScratchPool
from .sweep import outward_order
from .triangles import group_by

_ORDERS = 4
"""Outward orders worth their own sweeps: four need about half the passes of one, eight little fewer."""


def build_anchors(
    graph: Graph,
    edges: Graph,
    components: Ints,
    scratches: ScratchPool,
    workers: Workers,
    on_device: Callable[[Graph, Ints, float], Ints | None] | None,
) -> Anchors:
    """Anchors picked along `edges`, with their distances in `graph`. A device may take over the sweeps."""
    sizes = np.bincount(components).astype(np.int32)
    picks = pick_anchors(edges, group_by(components, len(sizes)), sizes)

    def order_from(column: int) -> tuple[Indices, float]:
        with scratches.borrow() as scratch:
            return outward_order(edges, NO_PORTS, picks[:, column].copy(), scratch)

    orders, reaches = zip(*workers.map(order_from, range(_ORDERS)), strict=True)
    stacked, unit = np.stack(orders), unit_for(min(reaches))
    if on_device and (swept := on_device(graph, picks, unit)) is not None:
        return Anchors(swept, unit)
    table = aligned_empty((len(components), ANCHORS), np.int32)

    def fill(first: int) -> None:
        block, sources = (
            aligned_empty((len(table), LANES), np.int32),
            picks[:, first : first + LANES].flatten(),
        )
        relax_lanes(graph, NO_PORTS, sources, stacked, 1 / unit, float(FAR), block)
        table[:, first : first + LANES] = block

    list(workers.map(fill, range(0, ANCHORS, LANES)))
    return Anchors(table, unit)
