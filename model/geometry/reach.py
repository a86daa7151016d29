"""The welding distance, or *reach*, of each boundary node: wide enough for rounding, narrower than detail."""

from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Array, Flags, Floats, Ints
from .graph import build_graph, label_components, separations
from .triangles import Triangles, corners_from

_MOST_STRETCH = 50
"""Beside slivers the local edge length is at most this times the shortest edge, however long the others."""
_SINGLE_ROUNDING, _DOUBLE_ROUNDING = 2.0**-22, 2.0**-50
"""A few units in the last place of a coordinate, as shares of the largest."""
_PARALLEL = 1.99
"""The least length of the sum of two unit vectors that point the same way."""


def groups_of(count: int, tails: Ints, heads: Ints) -> Ints:
    """A number from 0 up for each of `count` things, shared by those that the pairs join."""
    return label_components(build_graph(count, [(tails, heads, np.zeros(len(tails)))]))


def least_by(groups: Array, values: Floats, count: int) -> Floats:
    """The least value of each group, or inf."""
    least = np.full(count, np.inf)
    np.minimum.at(least, groups, values)
    return least


def open_sides(triangles: Triangles) -> Flags:
    """The sides on the boundary."""
    return triangles.mates == np.arange(len(triangles.mates), dtype=np.int32)


class Reach(NamedTuple):
    distance: Floats
    """How far from a node another node or an edge may lie, and join it."""
    detail: Floats
    """The length of the smallest real thing at a node: its shortest edge, or the slit that it borders."""


class Rim:
    """Some nodes on the boundary or on its closed seams, numbered from 0, with the edges at them."""

    def __init__(self, positions: Floats, triangles: Triangles, nodes: Ints, share: float) -> None:
        self.points, self.share = positions[nodes], share
        number = np.full(len(positions), -1, np.int32)
        number[nodes] = np.arange(len(nodes), dtype=np.int32)
        sides = np.flatnonzero((number >= 0).take(triangles.corners))
        starts, ends, others = np.ascontiguousarray(corners_from(triangles, sides).T)
        lengths = separations(positions, starts, ends)
        self._owners = np.tile(number[starts], 2)
        self._lengths = np.concatenate([lengths, separations(positions, starts, others)])
        is_open = (triangles.mates[sides] == sides) & (number[ends] >= 0)
        self.starts, self.ends = number[starts[is_open]], number[ends[is_open]]
        self._open_lengths = lengths[is_open]
        total = np.bincount(self._owners, self._lengths, len(nodes))
        self.widest = share * total / np.bincount(self._owners, minlength=len(nodes)).clip(1)
        """No node's reach is more than this share of its mean edge length."""
        self._magnitudes = np.abs(self.points).max(axis=1)

    def reach(self, noise: Floats) -> Reach:
        """`noise` is how far apart copies of a point lie around each node. No real edge is that short."""
        noise = np.maximum(noise, _DOUBLE_ROUNDING * np.maximum(self._magnitudes, self.widest / self.share))
        is_real = self._lengths > noise[self._owners]
        shortest = least_by(self._owners[is_real], self._lengths[is_real], len(self.points))
        rounding = np.maximum(noise, _SINGLE_ROUNDING * self._magnitudes)
        detail = np.minimum(shortest, self._slit_widths(rounding))
        beside_slivers = np.maximum(self.share * _MOST_STRETCH * shortest, rounding)
        return Reach(np.minimum(np.minimum(self.widest, beside_slivers), detail / 2), detail)

    def _slit_widths(self, noise: Floats) -> Floats:
        """The narrowest slit on each node's boundary loop, of those that could be taken for a seam.

        Unlike a seam, such a slit has an end: very short edges, at which the boundary turns back.
        """
        starts, ends, lengths, count = self.starts, self.ends, self._open_lengths, len(self.points)
        is_short = lengths <= np.maximum(self.widest[starts], self.widest[ends]) * 2
        is_end = is_short & (lengths > noise[starts])
        if not is_end.any():
            return np.full(count, np.inf)
        runs = groups_of(count, starts[is_short], ends[is_short])
        widths = np.bincount(runs[starts[is_end]], lengths[is_end], count)
        starts, ends = starts[~is_short], ends[~is_short]
        directions = (self.points[ends] - self.points[starts]) / lengths[~is_short, None]
        headings = np.zeros((count, 3))
        np.add.at(headings, runs[starts], directions)
        np.add.at(headings, runs[ends], -directions)
        turns_back = (np.linalg.norm(headings, axis=1) > _PARALLEL) & (widths > 0)
        loops = groups_of(count, self.starts, self.ends)
        return least_by(loops, np.where(turns_back, widths, np.inf)[runs], count)[loops]
