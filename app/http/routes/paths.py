"""Paths."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from fastapi import Request, Response

from graphwalks import Surface
from graphwalks.errors import InvalidQueryError
from graphwalks.results import Metric, Path

from ...array_files import paths_as_arrays
from ...jobs import costs
from ...media_types import NPZ
from ..call import Call
from ..encoding import Block, json_block, json_items, npz_response
from ..openapi import make_router, operation
from ..schemas.answers import PathsAnswer
from ..schemas.requests import PathsBody
from ..schemas.values import for_surface
from .locations import check_vertices, distinct_sources, snapping, with_headers

router = make_router("queries")


@router.post("/paths", **operation(PathsAnswer, body=PathsBody, other_types=[NPZ]))
async def find_paths(request: Request) -> Response:
    """The shortest path between two locations, through any waypoints, or between each of many pairs."""
    call = Call(request)
    body = await call.body(PathsBody)
    if body.method == "estimate":  # The library would say so too, but only once its tables are built.
        raise InvalidQueryError("`estimate` gives no path; use the method auto, walk, search or exact")
    mesh = await call.mesh(body.mesh_id)
    pairs, as_npz = body.pairs, call.wants(NPZ)

    def counted(paths: Sequence[Path]) -> Iterator[Path]:
        finished_by: Counter[str] = Counter()
        for path in paths:
            finished_by[path.method] += 1
            yield path
        for method, routes in finished_by.items():
            call.service.metrics.routes.labels(body.method, method).inc(routes)

    def answer(block: Block, surface: Surface, metric: Metric) -> Response:
        paths: Sequence[Path]
        if pairs is None:
            assert body.source is not None
            assert body.target is not None
            via = () if body.via is None else for_surface(body.via)
            paths = [surface.path(body.source, body.target, via, **body.keywords())]
        else:
            if block.is_first and not block.is_last:
                check_vertices(surface, pairs, "pairs")
                snapping(surface, metric, pairs)  # It refuses a point that is far from the shape.
            paths = surface.paths(for_surface(pairs[block.rows]), **body.keywords())
        if as_npz:
            return with_headers(npz_response(paths_as_arrays(list(counted(paths)))), metric, {})
        return json_block(block, {"metric": metric}, "paths", json_items(map(Path._asdict, counted(paths))))

    price = partial(costs.paths, mesh, options=body)
    if pairs is None:
        legs = 1 if body.via is None else len(body.via) + 1
        return await call.query(mesh, body, price(legs), partial(answer, Block(slice(0, 1), 1)))
    price = partial(price, sources=distinct_sources(pairs, body.method))
    at_once = call.rows_at_once(len(pairs), price(len(pairs)), timed=body.method != "exact")
    if as_npz:  # An array's size comes before its data, so the file cannot begin until every path is known.
        at_once = max(len(pairs), 1)
    return await call.stream(mesh, body, len(pairs), at_once, price, answer)
