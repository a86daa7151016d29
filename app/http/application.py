"""Puts the ASGI application together."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from ..viewer import pages
from .middleware import Gateway
from .openapi import complete_schema, refuse_parameters
from .routes import distances, lines, meshes, neighborhoods, paths, status, uploads, vertex_values
from .service import Service

# In one flat list, the most frequent first, since each request tries them in turn.
ROUTES = [
    route
    for module in (paths, distances, neighborhoods, uploads, meshes, lines, vertex_values, status)
    for route in module.router.routes
]


async def _pass_to_gateway(request: Request, error: Exception) -> Response:
    raise error


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="GraphWalks",
        summary="Geodesic paths, distances and neighbourhoods on meshes and point clouds.",
        version=status.VERSION,
        lifespan=lambda app: service.running(),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers={HTTPException: _pass_to_gateway, RequestValidationError: refuse_parameters},
        routes=ROUTES,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.service = service
    app.add_middleware(Gateway, service=service)
    pages.mount(app)
    complete_schema(app, has_key=service.settings.api_key is not None)
    return app
