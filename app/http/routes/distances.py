"""Distances: fields, nearest sources, pair lists and matrices."""

from collections.abc import Callable
from typing import Any

import numpy as np
from fastapi import Request, Response

from graphwalks import Surface
from graphwalks.kernels.arrays import Array, Arrays
from graphwalks.results import Metric

from ...jobs import costs
from ...records import MeshRecord
from ..encoding import NPY, json_response, npy_response, wants
from ..openapi import make_router, operation
from ..schemas.answers import DistancesAnswer, MatrixAnswer
from ..schemas.requests import DistancesBody, DistancesParameters, QueryOptions
from ..schemas.values import as_locations
from ..service import Call
from .locations import as_headers, for_surface, snapping

router = make_router("queries")

_BYTES_PER_DISTANCE = 8


def _wants_npy(call: Call) -> bool:
    return wants(call.request.headers.get("accept", ""), NPY)


async def _answer(
    call: Call,
    mesh: MeshRecord,
    options: QueryOptions,
    work: float,
    locations: list[Array | None],
    measure: Callable[[Surface], Arrays],
) -> Response:
    as_npy = _wants_npy(call)

    def answer(surface: Surface, metric: Metric) -> Response:
        arrays, snapped = measure(surface), snapping(surface, metric, *locations)
        if not as_npy:
            return json_response({"metric": metric, **arrays, **snapped})
        response = npy_response(arrays["distances"])
        response.headers.update(as_headers(metric, snapped))
        return response

    return await call.query(mesh, options, work, answer)


async def _from_sources(
    call: Call, mesh_id: str, options: QueryOptions, sources: Array, targets: Array | None, *, labelled: bool
) -> Response:
    mesh = await call.mesh(mesh_id)
    count = mesh.vertex_count if targets is None else len(targets)
    costs.check(call.limits, "max_answer_items", count, "distances")
    walked = options.method == "walk" or (options.method == "auto" and targets is not None and not labelled)
    work = costs.routes(len(sources) * count, mesh.vertex_count, options.beam_width) if walked else None

    def measure(surface: Surface) -> Arrays:
        starts, ends = for_surface(sources), for_surface(targets)
        if not labelled:
            return {"distances": surface.distances(sources.item(), ends, **options.keywords())}
        if _wants_npy(call) and (ends is None or len(sources) > 1):  # such an answer has no room for labels
            return {"distances": surface.distances(starts, ends, **options.keywords())}
        distances, nearest = surface.nearest_sources(starts, ends, **options.keywords())
        unreached: Any = None
        labels = np.where(nearest < 0, unreached, nearest) if (nearest < 0).any() else nearest
        return {"distances": distances, "nearest_source": labels}

    return await _answer(call, mesh, options, work or mesh.vertex_count, [sources, targets], measure)


def _in_request_order(call: Call, parameters: DistancesParameters, role: str) -> Array:
    given = {name: iter(getattr(parameters, name)) for name in (role, f"{role}_point")}
    names = (name for name, _ in call.request.query_params.multi_items())
    return as_locations([next(given[name]) for name in names if name in given])


@router.get("/distances/{id}", **operation(DistancesAnswer, parameters=DistancesParameters, other_type=NPY))
async def get_distances(request: Request, id: str) -> Response:
    """The distance from a source, or from the nearest of several, to some targets or to every vertex."""
    call = Call(request)
    parameters = call.parameters(DistancesParameters)
    sources, targets = (_in_request_order(call, parameters, role) for role in ("source", "target"))
    return await _from_sources(
        call, id, parameters, sources, targets if len(targets) else None, labelled=len(sources) > 1
    )


@router.post(
    "/distances/{id}", **operation(DistancesAnswer, MatrixAnswer, body=DistancesBody, other_type=NPY)
)
async def post_distances(request: Request, id: str) -> Response:
    """The distance of each pair, or a matrix with a row per source, or each target's nearest source."""
    call = Call(request)
    call.no_parameters()
    body = await call.body(DistancesBody)
    pairs, sources, targets = body.pairs, body.sources, body.targets
    if sources is not None and body.nearest:
        return await _from_sources(call, id, body, sources, targets, labelled=True)
    mesh = await call.mesh(id)
    if sources is None:
        assert pairs is not None
        costs.check(call.limits, "max_answer_items", len(pairs), "distances")
        work = costs.routes(len(pairs), mesh.vertex_count, body.beam_width)
    else:
        sides = len(sources), len(sources if targets is None else targets)
        cells = sides[0] * sides[1]
        costs.check(call.limits, "max_matrix_cells", cells, "cells of the matrix")
        costs.check(call.limits, "max_memory_bytes", 2 * cells * _BYTES_PER_DISTANCE, "bytes for the matrix")
        swept = min(sides) * mesh.vertex_count + cells
        work = costs.routes(cells, mesh.vertex_count, body.beam_width) if body.method == "walk" else swept

    def measure(surface: Surface) -> Arrays:
        if sources is None:
            return {"distances": surface.pair_distances(for_surface(pairs), **body.keywords())}
        matrix = surface.distance_matrix(for_surface(sources), for_surface(targets), **body.keywords())
        return {"distances": matrix}

    return await _answer(call, mesh, body, work, [pairs, sources, targets], measure)
