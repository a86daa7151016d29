"""Where meshes and their tables are kept: Redis, or a folder."""

from ...settings import Settings
from .base import Store
from .folder import FolderStore
from .redis import RedisStore

__all__ = ["FolderStore", "RedisStore", "Store", "open_store"]


def open_store(settings: Settings) -> Store:
    if settings.redis_url:
        return RedisStore(settings.redis_url.get_secret_value(), settings.redis_timeout_seconds)
    return FolderStore(settings.data_dir.expanduser())
