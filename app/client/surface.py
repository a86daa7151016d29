"""`Surface`'s queries, answered by a server."""

import os
from typing import Any, Unpack

import numpy as np
import orjson

from graphwalks import NearestSources, Neighborhood, Neighborhoods, Path
from graphwalks.errors import InvalidGeometryError
from graphwalks.formats import Geometry, read, save_shape
from graphwalks.inputs.arguments import vertex_list, vertex_values
from graphwalks.inputs.options import Keywords, checked_options
from graphwalks.inputs.tensors import as_asked, with_device
from graphwalks.kernels.arrays import Floats, Ints
from graphwalks.lazy import lazy
from graphwalks.measure_results import PolarNeighborhood, PolarNeighborhoods, holds_lines
from graphwalks.results import Location, Metric

from ..media_types import NPY, NPZ
from .batches import Batches
from .measuring import Measuring
from .requests import as_location, load_array, load_arrays, path_from_json


class RemoteSurface(Batches, Measuring):
    """A shape on a server. Each method does what `Surface`'s of the same name does.

    Threads may share it, and it can be pickled and used after a fork. A pickle holds the server's key.

    Example:
        >>> surface = Client().load("hand.ply")
        >>> length = surface.path(0, 500).length
    """

    def __repr__(self) -> str:
        return f"<RemoteSurface {self.id}: a {self._record['kind']} of {self._vertex_count} vertices>"

    @lazy
    def _geometry(self) -> Geometry:
        answer = self._connection.send("GET", f"/meshes/{self.id}/geometry", accept="*/*")
        return read(answer.content, "geometry.ply")

    @property
    def vertices(self) -> Floats:
        """The coordinates, a row for each vertex. They are fetched when first read."""
        return self._geometry.vertices

    @property
    def faces(self) -> Ints:
        """Three vertex numbers for each triangle; no rows for a cloud."""
        return self._geometry.faces

    def path(self, source: Location, target: Location, via: Any = (), **keywords: Unpack[Keywords]) -> Path:
        """The shortest path between two locations.

        Args:
            source: Where it starts.
            target: Where it ends.
            via: Waypoints to visit on the way, in order.
            keywords: `metric`, `method`, `tolerance` and `beam_width`; see `Surface`.

        Returns:
            The path, with its `length` and its `points`. If there is none, `arrived` is false.

        Example:
            >>> surface.path(0, 500).arrived
            True
        """
        checked_options(keywords)
        ends = {"source": as_location(source), "target": as_location(target), "via": self._list(via, "via")}
        answer = self._connection.send("POST", "/paths", body={"mesh_id": self.id, **ends, **keywords})
        return path_from_json(orjson.loads(answer.content)["paths"][0])

    def distances(self, source: Any, targets: Any = None, **keywords: Unpack[Keywords]) -> Floats:
        """The distances from a source, or from the nearest of several.

        Args:
            source: One location, a list, mask or file of them, or paths, loops or isolines.
            targets: Where to measure; by default at every vertex.
            keywords: `metric`, `method`, `tolerance` and `beam_width`; see `Surface`.

        Returns:
            A distance for each target; `inf` where there is no way.

        Example:
            >>> field = surface.distances(0)
        """
        options = with_device(checked_options(keywords), source, targets)
        if holds_lines(source):
            return self._from_lines(source, targets, keywords).distances
        sources = self._list(source, "sources")
        start = {"source": sources.item()} if len(sources) == 1 else {"sources": sources, "nearest": True}
        body = {**start, "targets": self._optional_list(targets, "targets"), **keywords}
        return as_asked(load_array(self._post("distances", body, NPY)), options)

    def nearest_sources(
        self, sources: Any, targets: Any = None, **keywords: Unpack[Keywords]
    ) -> NearestSources:
        """Which source is nearest to each target, and how far it is.

        Args:
            sources: A list, mask or file of locations.
            targets: Where to measure; by default at every vertex.
            keywords: `metric`, `method`, `tolerance` and `beam_width`; see `Surface`.

        Returns:
            The `distances`, and in `nearest_source` a position in `sources`, or -1 where there is no way.

        Example:
            >>> cells = surface.nearest_sources([0, 500]).nearest_source
        """
        checked_options(keywords)
        if holds_lines(sources):
            return self._from_lines(sources, targets, keywords)
        ends = {"sources": self._list(sources, "sources"), "targets": self._optional_list(targets, "targets")}
        found = load_arrays(self._post("distances", {**ends, "nearest": True, **keywords}, NPZ))
        return NearestSources(found["distances"], found["nearest_source"])

    def neighborhood(
        self,
        source: Location,
        radius: float | None = None,
        k: int | None = None,
        *,
        polar: bool = False,
        **keywords: Unpack[Keywords],
    ) -> Neighborhood | PolarNeighborhood:
        """The vertices around a location.

        Args:
            source: The centre.
            radius: Take every vertex within this distance.
            k: Or take this many, the nearest ones.
            polar: Add each member's angle at its source, and the tangent frame there.
            keywords: `metric`, `method`, `tolerance` and `beam_width`; see `Surface`.

        Returns:
            The `vertices` and their `distances`, nearest first.

        Example:
            >>> len(surface.neighborhood(0, k=10).vertices)
            10
        """
        found = self.neighborhoods([source], radius, k, polar=polar, **keywords)
        if isinstance(found, PolarNeighborhoods):
            return PolarNeighborhood(found.vertices, found.distances, found.angles, found.frames[0])
        return Neighborhood(found.vertices, found.distances)

    def neighborhoods(
        self,
        sources: Any = None,
        radius: float | None = None,
        k: int | None = None,
        *,
        polar: bool = False,
        **keywords: Unpack[Keywords],
    ) -> Neighborhoods | PolarNeighborhoods:
        """The vertices around each of many locations.

        Args:
            sources: The centres; by default every vertex.
            radius: Take every vertex within this distance.
            k: Or take this many, the nearest ones.
            polar: Add each member's angle at its source, and the tangent frame there.
            keywords: `metric`, `method`, `tolerance` and `beam_width`; see `Surface`.

        Returns:
            A row for each source, in CSR form.

        Example:
            >>> searchlights = surface.neighborhoods(k=10).to_sparse()
        """
        checked_options(keywords)
        body = {"sources": self._optional_list(sources, "sources"), "radius": radius, "k": k, **keywords}
        found = load_arrays(self._post("neighborhoods", {**body, "polar": bool(polar) or None}, NPZ))
        rows = Neighborhoods(found["indptr"], found["indices"], found["data"], self._vertex_count)
        return PolarNeighborhoods(*rows, found["angles"], found["frames"]) if polar else rows

    def samples(self, count: int, metric: Metric | None = None) -> Ints:
        """Vertices that are spread evenly over the shape.

        Args:
            count: How many.
            metric: The metric, if not the default one.

        Returns:
            Vertex numbers, each as far as can be from the ones before it.

        Example:
            >>> landmarks = surface.samples(20)
        """
        answer = self._connection.send(
            "GET", f"/samples/{self.id}", params={"count": count, "metric": metric}
        )
        return np.array(answer.json()["vertices"], np.int32)

    def variant(self, avoid: Any = None, cost: Any = None) -> "RemoteSurface":
        """Store the same shape with some vertices closed, or with a cost for passing each.

        Args:
            avoid: Vertex numbers, a mask or a file of either. These vertices go, with their faces.
            cost: A positive number for each vertex, or a file of them.

        Returns:
            A shape on the server with the same vertex numbers and an id of its own.

        Example:
            >>> surface.variant(avoid=[500]).path(0, 500).arrived
            False
        """
        if avoid is not None:
            avoid = vertex_list(avoid, self._vertex_count, "avoid", InvalidGeometryError).ravel()
        elif cost is None:
            return self
        body = {"avoid": avoid, "cost": vertex_values(cost, self._vertex_count)}
        answer = self._connection.send(
            "POST", f"/meshes/{self.id}/variants", body=body, invalid=InvalidGeometryError
        )
        variant = RemoteSurface(self._connection, answer.json())
        variant.metadata = self.metadata
        return variant

    def save(self, file: str | os.PathLike[str], /, **values: Any) -> None:
        """Write the shape, values for its vertices, or both, on this machine.

        Args:
            file: Its extension names the format, such as `.ply`, `.vtp`, `.shape.gii` or `.csv`.
            values: For each name, a number or a row of numbers for each vertex.

        Example:
            >>> surface.save("field.vtp", distance=surface.distances(0))
        """
        save_shape(file, self.vertices, self.faces, values, self.metadata)

    def delete(self) -> None:
        """Remove the shape from the server, for every client that has uploaded the same one.

        Example:
            >>> surface.variant(avoid=[500]).delete()
        """
        self._connection.send("DELETE", f"/meshes/{self.id}")
