"""Estimates of a request's work and memory, made before either is spent.

Work is counted in vertices visited: one whole field across faces costs as much as the shape has vertices.
The figures only have to be right within a small factor; a test holds them to measured times and sizes.
"""

import math
from dataclasses import dataclass, replace
from typing import Protocol

from graphwalks.errors import LimitExceededError
from graphwalks.queries.distances import MAX_ROUTED_TARGETS
from graphwalks.results import DEFAULT_BEAM_WIDTH
from graphwalks.tables.metric import MetricTables

from ..records import MeshRecord
from ..settings import Limits

SMALL_WORK = 1e6
"""The most that a small request takes: about a tenth of a second."""
LANES = 32
"""The rows of a matrix that one thread sweeps together."""

_USUAL_LINKS = 50
_WORK_PER_STEP = 20
_VERTICES_PER_ROUTE_WORK = 40
_WORK_PER_ROUTE = 150
_WORK_PER_ESTIMATE = 20
_LEAST_EXACT_WORK = 8
_EXACT_PAIRS_PER_FIELD = 5
_WORK_PER_CELL = 0.2
_WORK_PER_SOURCE = 20
_WORK_PER_ENTRY = 3
_WORK_PER_POINT = 300
_WORK_TO_PREPARE_VERTEX = 200
_WORK_TO_INDEX_VERTEX = 20
_WORK_PER_BODY_BYTE = 0.5
_WORK_PER_UPLOAD_BYTE = 5
_WORK_PER_CLOUD_BYTE = 50

_BYTES_PER_DISTANCE = 8
_BYTES_PER_TARGET = 48
_BYTES_PER_PAIR = 64
_BYTES_PER_ENTRY = 64
_BYTES_PER_PATH = 1500
_BYTES_PER_PATH_POINT = 96
_POINTS_PER_STEP = 2
_BYTES_PER_POINT = 600
_SCRATCH_BYTES_PER_VERTEX = 64
_LANE_BYTES_PER_VERTEX = LANES * _BYTES_PER_DISTANCE + 32
_EXACT_BYTES_PER_VERTEX = 600
_BYTES_PER_NEIGHBOR = 40
_ESTIMATE_BYTES = 10 << 20
_INDEX_BYTES_PER_VERTEX = 400
_PEAK_BYTES_PER_VERTEX = 2200
_STORED_SHARE = 0.15
"""Of that peak: what a shape holds before it is prepared."""
_PARSING_BYTES = 4
"""For each byte of JSON: the arrays of its slices, and the whole that they are joined into."""
_READING_BYTES = 4
"""For each byte of an unpacked file."""


class Options(Protocol):
    @property
    def method(self) -> str: ...
    @property
    def beam_width(self) -> int: ...


