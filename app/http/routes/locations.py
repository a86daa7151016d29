"""What the routes that take locations share."""

import numpy as np
from starlette.responses import Response

from graphwalks import Point, Surface
from graphwalks.errors import InvalidQueryError
from graphwalks.inputs.arguments import vertex_numbers
from graphwalks.kernels.arrays import Array
from graphwalks.results import Metric


def snapping(surface: Surface, metric: Metric, *groups: Array | None) -> dict[str, float]:
    """The `snap_distance` of an answer, if its request had points."""
    mixed = [group for group in groups if group is not None and group.dtype == object]
    points = [location for group in mixed for location in group.flat if isinstance(location, Point)]
    return {"snap_distance": float(surface.snap_distances(points, metric).max())} if points else {}


def check_vertices(surface: Surface, locations: Array, name: str) -> None:
    """Refuse a vertex that the shape lacks, in whichever block of a streamed answer it would come."""
    if locations.dtype == object:
        numbers = [0 if isinstance(location, Point) else location for location in locations.flat]
        locations = np.reshape(numbers, locations.shape)
    vertex_numbers(locations, len(surface.vertices), name, InvalidQueryError)


def distinct_sources(pairs: Array, method: str) -> int:
    """At most how many sources the pairs have. Only the exact solver's price depends on it."""
    return len(np.unique(pairs[:, 0])) if method == "exact" and pairs.dtype != object else len(pairs)


def with_headers(response: Response, metric: Metric, snapped: dict[str, float]) -> Response:
    """Add to a binary answer what one in JSON would say beside its arrays."""
    response.headers["X-Metric"] = metric
    if snapped:
        response.headers["X-Snap-Distance"] = repr(snapped["snap_distance"])
    return response
