"""What a user says a shape is, checked and in one canonical form."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from hashlib import sha256
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..errors import InvalidGeometryError, LimitExceededError
from ..kernels.arrays import Array, Arrays, Floats, Ints
from ..lazy import lazy
from ..results import Metric
from .arguments import as_array, reals, vertex_list, vertex_numbers, vertex_values
from .objects import unpack
from .terrain import terrain_faces

MAX_NEIGHBORS = 128
MAX_VERTICES, MAX_FACES = 2**26, 2**28
"""Kernels number nodes in 27 bits, and the six ways into a triangle in 31."""
_LARGEST = 1e30
"""For coordinates and costs; products of a few such numbers still fit a float."""
_SMALLEST = 1e-60
"""For a shape's size. Unfolding takes the fourth power of an edge, which must not round to 0."""


def checked_vertices(values: Any) -> Floats:
    vertices = reals(values, "vertices")
    if vertices.shape[1:] == (2,):
        vertices = np.pad(vertices, ((0, 0), (0, 1)))
    if vertices.ndim != 2 or vertices.shape[1] != 3 or not len(vertices):
        raise InvalidGeometryError(f"`vertices` must be one or more rows of x, y, z, not {vertices.shape}.")
    if len(vertices) > MAX_VERTICES:
        raise LimitExceededError(f"A shape may have {MAX_VERTICES:,} vertices. Split or simplify this one.")
    if not (vertices.max() <= _LARGEST and vertices.min() >= -_LARGEST):
        wrong = np.flatnonzero(~(np.abs(vertices) <= _LARGEST).all(axis=1))[0]
        raise InvalidGeometryError(
            f"Vertex {wrong} is at {vertices[wrong].tolist()}. "
            f"Coordinates must be finite and within ±{_LARGEST:g}."
        )
    near = vertices[:: max(len(vertices) // 64, 1)]  # nearly always enough to tell
    if np.ptp(near, axis=0).max() < _SMALLEST and 0 < (size := np.ptp(vertices, axis=0).max()) < _SMALLEST:
        raise InvalidGeometryError(f"The shape is {size:g} across. Scale it up to {_SMALLEST:g} or more.")
    return vertices


def _faces(values: Any, vertex_count: int) -> Ints:
    faces = as_array([] if values is None else values, "faces")
    if faces.size and (faces.ndim != 2 or faces.shape[1] != 3):
        raise InvalidGeometryError(f"`faces` must be rows of three or four vertices, not {faces.shape}.")
    if faces.size > 3 * MAX_FACES:
        raise LimitExceededError(f"A shape may have {MAX_FACES:,} faces. Split or simplify this one.")
    return vertex_numbers(faces, vertex_count, "faces", InvalidGeometryError).reshape(-1, 3)


def _vertex_set(values: Any, count: int, name: str) -> Ints | None:
    if values is None:
        return None
    numbers = vertex_list(values, count, name, InvalidGeometryError)
    return np.unique(vertex_numbers(numbers, count, name, InvalidGeometryError)) if numbers.size else None


@dataclass(frozen=True)
class Definition:
    vertices: Floats
    faces: Ints
    weld: float | None
    neighbors: int | None
    max_link: float | None
    avoid: Ints | None = None
    cost: Floats | None = None
    unused: Ints | None = None
    """Points that keep their numbers but are no part of a cloud."""
    terrain: bool | None = None
    """True or None, since only what is set counts toward the id."""

    @classmethod
    def checked(
        cls,
        vertices: Any,
        faces: Any,
        weld: Any,
        neighbors: Any,
        max_link: Any,
        unused: Any = None,
        terrain: Any = False,
    ) -> "Definition":
        vertices, faces = unpack(vertices, faces)
        vertices = checked_vertices(vertices)
        faces = _faces(faces, len(vertices))
        if weld is not None and not (isinstance(weld, Real) and 0 <= float(weld) < 1):
            raise InvalidGeometryError(
                f"`weld` is a share of the edge length, from 0 to below 1, not {weld!r}."
            )
        if neighbors is not None and not (
            isinstance(neighbors, Integral) and 1 <= int(neighbors) <= MAX_NEIGHBORS
        ):
            raise InvalidGeometryError(f"`neighbors` must be from 1 to {MAX_NEIGHBORS}, not {neighbors!r}.")
        if max_link is not None and not (isinstance(max_link, Real) and 0 < float(max_link) < np.inf):
            raise InvalidGeometryError(f"`max_link` must be a length above 0, not {max_link!r}.")
        unused = _vertex_set(unused, len(vertices), "unused")
        if unused is not None and len(unused) == len(vertices):
            raise InvalidGeometryError("Every point of this cloud is unused.")
        if not (terrain is None or isinstance(terrain, bool | np.bool_)):
            raise InvalidGeometryError(f"`terrain` must be True or False, not {terrain!r}.")
        if len(faces) and unused is not None:
            raise InvalidGeometryError("`unused` applies to point clouds. On a mesh, use `avoid`.")
        if terrain:
            longest = None if max_link is None else float(max_link)
            faces, unused, max_link = terrain_faces(vertices, faces, unused, longest), None, None
        vertices.flags.writeable = faces.flags.writeable = False
        if len(faces) and (neighbors, max_link) != (None, None):
            raise InvalidGeometryError(
                "`neighbors` and `max_link` apply to point clouds, and this shape has faces."
            )
        return cls(
            vertices,
            faces,
            None if weld is None else float(weld),
            None if neighbors is None else int(neighbors),
            None if max_link is None else float(max_link),
            unused=unused,
            terrain=True if terrain else None,
        )

    def varied(self, avoid: Any, cost: Any) -> "Definition":
        """This shape with more vertices avoided, and with its costs multiplied."""
        varied, count = self, len(self.vertices)
        if (avoid := _vertex_set(avoid, count, "avoid")) is not None:
            varied = replace(varied, avoid=avoid if self.avoid is None else np.union1d(avoid, self.avoid))
        if cost is not None:
            cost = reals(vertex_values(cost, count), "cost")
            if cost.shape != (count,):
                raise InvalidGeometryError(
                    f"`cost` needs one number for each of {count} vertices, not {cost.shape}."
                )
            cost = cost if self.cost is None else cost * self.cost
            if len(wrong := np.flatnonzero(~((cost >= 1 / _LARGEST) & (cost <= _LARGEST)))):
                raise InvalidGeometryError(
                    f"Vertex {wrong[0]} costs {cost[wrong[0]]}. Costs must be positive, "
                    f"from {1 / _LARGEST:g} to {_LARGEST:g}; to close a vertex, `avoid` it."
                )
            varied = replace(varied, cost=cost)
        return varied

    @lazy
    def metrics(self) -> tuple[Metric, ...]:
        """The metrics that the shape has, the default first."""
        if not len(self.faces):
            return "edges", "hops"
        return ("surface", "edges", "hops") if self.cost is None else ("edges", "surface", "hops")

    def to_arrays(self) -> Arrays:
        """The fields that are set, with options as arrays of one number."""
        return {name: np.atleast_1d(value) for name in _FIELDS if (value := getattr(self, name)) is not None}

    @staticmethod
    def keywords(arrays: Mapping[str, Array]) -> dict[str, Any]:
        """The reverse of `to_arrays`, as the keywords of `Surface`."""
        return {
            name: arrays[name].item() if name in arrays and name in _OPTIONS else arrays.get(name)
            for name in _FIELDS
        }

    @lazy
    def id(self) -> str:
        digest = sha256()
        for name, array in self.to_arrays().items():
            digest.update(f"{name}:{array.size}:".encode())
            digest.update(array.ravel().data)
        return digest.hexdigest()[:32]


_OPTIONS = ("weld", "neighbors", "max_link", "terrain")
_FIELDS = tuple(field.name for field in fields(Definition))
"""Their order is part of every stored shape's id."""
