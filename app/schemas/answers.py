"""What the service answers. Answers that hold arrays are only described here, and encoded directly."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from graphwalks.app.settings import Limits
from graphwalks.results import Metric

Coordinates = Annotated[list[float], Field(min_length=3, max_length=3)]
Distance = Annotated[float | None, Field(ge=0, description="In the file's units; null if unreachable.")]
SnapDistance = Annotated[
    float, Field(ge=0, description="The furthest that a point of the request moved to reach the shape.")
]


class Problem(BaseModel):
    """An error, as in RFC 9457."""

    type: str
    title: str
    status: int
    code: str = Field(description="A stable name for the kind of error.")
    detail: str = Field(description="The cause and the remedy.")
    request_id: str


class MeshRecord(BaseModel):
    """A stored mesh or point cloud."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    id: str = Field(description="A hash of the geometry and the upload's options.")
    name: str | None = Field(description="The name under which it was first uploaded.")
    parent: str | None = Field(description="The mesh of which it is a variant.")
    created_at: datetime
    kind: Literal["mesh", "cloud"]
    vertex_count: int
    face_count: int
    component_count: int = Field(description="Connected pieces, unused vertices aside.")
    welded_vertices: int
    unused_vertices: int
    degenerate_faces: int
    non_manifold_edges: int
    bounds: list[Coordinates] = Field(
        min_length=2, max_length=2, description="The lowest and highest corner."
    )
    area: float | None
    metrics: tuple[Metric, ...] = Field(description="The metrics that it has, the default first.")
    status: Literal["preparing", "ready", "failed"] = "ready"
    stage: str | None = Field(None, description="While preparing: `queued`, or the table being built.")
    progress: float = Field(1.0, ge=0, le=1, description="The share of the stage that is done.")
    error: str | None = Field(None, description="Why preparing failed.")


class MeshList(BaseModel):
    """A page of records, in order of id."""

    meshes: list[MeshRecord]
    total: int
    next: str | None = Field(description="The `after` of the next page; null on the last.")


class PathAnswer(BaseModel):
    length: Distance
    points: list[Coordinates] = Field(description="From source to target.")
    vertices: list[int] | None = Field(description="Under `edges`: the vertex at each point.")
    faces: list[int] | None = Field(description="Under `surface`: the face of each segment.")
    method: Literal["walk", "search"] = Field(description="Whether the route is the model's or a search's.")
    arrived: bool
    route_bound: float | None = Field(
        ge=0, description="The proven relative excess over the shortest route in the metric's graph."
    )
    snap_distance: SnapDistance
    cost: float | None = Field(description="The weighted length, on a variant with costs.")


class QueryAnswer(BaseModel):
    metric: Metric


class PathsAnswer(QueryAnswer):
    paths: list[PathAnswer] = Field(description="In request order.")


class DistancesAnswer(QueryAnswer):
    distances: list[Distance]
    nearest_source: list[int | None] = Field(
        [], description="With several sources: the nearest one's position in the request."
    )
    snap_distance: SnapDistance = 0


class MatrixAnswer(QueryAnswer):
    distances: list[list[Distance]] = Field(description="A row per source.")
    snap_distance: SnapDistance = 0


class NeighborhoodAnswer(QueryAnswer):
    vertices: list[int] = Field(description="Nearest first.")
    distances: list[float]
    snap_distance: SnapDistance = 0


class NeighborhoodsAnswer(NeighborhoodAnswer):
    indptr: list[int] = Field(description="Source i has the entries from indptr[i] up to indptr[i + 1].")


class SamplesAnswer(QueryAnswer):
    vertices: list[int] = Field(description="Each is the furthest from those before it.")


class Health(BaseModel):
    status: Literal["alive", "ready"]


class Info(BaseModel):
    version: str
    device: str
    threads: int
    weights: str = Field(description="A hash of the model's weights.")
    store: str
    formats: list[str] = Field(description="The extensions that an upload may have, also with `.gz`.")
    limits: Limits
