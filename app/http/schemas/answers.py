"""What the service answers. Answers that hold arrays are only described here, and encoded directly."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from graphwalks.results import Metric

from ...records import Coordinates
from ...settings import Limits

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


class PathAnswer(BaseModel):
    length: Distance
    points: list[Coordinates] = Field(description="From source to target.")
    vertices: list[int] | None = Field(description="Under `edges`: the vertex at each point.")
    faces: list[int] | None = Field(description="Under `surface`: the face of each segment.")
    method: Literal["walk", "search", "exact"] = Field(
        description="What found the route: the model, a search or the exact solver."
    )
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


class _Members(QueryAnswer):
    vertices: list[int] = Field(description="Nearest first.")
    distances: list[float]
    angles: list[float] = Field([], description="With `polar`: in radians from the frame's first tangent.")
    snap_distance: SnapDistance = 0


class NeighborhoodAnswer(_Members):
    frame: list[Coordinates] = Field([], description="With `polar`: two tangents and the normal.")


class NeighborhoodsAnswer(_Members):
    frames: list[list[Coordinates]] = Field([], description="With `polar`: each source's frame.")
    indptr: list[int] = Field(description="Source i has the entries from indptr[i] up to indptr[i + 1].")


class SamplesAnswer(QueryAnswer):
    vertices: list[int] = Field(description="Each is the furthest from those before it.")


class Health(BaseModel):
    status: Literal["alive", "ready"]


class Info(BaseModel):
    version: str
    compiling: bool = Field(description="True until the kernels are ready; queries then wait for them.")
    device: str
    threads: int
    weights: str = Field(description="A hash of the model's weights.")
    store: str
    formats: list[str] = Field(description="The extensions that an upload may have, also with `.gz`.")
    limits: Limits
