"""How each tool is asked. A contender imports what it needs, and returns a function to set a shape up."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.peers.workload import Workload


class Query(NamedTuple):
    ask: Callable[..., Any]
    """Timed."""
    read: Callable[[Any], Any] = np.asarray
    """Not timed: from the tool's own answer to a length, or to distances."""


Queries = dict[str, Query]
"""By `task` or `task mode`. The tasks are path, batch, field, neighbourhood and matrix, and from new arrays
first and first-field."""
SetUp = Callable[[Workload], Queries]

METHODS = ("auto", "walk", "search")


def _polyline_length(points: Any) -> float:
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())


def _queries(surface: Any, metric: str, work: Workload) -> Queries:
    def as_field(found: Any) -> Any:
        field = np.full(len(work.vertices), np.inf)
        field[found.vertices] = found.distances
        return field

    queries = {}
    for method in METHODS:
        options = {"metric": metric, "method": method}
        queries[f"path {method}"] = Query(partial(surface.path, **options), lambda path: path.length)
        queries[f"batch {method}"] = Query(partial(surface.pair_distances, **options))
    return queries | {
        "field": Query(partial(surface.distances, metric=metric)),
        "neighbourhood": Query(partial(surface.neighborhood, radius=work.radius, metric=metric), as_field),
        "matrix": Query(partial(surface.distance_matrix, metric=metric)),
    }


def library(metric: Any, _: ExitStack) -> SetUp:
    from graphwalks import Engine, Surface
    from graphwalks.results import DEFAULT_WELD

    engine = Engine("cpu")
    engine.warm_up()

    def set_up(work: Workload) -> Queries:
        surface = Surface(work.vertices, work.faces, weld=DEFAULT_WELD if work.welds else None, engine=engine)
        surface.prepare(metric)
        return _queries(surface, metric, work)

    return set_up


def unprepared(metric: Any, _: ExitStack) -> SetUp:
    """From new arrays to a first path or field."""
    from graphwalks import Engine, Surface

    engine = Engine("cpu")
    engine.warm_up()

    def set_up(work: Workload) -> Queries:
        def fresh() -> Surface:
            return Surface(work.vertices, work.faces, engine=engine)

        def first(method: Any, source: int, target: int) -> float:
            return fresh().path(source, target, metric=metric, method=method).length

        methods = ("auto", "search", "exact") if metric == "surface" else ("auto", "search")
        return {f"first {method}": Query(partial(first, method)) for method in methods} | {
            "first-field": Query(lambda source: fresh().distances(source, metric=metric))
        }

    return set_up


def http(metric: str, stack: ExitStack) -> SetUp:
    from benchmarks.http_harness import fresh_service
    from graphwalks.app.client import Client

    client = stack.enter_context(Client(stack.enter_context(fresh_service("folder", device="cpu")).url))

    def set_up(work: Workload) -> Queries:
        surface = client.surface(work.vertices, work.faces if len(work.faces) else None)
        surface.path(*work.pairs[0].tolist(), metric=metric)
        return _queries(surface, metric, work)

    return set_up


def command_line(metric: str, stack: ExitStack) -> SetUp:
    import json

    from graphwalks.formats import write_ply

    file = Path(stack.enter_context(tempfile.TemporaryDirectory()), "shape.ply")

    def first(method: str, source: int, target: int) -> bytes:
        options = f"--source {source} --target {target} --metric {metric} --method {method} --json"
        return subprocess.check_output(
            [Path(sys.executable).with_name("graphwalks"), "path", file, *options.split()]
        )

    def set_up(work: Workload) -> Queries:
        file.write_bytes(write_ply(work.vertices, work.faces))
        return {
            f"first {method}": Query(partial(first, method), lambda text: json.loads(text)["length"])
            for method in ("auto", "search")
        }

    return set_up


def scipy(_: str, __: ExitStack) -> SetUp:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    def set_up(work: Workload) -> Queries:
        graph = csr_array((work.edge_lengths, work.edges.T.astype(np.int32)), (len(work.vertices),) * 2)

        def path(source: int, target: int) -> tuple[float, list[int]]:
            distances, before = dijkstra(graph, indices=source, return_predecessors=True)
            route = [target]
            while route[-1] != source:
                route.append(before[route[-1]])
            return distances[target], route

        return {
            "path": Query(path, lambda answer: answer[0]),
            "field": Query(lambda source: dijkstra(graph, indices=source)),
            "neighbourhood": Query(lambda source: dijkstra(graph, indices=source, limit=work.radius)),
        }

    return set_up


