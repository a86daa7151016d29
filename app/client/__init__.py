"""A client for the service, with the methods and the result types of `Surface`."""

from ..problems import MeshNotFoundError, QueueFullError, UnauthorizedError
from .client import Client
from .connection import ServerError, ServerUnreachableError
from .surface import RemoteSurface

__all__ = [
    "Client",
    "MeshNotFoundError",
    "QueueFullError",
    "RemoteSurface",
    "ServerError",
    "ServerUnreachableError",
    "UnauthorizedError",
]
