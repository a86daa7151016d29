"""What the requests that make a mesh may hold."""

from typing import Any, Self

from pydantic import ConfigDict, Field, model_validator

from graphwalks.inputs.definition import MAX_NEIGHBORS
from graphwalks.results import DEFAULT_WELD

from . import values
from .requests import Fields, require, with_example

LONGEST_NAME = 255
WAIT = "If false, answer 202 once the shape is stored, then prepare it."


class Waiting(Fields):
    wait: bool = Field(True, description=WAIT)


class ShapeOptions(Fields):
    weld: values.Weld = Field(
        DEFAULT_WELD, description="Boundary vertices this close, in local edge lengths, are one; or `off`."
    )
    neighbors: int | None = Field(
        None, ge=1, le=MAX_NEIGHBORS, description="For a cloud: the neighbours of a point."
    )
    max_link: values.Number | None = Field(None, gt=0, description="For a cloud: the longest link.")
    terrain: bool = Field(False, description="Triangulate a cloud in plan, as the ground that it samples.")


def _as_form(schema: dict[str, Any]) -> None:
    """A form has no null, and a page that shows it fills each field that has no example with a guess."""
    fields = schema["properties"]
    for field in fields.values():
        choices = [choice for choice in field.pop("anyOf", []) if choice["type"] != "null"]
        field |= {"anyOf": choices} if len(choices) > 1 else choices[0] if choices else {}
        if field["default"] is None:
            del field["default"]
            field["examples"] = [""]
    file = {
        "type": "string",
        "format": "binary",
        "description": "The extension of its name tells the format.",
    }
    schema |= {"properties": {"file": file, **fields}, "required": ["file"]}


class MeshForm(ShapeOptions):
    """A file with a mesh or a point cloud. A field that is left empty has its default."""

    model_config = ConfigDict(json_schema_extra=_as_form)

    classes: values.Classes | None = Field(None, description="The LAS classes to keep, such as `2,9`.")
    name: str | None = Field(None, max_length=LONGEST_NAME, description="Default: the file's name.")


class FormParameters(MeshForm, Waiting):
    """All that a form and its query string may hold between them."""


class JsonParameters(ShapeOptions, Waiting):
    """All that the query string of an upload in JSON may hold."""


class MeshBody(ShapeOptions):
    """A mesh, or without faces a point cloud."""

    model_config = with_example({"vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0]], "faces": [[0, 1, 2]]})

    vertices: values.Vertices
    faces: values.Faces | None = None
    name: str | None = Field(None, max_length=LONGEST_NAME)


class VariantBody(Fields):
    """`avoid`, `cost` or both."""

    model_config = with_example({"avoid": [0]})

    avoid: values.VertexList | None = Field(None, description="Vertices to remove, with their faces.")
    cost: values.Costs | None = Field(None, description="A positive weight for each vertex.")

    @model_validator(mode="after")
    def _has_change(self) -> Self:
        require(self.avoid is not None or self.cost is not None, "give `avoid`, `cost` or both")
        return self
