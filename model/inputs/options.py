"""The options that every query takes."""

from numbers import Integral, Real
from typing import Any, NamedTuple, TypedDict

from ..errors import InvalidQueryError
from ..results import DEFAULT_BEAM_WIDTH, DEFAULT_TOLERANCE, MAX_BEAM_WIDTH, Method, Metric


class Keywords(TypedDict, total=False):
    metric: Metric | None
    method: Method
    tolerance: float
    beam_width: int


class Options(NamedTuple):
    method: Method
    tolerance: float
    beam_width: int


def whole_number(value: Any, name: str, most: float = float("inf")) -> int:
    if not (type(value) is int or isinstance(value, Integral)) or not 1 <= int(value) <= most:
        upper = "up" if most == float("inf") else f"to {most}"
        raise InvalidQueryError(f"`{name}` must be a whole number from 1 {upper}, not {value!r}.")
    return int(value)


def non_negative(value: Any, name: str) -> float:
    if not (type(value) is float or isinstance(value, Real)) or not 0 <= float(value) < float("inf"):
        raise InvalidQueryError(f"`{name}` must be a finite number from 0 up, not {value!r}.")
    return float(value)


def checked_options(
    metric: Metric | None = None,
    method: Method = "auto",
    tolerance: float = DEFAULT_TOLERANCE,
    beam_width: int = DEFAULT_BEAM_WIDTH,
) -> Options:
    """The metric is checked by the shape, which knows the ones that it has."""
    if method not in ("auto", "walk", "search"):
        raise InvalidQueryError(f"`method` must be auto, walk or search, not {method!r}.")
    return Options(
        method, non_negative(tolerance, "tolerance"), whole_number(beam_width, "beam_width", MAX_BEAM_WIDTH)
    )
