"""How points inside faces are joined to a graph.

An *end* of a query is a node's number, or `~row` for a row of the ports.
"""

from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Floats, Indices, Ints
from ..kernels.compiled import inlined, signed
from ..kernels.vectors import Vector, at


class Ports(NamedTuple):
    """A row for each point, with one-way links, laid out as in a `Graph`, to the nodes that it sees."""

    offsets: Indices
    neighbors: Indices
    lengths: Floats
    points: Floats
    """[rows, 3]"""
    triangles: Ints


NO_PORTS = Ports(
    np.zeros(1, np.uint32), np.empty(0, np.uint32), np.empty(0), np.empty((0, 3)), np.empty(0, np.int32)
)


@inlined
def port_count(ports: Ports, end: int) -> int:
    return 1 if end >= 0 else signed(ports.offsets[~end + 1]) - signed(ports.offsets[~end])


@inlined
def port(ports: Ports, end: int, index: int) -> tuple[int, float]:
    """One of the nodes through which an end is reached, and its distance from the end."""
    if end >= 0:
        return signed(end), 0.0
    link = ports.offsets[~end] + index
    return signed(ports.neighbors[link]), ports.lengths[link]


@inlined
def place(positions: Floats, ports: Ports, end: int) -> Vector:
    return at(positions, end) if end >= 0 else at(ports.points, ~end)
