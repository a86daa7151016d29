"""Paths."""

from collections import Counter
from collections.abc import Iterator, Sequence

from fastapi import Request, Response

from graphwalks import Surface
from graphwalks.results import Metric, Path

from ...jobs import costs
from ..encoding import dumps, json_list, json_response
from ..openapi import make_router, operation
from ..schemas.answers import PathsAnswer
from ..schemas.requests import PathsBody
from ..service import Call
from .locations import for_surface

router = make_router("queries")


@router.post("/paths", **operation(PathsAnswer, body=PathsBody))
async def find_paths(request: Request) -> Response:
    """The shortest path between two locations, through any waypoints, or between each of many pairs."""
    call = Call(request)
    call.no_parameters()
    body = await call.body(PathsBody)
    mesh = await call.mesh(body.mesh_id)
    via = () if body.via is None else for_surface(body.via)
    count = len(via) + 1 if body.pairs is None else len(body.pairs)

    def encoded(paths: Sequence[Path]) -> Iterator[bytes]:
        finished_by: Counter[str] = Counter()
        for path in paths:
            finished_by[path.method] += 1
            yield dumps(path._asdict())
        for method, routes in finished_by.items():
            call.service.metrics.routes.labels(body.method, method).inc(routes)

    def answer(surface: Surface, metric: Metric) -> Response:
        paths: Sequence[Path]
        if body.pairs is None:
            assert body.source is not None
            assert body.target is not None
            paths = [surface.path(body.source, body.target, via, **body.keywords())]
        else:
            paths = surface.paths(for_surface(body.pairs), **body.keywords())
        return json_response({"metric": metric, "paths": json_list(encoded(paths))})

    return await call.query(mesh, body, costs.routes(count, mesh.vertex_count, body.beam_width), answer)
