"""Smoothing, dilation, and the distances between regions."""

import math
from typing import Annotated

import numpy as np
from fastapi import Query, Request, Response

from graphwalks import Surface
from graphwalks.errors import InvalidQueryError
from graphwalks.kernels.arrays import Array
from graphwalks.queries.smoothing import REACH, checked_sigma
from graphwalks.results import Metric

from ...jobs import costs, measure_costs
from ...media_types import NPY
from ...records import MeshRecord
from ..call import Call
from ..encoding import json_response, npy_response
from ..openapi import MeshId, make_router, operation
from ..schemas.measures import (
    DilateBody,
    Dilation,
    RegionsAnswer,
    RegionsBody,
    SmoothBody,
    Smoothing,
    ValuesAnswer,
)
from .locations import with_headers

router = make_router("measurements")

_MAPS = "A `.npy` file of shape [vertices] or [vertices, maps], with NaN where a value is missing."


async def _mesh_of(call: Call, mesh_id: str, array: Array, name: str) -> MeshRecord:
    mesh = await call.mesh(mesh_id)
    if array.shape[:1] != (mesh.vertex_count,):
        raise InvalidQueryError(
            f"`{name}` needs an entry for each of {mesh.vertex_count} vertices, not {list(array.shape)}"
        )
    costs.check(call.limits, "max_answer_items", math.prod(array.shape), name)
    return mesh


def _values_response(call: Call, metric: Metric, values: Array) -> Response:
    if call.wants(NPY):
        return with_headers(npy_response(values), metric, {})
    return json_response({"metric": metric, "values": values})


async def _smooth(call: Call, mesh_id: str, options: Smoothing, values: Array) -> Response:
    mesh, sigma = await _mesh_of(call, mesh_id, values, "values"), checked_sigma(options.sigma, options.fwhm)
    size = await call.ball_size(mesh, options, min(REACH * sigma, np.finfo(float).max.item()))

    def answer(surface: Surface, metric: Metric) -> Response:
        return _values_response(call, metric, surface.smooth(values, sigma, **options.keywords()))

    return await call.query(mesh, options, measure_costs.smoothing(mesh, values.size, size, options), answer)


async def _dilate(call: Call, mesh_id: str, options: Dilation, values: Array) -> Response:
    mesh = await _mesh_of(call, mesh_id, values, "values")

    def answer(surface: Surface, metric: Metric) -> Response:
        return _values_response(call, metric, surface.dilate(values, options.radius, **options.keywords()))

    return await call.query(mesh, options, measure_costs.dilation(mesh, values, options), answer)


@router.post("/smooth/{id}", **operation(ValuesAnswer, body=SmoothBody, other_types=[NPY]))
async def smooth(request: Request, id: MeshId) -> Response:
    """One map of values, averaged under a Gaussian in geodesic distance and weighted by vertex area."""
    call = Call(request)
    body = await call.body(SmoothBody)
    return await _smooth(call, id, body, body.values)


@router.post("/smooth/{id}/maps", **operation(ValuesAnswer, array_body=_MAPS, other_types=[NPY]))
async def smooth_maps(request: Request, id: MeshId, asked: Annotated[Smoothing, Query()]) -> Response:
    """Any number of maps, such as a time series, each smoothed on its own."""
    call = Call(request)
    return await _smooth(call, id, asked, await call.array())


@router.post("/dilate/{id}", **operation(ValuesAnswer, body=DilateBody, other_types=[NPY]))
async def dilate(request: Request, id: MeshId) -> Response:
    """One map, with each missing value filled from the nearest vertex that has one within a radius."""
    call = Call(request)
    body = await call.body(DilateBody)
    return await _dilate(call, id, body, body.values)


@router.post("/dilate/{id}/maps", **operation(ValuesAnswer, array_body=_MAPS, other_types=[NPY]))
async def dilate_maps(request: Request, id: MeshId, asked: Annotated[Dilation, Query()]) -> Response:
    """Any number of maps, each dilated on its own."""
    call = Call(request)
    return await _dilate(call, id, asked, await call.array())


@router.post("/regions/{id}", **operation(RegionsAnswer, body=RegionsBody, other_types=[NPY]))
async def region_distances(request: Request, id: MeshId) -> Response:
    """The distance between each two regions of a label map."""
    call = Call(request)
    body = await call.body(RegionsBody)
    mesh = await _mesh_of(call, id, body.labels, "labels")
    labels, sizes = await call.run(
        lambda: np.unique(body.labels[~np.isnan(body.labels)], return_counts=True),
        costs.parsing(body.labels.nbytes),
    )
    costs.check(call.limits, "max_answer_items", len(labels) ** 2, "cells of the matrix")

    def answer(surface: Surface, metric: Metric) -> Response:
        matrix = surface.region_distances(body.labels, body.reduce, **body.keywords())
        if call.wants(NPY):
            return with_headers(npy_response(matrix), metric, {})
        return json_response({"metric": metric, "labels": labels.astype(np.int64), "distances": matrix})

    return await call.query(mesh, body, measure_costs.regions(mesh, sizes, body.reduce, body), answer)