def routingkit(_: str, __: ExitStack) -> SetUp:
    from pyroutingkit import CCH

    def set_up(work: Workload) -> Queries:
        # It orders nodes by two coordinates, so it gets the two principal ones; its weights are integers.
        # It misreads arrays that are not contiguous.
        centred = work.vertices - work.vertices.mean(axis=0)
        plane = centred @ np.linalg.eigh(centred.T @ centred)[1][:, 1:] / np.abs(centred).max()
        scale, hierarchy = 2**25 / np.ptp(centred, axis=0).max(), CCH()
        hierarchy.build_topology(
            *work.edges.T.astype(np.uint32, "C"), *plane.T.astype(np.float32, "C"), len(centred)
        )
        hierarchy.customize_weights(np.rint(work.edge_lengths * scale).astype(np.uint32))
        return {
            "path": Query(hierarchy.query, lambda answer: answer[0] / scale),
            "batch": Query(
                lambda pairs: [hierarchy.query(*pair) for pair in pairs.tolist()],
                lambda found: [answer[0] / scale for answer in found],
            ),
            "matrix": Query(
                hierarchy.distances_many_to_many,
                lambda found: np.reshape(found, (work.matrix.shape[1], -1)) / scale,
            ),
        }

    return set_up


def meshlib(_: str, __: ExitStack) -> SetUp:
    from meshlib import mrmeshnumpy, mrmeshpy

    def set_up(work: Workload) -> Queries:
        mesh = mrmeshnumpy.meshFromFacesVerts(work.faces, work.vertices)

        def path(mode: Any, source: int, target: int, on: Any = mesh) -> Any:
            ends = (mrmeshpy.MeshTriPoint(on.topology, mrmeshpy.VertId(end)) for end in (source, target))
            return source, mrmeshpy.computeGeodesicPath(on, *ends, mode), target

        def length(answer: Any) -> float:
            source, crossings, target = answer  # its paths leave out their ends
            points = [list(mesh.edgePoint(crossing)) for crossing in crossings]
            return _polyline_length([work.vertices[source], *points, work.vertices[target]])

        def field(source: int, *radius: float) -> Any:
            starts = mrmeshpy.VertBitSet(len(work.vertices))
            starts.set(mrmeshpy.VertId(source), True)
            return mrmeshpy.computeSurfaceDistances(mesh, starts, *radius)

        def as_field(values: Any) -> Any:
            return np.asarray(values.vec_)[: len(work.vertices)]

        def first(source: int, target: int) -> Any:
            fresh = mrmeshnumpy.meshFromFacesVerts(work.faces, work.vertices)
            return path(mrmeshpy.GeodesicPathApprox.DijkstraAStar, source, target, fresh)

        modes = mrmeshpy.GeodesicPathApprox.__members__
        return {f"path {name}": Query(partial(path, mode), length) for name, mode in modes.items()} | {
            "first": Query(first, length),
            "field": Query(field, as_field),
            "neighbourhood": Query(lambda source: field(source, work.radius), as_field),
        }

    return set_up


def heat_method(_: str, __: ExitStack) -> SetUp:
    from potpourri3d import MeshHeatMethodDistanceSolver as Solver

    return lambda work: {
        "field": Query(Solver(work.vertices, work.faces).compute_distance),
        "first-field": Query(lambda source: Solver(work.vertices, work.faces).compute_distance(source)),
    }


def edge_flips(_: str, __: ExitStack) -> SetUp:
    from potpourri3d import EdgeFlipGeodesicSolver as Solver

    return lambda work: {
        "path": Query(Solver(work.vertices, work.faces).find_geodesic_path, _polyline_length)
    }


def pygeodesic(_: str, __: ExitStack) -> SetUp:
    from pygeodesic.geodesic import PyGeodesicAlgorithmExact

    def set_up(work: Workload) -> Queries:
        solver = PyGeodesicAlgorithmExact(work.vertices, work.faces)
        return {"field": Query(lambda source: solver.geodesicDistances(np.array([source]))[0])}

    return set_up


OURS = {"GraphWalks": library, "GraphWalks, unprepared": unprepared}
INTERFACES = {"GraphWalks, HTTP": http, "GraphWalks, command": command_line}
PEERS = {
    "edges": {"SciPy": scipy, "RoutingKit": routingkit},
    "surface": {
        "pygeodesic": pygeodesic,
        "MeshLib": meshlib,
        "heat method": heat_method,
        "edge flips": edge_flips,
    },
}
"""The first of each metric is the truth."""
CONTENDERS = OURS | INTERFACES | PEERS["edges"] | PEERS["surface"]
