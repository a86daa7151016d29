"""The work and memory of smoothing, dilation, regions, isolines and loops, in the units of `costs`."""

import math
from dataclasses import replace

from graphwalks.kernels.arrays import Array

from ..records import MeshRecord
from . import costs
from .costs import LANES, Cost, Options

_WORK_PER_NEIGHBOR = 0.4
_WORK_PER_PRODUCT = 0.003
_WORK_PER_VALUE = 0.2
_WORK_PER_LEVEL_AND_FACE = 0.05
_WORK_PER_ISOLINE_POINT = 20
_ROUTES_PER_LOOP = 100
_POINTS_PER_LINE_POINT = 8
_WORK_PER_ANGLE = 15

_BYTES_PER_VALUE = 48
_BYTES_PER_FACE = 120
_BYTES_PER_NEARBY_VERTEX = 4 * LANES * 4
_BYTES_PER_CELL = 32
_BYTES_PER_LINE_POINT = 300
_BYTES_PER_ANGLE_VERTEX = 700


def _values(count: int) -> Cost:
    return Cost(count * _WORK_PER_VALUE, count * _BYTES_PER_VALUE, chunks=0)


def faces(mesh: MeshRecord) -> Cost:
    """One pass over the triangles."""
    return Cost(mesh.face_count, mesh.face_count * _BYTES_PER_FACE, chunks=0)


def smoothing(mesh: MeshRecord, value_count: int, size: float, options: Options) -> Cost:
    """`size` is the number of vertices that the Gaussian reaches."""
    count, reached = mesh.vertex_count, min(size + LANES, mesh.vertex_count)
    work = count * reached * _WORK_PER_NEIGHBOR
    if options.method not in ("auto", "search"):
        work = costs.neighborhoods(mesh, count, size, options).work
    per_thread = (
        costs.sweep(mesh, options).per_thread + costs.neighborhoods(mesh, LANES, reached, options).memory
    )
    per_thread += reached * (_BYTES_PER_NEARBY_VERTEX + _BYTES_PER_VALUE * value_count / count)
    return (
        Cost(work + value_count * reached * _WORK_PER_PRODUCT, 0, per_thread)
        + _values(value_count)
        + faces(mesh)
    )


def dilation(mesh: MeshRecord, values: Array, options: Options) -> Cost:
    """At most a field for each map."""
    maps, one = (
        math.prod(values.shape[1:]),
        costs.nearest(mesh, mesh.vertex_count, mesh.vertex_count, options),
    )
    return Cost(maps * one.work, 0, one.bytes_on(1), chunks=maps) + _values(values.size)


def regions(mesh: MeshRecord, sizes: Array, reduce: str, options: Options) -> Cost:
    """`sizes` holds each region's number of vertices."""
    count, total = len(sizes), int(sizes.sum())
    if reduce == "min" and options.method != "walk":
        work = count * costs.sweep(mesh, options).work
    elif reduce == "center":  # The sweeps inside a region stop early, unless it is scattered.
        work = sum(
            costs.matrix(mesh, size, size, options).work * min(8 * size / total, 1) for size in sizes.tolist()
        )
        work += costs.matrix(mesh, count, count, options).work
    else:
        work = costs.matrix(mesh, total, total, options).work
    per_thread = costs.matrix(mesh, LANES, total, options).bytes_on(1)
    return Cost(work, count * count * _BYTES_PER_CELL, per_thread) + _values(mesh.vertex_count)


def isolines(mesh: MeshRecord, levels: int) -> Cost:
    points = 4 * math.sqrt(mesh.face_count)
    work = levels * (mesh.face_count * _WORK_PER_LEVEL_AND_FACE + points * _WORK_PER_ISOLINE_POINT)
    per_level = Cost(work, 0, mesh.face_count * _BYTES_PER_FACE, _BYTES_PER_LINE_POINT, levels)
    return per_level + _values(mesh.vertex_count)


def loop(mesh: MeshRecord, locations: int, options: Options) -> Cost:
    legs = costs.paths(mesh, locations, options)
    return replace(
        legs, work=legs.work + costs.routes(mesh, _ROUTES_PER_LOOP, options).work, chunks=1
    ) + faces(mesh)


def lines(mesh: MeshRecord, points: int, targets: int, options: Options) -> Cost:
    """A line stands for several places on each segment, and for more where a segment is long."""
    places = points * _POINTS_PER_LINE_POINT
    each = costs.points(_POINTS_PER_LINE_POINT).memory
    return replace(
        costs.nearest(mesh, places, targets, options) + costs.points(places), per_item=each
    ) + costs.indexing(mesh)


def angles(mesh: MeshRecord, neighborhoods: Cost) -> Cost:
    """What `polar` adds to the cost of neighbourhoods."""
    per_thread = neighborhoods.per_thread + mesh.vertex_count * _BYTES_PER_ANGLE_VERTEX
    return Cost(neighborhoods.work * _WORK_PER_ANGLE, neighborhoods.memory, per_thread) + faces(mesh)
