"""The lines along which values per vertex equal a level."""

from itertools import pairwise

import numpy as np

from ..geometry.measures.contours import trace_level
from ..geometry.shape import Shape
from ..kernels.arrays import Array, Floats
from ..measure_results import Isoline
from ..tables.shared import Tables
from ..work import check_size
from .node_values import node_means


def _lines_at(shape: Shape, values: Floats, level: float) -> list[Isoline]:
    offsets, sides, crossed = trace_level(shape.triangles, values, level)
    first, second = (
        shape.triangles.corners[sides],
        shape.triangles.corners[sides - sides % 3 + (sides + 1) % 3],
    )
    # From the higher end, so that both triangles of an edge, and all edges of a node, give the same point.
    high = np.where(values[first] >= level, first, second)
    low = first + second - high
    shares = (values[high] - level) / (values[high] - values[low])
    points = shape.positions[high] + shares[:, None] * (shape.positions[low] - shape.positions[high])
    steps = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1)
    lines = []
    for start, stop in pairwise(offsets.tolist()):
        ends = start + 1 + np.flatnonzero(steps[start + 1 : stop])
        if len(ends):
            line = points[np.concatenate([[start], ends])]
            closed = bool(high[start] == high[stop - 1] and (line[0] == line[-1]).all())
            lines.append(
                Isoline(level, closed, line, shape.triangles.faces[crossed[ends]], float(steps[ends].sum()))
            )
    return sorted(lines, key=lambda line: -line.length)


def isolines(shared: Tables, values: Array, levels: Floats) -> list[Isoline]:
    shape = shared.shape
    at_nodes = node_means(shape, values.astype(np.float64))
    lines: list[Isoline] = []
    size = 0
    for found in shared.workers.map(lambda level: _lines_at(shape, at_nodes, level), levels.tolist()):
        size += sum(len(line.points) for line in found)
        check_size(size)
        lines += found
    return lines
