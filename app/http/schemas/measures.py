"""The requests and answers of smoothing, dilation, regions, isolines, loops and the boundary."""

from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from graphwalks.kernels.arrays import Array
from graphwalks.measure_results import Reduction

from ...records import Coordinates
from . import values as types
from .answers import Distance, PathAnswer, QueryAnswer
from .requests import Fields, MetricChoice, QueryOptions, require, with_example

_LARGEST_LABEL = 2**53
"""Labels are held as floats, so that one may be missing."""
_EXAMPLE_VALUES = [row + column for row in range(5) for column in range(5)]
_ONE_EACH = "A number for each vertex; null is missing."


def _as_floats(numbers: list[float | None]) -> Array:
    return np.array(numbers, np.float64)


Values = Annotated[Array, types.list_of(types.Number | None, _as_floats)]
Levels = Annotated[Array, types.list_of(types.Number, _as_floats)]
Labels = Annotated[
    Array, types.list_of(Annotated[int, Field(gt=-_LARGEST_LABEL, lt=_LARGEST_LABEL)] | None, _as_floats)
]


class Smoothing(QueryOptions):
    sigma: types.Number | None = Field(
        None, ge=0, examples=[1], description="The Gaussian's standard deviation."
    )
    fwhm: types.Number | None = Field(None, ge=0, description="Or its full width at half maximum.")

    @model_validator(mode="after")
    def _has_width(self) -> Self:
        require((self.sigma is None) != (self.fwhm is None), "give either `sigma` or `fwhm`")
        return self


class SmoothBody(Smoothing):
    """`values`, and either `sigma` or `fwhm`."""

    model_config = with_example({"values": _EXAMPLE_VALUES, "sigma": 1})

    values: Values = Field(description=_ONE_EACH)


class Dilation(QueryOptions):
    radius: types.Number = Field(ge=0, examples=[1], description="The furthest that a value is carried.")


class DilateBody(Dilation):
    model_config = with_example({"values": [None, *_EXAMPLE_VALUES[1:]], "radius": 1})

    values: Values = Field(description=_ONE_EACH)


class RegionsBody(QueryOptions):
    model_config = with_example({"labels": [value // 3 for value in _EXAMPLE_VALUES]})

    labels: Labels = Field(description="A whole number for each vertex; null is in no region.")
    reduce: Reduction = Field("min", description="The least or the mean distance, or that between centres.")


class IsolinesBody(QueryOptions):
    """`levels`, and either `values` or the `source` of a field of distances."""

    model_config = with_example({"source": 0, "levels": [1.5, 2.5]})

    levels: Levels
    values: Values | None = Field(None, description=_ONE_EACH)
    source: types.Location | None = None

    @model_validator(mode="after")
    def _has_field(self) -> Self:
        require((self.values is None) != (self.source is None), "give either `values` or `source`")
        return self


class MapLevels(Fields):
    levels: list[types.Number] = Field(examples=[[1.5]], description="Repeat it for each level.")


class LoopBody(MetricChoice):
    model_config = with_example({"mesh_id": "the id of an upload", "locations": [0, 4, 24, 20]})

    mesh_id: str
    locations: types.Locations = Field(description="At least three, in order round the loop.")


class LinesBody(QueryOptions):
    model_config = with_example({"lines": [0, 1, 2]})

    lines: types.Locations = Field(description="The points or vertices of polylines, one line after another.")
    sizes: types.VertexList | None = Field(None, description="How many each line has. Default: one line.")
    targets: types.Locations | None = Field(None, description="Default: every vertex.")


class ValuesAnswer(QueryAnswer):
    values: list[float | None] | list[list[float | None]] = Field(
        description="As they came; null is missing."
    )


class RegionsAnswer(QueryAnswer):
    labels: list[int] = Field(description="The distinct labels, in rising order.")
    distances: list[list[Distance]] = Field(description="A row and a column for each of them.")


class IsolineAnswer(BaseModel):
    level: float
    closed: bool = Field(description="If so, the last point equals the first.")
    points: list[Coordinates]
    faces: list[int] = Field(description="The face of each segment.")
    length: float


class IsolinesAnswer(BaseModel):
    lines: list[IsolineAnswer] = Field(description="Those of each level in turn, the longest first.")


class LoopAnswer(PathAnswer, QueryAnswer):
    """The taut loop, whose last point equals its first."""


class BoundaryAnswer(BaseModel):
    vertices: list[int] = Field(description="Those on an edge that has only one face, in rising order.")
