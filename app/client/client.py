"""The shapes on a server."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, Self

from graphwalks.errors import InvalidGeometryError
from graphwalks.formats import write_ply
from graphwalks.inputs.definition import Definition
from graphwalks.inputs.environment import variable
from graphwalks.results import DEFAULT_WELD

from ..problems import MeshNotFoundError
from .connection import Connection
from .surface import RemoteSurface


class Client:
    """A connection to a server, which threads may share.

    `api_key` defaults to GRAPHWALKS_API_KEY. `timeout` is the longest silence, in seconds; by default the
    server's own deadline ends a long query. A request that gets 429 or 503 is sent `retries` more times.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        *,
        api_key: str | None = None,
        timeout: float | None = None,
        retries: int = 5,
    ) -> None:
        key = variable("api_key") if api_key is None else api_key
        self._connection = Connection(url, key, timeout, retries)

    def load(self, path: str | os.PathLike[str], **options: Any) -> RemoteSurface:
        """Upload a file, with the options of `Surface.load`, and wait until it can be queried."""
        with open(path, "rb") as file:
            return self._upload(Path(path).name, file, **options)

    def surface(self, vertices: Any, faces: Any = None, **options: Any) -> RemoteSurface:
        """Upload whatever `Surface` takes: arrays, tensors, a trimesh object or a torch-geometric `Data`."""
        shape = Definition.checked(vertices, faces, weld=None, neighbors=None, max_link=None)
        return self._upload("arrays.ply", io.BytesIO(write_ply(shape.vertices, shape.faces)), **options)

    def get(self, mesh_id: str) -> RemoteSurface:
        """A shape that the server already holds."""
        # Anything else could name another route.
        if not mesh_id.isalnum():
            raise MeshNotFoundError(mesh_id)
        return RemoteSurface(self._connection, self._connection.send("GET", f"/meshes/{mesh_id}").json())

    def surfaces(self) -> Iterator[RemoteSurface]:
        """Every shape that the server holds, in order of id."""
        after = ""
        while after is not None:
            page = self._connection.send("GET", "/meshes", params={"after": after}).json()
            yield from (RemoteSurface(self._connection, record) for record in page["meshes"])
            after = page["next"]

    def info(self) -> dict[str, Any]:
        """The server's version, device, weights and limits."""
        return self._connection.send("GET", "/info").json()

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _upload(
        self,
        name: str,
        file: IO[bytes],
        *,
        weld: float | None = DEFAULT_WELD,
        neighbors: int | None = None,
        max_link: float | None = None,
        avoid: Any = None,
        cost: Any = None,
    ) -> RemoteSurface:
        options = {"weld": "off" if weld is None else weld, "neighbors": neighbors, "max_link": max_link}
        answer = self._connection.send(
            "POST", "/meshes", params=options, files={"file": (name, file)}, invalid=InvalidGeometryError
        )
        surface = RemoteSurface(self._connection, answer.json())
        return surface if avoid is None and cost is None else surface.variant(avoid, cost)
