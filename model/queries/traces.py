"""Shortest paths on a shape whose vertices have moved, with each point as a weighted mean of nodes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..geometry.measures.blends import corner_weights, numbered_triangles
from ..geometry.measures.moved_routes import straighten_moved
from ..geometry.ports import Ports
from ..geometry.routes import Routes
from ..geometry.search import shortest_routes
from ..geometry.shape import Shape
from ..inputs.definition import Definition
from ..inputs.options import Options
from ..kernels.arrays import Floats, Ints, Longs, offsets_of, spans
from ..results import Metric
from ..tables.metric import MetricTables
from ..tables.shared import Tables
from .locations import Located, point_ports
from .routing import solve

_LEAST_CHUNK, _LARGEST_CHUNK = 8, 128


class Blend(NamedTuple):
    """Points as weighted means of nodes."""

    nodes: Ints
    """[points, k]"""
    weights: Floats
    """[points, k]"""


class Traces(NamedTuple):
    """Lines whose points lie end to end. A pair that no path joins has a line of no points."""

    sizes: Longs
    shape: int
    """The shape of the batch on which they lie."""
    pairs: Longs
    blend: Blend


def _blend(shape: Shape, triangles: Ints, points: Floats) -> Blend:
    corners = shape.triangles.corners
    weights = corner_weights(shape.positions, corners, triangles, points)
    return Blend(corners.reshape(-1, 3).take(triangles, axis=0), weights)


def _placed(blend: Blend, positions: Floats) -> Floats:
    return np.einsum("pk,...pkx->...px", blend.weights, positions[..., blend.nodes, :])


def _along_polylines(
    shape: Shape, sizes: Longs, points: Floats, triangles: Ints, ends: Ints, carried: Blend
) -> Blend:
    """`triangles` holds the one after each point, and `carried` the ends that are points."""
    if not len(shape.triangles.faces):  # every face is avoided, so a line is at most a node
        nodes = ends[sizes > 0, :1].repeat(3, axis=1)
        return Blend(nodes, np.full(nodes.shape, 1 / 3))
    nodes, weights = _blend(shape, triangles.clip(0), points)
    offsets = offsets_of(sizes)
    rows, ends = np.column_stack([offsets[:-1], offsets[1:] - 1])[sizes > 0], ends[sizes > 0]
    at_node, inside = ends >= 0, ends < 0
    nodes[rows[at_node]], weights[rows[at_node]] = ends[at_node, None], (1, 0, 0)
    nodes[rows[inside]], weights[rows[inside]] = carried.nodes[~ends[inside]], carried.weights[~ends[inside]]
    return Blend(nodes, weights)


def _along_links(routes: Routes) -> Blend:
    return Blend(routes.nodes[:, None], np.ones((len(routes.nodes), 1)))


def moved_tables(given: Tables, definition: Definition, positions: Floats, metric: Metric) -> MetricTables:
    """The tables of `definition`, with the nodes and triangles of the given shape at other positions."""
    shared = Tables(definition, given.engine, None)
    shared.on_shape(
        replace(given.shape, positions=positions, triangles=numbered_triangles(given.shape.triangles))
    )
    return MetricTables(shared, metric)


def found_anew(
    given: Tables, tables: MetricTables, pairs: Located, options: Options, index: int
) -> list[Traces]:
    """The paths under `tables`, which are the given shape's own or `moved_tables`, as shape `index`."""
    shape, ports = tables.shared.shape, pairs.ports
    carried = _blend(given.shape, ports.triangles, ports.points)
    if len(ports.points):
        pairs = pairs._replace(
            ports=point_ports(tables.shared, ports.triangles, _placed(carried, shape.positions))
        )
    triangle_of = np.zeros(len(given.definition.faces) + len(shape.triangles.faces), np.int32)
    triangle_of[shape.triangles.faces] = np.arange(len(shape.triangles.faces))
    traces, done = [], 0
    for lines, _, _ in solve(tables, pairs, options):
        rows = np.arange(done, done := done + len(lines.lengths))
        if isinstance(lines, Routes):
            sizes, blend = np.diff(lines.offsets), _along_links(lines)
        else:
            points = spans(lines.starts, sizes := lines.stops - lines.starts)
            triangles = triangle_of[lines.faces[points]]
            blend = _along_polylines(shape, sizes, lines.points[points], triangles, pairs.ends[rows], carried)
        traces.append(Traces(sizes, index, rows, blend))
    return traces


def _kept_across_faces(
    shared: Tables, positions: Floats, routes: Routes, ends: Ints, ports: Ports, rows: Longs
) -> list[Traces]:
    shape, inside, moves = shared.shape, ends < 0, len(positions) - 1
    carried = _blend(shape, ports.triangles, ports.points)
    stops, places = ends.copy(), positions.take(np.maximum(ends, 0), axis=1)
    points = ~ends[inside]
    stops[inside] = ~ports.triangles[points]
    places[:, inside] = _placed(Blend(carried.nodes[points], carried.weights[points]), positions)
    places[0, inside] = ports.points[points]
    offsets, coordinates, triangles = straighten_moved(
        positions, numbered_triangles(shape.triangles), shared.fans, routes, stops, places
    )
    traces = []
    for index in range(moves):
        own = spans(offsets[index:-1:moves], sizes := np.diff(offsets)[index::moves])
        moved = replace(shape, positions=positions[index + 1])
        blend = _along_polylines(moved, sizes, coordinates.take(own, axis=0), triangles[own], ends, carried)
        traces.append(Traces(sizes, index, rows, blend))
    return traces


def kept(tables: MetricTables, pairs: Located, moved: Floats) -> list[Traces]:
    """The routes of the given shape on each of `moved` [shapes, nodes, 3], pulled taut if across faces."""
    shared, space, every_end = tables.shared, tables.space, np.ascontiguousarray(pairs.ends)
    positions = np.concatenate([shared.shape.positions[None], moved])

    def trace(chunk: slice) -> list[Traces]:
        ends, rows = every_end[chunk], np.arange(chunk.start, chunk.stop)
        routes = shortest_routes(space, pairs.ports, ends, shared.scratches)
        if tables.metric == "surface":
            return _kept_across_faces(shared, positions, routes, ends, pairs.ports, rows)
        sizes, blend = np.diff(routes.offsets), _along_links(routes)
        return [Traces(sizes, index, rows, blend) for index in range(len(moved))]

    chunks = tables.workers.split(len(every_end), _LEAST_CHUNK, _LARGEST_CHUNK)
    return [traces for part in tables.workers.map(trace, chunks) for traces in part]
