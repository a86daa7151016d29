"""Neighbourhoods and farthest-point samples."""

import io
import math

from fastapi import Request, Response

from graphwalks import Surface
from graphwalks.results import Metric

from ...jobs import costs
from ...records import MeshRecord
from ..encoding import NPZ, binary_response, json_response, wants
from ..openapi import make_router, operation
from ..schemas.answers import NeighborhoodAnswer, NeighborhoodsAnswer, SamplesAnswer
from ..schemas.requests import NeighborhoodParameters, NeighborhoodsBody, Reach, SamplesParameters
from ..schemas.values import as_locations
from ..service import Call
from .locations import as_headers, for_surface, snapping

router = make_router("queries")


def _work(call: Call, mesh: MeshRecord, reach: Reach, source_count: int) -> float:
    if reach.k is None:
        size = costs.vertices_within(mesh, reach.radius or 0)
    else:
        size = min(reach.k, mesh.vertex_count)
        costs.check(call.limits, "max_answer_items", source_count * size, "neighbourhood entries")
    entries = source_count * size
    return costs.routes(entries, size, reach.beam_width) if reach.method == "walk" else entries


@router.get("/neighborhoods/{id}", **operation(NeighborhoodAnswer, parameters=NeighborhoodParameters))
async def get_neighborhood(request: Request, id: str) -> Response:
    """The vertices within a radius of a source, or its k nearest."""
    call = Call(request)
    asked = call.parameters(NeighborhoodParameters)
    source = as_locations([asked.source if asked.source_point is None else asked.source_point])
    mesh = await call.mesh(id)

    def answer(surface: Surface, metric: Metric) -> Response:
        found = surface.neighborhood(source.item(), asked.radius, asked.k, **asked.keywords())
        return json_response({"metric": metric, **found._asdict(), **snapping(surface, metric, source)})

    return await call.query(mesh, asked, _work(call, mesh, asked, 1), answer)


@router.post("/neighborhoods/{id}", **operation(NeighborhoodsAnswer, body=NeighborhoodsBody, other_type=NPZ))
async def post_neighborhoods(request: Request, id: str) -> Response:
    """Many neighbourhoods as a CSR matrix with a row per source, in JSON or as SciPy's `.npz`."""
    call = Call(request)
    call.no_parameters()
    body = await call.body(NeighborhoodsBody)
    mesh = await call.mesh(id)

    def answer(surface: Surface, metric: Metric) -> Response:
        found = surface.neighborhoods(for_surface(body.sources), body.radius, body.k, **body.keywords())
        snapped = snapping(surface, metric, body.sources)
        if not wants(request.headers.get("accept", ""), NPZ):
            rows = {"indptr": found.indptr, "vertices": found.vertices, "distances": found.distances}
            return json_response({"metric": metric, **rows, **snapped})
        from scipy.sparse import save_npz

        file = io.BytesIO()
        save_npz(file, found.to_sparse(), compressed=False)
        response = binary_response(NPZ, file.getbuffer())
        response.headers.update(as_headers(metric, snapped))
        return response

    source_count = mesh.vertex_count if body.sources is None else len(body.sources)
    return await call.query(mesh, body, _work(call, mesh, body, source_count), answer)


@router.get("/samples/{id}", **operation(SamplesAnswer, parameters=SamplesParameters))
async def get_samples(request: Request, id: str) -> Response:
    """Vertices spread evenly over the shape, by geodesic farthest-point sampling."""
    call = Call(request)
    asked = call.parameters(SamplesParameters)
    mesh = await call.mesh(id)
    costs.check(call.limits, "max_answer_items", min(asked.count, mesh.vertex_count), "samples")

    def answer(surface: Surface, metric: Metric) -> Response:
        return json_response({"metric": metric, "vertices": surface.samples(asked.count, metric)})

    # The n-th sample's sweep covers about an n-th of the shape.
    return await call.query(mesh, asked, 2 * mesh.vertex_count * (1 + math.log(asked.count)), answer)
