"""The measurements of a remote shape."""

from typing import Any, Unpack

import numpy as np
import orjson

from graphwalks import NearestSources, Path, Point
from graphwalks.inputs.options import Keywords, checked_options
from graphwalks.inputs.vertex_values import checked_levels, checked_values, numbered_regions
from graphwalks.kernels.arrays import Array, Floats, Ints
from graphwalks.measure_results import Isoline, Reduction
from graphwalks.results import Metric

from ..media_types import NPY, NPZ
from .requests import Requests, as_location, in_pieces, load_array, load_arrays, path_from_json

_HEADER_BYTES = 256
_LEVELS_PER_URL = 200
"""Proxies take a URL of 8 kB."""


def _stops(source: Any) -> list[Any]:
    if not isinstance(source, Path | Isoline):
        return [as_location(source)]
    if isinstance(source, Path) and source.vertices is not None:
        return source.vertices.tolist()
    return [Point(*row) for row in source.points.tolist()]


class Measuring(Requests):
    def _on_maps(self, route: str, values: Any, parameters: dict[str, Any]) -> Array:
        """As many maps at once as a request may hold."""
        values, limits = checked_values(values, self._vertex_count), self._connection.limits
        maps = values.reshape(len(values), -1)
        fitting = min(
            (limits["max_request_bytes"] - _HEADER_BYTES) // maps.itemsize, limits["max_answer_items"]
        )

        def ask(columns: slice) -> Array:
            path = f"/{route}/{self.id}/maps"
            return load_array(
                self._connection.send("POST", path, array=maps[:, columns], params=parameters, accept=NPY)
            )

        return np.hstack(list(in_pieces(maps.shape[1], fitting // len(maps), ask))).reshape(values.shape)

    def _from_lines(self, sources: Any, targets: Any, keywords: Keywords) -> NearestSources:
        lines = [_stops(source) for source in ([sources] if isinstance(sources, Path | Isoline) else sources)]
        body = {"lines": [stop for line in lines for stop in line], "sizes": [len(line) for line in lines]}
        asked = {**body, "targets": self._optional_list(targets, "targets"), **keywords}
        answer = self._connection.send("POST", f"/distances/{self.id}/lines", body=asked, accept=NPZ)
        return NearestSources(**load_arrays(answer))

    def smooth(
        self, values: Any, sigma: float | None = None, fwhm: float | None = None, **keywords: Unpack[Keywords]
    ) -> Array:
        """Average values under a Gaussian in geodesic distance, weighted by vertex area.

        Args:
            values: A number for each vertex, or a row of them for several maps, or a file. NaN is missing.
            sigma: The Gaussian's standard deviation.
            fwhm: In place of `sigma`, its full width at half maximum.
            keywords: `metric` and `method`; see `Surface`.

        Returns:
            An array of the same shape.

        Example:
            >>> smooth = surface.smooth(surface.vertices[:, 0], fwhm=0.5)
        """
        checked_options(keywords)
        return self._on_maps("smooth", values, {"sigma": sigma, "fwhm": fwhm, **keywords})

    def dilate(self, values: Any, radius: float, **keywords: Unpack[Keywords]) -> Array:
        """Fill each missing value from the nearest vertex that has one.

        Args:
            values: A number for each vertex, or a row of them for several maps, or a file. NaN is missing.
            radius: The furthest that a value is carried.
            keywords: `metric` and `method`; see `Surface`.

        Returns:
            An array of the same shape.

        Example:
            >>> filled = surface.dilate(surface.vertices[:, 0], radius=1)
        """
        checked_options(keywords)
        return self._on_maps("dilate", values, {"radius": radius, **keywords})

    def region_distances(
        self, labels: Any, reduce: Reduction = "min", **keywords: Unpack[Keywords]
    ) -> Floats:
        """The distance between each two regions of a label map.

        Args:
            labels: A whole number or a name for each vertex, or a file. A vertex with NaN is in no region.
            reduce: `"min"`, `"mean"` or `"center"`.
            keywords: `metric` and `method`; see `Surface`.

        Returns:
            A symmetric matrix over the distinct labels, in rising order.

        Example:
            >>> matrix = surface.region_distances(surface.vertices[:, 1] > 0)
        """
        checked_options(keywords)
        numbers, _ = numbered_regions(labels, self._vertex_count)
        body = {"labels": [number if number >= 0 else None for number in numbers.tolist()], "reduce": reduce}
        return load_array(self._post("regions", {**body, **keywords}, NPY))

    def isolines(self, values: Any, levels: Any) -> list[Isoline]:
        """The lines along which values equal given levels.

        Args:
            values: A number for each vertex, or a file. Lines end where it is NaN or `inf`.
            levels: A number, or several.

        Returns:
            The lines of each level in turn, the longest first.

        Example:
            >>> rings = surface.isolines(surface.distances(0), [0.5, 1])
        """
        values, levels = checked_values(values, self._vertex_count, max_axes=1), checked_levels(levels)

        def ask(rows: slice) -> Any:
            path, parameters = f"/isolines/{self.id}/map", {"levels": levels[rows].tolist()}
            answer = self._connection.send("POST", path, array=values, params=parameters)
            return orjson.loads(answer.content)["lines"]

        return [
            Isoline(**line | {"points": np.array(line["points"]), "faces": np.array(line["faces"], np.int32)})
            for lines in (in_pieces(len(levels), _LEVELS_PER_URL, ask) if len(levels) else ())
            for line in lines
        ]

    def loop(self, locations: Any, metric: Metric | None = None) -> Path:
        """Lay a closed path through locations, let go of them, and pull it taut.

        Args:
            locations: At least three, in order round a limb, a waist or a handle.
            metric: The metric, if not the default one.

        Returns:
            The loop at which it comes to rest. One that slips off or vanishes raises `InvalidQueryError`.

        Example:
            >>> girth = surface.loop([Point(2, -3, 0), Point(-1, -3, 1.7), Point(-1, -3, -1.7)]).length
        """
        body = {"mesh_id": self.id, "locations": self._list(locations, "locations"), "metric": metric}
        return path_from_json(orjson.loads(self._connection.send("POST", "/loops", body=body).content))

    @property
    def boundary(self) -> Ints:
        """The vertices on an edge that has only one face, in rising order."""
        return np.array(self._connection.send("GET", f"/boundary/{self.id}").json()["vertices"], np.int32)
