"""What the service keeps, and tells, about each stored shape."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from graphwalks.results import Metric

Coordinates = Annotated[list[float], Field(min_length=3, max_length=3)]

REVISION = 2
"""Raised by each release that counts differently. A record of an earlier revision is counted again."""
_NOT_YET = " Null in a list until the record of an earlier release has been counted again."


class MeshRecord(BaseModel):
    """A stored mesh or point cloud."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    id: str = Field(description="A hash of the geometry and the upload's options.")
    name: str | None = Field(
        description="The name of its first upload; in an upload's answer, the name sent."
    )
    parent: str | None = Field(description="The mesh of which it is a variant.")
    created_at: datetime = Field(description="When it was stored.")
    kind: Literal["mesh", "cloud"]
    vertex_count: int
    face_count: int
    component_count: int = Field(description="Connected pieces, unused vertices aside.")
    welded_vertices: int
    unused_vertices: int
    degenerate_faces: int
    non_manifold_edges: int
    t_junctions: int | None = Field(
        None, description=f"Vertices joined to an edge that they lie on.{_NOT_YET}"
    )
    boundary_edges: int | None = Field(None, description=f"Edges that have one face.{_NOT_YET}")
    has_costs: bool | None = Field(None, description=f"Whether it is a variant with costs.{_NOT_YET}")
    terrain: bool = Field(False, description="Whether it is a terrain, on which a point needs no height.")
    bounds: list[Coordinates] = Field(
        min_length=2, max_length=2, description="The lowest and highest corner."
    )
    area: float | None
    metrics: tuple[Metric, ...] = Field(description="The metrics that it has, the default first.")
    status: Literal["preparing", "ready", "failed"] = "ready"
    stage: str | None = Field(None, description="While preparing: `queued`, or the table being built.")
    progress: float = Field(1.0, ge=0, le=1, description="The share of the stage that is done.")
    error: str | None = Field(None, description="Why preparing failed.")
    revision: SkipJsonSchema[int] = Field(1, exclude=True)

    @property
    def is_outdated(self) -> bool:
        return self.revision < REVISION


class MeshList(BaseModel):
    """A page of records."""

    meshes: list[MeshRecord]
    total: int
    next: str | None = Field(description="The `after` of the next page; null on the last.")
