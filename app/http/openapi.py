"""Declares routes. FastAPI describes their paths, query strings and answers from the handlers' types.

Bodies are read by `parsing`, since FastAPI would turn a list of millions into Python objects on the event
loop. So only their schemas are added here.
"""

from collections.abc import Callable, Coroutine, Sequence
from functools import cache
from typing import Annotated, Any, get_type_hints

from fastapi import APIRouter, FastAPI, Path, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from ..media_types import JSON, NPY
from ..problems import PROBLEM_TYPE
from .parsing import parse_parameters, refusal
from .schemas.answers import Problem
from .schemas.requests import Fields

MeshId = Annotated[str, Path(description="The `id` in the answer to an upload.")]

_REFERENCE = "#/components/schemas/{model}"
_BINARY = {"type": "string", "format": "binary"}
_EITHER = "A form, or JSON. On this page, choose between them before you press *Try it out*."
_referenced: dict[type[BaseModel], None] = {}


class _StrictRoute(APIRoute):
    """Refuses a parameter that is unknown or has two values, which FastAPI would pass over.

    A handler that makes its own response is then called directly: FastAPI would take as long to read the
    parameters again as a small query takes.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler, hints = super().get_route_handler(), get_type_hints(self.endpoint)
        is_direct = hints.pop("return") is Response
        models = {name: hint for name, hint in hints.items() if issubclass(hint, Fields)}

        async def handle(request: Request) -> Response:
            given = request.query_params.multi_items() if request.scope["query_string"] else []
            asked = {name: parse_parameters(model, given) for name, model in models.items()}
            if given and not models:
                parse_parameters(Fields, given)
            if is_direct:
                return await self.endpoint(request, **request.path_params, **asked)
            return await handler(request)

        return handle


async def refuse_parameters(request: Request, error: RequestValidationError) -> Response:
    raise refusal([fault | {"loc": fault["loc"][1:]} for fault in error.errors()])


def make_router(tag: str, *, strict: bool = True) -> APIRouter:
    """A router whose operations are named after their functions."""
    return APIRouter(
        tags=[tag],
        route_class=_StrictRoute if strict else APIRoute,
        generate_unique_id_function=lambda route: route.name,
    )


def _reference(model: type[BaseModel]) -> dict[str, str]:
    _referenced[model] = None
    return {"$ref": _REFERENCE.format(model=model.__name__)}


def operation(
    answer: Any = None,
    *,
    body: type[BaseModel] | None = None,
    form: type[BaseModel] | None = None,
    array_body: str | None = None,
    other_types: Sequence[str] = (),
    statuses: dict[int, str] | None = None,
) -> dict[str, Any]:
    """The keywords for a route's decorator.

    `answer` is the model of its JSON, and `other_types` are the media types that it also answers in.
    `array_body` describes a body that is a `.npy` file.
    """
    responses: dict[int | str, dict[str, Any]] = {}
    for status, text in (statuses or {200: "The answer."}).items():
        responses[status] = {"description": text, "model": answer}
        if other_types:
            responses[status]["content"] = {other: {"schema": _BINARY} for other in other_types}
    first = next(iter(responses))
    problem = {PROBLEM_TYPE: {"schema": _reference(Problem)}}
    responses["4XX"] = {"description": "The request is at fault, or the queue is full.", "content": problem}
    responses["5XX"] = {"description": "The store is down or full, or time ran out.", "content": problem}
    accepted: dict[str, Any] = {
        media_type: {"schema": _reference(model)}
        for media_type, model in (("multipart/form-data", form), (JSON, body))
        if model
    }
    if array_body:
        # Generators of clients know only the second.
        accepted = {name: {"schema": _BINARY} for name in (NPY, "application/octet-stream")}
    request_body = {
        "required": True,
        "description": array_body or (_EITHER if form else ""),
        "content": accepted,
    }
    return {
        "status_code": first,
        "response_model": answer,
        **({} if answer else {"response_class": Response}),
        "responses": responses,
        "openapi_extra": {"requestBody": request_body} if accepted else None,
    }


def complete_schema(app: FastAPI, *, has_key: bool) -> None:
    """Add the models that `operation` referred to, and the key, to an app's schema."""
    generate = app.openapi

    @cache
    def openapi() -> dict[str, Any]:
        _, models = models_json_schema(
            [(model, "validation") for model in _referenced], ref_template=_REFERENCE
        )
        schema = generate()
        schema["components"]["schemas"] = models["$defs"] | schema["components"]["schemas"]
        for described in (each for path in schema["paths"].values() for each in path.values()):
            for parameter in described.get("parameters", []):
                # The page at /docs fills a field from here, and not from its schema.
                if examples := parameter["schema"].pop("examples", None):
                    parameter["example"] = examples[0]
        if has_key:
            schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
            schema["security"] = [{"key": []}]
        return schema

    app.openapi = openapi  # type: ignore[method-assign]
