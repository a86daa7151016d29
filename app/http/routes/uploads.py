"""Making meshes: from a file, from JSON, or as a variant of another."""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Annotated, Any
from urllib.parse import unquote

import numpy as np
from fastapi import Query, Request, Response
from python_multipart.exceptions import FormParserError
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException

from graphwalks import Surface, formats
from graphwalks.errors import InvalidInputError, LimitExceededError
from graphwalks.formats import ShapeFile

from ...catalog.preparation import progress_of
from ...jobs import costs
from ...jobs.costs import Cost
from ...media_types import JSON
from ...problems import InvalidRequestError, UnsupportedMediaTypeError
from ...records import MeshRecord
from ..call import Call
from ..openapi import MeshId, make_router, operation
from ..parsing import parse_parameters
from ..schemas.uploads import (
    LONGEST_NAME,
    WAIT,
    FormParameters,
    JsonParameters,
    MeshBody,
    MeshForm,
    ShapeOptions,
    VariantBody,
    Waiting,
)

# An upload's options may also be in its query string. The schema shows each once, so they are checked here.
router = make_router("meshes", strict=False)

_STATUSES = {201: "Stored and prepared.", 200: "Held already.", 202: "Stored, and being prepared."}
_READY = {"status": "ready", "stage": None, "progress": 1.0, "error": None}
_PACKED = (".gz", ".laz", ".npz", ".e57", ".vtp", ".vtu", ".drc", ".glb")
_USUAL_PACKING = 10
_FORM_ESCAPES = re.compile("%22|%0D|%0A")
"""What browsers, curl and HTTP libraries put for a quote or a line break in a file's name."""


async def _store(
    call: Call,
    make: Callable[[], Surface],
    cost: Cost,
    *,
    wait: bool,
    name: str | None,
    parent: str | None = None,
) -> Response:
    catalog = call.service.catalog

    def add() -> tuple[MeshRecord, bool, bool]:
        shape, created = catalog.add(make(), name, parent)
        return shape.record, created, shape.record.metrics[0] in shape.prepared

    record, created, is_prepared = await call.run(add, cost)
    call.job.mesh_id = record.id

    def prepare() -> None:
        try:
            catalog.prepare_default(record)
        except (InvalidInputError, MemoryError):
            if created:
                catalog.delete(record.id)
            raise
        if record.status == "failed":
            catalog.note(record.id, None)

    news = _READY | {"name": name or record.name}
    if wait or (is_prepared and not created):
        await call.step(prepare, partial(catalog.set_up_cost, record, record.metrics[:1]))
        status = 201 if created else 200
    else:
        status, news = 202, news | progress_of(await call.service.preparations.start(call.job, record))
    headers = {"Location": f"/meshes/{record.id}", "X-Created": str(created).lower()}
    return Response(record.model_copy(update=news).model_dump_json(), status, headers, JSON)


def _surface(call: Call, shape: ShapeFile, options: ShapeOptions) -> Surface:
    vertex_count, face_count = len(shape.vertices), len(shape.faces)
    costs.check(call.limits, "max_vertices", vertex_count, "vertices")
    costs.check(call.limits, "max_faces", face_count, "faces")
    call.service.memory.grow(call.job, costs.storing(vertex_count, face_count, options.neighbors).memory)
    chosen = {name: getattr(options, name) for name in ShapeOptions.model_fields}
    return Surface(**shape.keywords(**chosen), engine=call.service.engine)


def _read(call: Call, file: UploadFile, name: str, classes: Any, expected_bytes: int) -> ShapeFile:
    """A file that unpacks to more than was expected is read again, with more memory."""
    memory, data = call.service.memory, file.file.read()
    most = min(call.limits.max_upload_bytes, int(memory.most_for(call.job) / costs.reading(1).memory))
    while True:
        max_bytes = min(expected_bytes, most)
        memory.grow(call.job, costs.reading(max_bytes).memory)
        try:
            return formats.read_shape(
                data, name, classes=classes, max_bytes=max_bytes, max_vertices=call.limits.max_vertices
            )
        except LimitExceededError:
            if max_bytes == most:
                raise
        expected_bytes *= _USUAL_PACKING


def _name_of(file: UploadFile) -> str:
    name = _FORM_ESCAPES.sub(lambda escape: unquote(escape[0]), file.filename or "")
    return re.split(r"[/\\]", name)[-1][-LONGEST_NAME:]


@asynccontextmanager
async def _form(call: Call) -> AsyncIterator[FormData]:
    try:
        async with call.request.form(max_files=1, max_fields=16, max_part_size=2048) as form:
            yield form
    except FormParserError as error:  # Only the later releases of Starlette make a 400 of it.
        raise HTTPException(400, str(error)) from None


async def _upload_file(call: Call) -> Response:
    async with _form(call) as form:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            raise InvalidRequestError(
                "file: missing, cut short or without a file name; send it as in curl -F file=@hand.ply"
            )
        fields = [(name, value) for name, value in form.multi_items() if value is not file and value != ""]
        options = parse_parameters(FormParameters, [*call.request.query_params.multi_items(), *fields])
        name, size = _name_of(file), file.size or 1
        call.service.memory.check(call.job, costs.reading(size).memory)
        expected_bytes = size * _USUAL_PACKING if name.lower().endswith(_PACKED) else size

        def make() -> Surface:
            return _surface(call, _read(call, file, name, options.classes, expected_bytes), options)

        cost = costs.reading(size).with_work(costs.reading(expected_bytes).work)
        return await _store(call, make, cost, wait=options.wait, name=options.name or name)


async def _upload_json(call: Call) -> Response:
    asked = parse_parameters(JsonParameters, call.request.query_params.multi_items())
    body = await call.body(MeshBody)
    given = [
        (name, getattr(model, name))
        for model in (asked, body)
        for name in model.model_fields_set & set(ShapeOptions.model_fields)
    ]
    shape = ShapeFile(body.vertices, np.empty((0, 3), np.int32) if body.faces is None else body.faces)
    make = partial(_surface, call, shape, parse_parameters(ShapeOptions, given))
    work = costs.storing(len(body.vertices), 0).work
    return await _store(call, make, Cost(work), wait=asked.wait, name=body.name)


@router.post("/meshes", **operation(MeshRecord, body=MeshBody, form=MeshForm, statuses=_STATUSES))
async def upload_mesh(request: Request, wait: Annotated[bool, Query(description=WAIT)] = True) -> Response:
    """Store a mesh or a point cloud, and build the tables of its default metric."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type == "multipart/form-data":
        return await _upload_file(Call(request))
    if media_type == JSON:
        return await _upload_json(Call(request))
    raise UnsupportedMediaTypeError(
        "send a file as multipart/form-data, as in curl -F file=@hand.ply, "
        "or vertices and faces with Content-Type: application/json"
    )


@router.post("/meshes/{id}/variants", **operation(MeshRecord, body=VariantBody, statuses=_STATUSES))
async def create_variant(request: Request, id: MeshId, asked: Annotated[Waiting, Query()]) -> Response:
    """Store a mesh with the same vertex numbers that avoids some vertices, or weighs them by a cost."""
    call = Call(request)
    parse_parameters(Waiting, request.query_params.multi_items())
    body = await call.body(VariantBody)
    mesh = await call.mesh(id)
    call.job.mesh_id = None  # The parent may leave memory to make room for its variant.

    def make() -> Surface:
        return call.service.catalog.open(id).surface.variant(avoid=body.avoid, cost=body.cost)

    cost = costs.storing(mesh.vertex_count, mesh.face_count)
    return await _store(call, make, cost, wait=asked.wait, name=mesh.name, parent=id)
