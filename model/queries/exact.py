"""Fields, matrices and neighbourhoods under `method="exact"`."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from ..errors import InvalidQueryError
from ..geometry.exact.solver import Balls
from ..kernels.arrays import Floats, Longs
from ..results import NearestSources
from ..tables.metric import MetricTables
from ..work import check_size
from .locations import Located

Result = TypeVar("Result")

_MOST_ROWS = 8
_LEAST_BALLS, _MOST_BALLS = 4, 128
_NO_BALLS = Balls(
    np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0), np.empty(0, np.int32), np.empty((0, 3))
)


def check_exact(tables: MetricTables) -> None:
    """Refuse what has no polyhedral geodesic, and name the method to use."""
    definition = tables.shared.definition
    if not len(definition.faces):
        reason = "a point cloud has no faces. Use `search`, which finds the shortest route between its points"
    elif definition.cost is not None:
        reason = "this shape has costs. Use `search`, which finds the cheapest route"
    elif tables.metric != "surface":
        reason = f"the metric is `{tables.metric}`. Use `search`, which is exact under that metric"
    else:
        return
    raise InvalidQueryError(f"The method `exact` measures lengths across faces, and {reason}.")


def exact_nearest(
    tables: MetricTables, sources: Located, targets: Located, with_origins: bool
) -> NearestSources:
    """One propagation from all sources at once."""
    ports = sources.ports if len(sources.ports.points) else targets.ports
    with tables.shared.exact.reach(sources.ends, targets.ends, ports, is_whole_job=True) as reached:
        return NearestSources(
            reached.distances, reached.nearest_sources() if with_origins else np.empty(0, np.int32)
        )


def exact_rows(
    tables: MetricTables, sources: Located, targets: Located, use: Callable[[Longs, Floats], Result]
) -> Iterator[Result]:
    """`use(rows, distances [rows, targets])` for blocks that hold each row once, called on any thread."""
    solver, ports = tables.shared.exact, sources.ports if len(sources.ports.points) else targets.ports

    def solve_rows(chunk: slice) -> Result:
        rows = np.arange(chunk.start, chunk.stop)
        block = np.empty((len(rows), len(targets.ends)))
        for row, distances in zip(rows, block, strict=True):
            with solver.reach(sources.ends[row : row + 1], targets.ends, ports) as reached:
                distances[:] = reached.distances
        return use(rows, block)

    return tables.workers.map(solve_rows, tables.workers.split(len(sources.ends), 1, _MOST_ROWS))


def exact_balls(
    tables: MetricTables, sources: Located, radius: float, count: int, with_departures: bool = False
) -> Balls:
    """Around each source, the nodes within `radius`, nearest first and at most `count` of them."""
    solver, workers, parts, size = tables.shared.exact, tables.workers, [_NO_BALLS], 0

    def solve_chunk(chunk: slice) -> Balls:
        return solver.balls(sources.ends[chunk], sources.ports, radius, count, with_departures)

    for part in workers.map(solve_chunk, workers.split(len(sources.ends), _LEAST_BALLS, _MOST_BALLS)):
        size += len(part.nodes)
        check_size(size)
        parts.append(part)
    return Balls(*map(np.concatenate, zip(*parts, strict=True)))
