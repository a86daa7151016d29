"""The angle at its source of each member of a neighbourhood."""

import numpy as np

from ..geometry.measures.frames import angles_in, cloud_normals, frames_of, node_normals, triangle_normals
from ..geometry.measures.unrolling import unrolled_angles
from ..kernels.arrays import Floats, Ints, Longs, offsets_of
from ..measure_results import PolarNeighborhoods
from ..results import Neighborhoods
from ..tables.metric import MetricTables
from ..tables.shared import Tables
from .locations import Located

_LEAST_CHUNK, _LARGEST_CHUNK = 8, 256
_SURPLUS = 1.25
"""Exact distances rank the nodes a little otherwise, so the exact search goes this much further."""
_ROUNDING = 1e-9


def _mesh_frames(shared: Tables, sources: Located) -> Floats:
    normals, inside = np.empty((len(sources.ends), 3)), sources.ends < 0
    normals[inside] = triangle_normals(shared.shape, sources.ports.triangles[~sources.ends[inside]])
    normals[~inside] = node_normals(shared.shape, shared.fans, sources.ends[~inside])
    return frames_of(normals)


def _on_mesh(
    shared: Tables, sources: Located, sizes: Longs, nodes: Ints, radius: float
) -> tuple[Floats, Floats]:
    """The direction in which the exact geodesic sets out: that of a link may be several degrees off."""
    node_count, frames = len(shared.shape.positions), _mesh_frames(shared, sources)
    angles, rows = np.zeros(len(nodes)), np.repeat(np.arange(len(sizes)), sizes)
    waiting = np.flatnonzero(nodes != sources.ends[rows])
    count = int(_SURPLUS * sizes.max()) + 1
    while len(waiting):
        asked = np.unique(rows[waiting])
        balls = shared.exact.balls(sources.ends[asked], sources.ports, radius, min(count, node_count), True)
        keys = np.append(asked.repeat(balls.sizes) * node_count + balls.nodes, len(sizes) * node_count)
        order, wanted = np.argsort(keys), rows[waiting] * node_count + nodes[waiting]
        found = order[np.searchsorted(keys[order], wanted)]
        is_found = keys[found] == wanted
        members, found = waiting[is_found], found[is_found]
        members, found = members[balls.triangles[found] >= 0], found[balls.triangles[found] >= 0]
        normals = triangle_normals(shared.shape, balls.triangles[found])
        angles[members] = angles_in(frames[rows[members]], normals, balls.directions[found])
        waiting = waiting[~is_found] if count < node_count or radius < np.inf else waiting[:0]
        count, radius = 2 * count, np.inf
    return angles, frames


def _on_cloud(shared: Tables, sources: Located, sizes: Longs, nodes: Ints) -> tuple[Floats, Floats]:
    graph, positions = shared.edge_graph, shared.shape.positions
    distinct, places = np.unique(np.concatenate([sources.ends, nodes]), return_inverse=True)
    normals = cloud_normals(positions, graph, distinct)[places]
    frames = frames_of(normals[: len(sizes)])
    with shared.scratches.borrow() as scratch:
        angles = unrolled_angles(
            graph, positions, offsets_of(sizes), nodes, normals[len(sizes) :], frames, scratch
        )
    return angles, frames


def with_angles(tables: MetricTables, sources: Located, near: Neighborhoods) -> PolarNeighborhoods:
    shared, node_of = tables.shared, tables.shared.shape.node_of
    angles, frames = np.empty(len(near.vertices)), np.empty((len(sources.ends), 3, 3))
    are_lengths = tables.metric != "hops" and shared.costs is None

    def fill(rows: slice) -> None:
        members, sizes = (
            slice(*near.indptr[[rows.start, rows.stop]]),
            np.diff(near.indptr[rows.start : rows.stop + 1]),
        )
        nodes = node_of[near.vertices[members]]
        if len(shared.definition.faces):
            radius = near.distances[members].max(initial=0) * (1 + _ROUNDING) if are_lengths else np.inf
            angles[members], frames[rows] = _on_mesh(shared, sources.at(rows), sizes, nodes, radius)
        else:
            angles[members], frames[rows] = _on_cloud(shared, sources.at(rows), sizes, nodes)

    list(tables.workers.map(fill, tables.workers.split(len(sources.ends), _LEAST_CHUNK, _LARGEST_CHUNK)))
    return PolarNeighborhoods(*near, angles, frames)
