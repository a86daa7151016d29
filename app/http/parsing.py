"""Turns query strings and JSON bodies into the models of `schemas.requests`.

Parsed whole, a list of millions would take ten times its size as Python objects and hold the GIL for
seconds. So long lists are cut out of a body, and validated a slice at a time.
"""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar, get_origin

import numpy as np
from pydantic import BaseModel, TypeAdapter, ValidationError

from graphwalks.kernels.arrays import Array

from ..jobs import costs
from ..jobs.job import current_job
from ..problems import InvalidRequestError
from ..settings import Limits

Model = TypeVar("Model", bound=BaseModel)

SLICE_BYTES = 64 << 10
_MOST_COMMAS_IN_ITEM = 8
_MOST_LISTS = 8
_BYTES_PER_POINT = 200
_LIST_LIMITS = {"pairs": "max_pairs", "via": "max_pairs", "faces": "max_faces"}
"""The limit on a list's length, unless it is `max_vertices`."""
_NOT_AN_OBJECT = "the body must be one whole JSON object whose lists hold only numbers"
_LIST_START = re.compile(rb'"(\w+)"\s*:\s*\[')


def refusal(
    errors: Sequence[Mapping[str, Any]],
    model: type[BaseModel] | None = None,
    within: tuple[str, int] | None = None,
) -> Exception:
    """Name the first few faults. `within` is the list, and the position in it, at which a slice starts."""
    faults = []
    for fault in errors[:3]:
        place, message = fault["loc"], fault["msg"].removeprefix("Value error, ")
        if within:
            place = (within[0], within[1] + int(place[0]), *place[1:]) if place else within[:1]
        if model and fault["type"] == "extra_forbidden":
            message = f"unknown name; this request takes {', '.join(model.model_fields) or 'none'}"
        name = "".join(f"[{part}]" if isinstance(part, int) else part[:64] for part in place)
        faults.append(f"{name}: {message}" if name else message)
    return InvalidRequestError("; ".join(faults))


def _refusal(
    model: type[BaseModel], error: ValidationError, within: tuple[str, int] | None = None
) -> Exception:
    return refusal(error.errors(include_url=False, include_input=False), model, within)


def _check_length(limits: Limits, name: str, count: int, what: str) -> None:
    costs.check(limits, _LIST_LIMITS.get(name, "max_vertices"), count, what)


@cache
def _repeatable(model: type[BaseModel]) -> set[str]:
    return {name for name, field in model.model_fields.items() if get_origin(field.annotation) is list}


def parse_parameters(model: type[Model], parameters: Iterable[tuple[str, object]]) -> Model:
    fields: dict[str, Any] = {}
    for name, value in parameters:
        if name in _repeatable(model):
            fields.setdefault(name, []).append(value)
        elif fields.setdefault(name, value) != value:
            raise InvalidRequestError(f"{name[:64]}: given twice with different values; give it once")
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise _refusal(model, error) from None


def _slices(body: bytearray, start: int, end: int) -> Iterator[bytes]:
    """The items of the list whose brackets enclose `start:end`, as several shorter lists."""
    while start <= end:
        stop = start + SLICE_BYTES
        for _ in range(_MOST_COMMAS_IN_ITEM):
            stop = body.find(b",", stop + 1, end)
            if stop < 0 or body.count(b"[", start, stop) == body.count(b"]", start, stop):
                break
        stop = end if stop < 0 else stop
        if not body[start:stop].strip():
            raise InvalidRequestError("Invalid JSON: a list has a comma with no item after it")
        yield b"[" + body[start:stop] + b"]"
        start = stop + 1


def _long_lists(body: bytearray) -> Iterator[tuple[str, int, int]]:
    """The name and the extent of each long list. Lists hold only numbers, so a quote or a brace ends one."""
    position = 0
    for _ in range(_MOST_LISTS):
        found = _LIST_START.search(body, position, position + SLICE_BYTES)
        if not found:
            return
        ends = [body.find(mark, found.end()) for mark in (b'"', b"}")]
        position = min((end for end in ends if end >= 0), default=len(body))
        end = body.rfind(b"]", found.end(), position)
        if end - found.end() > SLICE_BYTES:
            yield found[1].decode(), found.end(), end


@cache
def _adapter(model: type[BaseModel], name: str) -> TypeAdapter[Array]:
    return TypeAdapter(model.model_fields[name].rebuild_annotation())


def _parse_list(
    model: type[BaseModel], name: str, slices: Iterator[bytes], limits: Limits
) -> Iterator[Array]:
    count = 0
    for text in slices:
        current_job().check()
        try:
            part = _adapter(model, name).validate_json(text, strict=True)
        except ValidationError as error:
            raise _refusal(model, error, (name, count)) from None
        count += len(part)
        _check_length(limits, name, count, f"{name} read so far")
        yield part


def parse_body(model: type[Model], body: bytearray, limits: Limits, hold: Callable[[int], None]) -> Model:
    """`hold` is told how much memory the long lists take as they grow."""
    if body.startswith(codecs.BOM_UTF8):
        del body[: len(codecs.BOM_UTF8)]
    lists = list(_long_lists(body)) if len(body) > SLICE_BYTES else []
    edges = [0, *(edge for _, start, end in lists for edge in (start, end)), len(body)]
    rest = b"".join(body[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    if len(rest) > SLICE_BYTES * _MOST_LISTS:
        raise InvalidRequestError(_NOT_AN_OBJECT)
    try:
        parsed = model.model_validate_json(rest, strict=True)
    except ValidationError as error:
        if lists and error.errors()[0]["type"] == "json_invalid":  # Its line and column would mislead.
            raise InvalidRequestError(_NOT_AN_OBJECT) from None
        raise _refusal(model, error) from None
    held = 0
    for name, start, end in lists:
        emptied = getattr(parsed, name, None)
        if not isinstance(emptied, np.ndarray) or rest.count(f'"{name}"'.encode()) > 1 or len(emptied):
            raise InvalidRequestError(f"{name}: given twice; give it once")
        parts = []
        for part in _parse_list(model, name, _slices(body, start, end), limits):
            parts.append(part)
            held += part.size * _BYTES_PER_POINT if part.dtype == object else part.nbytes
            hold(held)
        setattr(parsed, name, np.concatenate(parts))
    for name, value in vars(parsed).items():
        if isinstance(value, np.ndarray):
            _check_length(limits, name, len(value), name)
    return parsed