@dataclass(frozen=True)
class Cost:
    work: float = 0
    memory: float = 0
    """The most bytes held at once, the answer included."""
    per_thread: float = 0
    """The bytes that each thread at work adds."""
    per_item: float = 0
    """If the answer's size cannot be known, the bytes for each of its points or entries."""
    chunks: float = math.inf
    """How many threads can share the work."""

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.work + other.work,
            self.memory + other.memory,
            max(self.per_thread, other.per_thread),
            max(self.per_item, other.per_item),
            max(self.chunks, other.chunks),
        )

    def with_work(self, work: float) -> "Cost":
        return replace(self, work=work)

    def after(self, set_up: "Cost") -> "Cost":
        """With the set-up before it. Half of that one's memory is free again by the time this work starts."""
        if not set_up.work:
            return self
        memory = max(set_up.memory, set_up.memory / 2 + self.memory)
        return replace(self, work=self.work + set_up.work, memory=memory)

    def bytes_on(self, threads: int) -> float:
        return self.memory + min(threads, self.chunks) * self.per_thread

    def threads_within(self, nbytes: float, threads: int) -> int:
        """As many of `threads` as fit in `nbytes`, and at least one."""
        if self.bytes_on(threads) <= nbytes or not self.per_thread:
            return threads
        return max(int((nbytes - self.memory) // self.per_thread), 1)


FREE = Cost(chunks=0)


def check(limits: Limits, name: str, amount: float, what: str) -> None:
    """Refuse an `amount` of `what` that is past the limit called `name`."""
    limit = int(getattr(limits, name))
    if amount > limit:
        raise LimitExceededError(
            f"{what}: {amount:,.0f} is more than the limit of {limit:,}; "
            f"ask for less, or raise GRAPHWALKS_{name.upper()}"
        )


def parsing(body_bytes: int) -> Cost:
    return Cost(body_bytes * _WORK_PER_BODY_BYTE, body_bytes * _PARSING_BYTES)


def reading(unpacked_bytes: float) -> Cost:
    """With storing what is read. A few kilobytes may hold a cloud that takes long to link."""
    linking = min(unpacked_bytes * _WORK_PER_CLOUD_BYTE, 2 * SMALL_WORK)
    return Cost(linking + unpacked_bytes * _WORK_PER_UPLOAD_BYTE, unpacked_bytes * _READING_BYTES)


def storing(vertex_count: int, face_count: int, neighbors: int | None = None) -> Cost:
    """Examining a shape. Its memory is that of preparing too, so that none is stored that cannot be."""
    whole = preparing(vertex_count, face_count)
    linking = vertex_count * (neighbors or 0) * _BYTES_PER_NEIGHBOR
    return Cost(whole.work, max(whole.memory * (1 + _STORED_SHARE), linking))


def exporting(mesh: MeshRecord) -> Cost:
    return indexing(mesh).with_work(mesh.vertex_count + mesh.face_count)


def preparing(vertex_count: int, face_count: int) -> Cost:
    size = max(vertex_count, face_count // 2)
    return Cost(size * _WORK_TO_PREPARE_VERTEX, size * _PEAK_BYTES_PER_VERTEX)


def indexing(mesh: MeshRecord) -> Cost:
    """Reading a stored shape, or building the index that finds a point's place on it."""
    size = max(mesh.vertex_count, mesh.face_count // 2)
    return Cost(size * _WORK_TO_INDEX_VERTEX, size * _INDEX_BYTES_PER_VERTEX, chunks=0)


def building(mesh: MeshRecord, group: str) -> Cost:
    """One group of tables: a metric's, its estimates', the exact solver's, or the index for points."""
    if group in ("exact", "points"):
        return indexing(mesh)
    whole = preparing(mesh.vertex_count, mesh.face_count)
    is_light = mesh.kind == "mesh" and group in ("edges", "hops")
    return Cost(whole.work / 2, whole.memory / 2) if is_light else whole


def slowness(tables: MetricTables) -> float:
    """Slivers need more links than a scan does, and too many of them need the exact solver."""
    node_count = max(len(tables.shared.shape.positions), 1)
    if tables.needs_exact:
        return math.sqrt(node_count)
    return max(len(tables.graph.lengths) / node_count / _USUAL_LINKS, 1)


def points(count: int) -> Cost:
    """Finding the places of points on a shape."""
    return Cost(count * _WORK_PER_POINT, count * _BYTES_PER_POINT, chunks=0)


def _work_per_vertex(vertex_count: float, options: Options) -> float:
    """The exact solver moves about as many windows past each vertex as the square root of their number."""
    return max(math.sqrt(vertex_count) / 4, _LEAST_EXACT_WORK) if options.method == "exact" else 1


def _scratch(mesh: MeshRecord, options: Options) -> float:
    if options.method == "estimate":
        return mesh.vertex_count * _SCRATCH_BYTES_PER_VERTEX + _ESTIMATE_BYTES
    exact = _EXACT_BYTES_PER_VERTEX if options.method == "exact" else 0
    return mesh.vertex_count * (_SCRATCH_BYTES_PER_VERTEX + exact)


def _route_work(vertex_count: float, options: Options) -> float:
    """A route has about as many steps as the square root of the vertices, and a search spreads around it."""
    if options.method == "estimate":
        return _WORK_PER_ESTIMATE
    if options.method == "exact":
        return (
            _WORK_PER_ROUTE + vertex_count * _work_per_vertex(vertex_count, options) / _EXACT_PAIRS_PER_FIELD
        )
    steps = math.sqrt(vertex_count) * _WORK_PER_STEP * max(options.beam_width / DEFAULT_BEAM_WIDTH, 1)
    return _WORK_PER_ROUTE + steps + vertex_count / _VERTICES_PER_ROUTE_WORK


def routes(mesh: MeshRecord, count: float, options: Options, sources: float = math.inf) -> Cost:
    """The distances of `count` pairs. The exact solver needs at most a field for each distinct source."""
    work = count * _route_work(mesh.vertex_count, options)
    if options.method == "exact":
        work = min(work, sources * sweep(mesh, options).work + count * _WORK_PER_ROUTE)
    return Cost(work, count * _BYTES_PER_PAIR, _scratch(mesh, options), chunks=count)


def paths(mesh: MeshRecord, count: int, options: Options, sources: float = math.inf) -> Cost:
    each = _BYTES_PER_PATH + math.sqrt(mesh.vertex_count) * _POINTS_PER_STEP * _BYTES_PER_PATH_POINT
    cost = routes(mesh, count, options, sources)
    return replace(cost, memory=count * each, per_item=_BYTES_PER_PATH_POINT)


def sweep(mesh: MeshRecord, options: Options) -> Cost:
    """One whole field."""
    count = mesh.vertex_count
    return Cost(
        count * _work_per_vertex(count, options), count * _BYTES_PER_TARGET, _scratch(mesh, options), chunks=1
    )


def nearest(mesh: MeshRecord, sources: int, targets: int, options: Options) -> Cost:
    """Each target's distance to the nearest source."""
    if options.method == "walk":
        return replace(routes(mesh, sources * targets, options), memory=(sources + targets) * _BYTES_PER_PAIR)
    return sweep(mesh, options) + Cost(sources + targets, (sources + targets) * _BYTES_PER_TARGET, chunks=0)


def named(mesh: MeshRecord, targets: int, options: Options) -> Cost:
    """One source's distances to targets that the request names."""
    if options.method == "auto" and targets > MAX_ROUTED_TARGETS:
        return nearest(mesh, 1, targets, options)
    return routes(mesh, targets, options, sources=1)


def is_swept(options: Options) -> bool:
    """Whether a matrix costs a field for each member of its shorter side, rather than a route a cell."""
    return options.method not in ("walk", "estimate")


def matrix(mesh: MeshRecord, rows: int, columns: int, options: Options) -> Cost:
    cells, sweeps = rows * columns, min(rows, columns)
    memory = cells * _BYTES_PER_DISTANCE + (rows + columns) * _BYTES_PER_TARGET
    if not is_swept(options):
        return replace(routes(mesh, cells, options), memory=memory + min(cells, 2**18) * 2 * _BYTES_PER_PAIR)
    work = sweeps * sweep(mesh, options).work + cells * _WORK_PER_CELL
    lanes = (mesh.vertex_count + max(rows, columns)) * _LANE_BYTES_PER_VERTEX
    return Cost(work, memory, _scratch(mesh, options) + lanes, chunks=sweeps)


def neighborhoods(mesh: MeshRecord, sources: int, size: float, options: Options) -> Cost:
    """`size` is the number of vertices in each."""
    entries = sources * size
    work = sources * _WORK_PER_SOURCE + entries * _WORK_PER_ENTRY * _work_per_vertex(size, options)
    memory = sources * _BYTES_PER_TARGET + entries * _BYTES_PER_ENTRY
    cost = Cost(work, memory, _scratch(mesh, options), _BYTES_PER_ENTRY, sources)
    if options.method == "walk":  # It goes to twice as many candidates.
        cost += Cost(2 * entries * _route_work(size, options), 4 * entries * _BYTES_PER_PAIR)
    return cost


def samples(mesh: MeshRecord, count: int) -> Cost:
    """The n-th sample's sweep covers about an n-th of the shape."""
    work = 2 * mesh.vertex_count * (1 + math.log(count)) + min(count, mesh.vertex_count) * _WORK_PER_SOURCE
    return Cost(work, mesh.vertex_count * (_SCRATCH_BYTES_PER_VERTEX + _BYTES_PER_TARGET), chunks=0)


def vertices_within(mesh: MeshRecord, radius: float) -> float:
    """How many vertices a disc holds on average. A cloud's area is taken to be its diagonal's square."""
    diagonal = math.dist(*mesh.bounds)
    area = mesh.area or diagonal * diagonal
    disc = math.pi * radius * radius
    return 1 + mesh.vertex_count * (disc / area if disc < area else 1)
