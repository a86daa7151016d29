"""A client for the service, with the methods and the result types of `Surface`."""

from graphwalks.app.client.client import Client
from graphwalks.app.client.connection import ServerError, ServerUnreachableError
from graphwalks.app.client.surface import RemoteSurface
from graphwalks.app.problems import MeshNotFoundError, QueueFullError, UnauthorizedError

__all__ = [
    "Client",
    "MeshNotFoundError",
    "QueueFullError",
    "RemoteSurface",
    "ServerError",
    "ServerUnreachableError",
    "UnauthorizedError",
]
