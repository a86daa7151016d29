"""What the routes that take locations share."""

from typing import Any

from graphwalks import Point, Surface
from graphwalks.kernels.arrays import Array
from graphwalks.results import Metric


def for_surface(locations: Array | None) -> Any:
    """Locations as `Surface` takes them: vertices stay an array, and a mix with points becomes lists."""
    return locations.tolist() if locations is not None and locations.dtype == object else locations


def snapping(surface: Surface, metric: Metric, *groups: Array | None) -> dict[str, float]:
    """The `snap_distance` of an answer, if its request had points."""
    mixed = [group for group in groups if group is not None and group.dtype == object]
    points = [location for group in mixed for location in group.flat if isinstance(location, Point)]
    return {"snap_distance": float(surface.snap_distances(points, metric).max())} if points else {}


def as_headers(metric: Metric, snapped: dict[str, float]) -> dict[str, str]:
    """What a JSON answer would say beside its arrays, for a binary one."""
    return {"X-Metric": metric} | ({"X-Snap-Distance": repr(snapped["snap_distance"])} if snapped else {})
