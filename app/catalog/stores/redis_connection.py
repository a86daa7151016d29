"""Connects to a Redis or a Redis Cluster, and words its failures."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.exceptions import (
    ClusterError,
    OutOfMemoryError,
    RedisClusterException,
    RedisError,
    ResponseError,
    TryAgainError,
)
from redis.retry import Retry

from graphwalks.errors import GraphWalksError

from ...problems import InvalidSettingsError, StoreFullError, StoreUnavailableError

FULL = "Redis is full; delete meshes, or give it more memory or disk"
DOWN = "Redis cannot be reached; try again shortly"
_PAUSE_SECONDS = 1

log = logging.getLogger(__name__)


def _translated(error: BaseException) -> GraphWalksError:
    # A cluster's client wraps what a node has said.
    if isinstance(error, RedisClusterException) and error.__cause__:
        return _translated(error.__cause__)
    # MISCONF is what Redis says once it cannot write to its disk.
    if isinstance(error, OutOfMemoryError) or "MISCONF" in str(error):
        return StoreFullError(FULL)
    if isinstance(error, redis.AuthenticationError):
        return StoreUnavailableError(
            "Redis refused the user name or password; give the right ones in GRAPHWALKS_REDIS_URL"
        )
    if isinstance(error, ResponseError) and not isinstance(error, ClusterError | TryAgainError):
        # What follows these words are the command's arguments, which may be a password.
        reason = str(error).partition(", with args")[0].rpartition("caused error: ")[2][:200]
        return StoreUnavailableError(
            f"Redis refused a command ({reason}); the service needs a primary, "
            "and a user with `+@all -@dangerous` on the keys `graphwalks:*`"
        )
    return StoreUnavailableError(DOWN)


class RedisConnection:
    def __init__(self, url: str, timeout: float) -> None:
        self._url = url
        self._options: dict[str, Any] = {
            "socket_timeout": timeout,
            "socket_connect_timeout": timeout,
            "max_connections": 1024,
            "retry": Retry(NoBackoff(), 1, (redis.ConnectionError,)),
            "protocol": 2,
        }
        try:
            self._node: Any = redis.Redis.from_url(url, **self._options)
        except ValueError:
            # The library's own message may quote the password.
            raise InvalidSettingsError("the Redis URL must look like redis://[:password@]host:port") from None
        self._client: Any = None
        self._connecting = threading.Lock()
        self._paused_until = 0.0

    def _is_cluster(self) -> bool:
        """Also warns of settings that lose meshes. Managed services often deny INFO, but never HELLO."""
        try:
            info = self._node.info()
        except ResponseError:
            log.info("Redis does not allow INFO, so its eviction policy and its persistence go unchecked")
            with suppress(ResponseError):
                return b"cluster" in self._node.execute_command("HELLO", 2)
            return False
        if info.get("maxmemory") and info.get("maxmemory_policy", "").startswith("allkeys"):
            log.warning("Redis may evict meshes; set its maxmemory-policy to volatile-lru")
        if not info.get("aof_enabled"):
            log.warning("Redis may lose meshes in a crash; set appendonly yes and appendfsync always")
        return bool(info.get("cluster_enabled"))

    def _connect(self) -> Any:
        """The client for what answers at the URL. It is made on first use, since Redis may start later."""
        is_cluster = self._is_cluster()
        with self._connecting:
            if self._client is None and is_cluster:
                self._client = redis.RedisCluster.from_url(self._url, **self._options)
            self._client = self._client or self._node
        return self._client

    @contextmanager
    def client(self) -> Iterator[Any]:
        if time.monotonic() < self._paused_until:
            raise StoreUnavailableError(DOWN)
        try:
            yield self._client or self._connect()
        except (RedisError, RedisClusterException) as error:
            if isinstance(error, redis.TimeoutError):
                # Otherwise each request in the queue would wait out a timeout of its own.
                self._paused_until = time.monotonic() + _PAUSE_SECONDS
            log.warning("%s: %s", type(error).__name__, _translated(error))
            raise _translated(error) from error

    def close(self) -> None:
        self._node.close()
        if self._client:
            self._client.close()
