"""Loops, isolines, the boundary, and the distances from lines."""

from dataclasses import asdict
from typing import Annotated

import numpy as np
from fastapi import Query, Request, Response

from graphwalks import Point, Surface
from graphwalks.errors import InvalidQueryError
from graphwalks.kernels.arrays import Array
from graphwalks.measure_results import line_through
from graphwalks.results import Location, Metric, Path

from ...jobs import costs, measure_costs
from ...media_types import NPZ
from ..call import Call
from ..encoding import dumps, json_list, json_response, npz_response
from ..openapi import MeshId, make_router, operation
from ..schemas.answers import DistancesAnswer
from ..schemas.measures import (
    BoundaryAnswer,
    IsolinesAnswer,
    IsolinesBody,
    LinesBody,
    LoopAnswer,
    LoopBody,
    MapLevels,
)
from ..schemas.requests import MetricChoice, QueryOptions
from ..schemas.values import for_surface
from .locations import check_vertices, snapping, with_headers

router = make_router("measurements")

_MAP = "A `.npy` file of shape [vertices], with NaN where a value is missing."


@router.post("/loops", **operation(LoopAnswer, body=LoopBody))
async def find_loop(request: Request) -> Response:
    """A closed path through locations, let go and pulled taut. One that slips off or vanishes is refused."""
    call = Call(request)
    body = await call.body(LoopBody)
    mesh = await call.mesh(body.mesh_id)

    def answer(surface: Surface, metric: Metric) -> Response:
        return json_response(
            {"metric": metric, **surface.loop(for_surface(body.locations), metric)._asdict()}
        )

    return await call.query(
        mesh, body, measure_costs.loop(mesh, len(body.locations), QueryOptions.model_validate({})), answer
    )


async def _isolines(call: Call, mesh_id: str, asked: IsolinesBody) -> Response:
    mesh = await call.mesh(mesh_id)
    cost = measure_costs.isolines(mesh, len(asked.levels))

    def answer(surface: Surface, metric: Metric) -> Response:
        values = asked.values if asked.source is None else surface.distances(asked.source, **asked.keywords())
        lines = surface.isolines(values, asked.levels)
        return json_response({"lines": json_list(dumps(asdict(line)) for line in lines)})

    if asked.source is not None:
        cost += costs.nearest(mesh, 1, mesh.vertex_count, asked)
    return await call.query(mesh, asked, cost, answer)


@router.post("/isolines/{id}", **operation(IsolinesAnswer, body=IsolinesBody))
async def find_isolines(request: Request, id: MeshId) -> Response:
    """The lines along which values for the vertices, or the distances from a source, equal given levels."""
    call = Call(request)
    return await _isolines(call, id, await call.body(IsolinesBody))


@router.post("/isolines/{id}/map", **operation(IsolinesAnswer, array_body=_MAP))
async def find_isolines_of_map(
    request: Request, id: MeshId, asked: Annotated[MapLevels, Query()]
) -> Response:
    """The lines along which values for the vertices, sent in binary, equal given levels."""
    call = Call(request)
    return await _isolines(
        call, id, IsolinesBody.model_construct(levels=asked.levels, values=await call.array())
    )


@router.get("/boundary/{id}", **operation(BoundaryAnswer))
async def get_boundary(request: Request, id: MeshId) -> Response:
    """The vertices on an edge that has only one face."""
    call = Call(request)
    mesh = await call.mesh(id)
    return await call.query(
        mesh,
        MetricChoice(metric=None),
        measure_costs.faces(mesh),
        lambda surface, _: json_response({"vertices": surface.boundary}),
    )


def _as_source(surface: Surface, line: Array) -> Path | Location:
    stops = line.tolist()
    if len(stops) == 1:
        return stops[0]
    if any(isinstance(stop, Point) and stop.z is None for stop in stops):
        raise InvalidQueryError("each point of `lines` needs all three coordinates")
    if any(isinstance(stop, Point) for stop in stops):
        rows = [
            (stop.x, stop.y, stop.z) if isinstance(stop, Point) else surface.vertices[stop] for stop in stops
        ]
        return line_through(np.array(rows, np.float64))
    vertices = np.array(stops, np.int32)
    return line_through(surface.vertices[vertices], vertices)


@router.post("/distances/{id}/lines", **operation(DistancesAnswer, body=LinesBody, other_types=[NPZ]))
async def post_lines(request: Request, id: MeshId) -> Response:
    """Each target's distance to the nearest of some polylines, such as paths, loops or isolines."""
    call = Call(request)
    body = await call.body(LinesBody)
    mesh = await call.mesh(id)
    sizes = np.array([len(body.lines)]) if body.sizes is None else body.sizes
    if sizes.sum() != len(body.lines):
        raise InvalidQueryError(f"`sizes` must add up to the {len(body.lines)} entries of `lines`")
    count = mesh.vertex_count if body.targets is None else len(body.targets)
    costs.check(call.limits, "max_answer_items", count, "distances")

    def answer(surface: Surface, metric: Metric) -> Response:
        check_vertices(surface, body.lines, "lines")
        sources = [_as_source(surface, line) for line in np.split(body.lines, np.cumsum(sizes)[:-1])]
        found = surface.nearest_sources(sources, for_surface(body.targets), **body.keywords())
        snapped = snapping(surface, metric, body.lines, body.targets)
        if call.wants(NPZ):
            return with_headers(npz_response(found._asdict()), metric, snapped)
        nearest = np.where(found.nearest_source < 0, np.array(None), found.nearest_source)
        return json_response(
            {"metric": metric, "distances": found.distances, "nearest_source": nearest, **snapped}
        )

    return await call.query(
        mesh, body, measure_costs.lines(mesh, len(body.lines) + len(sizes), count, body), answer
    )
