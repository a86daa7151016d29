"""What every query of a remote shape needs: its arguments as the service takes them, and its answer read."""

import io
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields
from typing import Any, TypeVar

import httpx
import numpy as np

from graphwalks import Path, Point, Summary
from graphwalks.errors import InvalidQueryError, LimitExceededError
from graphwalks.inputs.arguments import as_array, vertex_list, vertex_numbers
from graphwalks.kernels.arrays import Array, Arrays
from graphwalks.lazy import lazy

from ..media_types import JSON
from .connection import Connection

Result = TypeVar("Result")

_HOW_TO_LOCATE = "A location is a vertex number, or graphwalks.Point(x, y, z)."


class Requests:
    """A shape on a server. `RemoteSurface` adds the queries."""

    def __init__(self, connection: Connection, record: dict[str, Any]) -> None:
        self._connection, self._record = connection, record
        self.id: str = record["id"]
        self.name: str | None = record["name"]
        self.metadata: Mapping[str, str] = {}
        self._vertex_count: int = record["vertex_count"]

    def __getstate__(self) -> dict[str, Any]:
        """Without what was fetched since, and the locks around it."""
        kept = ("_connection", "_record", "_vertex_count", "id", "name", "metadata")
        return {name: getattr(self, name) for name in kept}

    @lazy
    def summary(self) -> Summary:
        """What was found in the shape: its pieces, seams and defects, its bounds and its area."""
        record = self._record
        if record["boundary_edges"] is None:  # It was listed before the server had counted it again.
            record = self._connection.send("GET", f"/meshes/{self.id}").json()
        found = {field.name: record[field.name] for field in fields(Summary)}
        found |= {"bounds": tuple(map(tuple, record["bounds"])), "metrics": tuple(record["metrics"])}
        return Summary(**found)

    def _checked(self, locations: Array, name: str) -> Array:
        """Vertices are checked here, so that an error counts in the caller's list and not in a piece."""
        if locations.dtype != object:
            return vertex_numbers(locations, self._vertex_count, name, InvalidQueryError)
        numbers = [0 if isinstance(location, Point) else location for location in locations.flat]
        array = as_array(numbers, name, InvalidQueryError)
        if array.ndim != 1:
            raise InvalidQueryError(_HOW_TO_LOCATE)
        vertex_numbers(array.reshape(locations.shape), self._vertex_count, name, InvalidQueryError)
        return locations

    def _list(self, locations: Any, name: str) -> Array:
        """A flat array of locations, from one location, a list of them, a mask or a file."""
        array = vertex_list(locations, self._vertex_count, name, InvalidQueryError)
        if array.ndim > 1:
            raise InvalidQueryError(f"`{name}` must be a flat list. {_HOW_TO_LOCATE}")
        return self._checked(array.reshape(-1), name)

    def _optional_list(self, locations: Any, name: str) -> Array | None:
        return None if locations is None else self._list(locations, name)

    def _pairs(self, pairs: Any) -> Array:
        array = as_array(pairs, "pairs", InvalidQueryError)
        if array.shape != (0,) and array.shape[1:] != (2,):
            raise InvalidQueryError(f"A pair is one source and one target. {_HOW_TO_LOCATE}")
        return self._checked(array.reshape(-1, 2), "pairs")

    def _post(self, route: str, body: dict[str, Any], accept: str = JSON) -> httpx.Response:
        return self._connection.send("POST", f"/{route}/{self.id}", body=body, accept=accept)


def as_location(location: Any) -> Any:
    """In JSON three numbers are a point, so a list in a location's place must not get that far."""
    if not isinstance(location, int | Point) and np.ndim(location):
        raise InvalidQueryError(_HOW_TO_LOCATE)
    return location


def in_pieces(count: int, size: int, ask: Callable[[slice], Result]) -> Iterator[Result]:
    """`ask` for each piece of `count` rows. A piece that the server finds too large is halved."""
    start, size = 0, max(size, 1)
    while True:
        piece = slice(start, min(start + size, count))
        try:
            answer = ask(piece)
        except LimitExceededError:
            if piece.stop - start <= 1:
                raise
            size = (piece.stop - start + 1) // 2
            continue
        yield answer
        if (start := piece.stop) == count:
            return


def load_array(response: httpx.Response) -> Array:
    return np.load(io.BytesIO(response.content))


def load_arrays(response: httpx.Response) -> Arrays:
    with np.load(io.BytesIO(response.content)) as arrays:
        return dict(arrays)


def path_from_json(found: dict[str, Any]) -> Path:
    values = {name: found[name] for name in Path._fields}
    values["length"] = np.inf if found["length"] is None else found["length"]
    values["points"] = np.array(found["points"], np.float64).reshape(-1, 3)
    values |= {
        name: np.array(found[name], np.int32) for name in ("vertices", "faces") if found[name] is not None
    }
    return Path(**values)
