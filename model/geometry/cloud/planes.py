"""The tangent plane at each point of a cloud, undisturbed by another sheet nearby."""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Floats, Ints
from ...kernels.compiled import inlined, kernel
from ...kernels.vectors import at, cross, dot, minus, moved, put
from ..graph import Graph, separation
from .nearest import TIE, first

# How many nearest neighbours propose planes, vote on them, and share their own.
_PROPOSERS = 7
_VOTERS = 16
_PEERS = 6
# The sine of the angle to a plane at which a neighbour's vote for it is halved.
_HALF_VOTE = 0.25
# Directions with a smaller sine between them span no plane.
_PARALLEL = 0.21
# Nor do those whose second spread is a smaller share of their first.
_THINNEST = 0.1
# A point lies inside a sheet if neighbours less steep than this leave no wider gap around it than that.
_IN_PLANE = 0.51
_WIDEST_GAP = np.radians(160)
# The cosine above which two planes are alike.
_ALIKE = 0.7
_ZERO = (0.0, 0.0, 0.0)


class Planes(NamedTuple):
    normals: Floats
    """[points, 3], of either sign; zero where the neighbours show no sheet."""
    roughness: Floats
    """[points], how far points typically lie off their planes here."""
    fans: Floats
    """[points], the distance within which neighbours enclose a point in its plane; infinite at a rim."""


@inlined
def rise(positions: Floats, normals: Floats, point: int, other: int) -> float:
    """How far `other` lies off the plane of `point`."""
    return abs(dot(at(normals, point), minus(at(positions, other), at(positions, point))))


def fit_planes(positions: Floats, nearest: Ints) -> Planes:
    normals = _agree(positions, nearest, _vote(positions, nearest))
    fans = _fans(positions, nearest, normals)
    _forget_unfounded(positions, nearest, normals, fans)
    return Planes(normals, _roughness(positions, nearest, normals), fans)


def refit_planes(positions: Floats, planes: Planes, adjacency: Graph) -> Planes:
    """Once the points adjacent on the same sheet are known, least squares over them fits better."""
    spreads, axes = np.linalg.eigh(_scatters(positions, adjacency))
    spans_a_plane = spreads[:, 1] > _THINNEST * spreads[:, 2]
    return planes._replace(normals=np.where(spans_a_plane[:, None], axes[:, :, 0], planes.normals))


@kernel
def _scatters(positions: Floats, graph: Graph) -> Floats:
    """[points, 3, 3], of the directions of each point's links."""
    scatters = np.zeros((len(positions), 3, 3))
    for point in range(len(positions)):
        for link in range(graph.offsets[point], graph.offsets[point + 1]):
            step = minus(at(positions, graph.neighbors[link]), at(positions, point))
            square = dot(step, step)
            for row in range(3 if square else 0):
                for column in range(3):
                    scatters[point, row, column] += step[row] * step[column] / square
    return scatters


@kernel
def _vote(positions: Floats, nearest: Ints) -> Floats:
    """Of the planes through a point and two near neighbours, the one that holds most others.

    Least squares would tilt towards a second sheet; here its points simply do not vote.
    """
    normals = np.zeros((len(positions), 3))
    rays, weights = np.empty((nearest.shape[1], 3)), np.empty(nearest.shape[1])
    for point in range(len(positions)):
        voters = first(positions, nearest, point, _VOTERS)
        for rank, other in enumerate(voters):
            length = separation(positions, point, other)
            weights[rank] = 1 / length if length else 0.0
            put(rays, rank, moved(_ZERO, minus(at(positions, other), at(positions, point)), weights[rank]))
        best = 0.0
        for one in range(len(first(positions, nearest, point, _PROPOSERS))):
            for two in range(one):
                across = cross(at(rays, one), at(rays, two))
                sine = np.sqrt(dot(across, across))
                if sine < _PARALLEL:
                    continue
                normal, votes = moved(_ZERO, across, 1 / sine), 0.0
                for rank in range(len(voters)):
                    slope = dot(normal, at(rays, rank)) * (1 / _HALF_VOTE)
                    votes += weights[rank] / (1 + slope * slope)
                if votes > best * (1 + TIE):
                    best = votes
                    put(normals, point, normal)
    return normals


