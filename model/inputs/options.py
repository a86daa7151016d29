"""The options that every query takes."""

from numbers import Integral, Real
from typing import Any, NamedTuple, TypedDict, get_args

from ..errors import InvalidQueryError, UnknownKeywordError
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
    device: Any = None
    """That of the torch tensors in which an estimate was asked for."""


METHODS: tuple[Method, ...] = get_args(Method)
_KEYWORDS = frozenset(Keywords.__annotations__)
_DEFAULTS = {method: Options(method, DEFAULT_TOLERANCE, DEFAULT_BEAM_WIDTH) for method in METHODS}


def whole_number(value: Any, name: str, most: float = float("inf")) -> int:
    if not (type(value) is int or isinstance(value, Integral)) or not 1 <= int(value) <= most:
        upper = "up" if most == float("inf") else f"to {most}"
        raise InvalidQueryError(f"`{name}` must be a whole number from 1 {upper}, not {value!r}.")
    return int(value)


def non_negative(value: Any, name: str) -> float:
    if not (type(value) is float or isinstance(value, Real)) or not 0 <= float(value) < float("inf"):
        raise InvalidQueryError(f"`{name}` must be a finite number from 0 up, not {value!r}.")
    return float(value)


def checked_options(keywords: Keywords) -> Options:
    """The metric is checked by the shape, which knows the ones that it has."""
    if not keywords.keys() <= _KEYWORDS:
        unknown = min(keywords.keys() - _KEYWORDS)
        raise UnknownKeywordError(
            f"`{unknown}` is no keyword of this query. All take {', '.join(Keywords.__annotations__)}."
        )
    method = keywords.get("method", "auto")
    if method not in METHODS:
        raise InvalidQueryError(
            f"`method` must be {', '.join(METHODS[:-1])} or {METHODS[-1]}, not {method!r}."
        )
    if "tolerance" not in keywords and "beam_width" not in keywords:
        return _DEFAULTS[method]
    return Options(
        method,
        non_negative(keywords.get("tolerance", DEFAULT_TOLERANCE), "tolerance"),
        whole_number(keywords.get("beam_width", DEFAULT_BEAM_WIDTH), "beam_width", MAX_BEAM_WIDTH),
    )
