"""What requests may hold. An unknown field is an error, so that a typo cannot change an answer."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from graphwalks.inputs.definition import MAX_NEIGHBORS
from graphwalks.results import (
    DEFAULT_BEAM_WIDTH,
    DEFAULT_TOLERANCE,
    DEFAULT_WELD,
    MAX_BEAM_WIDTH,
    Method,
    Metric,
)

from . import values


class Fields(BaseModel):
    model_config = ConfigDict(extra="forbid")


def _given(*names: str, without: tuple[str, ...] = ()) -> dict[str, Any]:
    """One form of a body, in JSON Schema. A null counts as not given."""
    present = {name: {"not": {"type": "null"}} for name in names}
    return {"required": list(names), "properties": present | {name: {"type": "null"} for name in without}}


def _described(example: dict[str, Any], *forms: dict[str, Any]) -> ConfigDict:
    """Tells the schema what a model's validator checks."""
    extra: dict[str, Any] = {"examples": [example], **({"anyOf": list(forms)} if forms else {})}
    return ConfigDict(json_schema_extra=extra)


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise ValueError(message)


class Page(Fields):
    limit: int = Field(100, ge=1, le=1000)
    after: str = Field("", pattern="^[0-9a-f]{0,32}$", description="The `next` of the page before.")


class Waiting(Fields):
    wait: bool = Field(True, description="If false, answer 202 once the shape is stored, then prepare it.")


class ShapeOptions(Fields):
    weld: values.Weld = Field(
        DEFAULT_WELD, description="Boundary vertices this close, in local edge lengths, are one; or `off`."
    )
    neighbors: int | None = Field(
        None, ge=1, le=MAX_NEIGHBORS, description="For a cloud: the neighbours of a point."
    )
    max_link: values.Number | None = Field(None, gt=0, description="For a cloud: the longest link.")


class UploadParameters(ShapeOptions, Waiting):
    pass


class MeshBody(ShapeOptions):
    """A mesh, or without faces a point cloud."""

    model_config = _described({"vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0]], "faces": [[0, 1, 2]]})

    vertices: values.Vertices
    faces: values.Faces | None = None
    name: str | None = Field(None, max_length=255)


class VariantBody(Fields):
    model_config = _described({"avoid": [0]}, _given("avoid"), _given("cost"))

    avoid: values.VertexList | None = Field(None, description="Vertices to remove, with their faces.")
    cost: values.Costs | None = Field(None, description="A positive weight for each vertex.")

    @model_validator(mode="after")
    def _has_change(self) -> Self:
        _require(self.avoid is not None or self.cost is not None, "give `avoid`, `cost` or both")
        return self


class MetricChoice(Fields):
    metric: Metric | None = Field(None, description="Default: `surface` where the shape has it.")


class QueryOptions(MetricChoice):
    method: Method = Field("auto", description="`auto` checks the model's walk, and repairs it by search.")
    tolerance: values.Number = Field(
        DEFAULT_TOLERANCE, ge=0, description="The relative excess that `auto` accepts in a route."
    )
    beam_width: int = Field(DEFAULT_BEAM_WIDTH, ge=1, le=MAX_BEAM_WIDTH)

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

    model_config = _described(
        {"mesh_id": "the id of an upload", "source": 0, "target": 2},
        _given("source", "target", without=("pairs",)),
        _given("pairs", without=("source", "target", "via")),
    )

    mesh_id: str
    source: values.Location | None = None
    target: values.Location | None = None
    via: values.Locations | None = Field(None, description="Waypoints, in order.")
    pairs: values.Pairs | None = None

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if self.pairs is None:
            _require(None not in (self.source, self.target), "give `source` and `target`, or `pairs`")
        else:
            alone = self.source is None and self.target is None and self.via is None
            _require(alone, "give `pairs` without `source`, `target` and `via`")
        return self


class DistancesParameters(QueryOptions):
    source: list[values.Vertex] = Field([], description="Repeat it for the distance to the nearest source.")
    source_point: list[values.TextPoint] = Field([], description="A source as x,y,z.")
    target: list[values.Vertex] = Field([], description="Repeat it for more. Default: every vertex.")
    target_point: list[values.TextPoint] = Field([], description="A target as x,y,z.")

    @model_validator(mode="after")
    def _has_source(self) -> Self:
        _require(bool(self.source or self.source_point), "give `source` or `source_point`")
        return self


class DistancesBody(QueryOptions):
    """Either `pairs`, or `sources` with any `targets`."""

    model_config = _described(
        {"sources": [0, 1], "targets": [1, 2]},
        _given("sources", without=("pairs",)),
        _given("pairs", without=("sources", "targets")),
    )

    pairs: values.Pairs | None = None
    sources: values.Locations | None = None
    targets: values.Locations | None = Field(
        None, description="Default: the sources, or with `nearest` every vertex."
    )
    nearest: bool = Field(False, description="In place of a matrix, each target's nearest source.")

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        _require((self.pairs is None) != (self.sources is None), "give either `pairs` or `sources`")
        alone = self.targets is None and not self.nearest
        _require(self.pairs is None or alone, "give `pairs` without `targets` and `nearest`")
        return self


class Reach(QueryOptions):
    radius: values.Number | None = Field(None, ge=0, description="Every vertex within this distance.")
    k: int | None = Field(None, ge=1, lt=2**31, description="The k nearest vertices, the source included.")

    @model_validator(mode="after")
    def _has_reach(self) -> Self:
        _require((self.radius is None) != (self.k is None), "give either `radius` or `k`")
        return self


class NeighborhoodParameters(Reach):
    source: values.Vertex | None = None
    source_point: values.TextPoint | None = Field(None, description="The source as x,y,z.")

    @model_validator(mode="after")
    def _has_source(self) -> Self:
        _require(
            (self.source is None) != (self.source_point is None), "give either `source` or `source_point`"
        )
        return self


class NeighborhoodsBody(Reach):
    model_config = _described(
        {"sources": [0, 1], "k": 3}, _given("radius", without=("k",)), _given("k", without=("radius",))
    )

    sources: values.Locations | None = Field(None, description="Default: every vertex.")


class SamplesParameters(MetricChoice):
    count: int = Field(ge=1, lt=2**31)
