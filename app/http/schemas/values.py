"""The types of requests' fields. Lists become arrays as they are validated."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, GetPydanticSchema, WithJsonSchema
from pydantic_core import core_schema

from graphwalks.kernels.arrays import Array
from graphwalks.results import Point


def _or_say(message: str) -> GetPydanticSchema:
    """One message in place of one for each member of a union."""
    return GetPydanticSchema(
        lambda source, handler: core_schema.custom_error_schema(
            handler(source), "wrong_form", custom_error_message=message
        )
    )


def list_of(item: Any, convert: Callable[[list[Any]], Array]) -> GetPydanticSchema:
    return GetPydanticSchema(
        lambda _, handler: core_schema.no_info_after_validator_function(
            convert, core_schema.list_schema(handler.generate_schema(item), fail_fast=True)
        )
    )


def as_locations(locations: list[Any]) -> Array:
    """An array of integers if every location is a vertex, and otherwise of objects."""
    return np.array(locations) if locations else np.empty(0, np.int64)


def for_surface(locations: Array | None) -> Any:
    """Locations as `Surface` takes them: vertices stay an array, and a mix with points becomes lists."""
    return locations.tolist() if locations is not None and locations.dtype == object else locations


def _parse_point(text: str) -> Point:
    try:
        x, y, *height = map(float, text.split(","))
        point = Point(x, y, *height)
    except (ValueError, TypeError):
        raise ValueError(
            "a point is three numbers between commas, such as 0.5,1,-2; on a terrain, two"
        ) from None
    if not np.isfinite([x, y, *height]).all():
        raise ValueError("a point's coordinates must be finite")
    return point


def _parse_classes(text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise ValueError("classes are whole numbers between commas, such as 2,9") from None


def _parse_weld(value: object) -> object:
    return None if value is False or str(value).lower() in ("off", "false", "none", "null") else value


Vertex = Annotated[int, Field(ge=0, lt=2**31)]
Number = Annotated[float, Field(allow_inf_nan=False)]
_Coordinates = tuple[Number, Number, Number]
_JsonPoint = Annotated[
    Point,
    GetPydanticSchema(lambda _, handler: handler(Annotated[list[Number], Field(min_length=2, max_length=3)])),
    AfterValidator(lambda coordinates: Point(*coordinates)),
]

Location = Annotated[
    Vertex | _JsonPoint,
    _or_say("a location is a vertex number from 0, or a point [x, y, z] of finite numbers"),
]
Locations = Annotated[Array, list_of(Location, as_locations)]
Pairs = Annotated[Array, list_of(tuple[Location, Location], lambda rows: as_locations(rows).reshape(-1, 2))]
VertexList = Annotated[Array, list_of(Vertex, as_locations)]
Costs = Annotated[Array, list_of(Annotated[Number, Field(gt=0)], np.array)]
Vertices = Annotated[Array, list_of(_Coordinates, lambda rows: np.array(rows, np.float64).reshape(-1, 3))]
Faces = Annotated[
    Array, list_of(tuple[Vertex, Vertex, Vertex], lambda rows: np.array(rows, np.int32).reshape(-1, 3))
]

TextPoint = Annotated[
    str,
    AfterValidator(_parse_point),
    WithJsonSchema({"type": "string", "pattern": "^[^,]+,[^,]+(,[^,]+)?$"}),
]
Classes = Annotated[str, AfterValidator(_parse_classes)]
_Share = Annotated[Number, Field(ge=0, lt=1)]
Weld = Annotated[
    _Share | None,
    BeforeValidator(_parse_weld),
    WithJsonSchema(
        {
            "anyOf": [
                {"type": "number", "minimum": 0, "exclusiveMaximum": 1},
                {"type": "string", "enum": ["off"]},
            ]
        }
    ),
]
