"""Declares routes that parse their own requests, and describes them in the OpenAPI schema."""

from collections.abc import Callable, Coroutine
from functools import cache
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from ..problems import PROBLEM_TYPE
from .encoding import JSON
from .schemas.answers import Problem

_REFERENCE = "#/components/schemas/{model}"
_BINARY = {"type": "string", "format": "binary"}
_referenced: dict[type[BaseModel], None] = {}


class _DirectRoute(APIRoute):
    """Calls its function with the request and the path's parameters, sparing FastAPI's own parsing."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        async def handle(request: Request) -> Response:
            return await self.endpoint(request, **request.path_params)

        return handle


def make_router(tag: str) -> APIRouter:
    """A router whose operations are named after their functions."""
    return APIRouter(
        tags=[tag], route_class=_DirectRoute, generate_unique_id_function=lambda route: route.name
    )


def _reference(model: type[BaseModel]) -> dict[str, str]:
    _referenced[model] = None
    return {"$ref": _REFERENCE.format(model=model.__name__)}


def _as_text(field: dict[str, Any]) -> dict[str, Any]:
    """A field's schema for a query string or a form, neither of which has a null."""
    schema = {key: value for key, value in field.items() if key != "anyOf" and value not in (None, [])}
    choices = [choice for choice in field.get("anyOf", []) if choice.get("type") != "null"]
    return schema | ({"anyOf": choices} if len(choices) > 1 else choices[0] if choices else {})


def _parameters(model: type[BaseModel]) -> list[dict[str, Any]]:
    schema = model.model_json_schema()
    return [
        {
            "name": name,
            "in": "query",
            "required": name in schema.get("required", []),
            "description": field.get("description", ""),
            "schema": _as_text(field),
        }
        for name, field in schema["properties"].items()
    ]


def _form(model: type[BaseModel]) -> dict[str, Any]:
    fields = {name: _as_text(field) for name, field in model.model_json_schema()["properties"].items()}
    file = _BINARY | {"description": "The shape. The extension of its name tells the format."}
    properties = {"file": file, **fields}
    return {"type": "object", "properties": properties, "required": ["file"], "additionalProperties": False}


def operation(
    *answers: type[BaseModel],
    parameters: type[BaseModel] | None = None,
    body: type[BaseModel] | None = None,
    form: type[BaseModel] | None = None,
    other_type: str | None = None,
    statuses: dict[int, str] | None = None,
) -> dict[str, Any]:
    """The keywords for a route's decorator. `other_type` is a media type that it answers in besides JSON."""
    content: dict[str, Any] = {}
    if answers:
        schemas = [_reference(answer) for answer in answers]
        content[JSON] = {"schema": {"anyOf": schemas} if len(schemas) > 1 else schemas[0]}
    if other_type:
        content[other_type] = {"schema": _BINARY}
    statuses = statuses or {200: "The answer."}
    responses: dict[int | str, Any] = {
        status: {"description": text, **({"content": content} if content else {})}
        for status, text in statuses.items()
    }
    problem = {PROBLEM_TYPE: {"schema": _reference(Problem)}}
    responses["4XX"] = {"description": "The request is at fault, or the queue is full.", "content": problem}
    responses["5XX"] = {"description": "The store is down or full, or time ran out.", "content": problem}
    extra: dict[str, Any] = {"parameters": _parameters(parameters)} if parameters else {}
    if body:
        accepted = {"multipart/form-data": {"schema": _form(form)}} if form else {}
        extra["requestBody"] = {"required": True, "content": accepted | {JSON: {"schema": _reference(body)}}}
    return {
        "status_code": next(iter(statuses)),
        "response_class": Response,
        "responses": responses,
        "openapi_extra": extra,
    }


def complete_schema(app: FastAPI, *, has_key: bool) -> None:
    """Add the models that `operation` referred to, and the key, to an app's schema."""
    generate = app.openapi

    @cache
    def openapi() -> dict[str, Any]:
        _, models = models_json_schema(
            [(model, "validation") for model in _referenced], ref_template=_REFERENCE
        )
        schema = generate() | {"components": {"schemas": models["$defs"]}}
        if has_key:
            schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
            schema["security"] = [{"key": []}]
        return schema

    app.openapi = openapi  # type: ignore[method-assign]
