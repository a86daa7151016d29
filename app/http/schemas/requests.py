"""What requests may hold. An unknown field is an error, so that a typo cannot change an answer."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from graphwalks.results import (
    DEFAULT_BEAM_WIDTH,
    DEFAULT_TOLERANCE,
    MAX_BEAM_WIDTH,
    Method,
    Metric,
    Point,
)

from . import values

_ID_DIGITS = 32


class Fields(BaseModel):
    model_config = ConfigDict(extra="forbid")


def with_example(example: dict[str, Any]) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [example]})


def require(condition: bool, message: str) -> None:
    if not condition:
        raise ValueError(message)


class Page(Fields):
    limit: int = Field(100, ge=1, le=1000)
    after: str = Field("", pattern="^[0-9a-f]{0,48}$", description="The `next` of the page before.")
    order: Literal["id", "newest"] = "id"

    @model_validator(mode="after")
    def _follows_its_order(self) -> Self:
        is_of_newest = len(self.after) > _ID_DIGITS
        require(not self.after or is_of_newest == (self.order == "newest"), "keep `order` from page to page")
        return self


class GeometryParameters(Fields):
    unused: Literal["keep", "nan"] = Field(
        "keep", description="With `nan`, the points that a cloud leaves out have NaN coordinates."
    )


class MetricChoice(Fields):
    metric: Metric | None = Field(default=None, description="Default: the first of the shape's `metrics`.")

    @property
    def point_count(self) -> int:
        """At most how many of the request's locations are points."""
        count = 0
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                count += value.size if value.dtype == object else 0
            else:
                count += sum(isinstance(item, Point) for item in (value if type(value) is list else [value]))
        return count


class QueryOptions(MetricChoice):
    method: Method = Field(default="auto", description="How routes and distances are found.")
    tolerance: values.Number = Field(
        default=DEFAULT_TOLERANCE, ge=0, description="The relative excess that `auto` accepts in a route."
    )
    beam_width: int = Field(default=DEFAULT_BEAM_WIDTH, ge=1, le=MAX_BEAM_WIDTH)

    def keywords(self) -> dict[str, Any]:
        """The options as every query of `Surface` takes them."""
        return {
            "metric": self.metric,
            "method": self.method,
            "tolerance": self.tolerance,
            "beam_width": self.beam_width,
        }


class PathsBody(QueryOptions):
    """Either `source` and `target`, with any waypoints, or `pairs`."""

    model_config = with_example({"mesh_id": "the id of an upload", "source": 0, "target": 2})

    mesh_id: str
    source: values.Location | None = None
    target: values.Location | None = None
    via: values.Locations | None = Field(None, description="Waypoints, in order.")
    pairs: values.Pairs | None = None

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if self.pairs is None:
            require(None not in (self.source, self.target), "give `source` and `target`, or `pairs`")
        else:
            alone = self.source is None and self.target is None and self.via is None
            require(alone, "give `pairs` without `source`, `target` and `via`")
        return self


class DistanceOptions(QueryOptions):
    dtype: Literal["float64", "float32"] = Field("float64", description="The precision of the distances.")


class DistancesParameters(DistanceOptions):
    source: list[values.Vertex] = Field(
        [], examples=[[0]], description="Repeat it for the distance to the nearest source."
    )
    source_point: list[values.TextPoint] = Field([], description="A source as x,y,z.")
    target: list[values.Vertex] = Field([], description="Repeat it for more. Default: every vertex.")
    target_point: list[values.TextPoint] = Field([], description="A target as x,y,z.")

    @model_validator(mode="after")
    def _has_source(self) -> Self:
        require(bool(self.source or self.source_point), "give `source` or `source_point`")
        return self


class DistancesBody(DistanceOptions):
    """Either `pairs`, or `source` or `sources` with any `targets`."""

    model_config = with_example({"sources": [0, 1], "targets": [1, 2]})

    pairs: values.Pairs | None = None
    source: values.Location | None = Field(None, description="One source, as in the `GET` of this route.")
    sources: values.Locations | None = None
    targets: values.Locations | None = Field(
        None, description="Default: the sources, or with `source` or `nearest` every vertex."
    )
    nearest: bool = Field(False, description="In place of a matrix, each target's nearest source.")

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        forms = [form for form in (self.pairs, self.source, self.sources) if form is not None]
        require(len(forms) == 1, "give one of `pairs`, `source` and `sources`")
        require(self.source is None or not self.nearest, "give `nearest` with `sources`")
        alone = self.targets is None and not self.nearest
        require(self.pairs is None or alone, "give `pairs` without `targets` and `nearest`")
        return self


class Reach(QueryOptions):
    radius: values.Number | None = Field(None, ge=0, description="Every vertex within this distance.")
    k: int | None = Field(
        None, examples=[3], ge=1, lt=2**31, description="The k nearest vertices, the source included."
    )
    polar: bool = Field(False, description="Add each vertex's angle at its source, and the frame there.")

    def keywords(self) -> dict[str, Any]:
        return super().keywords() | {"polar": self.polar}

    @model_validator(mode="after")
    def _has_reach(self) -> Self:
        require((self.radius is None) != (self.k is None), "give either `radius` or `k`")
        return self


class NeighborhoodParameters(Reach):
    source: values.Vertex | None = Field(None, examples=[0])
    source_point: values.TextPoint | None = Field(None, description="The source as x,y,z.")

    @model_validator(mode="after")
    def _has_source(self) -> Self:
        require(
            (self.source is None) != (self.source_point is None), "give either `source` or `source_point`"
        )
        return self


class NeighborhoodsBody(Reach):
    """Either `radius` or `k`."""

    model_config = with_example({"sources": [0, 1], "k": 3})

    sources: values.Locations | None = Field(None, description="Default: every vertex.")


class SamplesParameters(MetricChoice):
    count: int = Field(examples=[3], ge=1, lt=2**31)
