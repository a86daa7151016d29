"""Making meshes: from a file, from JSON, or as a variant of another."""

from collections.abc import Callable
from pathlib import PureWindowsPath

from fastapi import Request, Response
from starlette.datastructures import UploadFile

from graphwalks import Surface, formats
from graphwalks.errors import InvalidInputError
from graphwalks.kernels.arrays import Array

from ...catalog.preparation import progress_of
from ...jobs import costs
from ...problems import InvalidRequestError, UnsupportedMediaTypeError
from ...records import MeshRecord
from ..encoding import JSON, model_response
from ..openapi import make_router, operation
from ..parsing import parse_parameters
from ..schemas.requests import MeshBody, ShapeOptions, UploadParameters, VariantBody, Waiting
from ..service import Call

router = make_router("meshes")

_STATUSES = {201: "Stored and prepared.", 200: "Held already.", 202: "Stored, and being prepared."}
_READY = {"status": "ready", "stage": None, "progress": 1.0, "error": None}
_LONGEST_NAME = 255
_USUAL_PACKING = 10


async def _store(
    call: Call,
    make: Callable[[], Surface],
    work: float,
    *,
    wait: bool,
    name: str | None,
    parent: str | None = None,
) -> Response:
    catalog = call.service.catalog
    shape, created = await call.run(lambda: catalog.add(make(), name, parent), work)
    record, metric = shape.record, shape.record.metrics[0]
    call.request.scope["graphwalks.mesh_id"] = record.id

    def prepare() -> None:
        try:
            catalog.prepare(shape, metric)
        except (InvalidInputError, MemoryError):
            if created:
                catalog.delete(record.id)
            raise
        if record.status == "failed":
            catalog.note(record.id, None)

    if wait or (metric in shape.prepared and not created):
        await call.run(prepare, work, costs.preparing(record.vertex_count))
        response = model_response(record.model_copy(update=_READY), 201 if created else 200)
    else:
        job = await call.service.preparations.start(call.job, shape)
        response = model_response(record.model_copy(update=_READY | progress_of(job)), 202)
    response.headers["Location"] = f"/meshes/{record.id}"
    return response


def _surface(call: Call, vertices: Array, faces: Array | None, options: ShapeOptions) -> Surface:
    costs.check_shape(call.limits, len(vertices), 0 if faces is None else len(faces))
    return Surface(
        vertices,
        faces,
        weld=options.weld,
        neighbors=options.neighbors,
        max_link=options.max_link,
        engine=call.service.engine,
    )


async def _upload_file(call: Call) -> Response:
    async with call.request.form(max_files=1, max_fields=16, max_part_size=1024) as form:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            raise InvalidRequestError(
                "file: missing, cut short or without a file name; send it as in curl -F file=@hand.ply"
            )
        fields = [(name, value) for name, value in form.multi_items() if value is not file]
        options = parse_parameters(UploadParameters, [*call.request.query_params.multi_items(), *fields])
        name = PureWindowsPath(file.filename or "").name[-_LONGEST_NAME:]

        def make() -> Surface:
            limits = call.limits
            costs.check(limits, "max_memory_bytes", 2 * (file.size or 0), "bytes of memory to read this file")
            max_bytes = min(limits.max_upload_bytes, limits.max_memory_bytes // 2)
            read = formats.read(file.file.read(), name, max_bytes=max_bytes, max_vertices=limits.max_vertices)
            return _surface(call, *read, options)

        packing = _USUAL_PACKING if name.lower().endswith((".gz", ".laz", ".npz")) else 1
        return await _store(
            call, make, costs.uploading((file.size or 0) * packing), wait=options.wait, name=name
        )


async def _upload_json(call: Call) -> Response:
    asked = call.parameters(UploadParameters)
    body = await call.body(MeshBody)
    given = [
        (name, getattr(model, name))
        for model in (asked, body)
        for name in model.model_fields_set & set(ShapeOptions.model_fields)
    ]
    options = parse_parameters(ShapeOptions, given)
    return await _store(
        call,
        lambda: _surface(call, body.vertices, body.faces, options),
        costs.preparing(len(body.vertices)),
        wait=asked.wait,
        name=body.name,
    )


@router.post(
    "/meshes",
    **operation(
        MeshRecord, parameters=UploadParameters, body=MeshBody, form=ShapeOptions, statuses=_STATUSES
    ),
)
async def upload_mesh(request: Request) -> Response:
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


@router.post(
    "/meshes/{id}/variants", **operation(MeshRecord, parameters=Waiting, body=VariantBody, statuses=_STATUSES)
)
async def create_variant(request: Request, id: str) -> Response:
    """Store a mesh with the same vertex numbers that avoids some vertices, or weighs them by a cost."""
    call = Call(request)
    asked = call.parameters(Waiting)
    body = await call.body(VariantBody)
    mesh = await call.mesh(id)

    def make() -> Surface:
        return call.service.catalog.open(id).surface.variant(avoid=body.avoid, cost=body.cost)

    work = costs.preparing(mesh.vertex_count)
    return await _store(call, make, work, wait=asked.wait, name=mesh.name, parent=id)
