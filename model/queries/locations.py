"""From the vertices and points that a user names to the ends that kernels take."""

from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ..errors import InvalidQueryError
from ..geometry.faces.shortcuts import ports_of
from ..geometry.measures.link_costs import costed_ports
from ..geometry.ports import NO_PORTS, Ports
from ..inputs.arguments import as_array, entry, vertex_list, vertex_numbers
from ..kernels.arrays import Array, Floats, Ints, Longs
from ..results import Point
from ..tables.metric import MetricTables
from ..tables.shared import Tables


class Located(NamedTuple):
    """Locations of any array shape."""

    ends: Ints
    vertices: Ints
    """As they were asked; for a point, its nearest vertex, or -1 inside a face."""
    snaps: Floats
    ports: Ports

    def at(self, index: Longs | slice) -> "Located":
        return Located(self.ends[index], self.vertices[index], self.snaps[index], self.ports)


def as_locations(values: Any, name: str) -> Array:
    """An array of vertex numbers, or of objects if there are points among them."""
    return as_array(values, name, InvalidQueryError)


def location_list(values: Any, name: str, vertex_count: int) -> Array:
    locations = vertex_list(values, vertex_count, name, InvalidQueryError)
    if locations.ndim > 1:
        raise InvalidQueryError(f"`{name}` must be a flat list. Write a point as graphwalks.Point(x, y, z).")
    return locations.reshape(-1)


def point_ports(shared: Tables, triangles: Ints, places: Floats) -> Ports:
    """The links from points in their triangles to the nodes that they see."""
    shape = shared.shape
    if shared.costs is not None:
        return costed_ports(shape, shared.costs, triangles, places)
    return ports_of(shape, triangles, places)


def _snap(tables: MetricTables, points: Floats, named: Callable[[int], str]) -> Located:
    """`named` gives the words for the argument that holds a row of `points`."""
    shared, shape = tables.shared, tables.shared.shape
    if not len(shared.used_nodes):
        raise InvalidQueryError("Nothing of this shape is left for a point to lie on. Name a vertex.")
    low, high = shared.bounds
    size = float(np.linalg.norm(high - low))

    def refuse(wrong: Array) -> None:
        if wrong.any():
            raise InvalidQueryError(
                f"The point {points[wrong][0].tolist()} in {named(int(wrong.argmax()))} is further from the "
                f"shape than the shape is large ({size:g}). Check its units and its coordinate system."
            )

    refuse(~((points >= low - size) & (points <= high + size)).all(axis=1))
    if tables.metric != "surface":
        snaps, nearest = shared.node_tree.query(points)
        nodes = shared.used_nodes[nearest]
        located = Located(nodes, shape.vertex_of[nodes], snaps, NO_PORTS)
    else:
        triangles, places = shared.locator.nearest(points)
        ports = point_ports(shared, triangles, places)
        ends = ~np.arange(len(points), dtype=np.int32)
        located = Located(ends, np.full_like(ends, -1), np.linalg.norm(places - points, axis=1), ports)
    refuse(located.snaps > size)
    return located


def _coordinates(point: Point) -> tuple[float, float, float]:
    return point.x, point.y, 0.0 if point.z is None else point.z


def _is_finite(point: Point) -> bool:
    return all(isinstance(value, Real) and abs(value) < np.inf for value in _coordinates(point))


def locate(tables: MetricTables, locations: Array, name: str) -> Located:
    node_of = tables.shared.shape.node_of
    if locations.dtype != object:
        vertices = vertex_numbers(locations, len(node_of), name, InvalidQueryError)
        return Located(node_of.take(vertices), vertices, np.zeros(vertices.shape), NO_PORTS)

    is_point = np.array([isinstance(item, Point) for item in locations.flat], bool).reshape(locations.shape)
    numbers = as_array(np.where(is_point, 0, locations).tolist(), name, InvalidQueryError)
    vertices = vertex_numbers(numbers, len(node_of), name, InvalidQueryError)
    located = Located(node_of[vertices], vertices, np.zeros(vertices.shape), NO_PORTS)
    if not is_point.any():
        return located
    asked = locations[is_point]
    points = as_array([_coordinates(point) for point in asked], name, InvalidQueryError)
    places = np.flatnonzero(is_point)
    if points.dtype.kind not in "iuf" or points.ndim != 2 or not np.isfinite(points).all():
        wrong = next((place for place in places.tolist() if not _is_finite(locations.flat[place])), 0)
        raise InvalidQueryError(
            f"A point in {entry(name, locations.shape, wrong)} has a coordinate that is not a finite number."
        )
    points, in_plan = points.astype(np.float64), np.array([point.z is None for point in asked])
    if in_plan.any() and not tables.shared.definition.terrain:
        raise InvalidQueryError(
            f"A point in {entry(name, locations.shape, places[in_plan][0])} needs x, y and z. "
            "x and y alone do only on a terrain."
        )
    if in_plan.any():
        points[in_plan, 2] = tables.shared.heights.at(points[in_plan, :2])
    distinct, firsts, rows = np.unique(points, axis=0, return_index=True, return_inverse=True)
    snapped = _snap(tables, distinct, lambda row: entry(name, locations.shape, places[firsts[row]]))
    snapped = snapped.at(rows.ravel())
    located.ends[is_point], located.vertices[is_point], located.snaps[is_point] = snapped[:3]
    return located._replace(ports=snapped.ports)


def locate_both(tables: MetricTables, sources: Array, targets: Array) -> tuple[Located, Located]:
    """Two lists with their ports in common."""
    if object not in (sources.dtype, targets.dtype):
        return locate(tables, sources, "sources"), locate(tables, targets, "targets")
    both = locate(tables, np.concatenate([sources.astype(object), targets.astype(object)]), "locations")
    return both.at(slice(len(sources))), both.at(slice(len(sources), None))


def pair_up(sources: Located, rows: Longs, targets: Located, columns: Longs) -> Located:
    """The pairs `sources[rows[i]], targets[columns[i]]`, from two lists with their ports in common."""
    ends = np.column_stack([sources.ends[rows], targets.ends[columns]])
    vertices = np.column_stack([sources.vertices[rows], targets.vertices[columns]])
    snaps = np.column_stack([sources.snaps[rows], targets.snaps[columns]])
    return Located(ends, vertices, snaps, sources.ports if len(sources.ports.points) else targets.ports)
