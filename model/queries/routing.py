"""Routes between pairs: propose, pull taut, prove or replace."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..geometry.faces.straighten import straighten
from ..geometry.ports import Ports
from ..geometry.routes import Routes, no_routes, routes_at
from ..geometry.search import Effort, finish_routes
from ..inputs.options import Options
from ..kernels.arrays import Flags, Floats, Ints, Longs
from ..tables.metric import MetricTables
from ..tables.shared import Tables
from .first_searches import space_for_search
from .locations import Located

CORRIDOR_RINGS = 2
_UNCHECKED = Effort(tolerance=1e12, rings=0, fills_gaps=False)
"""Leaves a walk as it is, yet gives it a finite bound where the anchors have none."""


class Polylines(NamedTuple):
    """Line `i` is `points[starts[i] : stops[i]]`, and `faces` holds the face after each point."""

    starts: Longs
    stops: Longs
    points: Floats
    faces: Ints
    lengths: Floats


class Solved(NamedTuple):
    """The answers to one chunk of pairs."""

    lines: Routes | Polylines
    excess: Floats
    searched: Flags


def _straightened(shared: Tables, ports: Ports, pairs: Ints, routes: Routes) -> Polylines:
    triangles, places = np.full(pairs.shape, -1, np.int32), np.zeros((*pairs.shape, 3))
    if len(ports.points):
        inside = pairs < 0
        triangles[inside], places[inside] = ports.triangles[~pairs[inside]], ports.points[~pairs[inside]]
    shape = shared.shape
    offsets, points, faces, lengths = straighten(
        shape.positions, shape.triangles, shared.fans, routes.offsets, routes.nodes, triangles, places
    )
    return Polylines(offsets[:-1], offsets[1:], points, faces, lengths)


def _replaced(lines: Polylines, rows: Longs, others: Polylines) -> Polylines:
    starts, stops, lengths = lines.starts.copy(), lines.stops.copy(), lines.lengths.copy()
    starts[rows], stops[rows] = others.starts + len(lines.points), others.stops + len(lines.points)
    lengths[rows] = others.lengths
    points, faces = np.concatenate([lines.points, others.points]), np.concatenate([lines.faces, others.faces])
    return Polylines(starts, stops, points, faces, lengths)


def solve(tables: MetricTables, pairs: Located, options: Options) -> Iterator[Solved]:
    """The answers to `pairs` [n, 2], chunk by chunk."""
    shared, ports, on_surface = tables.shared, pairs.ports, tables.metric == "surface"
    engine, scratches, walks = shared.engine, shared.scratches, options.method != "search"
    space = tables.space if walks else space_for_search(tables, pairs)
    embedding = shared.embedding if walks else None
    # Straightening does for a route across faces what the corridor does for one along edges.
    effort = Effort(options.tolerance, 0 if on_surface else CORRIDOR_RINGS, True)
    effort = _UNCHECKED if options.method == "walk" else effort
    proposals = None
    if engine.gpu and embedding is not None:
        proposals = engine.gpu.proposals(space, embedding, pairs.ends, options, on_surface)

    def solve_chunk(rows: slice) -> Solved:
        ends, both_ways = pairs.ends[rows], options.method == "walk"
        proposal = proposals.take(rows) if proposals else None
        with scratches.borrow() as scratch:
            if proposal:
                routes = proposal.routes
            elif embedding is None:
                routes = no_routes(len(ends))
            else:
                routes = engine.walk(space, embedding, ports, ends, options.beam_width, both_ways, scratch)
            if on_surface and walks:
                lines = _straightened(shared, ports, ends, routes)
                routes = Routes(routes.offsets, routes.nodes, lines.lengths)
            finish = proposal.finish if proposal else finish_routes
            routes, excess, searched = finish(space, ports, ends, routes, effort, scratch)
        if not on_surface:
            return Solved(routes, excess, searched)
        if not walks:
            lines = _straightened(shared, ports, ends, routes)
        elif len(again := searched.nonzero()[0]):
            lines = _replaced(
                lines, again, _straightened(shared, ports, ends[again], routes_at(routes, again))
            )
        return Solved(lines, excess, searched)

    chunks = proposals.chunks if proposals else engine.workers.split(len(pairs.ends), 8, 128)
    return engine.workers.map(solve_chunk, chunks)


def pair_lengths(tables: MetricTables, pairs: Located, options: Options) -> Floats:
    return np.concatenate([np.empty(0), *(solved.lines.lengths for solved in solve(tables, pairs, options))])
