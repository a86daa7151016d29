"""Solved routes as the `Path` results that users get."""

from collections.abc import Sequence
from typing import Literal, overload

import numpy as np

from ..geometry.ports import NO_PORTS
from ..geometry.routes import Routes
from ..geometry.shape import Shape
from ..inputs.options import Options
from ..kernels.arrays import Floats
from ..lazy import is_built
from ..results import Path
from ..tables.metric import MetricTables
from ..work import check_size, checkpoint
from .locations import Located
from .routing import Solved, solve, solve_chunk


class Paths(Sequence[Path]):
    """Paths in request order. They are held as a few flat arrays, and each is unpacked when it is read."""

    def __init__(self, tables: MetricTables, pairs: Located, options: Options) -> None:
        self._shape, self._has_costs, self._pairs = tables.shared.shape, tables.has_costs, pairs
        self._is_exact = options.method == "exact"
        self._chunks: list[Solved] = []
        size = 0
        for chunk in solve(tables, pairs, options):
            size += len(chunk.lines.nodes if isinstance(chunk.lines, Routes) else chunk.lines.points)
            check_size(size)
            self._chunks.append(chunk)

    def __len__(self) -> int:
        return len(self._pairs.ends)

    def __repr__(self) -> str:
        return f"<{len(self)} paths>"

    @overload
    def __getitem__(self, index: int) -> Path: ...
    @overload
    def __getitem__(self, index: slice) -> list[Path]: ...
    def __getitem__(self, index: int | slice) -> Path | list[Path]:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        index = range(len(self))[index]
        chunk, row = divmod(index, len(self._chunks[0].excess))
        source, target = self._pairs.vertices[index].tolist()
        snap = max(self._pairs.snaps[index].tolist())
        path = _unpacked(self._shape, self._has_costs, self._chunks[chunk], row, source, target, snap)
        return path._replace(method="exact") if self._is_exact else path


def _unpacked(
    shape: Shape, has_costs: bool, solved: Solved, row: int, source: int, target: int, snap: float
) -> Path:
    lines, excess, searched = solved
    length, vertices, faces, cost = lines.lengths.item(row), None, None, None
    if isinstance(lines, Routes):
        nodes = lines.nodes[lines.offsets.item(row) : lines.offsets.item(row + 1)]
        if len(nodes) == 1 and source != target:  # welded into one node
            nodes = nodes.repeat(2)
        points, vertices = shape.positions.take(nodes, axis=0), shape.vertex_of.take(nodes)
        if len(nodes):
            vertices[0], vertices[-1] = source, target
    else:
        start, stop = lines.starts.item(row), lines.stops.item(row)
        points, faces = lines.points[start:stop].copy(), lines.faces[start : max(stop - 1, start)].copy()
    if has_costs:
        length, cost = _length_of(points), length
    arrived = len(points) > 0
    method: Literal["search", "walk"] = "search" if searched.item(row) else "walk"
    return Path(
        length, points, vertices, faces, method, arrived, excess.item(row) if arrived else None, snap, cost
    )


def path_between(tables: MetricTables, source: object, target: object, options: Options) -> Path | None:
    """One path between two plain vertex numbers on prepared tables, spared the steps that a batch needs.

    `None` leaves the request to `Paths`.
    """
    if type(source) is not int or type(target) is not int or options.method not in ("auto", "search", "walk"):
        return None
    if not is_built(tables, "space") or tables.engine.gpu:
        return None
    shape = tables.shared.shape
    if not (0 <= source < len(shape.node_of) and 0 <= target < len(shape.node_of)):
        return None
    checkpoint()
    ends = np.empty((1, 2), np.int32)
    ends[0, 0], ends[0, 1] = shape.node_of.item(source), shape.node_of.item(target)
    solved = solve_chunk(tables, tables.space, NO_PORTS, ends, options)
    path = _unpacked(shape, tables.has_costs, solved, 0, source, target, 0.0)
    check_size(len(path.points))
    return path


def _length_of(points: Floats) -> float:
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum()) if len(points) else np.inf


def joined(legs: Sequence[Path]) -> Path:
    """One path of legs that each start where the last ended."""
    snap_distance = max(leg.snap_distance for leg in legs)
    for leg in legs:
        if not leg.arrived:
            return leg._replace(snap_distance=snap_distance)
    first = legs[0]
    measures = np.array([leg.length if leg.cost is None else leg.cost for leg in legs])
    bounds = np.array([leg.route_bound for leg in legs])
    least = (measures / (1 + bounds)).sum()
    vertices = [leg.vertices[bool(index) :] for index, leg in enumerate(legs) if leg.vertices is not None]
    faces = [leg.faces for leg in legs if leg.faces is not None]
    return Path(
        length=sum(leg.length for leg in legs),
        points=np.concatenate([first.points[:1], *(leg.points[1:] for leg in legs)]),
        vertices=np.concatenate(vertices) if vertices else None,
        faces=np.concatenate(faces) if faces else None,
        method=next((leg.method for leg in legs if leg.method != "walk"), "walk"),
        arrived=True,
        route_bound=float(np.clip(measures.sum() / least - 1, 0, bounds.max())) if least else 0.0,
        snap_distance=snap_distance,
        cost=None if first.cost is None else float(measures.sum()),
    )
