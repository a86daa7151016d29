"""`method="estimate"`: decode each pair's distance from the tables, and search the doubtful pairs."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..geometry.portals.evidence import Traits
from ..geometry.portals.lookup import look_up
from ..inputs.options import Options
from ..kernels.arrays import Flags, Floats, Ints, Longs
from ..network.decoder_kernel import run_decoder
from ..network.decoding import decoded
from ..tables.metric import MetricTables
from .estimated_points import between_corners
from .locations import Located

_TAUT_SLACK = 0.98
"""Pulling a route taut shortens it by less than 2%."""
_CHUNK_SIZES = 1024, 4096
"""Large enough to pay for the calls, and small enough that the evidence stays in a core's cache."""


def traits_of(tables: MetricTables) -> Traits:
    has_costs = float(tables.has_costs)
    if tables.metric == "surface":
        return Traits(1.0, has_costs, _TAUT_SLACK)
    return Traits(-1.0 if len(tables.shared.definition.faces) else 0.0, has_costs, 1.0)


def decode_nodes(tables: MetricTables, options: Options, pairs: Ints) -> tuple[Floats, Flags]:
    """For `pairs` [n, 2] of nodes, the decoder's distances and which of them are doubtful."""
    space, portals, traits, engine = tables.space, tables.portals, traits_of(tables), tables.engine
    if engine.gpu and options.device:
        from ..gpu.estimates import decode_on

        work = partial(decode_on, space, portals, traits, engine.weights.part("decoder").tensors, pairs)
        if found := engine.gpu.run_beside(options.device, work):
            return found
    distances, doubtful, layers = np.empty(len(pairs)), np.empty(len(pairs), bool), engine.decoder

    def decode(rows: slice) -> None:
        evidence = look_up(space, portals, traits, pairs[rows])
        distances[rows], doubtful[rows] = decoded(evidence, run_decoder(layers, evidence.ratios))

    list(engine.workers.map(decode, engine.workers.split(len(pairs), *_CHUNK_SIZES)))
    return distances, doubtful


def _in_order(pairs: Located, rows: Longs) -> Located:
    """These pairs with the lesser end first, since a search from the other may take another route."""
    places = rows[:, None], pairs.ends[rows].argsort(axis=1)
    return Located(pairs.ends[places], pairs.vertices[places], pairs.snaps[places], pairs.ports)


def estimated_lengths(
    tables: MetricTables,
    pairs: Located,
    options: Options,
    pair_lengths: Callable[[MetricTables, Located, Options], Floats],
) -> Floats:
    """The distances of `pairs` [n, 2]. `pair_lengths` searches the doubtful ones."""
    if not len(pairs.ends):
        return np.empty(0)
    decode = partial(decode_nodes, tables, options)
    if len(pairs.ports.points):
        distances, doubtful = between_corners(tables.shared, pairs, decode)
    else:
        distances, doubtful = decode(np.ascontiguousarray(pairs.ends))
    if len(rows := doubtful.nonzero()[0]):
        rows = rows[pairs.ends[rows].min(axis=1).argsort()]  # searches near each other share the cache
        distances[rows] = pair_lengths(tables, _in_order(pairs, rows), options._replace(method="search"))
    return distances.round() if tables.metric == "hops" else distances
