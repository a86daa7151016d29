"""Geodesic paths, distances and neighbourhoods on meshes and point clouds."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from graphwalks.errors import (
    DeviceUnavailableError,
    GraphWalksError,
    InvalidFileError,
    InvalidGeometryError,
    InvalidInputError,
    InvalidQueryError,
    InvalidWeightsError,
    LimitExceededError,
    UnsupportedFormatError,
)

if TYPE_CHECKING:
    from graphwalks.engine import Engine
    from graphwalks.results import NearestSources, Neighborhood, Neighborhoods, Path, Point, Summary
    from graphwalks.surface import Surface
    from graphwalks.walker import Walker

__all__ = [
    "DeviceUnavailableError",
    "Engine",
    "GraphWalksError",
    "InvalidFileError",
    "InvalidGeometryError",
    "InvalidInputError",
    "InvalidQueryError",
    "InvalidWeightsError",
    "LimitExceededError",
    "NearestSources",
    "Neighborhood",
    "Neighborhoods",
    "Path",
    "Point",
    "Summary",
    "Surface",
    "UnsupportedFormatError",
    "Walker",
]


def __getattr__(name: str) -> Any:
    """NumPy and numba load on first use, so that `graphwalks --help` need not wait for them."""
    if name not in __all__:
        raise AttributeError(f"module 'graphwalks' has no attribute {name!r}")
    module = {"Engine": "engine", "Surface": "surface", "Walker": "walker"}.get(name, "results")
    globals()[name] = getattr(import_module(f"graphwalks.{module}"), name)
    return globals()[name]
