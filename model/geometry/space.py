"""A metric as kernels see it: a graph in space, with its anchors."""

from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Floats, Ints
from ..kernels.compiled import inlined, routine
from ..kernels.vectors import magnitude, minus
from .anchors import Anchors, goal_of, lower_bound
from .graph import Graph
from .ports import Ports, place, port, port_count


class Space(NamedTuple):
    graph: Graph
    anchors: Anchors
    components: Ints
    positions: Floats
    stretch: float
    """No route is shorter than this times the straight line: 1, or the least cost."""


@inlined
def connected(space: Space, ports: Ports, ends: Ints) -> bool:
    return space.components[port(ports, ends[0], 0)[0]] == space.components[port(ports, ends[1], 0)[0]]


@routine
def bound_between(space: Space, ports: Ports, ends: Ints) -> float:
    """A lower bound on every route between two connected ends."""
    goal, bound = goal_of(space.anchors, ports, ends[1]), np.inf
    for index in range(port_count(ports, ends[0])):
        node, length = port(ports, ends[0], index)
        bound = min(bound, length + lower_bound(space.anchors, node, goal))
    straight = magnitude(
        minus(place(space.positions, ports, ends[0]), place(space.positions, ports, ends[1]))
    )
    return max(bound, straight * space.stretch)
