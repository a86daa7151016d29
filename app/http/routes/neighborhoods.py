"""Neighbourhoods and farthest-point samples."""

from typing import Annotated

import numpy as np
from fastapi import Query, Request, Response

from graphwalks import Neighborhoods, Surface
from graphwalks.kernels.arrays import Array, Arrays
from graphwalks.results import Metric

from ...jobs import costs, measure_costs
from ...jobs.costs import Cost
from ...media_types import NPZ
from ...records import MeshRecord
from ..call import Call
from ..encoding import json_response, npz_response
from ..openapi import MeshId, make_router, operation
from ..schemas.answers import NeighborhoodAnswer, NeighborhoodsAnswer, SamplesAnswer
from ..schemas.requests import NeighborhoodParameters, NeighborhoodsBody, Reach, SamplesParameters
from ..schemas.values import as_locations, for_surface
from .locations import snapping, with_headers

router = make_router("queries")


async def _cost(call: Call, mesh: MeshRecord, reach: Reach, sources: Array | None) -> Cost:
    count = mesh.vertex_count if sources is None else len(sources)
    if reach.k is None:
        size = await call.ball_size(mesh, reach, reach.radius or 0, sources, is_answer=True)
    else:
        size = min(reach.k, mesh.vertex_count)
        costs.check(call.limits, "max_answer_items", count * size, "neighbourhood entries")
    cost = costs.neighborhoods(mesh, count, size, reach)
    return cost + measure_costs.angles(mesh, cost) if reach.polar else cost


def _as_scipy_saves(found: Neighborhoods) -> Arrays:
    return {
        "format": np.array(b"csr"),
        "_is_array": np.array(True),
        "shape": np.array([len(found.indptr) - 1, found.vertex_count]),
        "indptr": found.indptr,
        "indices": found.vertices,
        "data": found.distances,
    }


@router.get("/neighborhoods/{id}", **operation(NeighborhoodAnswer))
async def get_neighborhood(
    request: Request, id: MeshId, asked: Annotated[NeighborhoodParameters, Query()]
) -> Response:
    """The vertices within a radius of a source, or its k nearest."""
    call = Call(request)
    source = as_locations([asked.source if asked.source_point is None else asked.source_point])
    mesh = await call.mesh(id)

    def answer(surface: Surface, metric: Metric) -> Response:
        found = surface.neighborhood(source.item(), asked.radius, asked.k, **asked.keywords())
        return json_response({"metric": metric, **found._asdict(), **snapping(surface, metric, source)})

    return await call.query(mesh, asked, await _cost(call, mesh, asked, source), answer)


@router.post(
    "/neighborhoods/{id}", **operation(NeighborhoodsAnswer, body=NeighborhoodsBody, other_types=[NPZ])
)
async def post_neighborhoods(request: Request, id: MeshId) -> Response:
    """Many neighbourhoods as a CSR matrix with a row per source, in JSON or as SciPy's `.npz`."""
    call = Call(request)
    body = await call.body(NeighborhoodsBody)
    mesh = await call.mesh(id)

    def answer(surface: Surface, metric: Metric) -> Response:
        found = surface.neighborhoods(for_surface(body.sources), body.radius, body.k, **body.keywords())
        polar = {name: getattr(found, name) for name in ("angles", "frames") if body.polar}
        snapped = snapping(surface, metric, body.sources)
        if call.wants(NPZ):
            return with_headers(npz_response(_as_scipy_saves(found) | polar), metric, snapped)
        rows = {"indptr": found.indptr, "vertices": found.vertices, "distances": found.distances}
        return json_response({"metric": metric, **rows, **polar, **snapped})

    return await call.query(mesh, body, await _cost(call, mesh, body, body.sources), answer)


@router.get("/samples/{id}", **operation(SamplesAnswer))
async def get_samples(request: Request, id: MeshId, asked: Annotated[SamplesParameters, Query()]) -> Response:
    """Vertices spread evenly over the shape, by geodesic farthest-point sampling."""
    call = Call(request)
    mesh = await call.mesh(id)
    costs.check(call.limits, "max_answer_items", min(asked.count, mesh.vertex_count), "samples")

    def answer(surface: Surface, metric: Metric) -> Response:
        return json_response({"metric": metric, "vertices": surface.samples(asked.count, metric)})

    return await call.query(mesh, asked, costs.samples(mesh, asked.count), answer)
