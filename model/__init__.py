"""Geodesic paths, distances and neighbourhoods on meshes and point clouds."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import hooks
from .errors import (
    DeviceUnavailableError,
    GraphWalksError,
    InvalidFileError,
    InvalidGeometryError,
    InvalidInputError,
    InvalidQueryError,
    InvalidWeightsError,
    LimitExceededError,
    MissingExtraError,
    UnsupportedFormatError,
)

if TYPE_CHECKING:
    from .engine import Engine
    from .measure_results import Isoline, PolarNeighborhood, PolarNeighborhoods
    from .results import NearestSources, Neighborhood, Neighborhoods, Path, Point, Summary
    from .surface import Surface
    from .walker import Walker

__all__ = [
    "DeviceUnavailableError",
    "Engine",
    "GraphWalksError",
    "InvalidFileError",
    "InvalidGeometryError",
    "InvalidInputError",
    "InvalidQueryError",
    "InvalidWeightsError",
    "Isoline",
    "LimitExceededError",
    "MissingExtraError",
    "NearestSources",
    "Neighborhood",
    "Neighborhoods",
    "Path",
    "Point",
    "PolarNeighborhood",
    "PolarNeighborhoods",
    "Summary",
    "Surface",
    "UnsupportedFormatError",
    "Walker",
]
_MODULES = {"Engine": "engine", "Surface": "surface", "Walker": "walker"} | dict.fromkeys(
    ("Isoline", "PolarNeighborhood", "PolarNeighborhoods"), "measure_results"
)


def __getattr__(name: str) -> Any:
    """NumPy and numba load on first use, so that `graphwalks --help` need not wait for them."""
    if name not in __all__:
        raise AttributeError(f"module 'graphwalks' has no attribute {name!r}")
    module = _MODULES.get(name, "results")
    globals()[name] = getattr(import_module(f"graphwalks.{module}"), name)
    return globals()[name]


def _deferred(module: str, function: str) -> Callable[..., Any]:
    return lambda *arguments: getattr(import_module(module, __name__), function)(*arguments)


hooks.run_every_query = _deferred(".startup.warm_up", "run_every_query")
hooks.qualify_card = _deferred(".startup.qualify", "qualify_card")
hooks.save_path = _deferred(".formats", "save_path")
