"""Routes between pairs: propose, pull taut, prove or replace."""

from collections.abc import Iterator
from functools import cache
from math import inf
from typing import NamedTuple

import numpy as np

from ..errors import InvalidQueryError
from ..geometry.faces.straighten import straighten
from ..geometry.ports import Ports
from ..geometry.routes import Routes, no_routes, routes_at, with_rows
from ..geometry.scratch import Scratch
from ..geometry.search import Effort, finish_routes
from ..geometry.space import Space
from ..gpu.proposals import Proposal
from ..inputs.options import Options
from ..kernels.arrays import Flags, Floats, Ints
from ..kernels.compiled import direct, is_cached
from ..kernels.processes import start_compiler
from ..results import Method, Metric
from ..tables.metric import MetricTables
from ..walk.cpu.beam import walk_routes
from .costed_paths import cheapest_lines
from .estimates import estimated_lengths
from .exact_pairs import exact_lengths, exact_lines
from .first_searches import space_for_search
from .locations import Located
from .polylines import Polylines, replaced, straightened

CORRIDOR_RINGS = 2
_UNCHECKED = Effort(tolerance=1e12, fills_gaps=False)
"""Leaves a walk as it is, yet gives it a finite bound where the anchors have none."""
_finish_routes = direct(finish_routes)


class Solved(NamedTuple):
    """The answers to one chunk of pairs."""

    lines: Routes | Polylines
    excess: Floats
    searched: Flags


@cache
def compile_ahead(metric: Metric, method: Method) -> None:
    """After an install, other cores compile a path's largest kernels while this one builds the tables."""
    if metric == "surface" and method in ("auto", "walk", "search") and not is_cached(straighten):
        start_compiler("straightener", "search")
    if method in ("auto", "walk") and not is_cached(walk_routes):
        start_compiler("walker", "search")


def _walked(
    tables: MetricTables, space: Space, ports: Ports, ends: Ints, options: Options, scratch: Scratch
) -> Routes:
    """`auto` checks each route anyway, so it sends one beam, and the full width only if that is lost."""
    walk, embedding, width = tables.engine.walk, tables.shared.embedding, options.beam_width
    if options.method == "walk":
        return walk(space, embedding, ports, ends, width, True, scratch)
    routes = walk(space, embedding, ports, ends, 1, False, scratch)
    if width == 1 or inf not in routes.lengths.tolist():
        return routes
    lost = np.flatnonzero(routes.lengths == inf)
    return with_rows(routes, lost, walk(space, embedding, ports, ends[lost], width, False, scratch))


def _taut(tables: MetricTables, ports: Ports, ends: Ints, routes: Routes) -> Polylines:
    shared = tables.shared
    if shared.costs is not None:
        return cheapest_lines(shared, shared.costs, ports, ends, routes)
    return straightened(shared.shape.positions, shared.shape.triangles, shared.fans, ports, ends, routes)


def solve_chunk(
    tables: MetricTables,
    space: Space,
    ports: Ports,
    ends: Ints,
    options: Options,
    proposal: Proposal | None = None,
) -> Solved:
    """The answers to a few pairs, whose `ends` are contiguous. A device may have walked them already."""
    on_surface, walks = tables.metric == "surface", options.method != "search"
    scratches = tables.shared.scratches
    # Straightening does for a route across faces what the corridor does for one along edges.
    rings = 0 if on_surface else CORRIDOR_RINGS
    effort = _UNCHECKED if options.method == "walk" else Effort(options.tolerance, rings)
    scratch = scratches.take()
    if proposal:
        routes = proposal.routes
    else:
        routes = _walked(tables, space, ports, ends, options, scratch) if walks else no_routes(len(ends))
    if on_surface and walks:
        lines = _taut(tables, ports, ends, routes)
        routes = Routes(routes.offsets, routes.nodes, lines.lengths)
    finish = proposal.finish if proposal else _finish_routes
    routes, excess, searched = finish(space, ports, ends, routes, effort, scratch)
    scratches.give_back(scratch)
    if not on_surface:
        return Solved(routes, excess, searched)
    if not walks:
        lines = _taut(tables, ports, ends, routes)
    elif len(again := searched.nonzero()[0]):
        lines = replaced(lines, again, _taut(tables, ports, ends[again], routes_at(routes, again)))
    return Solved(lines, excess, searched)


def solve(tables: MetricTables, pairs: Located, options: Options) -> Iterator[Solved]:
    """The answers to `pairs` [n, 2], chunk by chunk."""
    if options.method == "estimate":
        raise InvalidQueryError("`estimate` gives no path. Use the method auto, walk, search or exact.")
    if options.method == "exact":
        count = len(pairs.ends)
        return iter([Solved(Polylines(*exact_lines(tables, pairs)), np.zeros(count), np.ones(count, bool))])
    ends, gpu, proposals = np.ascontiguousarray(pairs.ends, np.int32), tables.engine.gpu, None
    if options.method == "search":
        space = space_for_search(tables, pairs)
    else:
        space, embedding = tables.space, tables.shared.embedding
        if gpu:
            proposals = gpu.proposals(space, embedding, ends, options, tables.metric == "surface")

    def solve_rows(rows: slice) -> Solved:
        proposal = proposals.take(rows) if proposals else None
        return solve_chunk(tables, space, pairs.ports, ends[rows], options, proposal)

    chunks = proposals.chunks if proposals else tables.workers.split(len(ends), 8, 128)
    return tables.workers.map(solve_rows, chunks)


def pair_lengths(tables: MetricTables, pairs: Located, options: Options) -> Floats:
    if options.method == "exact":
        return exact_lengths(tables, pairs)
    if options.method == "estimate":
        return estimated_lengths(tables, pairs, options, pair_lengths)
    return np.concatenate([np.empty(0), *(solved.lines.lengths for solved in solve(tables, pairs, options))])
