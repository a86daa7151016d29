"""`Surface`'s queries, answered by a server."""

import io
from dataclasses import fields
from typing import Any, Unpack

import httpx
import numpy as np
import orjson

from graphwalks import NearestSources, Neighborhood, Neighborhoods, Path, Point, Summary
from graphwalks.errors import InvalidGeometryError, InvalidQueryError
from graphwalks.formats import Geometry, read
from graphwalks.inputs.definition import as_array
from graphwalks.inputs.options import Keywords
from graphwalks.kernels.arrays import Floats, Ints
from graphwalks.results import Location, Metric

from .connection import Connection

_NPY = "application/x-npy"
_NPZ = "application/x-npz"


class RemoteSurface:
    """A shape on a server. Each method does what `Surface`'s of the same name does, in one request."""

    def __init__(self, connection: Connection, record: dict[str, Any]) -> None:
        self._connection = connection
        self._fetched: Geometry | None = None
        self.id: str = record["id"]
        self.name: str | None = record["name"]
        found = {field.name: record[field.name] for field in fields(Summary)}
        found |= {"bounds": tuple(map(tuple, record["bounds"])), "metrics": tuple(record["metrics"])}
        self.summary = Summary(**found)

    def __repr__(self) -> str:
        return f"<RemoteSurface {self.id}: a {self.summary.kind} of {self.summary.vertex_count} vertices>"

    @property
    def vertices(self) -> Floats:
        return self._geometry.vertices

    @property
    def faces(self) -> Ints:
        return self._geometry.faces

    def path(self, source: Location, target: Location, via: Any = (), **options: Unpack[Keywords]) -> Path:
        ends = {"source": _location(source), "target": _location(target), "via": _locations(via)}
        return self._paths({**ends, **options})[0]

    def paths(self, pairs: Any, **options: Unpack[Keywords]) -> list[Path]:
        return self._paths({"pairs": _pairs(pairs), **options})

    def pair_distances(self, pairs: Any, **options: Unpack[Keywords]) -> Floats:
        return self._distances({"pairs": _pairs(pairs), **options})

    def distances(self, source: Any, targets: Any = None, **options: Unpack[Keywords]) -> Floats:
        sources, targets = _locations(source), _locations(targets)
        if len(sources) == 1 and targets is not None:
            # These are path lengths, as a pair's are; a query string could not hold many targets.
            return self._distances({"pairs": [(sources[0], target) for target in targets], **options})
        return self._distances({"sources": sources, "targets": targets, "nearest": True, **options})

    def nearest_sources(
        self, sources: Any, targets: Any = None, **options: Unpack[Keywords]
    ) -> NearestSources:
        body = {"sources": _locations(sources), "targets": _locations(targets), "nearest": True, **options}
        answer = orjson.loads(self._post("distances", body).content)
        distances = [np.inf if distance is None else distance for distance in answer["distances"]]
        nearest = [-1 if position is None else position for position in answer["nearest_source"]]
        return NearestSources(np.array(distances, np.float64), np.array(nearest, np.int32))

    def distance_matrix(self, sources: Any, targets: Any = None, **options: Unpack[Keywords]) -> Floats:
        return self._distances({"sources": _locations(sources), "targets": _locations(targets), **options})

    def neighborhood(
        self, source: Location, radius: float | None = None, k: int | None = None, **options: Unpack[Keywords]
    ) -> Neighborhood:
        found = self.neighborhoods([source], radius, k, **options)
        return Neighborhood(found.vertices, found.distances)

    def neighborhoods(
        self,
        sources: Any = None,
        radius: float | None = None,
        k: int | None = None,
        **options: Unpack[Keywords],
    ) -> Neighborhoods:
        body = {"sources": _locations(sources), "radius": radius, "k": k, **options}
        with np.load(io.BytesIO(self._post("neighborhoods", body, _NPZ).content)) as matrix:
            indptr, vertices = matrix["indptr"].astype(np.int64), matrix["indices"].astype(np.int32)
            return Neighborhoods(indptr, vertices, matrix["data"], self.summary.vertex_count)

    def samples(self, count: int, metric: Metric | None = None) -> Ints:
        answer = self._connection.send(
            "GET", f"/samples/{self.id}", params={"count": count, "metric": metric}
        )
        return np.array(answer.json()["vertices"], np.int32)

    def variant(self, avoid: Any = None, cost: Any = None) -> "RemoteSurface":
        if avoid is not None:
            avoid = as_array(avoid, "avoid")
            is_mask = avoid.dtype == bool and avoid.shape == (self.summary.vertex_count,)
            avoid = np.flatnonzero(avoid) if is_mask else avoid.ravel()
        elif cost is None:
            return self
        path, body = f"/meshes/{self.id}/variants", {"avoid": avoid, "cost": cost}
        answer = self._connection.send("POST", path, body=body, invalid=InvalidGeometryError)
        return RemoteSurface(self._connection, answer.json())

    def delete(self) -> None:
        """Remove the shape from the server, for every client that has uploaded the same one."""
        self._connection.send("DELETE", f"/meshes/{self.id}")

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_fetched": None}

    @property
    def _geometry(self) -> Geometry:
        # Before Python 3.12, `cached_property` holds a lock, which a forked child would wait for.
        if self._fetched is None:
            answer = self._connection.send("GET", f"/meshes/{self.id}/geometry", accept="*/*")
            self._fetched = read(answer.content, "geometry.ply")
        return self._fetched

    def _post(self, route: str, body: dict[str, Any], accept: str = "application/json") -> httpx.Response:
        return self._connection.send("POST", f"/{route}/{self.id}", body=body, accept=accept)

    def _distances(self, body: dict[str, Any]) -> Floats:
        return np.load(io.BytesIO(self._post("distances", body, _NPY).content))

    def _paths(self, body: dict[str, Any]) -> list[Path]:
        answer = self._connection.send("POST", "/paths", body={"mesh_id": self.id, **body})
        return [_path(found) for found in orjson.loads(answer.content)["paths"]]


def _path(found: dict[str, Any]) -> Path:
    values = {name: found[name] for name in Path._fields}
    values["length"] = np.inf if found["length"] is None else found["length"]
    values["points"] = np.array(found["points"], np.float64).reshape(-1, 3)
    values |= {
        name: np.array(found[name], np.int32) for name in ("vertices", "faces") if found[name] is not None
    }
    return Path(**values)


def _location(location: Any) -> Any:
    """In JSON three numbers are a point, so a list in a location's place must not get that far."""
    if not isinstance(location, int | Point) and np.ndim(location):
        raise InvalidQueryError("a location is a vertex number, or graphwalks.Point(x, y, z)")
    return location


def _locations(locations: Any) -> Any:
    if locations is None:
        return None
    plain = locations.tolist() if hasattr(locations, "tolist") else locations
    return [_location(each) for each in plain] if np.iterable(plain) else [plain]


def _pairs(pairs: Any) -> list[Any]:
    if isinstance(pairs, np.ndarray) and pairs.ndim == 2 and pairs.dtype.kind in "iu":
        return pairs.tolist()
    return [_locations(pair) for pair in pairs] if np.iterable(pairs) else [pairs]
