"""Measurements that are built on a surface's distances."""

from typing import Any, Unpack

import numpy as np

from .errors import InvalidQueryError
from .geometry.measures.boundary import boundary_edges
from .inputs.options import Keywords, non_negative
from .inputs.vertex_values import checked_levels, checked_values
from .kernels.arrays import Array, Floats, Ints
from .measure_results import Isoline, Reduction
from .queries.dilation import dilated
from .queries.isolines import isolines
from .queries.locations import locate
from .queries.loops import loop_through
from .queries.regions import region_distances
from .queries.smoothing import checked_sigma, smoothed
from .results import Metric, Path
from .surface_base import Locations, SurfaceBase


class Measures(SurfaceBase):
    """The methods of `Surface` that go beyond paths, distances and neighbourhoods."""

    def _need_faces(self, what: str) -> None:
        if not len(self.faces):
            raise InvalidQueryError(f"A point cloud has no faces, and so no {what}. Load a mesh.")

    def smooth(
        self, values: Any, sigma: float | None = None, fwhm: float | None = None, **keywords: Unpack[Keywords]
    ) -> Array:
        """Average values under a Gaussian in geodesic distance, weighted by vertex area.

        Args:
            values: A number for each vertex, or a row of them for several maps, or a file. NaN is missing.
            sigma: The Gaussian's standard deviation. It reaches four times as far.
            fwhm: In place of `sigma`, its full width at half maximum.
            keywords: `metric` and `method`; see `Surface`.

        Returns:
            An array of the same shape. Missing values have no weight, and stay missing.

        Example:
            >>> surface.smooth(surface.vertices, fwhm=0.5).shape == surface.vertices.shape
            True
        """
        tables, options = self._begin(keywords)
        return smoothed(
            tables, checked_values(values, len(self.vertices)), checked_sigma(sigma, fwhm), options
        )

    def dilate(self, values: Any, radius: float, **keywords: Unpack[Keywords]) -> Array:
        """Fill each missing value from the nearest vertex that has one.

        Args:
            values: A number for each vertex, or a row of them for several maps, or a file. NaN is missing.
            radius: The furthest that a value is carried.
            keywords: `metric` and `method`; see `Surface`.

        Returns:
            An array of the same shape, with NaN where no value lies within the radius.

        Example:
            >>> heights = surface.vertices[:, 1].copy()
            >>> heights[0] = float("nan")
            >>> bool(surface.dilate(heights, radius=1)[0] < float("inf"))
            True
        """
        tables, options = self._begin(keywords)
        values = checked_values(values, len(self.vertices))
        return dilated(tables, self._every_vertex, values, non_negative(radius, "radius"), options)

    def region_distances(
        self, labels: Any, reduce: Reduction = "min", **keywords: Unpack[Keywords]
    ) -> Floats:
        """The distance between each two regions of a label map.

        Args:
            labels: A whole number or a name for each vertex, or a file. A vertex with NaN is in no region.
            reduce: `"min"` for the least distance between their vertices, `"mean"` for the mean over all
                pairs, or `"center"` for that between the members that are nearest, in sum, to the others.
            keywords: `metric` and `method`; see `Surface`.

        Returns:
            A symmetric matrix over the distinct labels, in rising order.

        Example:
            >>> surface.region_distances(surface.vertices[:, 1] > 0).shape
            (2, 2)
        """
        tables, options = self._begin(keywords)
        return region_distances(tables, self._every_vertex, labels, reduce, options)

    def isolines(self, values: Any, levels: Any) -> list[Isoline]:
        """The lines along which values, taken as linear in each face, equal given levels.

        Args:
            values: A number for each vertex, such as a distance. Lines end where it is NaN or `inf`.
            levels: A number, or several.

        Returns:
            The lines of each level in turn, the longest first.

        Example:
            >>> surface.isolines(surface.distances(0), [0.5])[0].closed
            True
        """
        self._need_faces("isolines")
        values = checked_values(values, len(self.vertices), max_axes=1)
        return isolines(self.tables, values, checked_levels(levels))

    def loop(self, locations: Locations, metric: Metric | None = None) -> Path:
        """Lay a closed path through locations, let go of them, and pull it taut.

        Args:
            locations: At least three, in order round a limb, a waist or a handle.
            metric: The metric to measure in, if not the default one.

        Returns:
            The loop at which it comes to rest. Its last point equals its first.

        Raises:
            InvalidQueryError: If the loop shrinks to nothing, or slips off an open end of the shape.

        Example:
            >>> girth = surface.loop([Point(2, -3, 0), Point(-1, -3, 1.7), Point(-1, -3, -1.7)]).length
        """
        tables = self.tables_of(metric)
        return loop_through(tables, locate(tables, self._list(locations, "locations"), "locations"))

    @property
    def boundary(self) -> Ints:
        """The vertices on an edge that has only one face, in rising order. A welded seam is no boundary."""
        self._need_faces("boundary")
        shape = self.tables.shape
        return np.flatnonzero(np.isin(shape.node_of, boundary_edges(shape.triangles))).astype(np.int32)
