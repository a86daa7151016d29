"""Distances: fields, nearest sources, pair lists and matrices."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import numpy as np
from fastapi import Query, Request, Response

from graphwalks import Surface
from graphwalks.kernels.arrays import Array
from graphwalks.queries.matrix_output import write_rows
from graphwalks.results import Metric

from ...jobs import costs
from ...jobs.costs import Cost
from ...media_types import NPY, NPZ
from ...problems import InvalidRequestError
from ...records import MeshRecord
from ..call import Call
from ..encoding import Block, json_block, json_response, json_rows, npy_block, npy_response, npz_response
from ..openapi import MeshId, make_router, operation
from ..schemas.answers import DistancesAnswer, MatrixAnswer
from ..schemas.requests import DistanceOptions, DistancesBody, DistancesParameters
from ..schemas.values import as_locations, for_surface
from .locations import check_vertices, distinct_sources, snapping, with_headers

router = make_router("queries")

_WHOLE_MATRIX_SHARE = 1 / 4
"""Of the memory: what a matrix may take if it is better computed whole."""
_MIRRORED_SIDE = 4096
"""Up to here a symmetric matrix is computed whole, so that it is symmetric to the last bit."""


def _in_precision(distances: Array, options: DistanceOptions) -> Array:
    if options.dtype == "float64":
        return distances
    narrow = np.empty((1, len(distances)), options.dtype)
    write_rows(narrow, np.zeros(1, np.int64), distances[None])  # It refuses what float32 cannot hold.
    return narrow[0]


async def _from_sources(
    call: Call, mesh_id: str, options: DistanceOptions, sources: Array, targets: Array | None, labelled: bool
) -> Response:
    mesh = await call.mesh(mesh_id)
    count = mesh.vertex_count if targets is None else len(targets)
    costs.check(call.limits, "max_answer_items", count, "distances")
    as_npy = call.wants(NPY)

    def answer(surface: Surface, metric: Metric) -> Response:
        starts, ends, keywords = for_surface(sources), for_surface(targets), options.keywords()
        # A .npy file has no room for labels, and a sweep is quicker without them.
        if labelled and not (as_npy and (ends is None or len(sources) > 1)):
            arrays = surface.nearest_sources(starts, ends, **keywords)._asdict()
        else:
            arrays = {"distances": surface.distances(starts, ends, **keywords)}
        arrays["distances"] = _in_precision(arrays["distances"], options)
        snapped = snapping(surface, metric, sources, targets)
        if as_npy or call.wants(NPZ):
            response = npy_response(arrays["distances"]) if as_npy else npz_response(arrays)
            return with_headers(response, metric, snapped)
        if labelled and (unreached := arrays["nearest_source"] < 0).any():
            null: Any = None
            arrays["nearest_source"] = np.where(unreached, null, arrays["nearest_source"])
        return json_response({"metric": metric, **arrays, **snapped})

    is_named = not labelled and targets is not None
    cost = (
        costs.named(mesh, count, options) if is_named else costs.nearest(mesh, len(sources), count, options)
    )
    return await call.query(mesh, options, cost, answer)


async def _in_blocks(
    call: Call,
    mesh: MeshRecord,
    options: DistanceOptions,
    locations: dict[str, Array],
    at_once: int,
    price: Callable[[int], Cost],
    measure: Callable[[Surface, Block], Array],
) -> Response:
    """An answer with a row for each entry of the first of `locations`."""
    as_npy = call.wants(NPY)

    def answer(block: Block, surface: Surface, metric: Metric) -> Response:
        for name, group in locations.items() if block.is_first and not block.is_last else ():
            check_vertices(surface, group, name)
        rows = measure(surface, block)
        snapped = snapping(surface, metric, *locations.values()) if block.is_first else {}
        if as_npy:
            return with_headers(npy_block(block, rows), metric, snapped)
        return json_block(block, {"metric": metric, **snapped}, "distances", json_rows(rows), rows.nbytes)

    return await call.stream(mesh, options, len(next(iter(locations.values()))), at_once, price, answer)


async def _of_pairs(call: Call, mesh_id: str, options: DistanceOptions, pairs: Array) -> Response:
    mesh = await call.mesh(mesh_id)
    costs.check(call.limits, "max_answer_items", len(pairs), "distances")
    price = partial(costs.routes, mesh, options=options, sources=distinct_sources(pairs, options.method))

    def measure(surface: Surface, block: Block) -> Array:
        return _in_precision(
            surface.pair_distances(for_surface(pairs[block.rows]), **options.keywords()), options
        )

    # Exact pairs share their source's field only within a block.
    at_once = call.rows_at_once(len(pairs), price(len(pairs)), timed=options.method != "exact")
    return await _in_blocks(call, mesh, options, {"pairs": pairs}, at_once, price, measure)


def _rows_at_once(call: Call, body: DistancesBody, height: int, width: int, cost: Cost) -> int:
    shares = cost.memory / (call.service.memory.room * _WHOLE_MATRIX_SHARE)
    if costs.is_swept(body) and height > width:  # It is swept from its targets, anew for each block.
        return max(int(height / max(shares, 1)), 1)
    if body.targets is None and height <= _MIRRORED_SIDE and shares <= 1:
        return max(height, 1)
    rows = call.rows_at_once(height, cost, timed=body.method in ("walk", "exact"))
    for unit in (costs.LANES * call.service.engine.threads, costs.LANES):
        if unit <= rows < height:
            return rows - rows % unit
    return rows


async def _matrix(call: Call, mesh_id: str, body: DistancesBody, sources: Array) -> Response:
    mesh = await call.mesh(mesh_id)
    targets = sources if body.targets is None else body.targets
    height, width = len(sources), len(targets)
    costs.check(call.limits, "max_matrix_cells", height * width, "cells of the matrix")
    price = partial(costs.matrix, mesh, columns=width, options=body)

    def measure(surface: Surface, block: Block) -> Array:
        rows, columns = for_surface(sources[block.rows]), for_surface(targets)
        return surface.distance_matrix(rows, columns, dtype=body.dtype, **body.keywords())

    at_once = _rows_at_once(call, body, height, width, price(height))
    locations = {"sources": sources} | ({} if body.targets is None else {"targets": targets})
    return await _in_blocks(call, mesh, body, locations, at_once, price, measure)


def _in_request_order(request: Request, parameters: DistancesParameters, role: str) -> Array:
    given = {name: iter(getattr(parameters, name)) for name in (role, f"{role}_point")}
    names = (name for name, _ in request.query_params.multi_items())
    return as_locations([next(given[name]) for name in names if name in given])


@router.get("/distances/{id}", **operation(DistancesAnswer, other_types=[NPY, NPZ]))
async def get_distances(
    request: Request, id: MeshId, asked: Annotated[DistancesParameters, Query()]
) -> Response:
    """The distance from a source, or from the nearest of several, to some targets or to every vertex."""
    sources, targets = (_in_request_order(request, asked, role) for role in ("source", "target"))
    named = targets if len(targets) else None
    return await _from_sources(Call(request), id, asked, sources, named, labelled=len(sources) > 1)


@router.post(
    "/distances/{id}", **operation(DistancesAnswer | MatrixAnswer, body=DistancesBody, other_types=[NPY, NPZ])
)
async def post_distances(request: Request, id: MeshId) -> Response:
    """The distance of each pair, or a matrix with a row per source, or each target's nearest source."""
    call = Call(request)
    body = await call.body(DistancesBody)
    if body.pairs is not None:
        return await _of_pairs(call, id, body, body.pairs)
    if body.sources is None:
        return await _from_sources(call, id, body, as_locations([body.source]), body.targets, labelled=False)
    if body.nearest:
        return await _from_sources(call, id, body, body.sources, body.targets, labelled=True)
    return await _matrix(call, id, body, body.sources)


@router.post(
    "/distances/{id}/pairs",
    **operation(
        DistancesAnswer, array_body="A `.npy` file of vertex numbers, of shape [pairs, 2].", other_types=[NPY]
    ),
)
async def post_pairs(request: Request, id: MeshId, asked: Annotated[DistanceOptions, Query()]) -> Response:
    """The distance of each of very many pairs, which take less time to send as an array than as JSON."""
    call = Call(request)
    pairs = await call.array()
    if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu":
        raise InvalidRequestError(
            f"the pairs must be integers of shape [pairs, 2], not {pairs.dtype} of shape {list(pairs.shape)}"
        )
    costs.check(call.limits, "max_pairs", len(pairs), "pairs")
    return await _of_pairs(call, id, asked, pairs)
