"""Every kind of query on tiny shapes, so that no user's query waits for the compiler."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from subprocess import TimeoutExpired

import numpy as np

from ..engine import Engine
from ..geometry.anchors import NO_ANCHORS
from ..geometry.faces.fans import Fans
from ..geometry.graph import Graph
from ..geometry.ports import NO_PORTS
from ..geometry.routes import no_routes
from ..geometry.scratch import new_scratch
from ..geometry.search import Effort, finish_routes
from ..geometry.space import Space
from ..geometry.triangles import Triangles
from ..kernels.arrays import Array
from ..kernels.disk_cache import FLAVOUR, cache_folder
from ..kernels.processes import start_compiler
from ..kernels.progress import compiling
from ..kernels.source import source_hash
from ..queries.polylines import straightened
from ..results import Point
from ..surface import Surface

_MOST_PROCESSES = 4
"""Each compiler takes a few hundred megabytes, and the longest job bounds the gain from more."""
_SIDE = 12
_LAST = _SIDE**2 - 1
_POINT = Point(1.3, 1.4, 0.0)
_NO_PAIRS, _NO_NODES, _NO_POSITIONS = np.empty((0, 2), np.int32), np.empty(0, np.int32), np.empty((0, 3))
_NO_SPACE = Space(Graph(*NO_PORTS[:3]), NO_ANCHORS, _NO_NODES, _NO_POSITIONS, 1.0)


def _grid() -> tuple[Array, Array]:
    x, y = np.divmod(np.arange(_SIDE**2), _SIDE)
    corners = np.flatnonzero((x < _SIDE - 1) & (y < _SIDE - 1))[:, None]
    faces = np.vstack([corners + np.array(offsets) for offsets in ((0, 1, _SIDE), (1, _SIDE + 1, _SIDE))])
    return np.column_stack([x, y, np.sin(x + 2 * y)]), faces


# The three largest kernels are called on nothing, so that they wait for no other.
def _straightener(_: Engine) -> None:
    triangles, fans = Triangles(_NO_NODES, _NO_NODES, _NO_NODES), Fans(np.zeros(1, np.int64), _NO_NODES)
    straightened(_NO_POSITIONS, triangles, fans, NO_PORTS, _NO_PAIRS, no_routes(0))


def _walker(engine: Engine) -> None:
    engine.walk(_NO_SPACE, np.empty((0, 0), np.float32), NO_PORTS, _NO_PAIRS, 1, False, new_scratch(0))


def _search(_: Engine) -> None:
    finish_routes(_NO_SPACE, NO_PORTS, _NO_PAIRS, no_routes(0), Effort(), new_scratch(0))


def _ask(surface: Surface) -> None:
    for metric in surface.summary.metrics:
        surface.nearest_sources([0, _LAST], metric=metric)
        surface.distance_matrix(np.arange(_SIDE**2), metric=metric)
        surface.neighborhoods(k=3, metric=metric)
        surface.samples(3, metric=metric)
        surface.prepare(metric)
        surface.path(0, _LAST, metric=metric)


def _ask_at_points(surface: Surface) -> None:
    for metric in surface.summary.metrics:
        surface.nearest_sources([0, _POINT], [1, _POINT], metric=metric)
        surface.distance_matrix([0, _POINT, Point(1.5, 1.4, 0.0)], metric=metric)
        surface.path(0, _POINT, via=[_LAST], metric=metric)


def _meshes(engine: Engine) -> None:
    _ask(Surface(*_grid(), engine=engine))


def _points(engine: Engine) -> None:
    _ask_at_points(Surface(*_grid(), engine=engine))


def _variants(engine: Engine) -> None:
    variant = Surface(*_grid(), avoid=[3], cost=np.arange(_SIDE**2) + 1, engine=engine)
    _ask(variant)
    _ask_at_points(variant)


def _clouds(engine: Engine) -> None:
    points = _grid()[0]
    Surface(np.vstack([points, points[0] + 1e-3]), engine=engine).prepare()  # a cloud that is thinned
    _ask(Surface(points, engine=engine))
    _ask(Surface(points, avoid=[3], engine=engine))


def _exact(engine: Engine) -> None:
    surface = Surface(*_grid(), engine=engine)
    surface.path(0, _LAST, method="exact")
    surface.neighborhood(0, k=3, method="exact")


def _measures(engine: Engine) -> None:
    mesh, cloud = Surface(*_grid(), engine=engine), Surface(_grid()[0], engine=engine)
    mesh.distances(mesh.isolines(mesh.smooth(mesh.vertices[:, 0], sigma=1), 3)[0])
    for surface in (mesh, cloud):
        surface.neighborhood(0, k=3, polar=True)


def _loops(engine: Engine) -> None:
    Surface(*_grid(), avoid=[_LAST // 2 - _SIDE // 2], engine=engine).loop(
        [0, _SIDE - 1, _LAST, _LAST + 1 - _SIDE]
    )


def _estimates(engine: Engine) -> None:
    Surface(*_grid(), engine=engine).pair_distances([(0, _LAST)], method="estimate")


JOBS: dict[str, Callable[[Engine], None]] = {
    "meshes": _meshes,
    "straightener": _straightener,
    "walker": _walker,
    "search": _search,
    "points": _points,
    "exact": _exact,
    "estimates": _estimates,
    "clouds": _clouds,
    "variants": _variants,
    "loops": _loops,
    "measures": _measures,
}
_FIRST_JOBS = 4
"""These answer the plain queries on meshes. A service is ready after them."""


def _compile(names: Sequence[str], processes: int) -> None:
    for process in filter(None, [start_compiler(*names) for _ in range(min(processes, _MOST_PROCESSES))]):
        while process.poll() is None:
            with compiling(f"{len(names)} kinds of query"), suppress(TimeoutExpired):
                process.wait(1)


def _run(names: Sequence[str], engine: Engine, is_cached: bool) -> None:
    if not is_cached and engine.threads > 1:
        _compile(names, engine.threads)
    for name in names:
        JOBS[name](engine)


def run_every_query(engine: Engine, when_usable: Callable[[], object]) -> None:
    """Compile on all cores what no earlier run has compiled, and load everything into this process."""
    done, names = cache_folder() / f"{source_hash(__name__)}-{FLAVOUR}.done", list(JOBS)
    is_cached = done.exists()
    first = len(names) if is_cached else _FIRST_JOBS
    _run(names[:first], engine, is_cached)
    when_usable()
    _run(names[first:], engine, is_cached)
    with suppress(OSError):
        done.touch()
