"""The shapes on a server."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, Literal, Self

import numpy as np

from graphwalks.errors import InvalidGeometryError
from graphwalks.formats import metadata_of, packed, write_ply
from graphwalks.inputs.definition import Definition
from graphwalks.inputs.environment import variable
from graphwalks.results import DEFAULT_WELD

from ..problems import MeshNotFoundError
from .connection import Connection
from .surface import RemoteSurface


class Client:
    """A connection to a server. Threads may share it, and it can be pickled and used after a fork.

    Args:
        url: Where the server listens.
        api_key: Its key; by default GRAPHWALKS_API_KEY.
        timeout: The longest silence, in seconds. By default the server's own deadline ends a long query.
        retries: How many more times a request that gets 429 or 503 is sent.

    Example:
        >>> with Client("http://127.0.0.1:8000") as client:
        ...     length = client.load("hand.ply").path(0, 500).length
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
        """Upload a file, and wait until it can be queried.

        Args:
            path: The file. Its extension names its format.
            options: `weld`, `neighbors`, `max_link`, `classes`, `terrain`, `avoid` and `cost`, as for
                `Surface.load`.

        Returns:
            The shape, with its vertices numbered from 0 in the order of the file.

        Example:
            >>> hand = client.load("hand.ply", weld=None)
        """
        with open(path, "rb") as file:
            whole = packed(path)
            content = file if whole is None else io.BytesIO(whole)
            surface = self._upload(Path(path).name, content, **options)
        surface.metadata = metadata_of(path)
        return surface

    def surface(self, vertices: Any, faces: Any = None, **options: Any) -> RemoteSurface:
        """Upload a shape from memory, and wait until it can be queried.

        Args:
            vertices: Rows of x, y, z, or any object that `Surface` takes.
            faces: Rows of three or four vertex numbers. Without them the shape is a point cloud.
            options: As for `load`.

        Returns:
            The shape on the server.

        Example:
            >>> square = client.surface([[0, 0, 0], [3, 0, 0], [3, 4, 0], [0, 4, 0]], [[0, 1, 2, 3]])
        """
        shape = Definition.checked(vertices, faces, weld=None, neighbors=None, max_link=None)
        return self._upload("arrays.ply", io.BytesIO(write_ply(shape.vertices, shape.faces)), **options)

    def get(self, mesh_id: str) -> RemoteSurface:
        """A shape that the server already holds.

        Args:
            mesh_id: The `id` that it got when it was uploaded.

        Returns:
            The shape. If there is none, `MeshNotFoundError` is raised.

        Example:
            >>> same = client.get(surface.id)
        """
        # Anything else could name another route.
        if not mesh_id.isalnum():
            raise MeshNotFoundError(mesh_id)
        return RemoteSurface(self._connection, self._connection.send("GET", f"/meshes/{mesh_id}").json())

    def surfaces(self, order: Literal["id", "newest"] = "id") -> Iterator[RemoteSurface]:
        """Every shape that the server holds.

        Args:
            order: By `id`, or the `newest` first.

        Returns:
            The shapes, fetched a page at a time.

        Example:
            >>> latest = next(client.surfaces("newest"))
        """
        after = ""
        while after is not None:
            page = self._connection.send("GET", "/meshes", params={"after": after, "order": order}).json()
            yield from (RemoteSurface(self._connection, record) for record in page["meshes"])
            after = page["next"]

    def info(self) -> dict[str, Any]:
        """What the server says of itself.

        Returns:
            Its `version`, `device`, `weights`, `formats` and `limits`, and whether it is still `compiling`.

        Example:
            >>> client.info()["limits"]["max_pairs"]
            1000000
        """
        return self._connection.send("GET", "/info").json()

    def close(self) -> None:
        """Close the connections. A later request opens new ones.

        Example:
            >>> client.close()
        """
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
        classes: Any = None,
        terrain: bool = False,
        avoid: Any = None,
        cost: Any = None,
    ) -> RemoteSurface:
        if classes is not None:
            classes = ",".join(map(str, classes if np.iterable(classes) else [classes]))
        options = {"weld": "off" if weld is None else weld, "neighbors": neighbors, "max_link": max_link}
        options |= {"classes": classes, "terrain": terrain or None}
        # A name that is no valid text, as old archives have, cannot go into a form as it is.
        name = name.encode(errors="replace").decode()
        files = {"file": (name, file), "name": (None, name.encode())}
        answer = self._connection.send(
            "POST", "/meshes", params=options, files=files, invalid=InvalidGeometryError
        )
        return RemoteSurface(self._connection, answer.json()).variant(avoid, cost)