@kernel
def _agree(positions: Floats, nearest: Ints, normals: Floats) -> Floats:
    """Turn each normal towards the main axis of its peers' normals, by power iteration."""
    agreed = np.empty_like(normals)
    for point in range(len(positions)):
        peers = first(positions, nearest, point, _PEERS)
        own = normal = at(normals, point)
        for _ in range(3):
            total = moved(_ZERO, own, dot(normal, own))
            for peer in peers:
                total = moved(total, at(normals, peer), dot(normal, at(normals, peer)))
            size = np.sqrt(dot(total, total))
            normal = moved(_ZERO, total, 1 / size if size else 0.0)
        put(agreed, point, normal)
    return agreed


@inlined
def _widest_gap(angles: Floats) -> float:
    _sort(angles)
    widest = angles[0] + 2 * np.pi - angles[-1]
    for rank in range(1, len(angles)):
        widest = max(widest, angles[rank] - angles[rank - 1])
    return widest


@kernel
def _fans(positions: Floats, nearest: Ints, normals: Floats) -> Floats:
    fans, angles = np.full(len(positions), np.inf), np.empty(nearest.shape[1])
    for point in range(len(positions)):
        count, start, normal = 0, _ZERO, at(normals, point)
        for other in first(positions, nearest, point, _VOTERS):
            length = separation(positions, point, other)
            if rise(positions, normals, point, other) < _IN_PLANE * length:
                flat = cross(normal, minus(at(positions, other), at(positions, point)))
                start = start if count else flat
                angles[count] = np.arctan2(dot(cross(start, flat), normal), dot(start, flat))
                count += 1
                if _widest_gap(angles[:count]) < _WIDEST_GAP:
                    fans[point] = length
                    break
    return fans


@kernel
def _forget_unfounded(positions: Floats, nearest: Ints, normals: Floats, fans: Floats) -> None:
    """Keep a plane only near a point that neighbours enclose in a like one.

    A ring of points around a limb lies in a plane too, but the surface runs across that plane.
    """
    for point in range(len(positions)):
        founded = fans[point] < np.inf
        for peer in first(positions, nearest, point, _PEERS):
            founded |= fans[peer] < np.inf and abs(dot(at(normals, point), at(normals, peer))) > _ALIKE
        if not founded:
            put(normals, point, _ZERO)


@inlined
def _sort(values: Floats) -> None:
    """By insertion, which for so few is fastest and allocates nothing."""
    for end in range(1, len(values)):
        place = end
        while place and values[place - 1] > values[place]:
            values[place - 1], values[place] = values[place], values[place - 1]
            place -= 1


@inlined
def _lower_median(values: Floats) -> float:
    _sort(values)
    return values[(len(values) - 1) // 2] if len(values) else 0.0


@kernel
def _roughness(positions: Floats, nearest: Ints, normals: Floats) -> Floats:
    """Medians of medians, which neither a second sheet nor one bad plane can raise."""
    own, shared, values = np.empty(len(positions)), np.empty(len(positions)), np.empty(nearest.shape[1])
    for point in range(len(positions)):
        peers = first(positions, nearest, point, _PEERS)
        for rank, peer in enumerate(peers):
            values[rank] = rise(positions, normals, point, peer)
        own[point] = _lower_median(values[: len(peers)])
    for point in range(len(positions)):
        peers = first(positions, nearest, point, _VOTERS)
        for rank, peer in enumerate(peers):
            values[rank] = own[peer]
        shared[point] = _lower_median(values[: len(peers)])
    return shared
