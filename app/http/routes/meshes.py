"""Listing, reading and deleting meshes."""

from functools import partial
from typing import Annotated

import numpy as np
from fastapi import Query, Request, Response

from graphwalks.formats import write_ply

from ...jobs import costs
from ...media_types import PLY
from ...problems import MeshNotFoundError
from ...records import MeshList, MeshRecord
from ..call import Call
from ..encoding import binary_response
from ..openapi import MeshId, make_router, operation
from ..schemas.requests import GeometryParameters, Page

router = make_router("meshes")


@router.get("/meshes", **operation(MeshList))
async def list_meshes(request: Request, page: Annotated[Page, Query()]) -> MeshList:
    """A page of the stored meshes."""
    call = Call(request)
    catalog = call.service.catalog
    read = catalog.newest if page.order == "newest" else catalog.page
    found = await call.run(partial(read, page.after, page.limit))
    call.service.recounts.take(found)
    return found


@router.get("/meshes/{id}", **operation(MeshRecord))
async def get_mesh(request: Request, id: MeshId) -> MeshRecord:
    """What was found in a mesh, and how far its preparation is."""
    return await Call(request).mesh(id, from_store=True)


@router.delete("/meshes/{id}", **operation(statuses={204: "Removed."}))
async def delete_mesh(request: Request, id: MeshId) -> None:
    """Remove a mesh and all its tables. Its variants are meshes of their own, and stay."""
    call = Call(request)
    if not await call.run(partial(call.service.catalog.delete, id)):
        raise MeshNotFoundError(id)
    call.job.mesh_id = id


@router.get("/meshes/{id}/geometry", **operation(other_types=[PLY]))
async def get_geometry(
    request: Request, id: MeshId, asked: Annotated[GeometryParameters, Query()]
) -> Response:
    """The vertices and faces as binary PLY, numbered as queries number them."""
    call = Call(request)
    mesh = await call.mesh(id)

    def answer() -> Response:
        surface = call.service.catalog.open(id).surface
        vertices = surface.vertices
        if asked.unused == "nan" and "unused" in surface.definition:
            vertices = vertices.copy()
            vertices[surface.definition["unused"]] = np.nan
        response = binary_response(PLY, np.frombuffer(write_ply(vertices, surface.faces), np.uint8))
        response.headers["Content-Disposition"] = f'attachment; filename="{id}.ply"'
        return response

    return await call.run(answer, costs.exporting(mesh))
