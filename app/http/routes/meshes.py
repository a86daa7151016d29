"""Listing, reading and deleting meshes."""

from fastapi import Request, Response

from graphwalks.formats import write_ply

from ...problems import MeshNotFoundError
from ...records import MeshList, MeshRecord
from ..encoding import PLY, binary_response, model_response
from ..openapi import make_router, operation
from ..schemas.requests import Page
from ..service import Call

router = make_router("meshes")


@router.get("/meshes", **operation(MeshList, parameters=Page))
async def list_meshes(request: Request) -> Response:
    """A page of the stored meshes."""
    call = Call(request)
    page = call.parameters(Page)
    return model_response(await call.run(lambda: call.service.catalog.page(page.after, page.limit)))


@router.get("/meshes/{id}", **operation(MeshRecord))
async def get_mesh(request: Request, id: str) -> Response:
    """What was found in a mesh, and how far its preparation is."""
    call = Call(request)
    call.no_parameters()
    return model_response(await call.run(lambda: call.service.catalog.record(id)))


@router.delete("/meshes/{id}", **operation(statuses={204: "Removed."}))
async def delete_mesh(request: Request, id: str) -> Response:
    """Remove a mesh and all its tables. Its variants are meshes of their own, and stay."""
    call = Call(request)
    call.no_parameters()
    if not await call.run(lambda: call.service.catalog.delete(id)):
        raise MeshNotFoundError(id)
    request.scope["graphwalks.mesh_id"] = id
    return Response(status_code=204)


@router.get("/meshes/{id}/geometry", **operation(other_type=PLY))
async def get_geometry(request: Request, id: str) -> Response:
    """The vertices and faces as binary PLY, numbered as queries number them."""
    call = Call(request)
    call.no_parameters()
    mesh = await call.mesh(id)

    def answer() -> Response:
        surface = call.service.catalog.open(id).surface
        response = binary_response(PLY, memoryview(write_ply(surface.vertices, surface.faces)))
        response.headers["Content-Disposition"] = f'attachment; filename="{id}.ply"'
        return response

    return await call.run(answer, mesh.vertex_count + mesh.face_count)
