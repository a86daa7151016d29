"""A store in Redis or Redis Cluster.

    graphwalks:v1:{ab}:index               sorted set of the ids that start with `ab`
    graphwalks:v1:{ab}:<id>:record         string
    graphwalks:v1:{ab}:<id>:definition     list of pieces
    graphwalks:v1:{ab}:<id>:tables         set of the keys of its tables
    graphwalks:v1:{ab}:<id>:table:<name>   list of pieces; expires, like progress, locks and staged values

A mesh shares its hash tag with its part of the index, so one script changes both on a cluster too.
Only keys that expire may be evicted under `volatile-lru`, and a mesh's never do.
"""

import itertools
import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.exceptions import OutOfMemoryError, RedisClusterException, RedisError
from redis.retry import Retry

from ...problems import InvalidSettingsError, StoreFullError, StoreUnavailableError
from ..heartbeat import LEASE_SECONDS, heartbeat
from .base import LOCK_POLL_SECONDS, Entry, Pieces, Stream

_SHARDS = [f"{number:02x}" for number in range(256)]
_TABLE_SECONDS = 30 * 24 * 3600
_STAGING_SECONDS = 3600
_PAUSE_SECONDS = 1
_FULL = "Redis is full; delete meshes, or give it more memory or disk"
_DOWN = "Redis cannot be reached; try again shortly"

_START = "redis.call('RPUSH', KEYS[1], ARGV[1]) redis.call('EXPIRE', KEYS[1], ARGV[2])"
_COMMIT_MESH = """
local staged, record, definition, index = unpack(KEYS)
if redis.call('EXISTS', record) == 1 then return 'held' end
if redis.call('EXISTS', staged) == 0 then return 'evicted' end
redis.call('RENAME', staged, definition)
redis.call('PERSIST', definition)
redis.call('SET', record, ARGV[2])
redis.call('ZADD', index, 0, ARGV[1])
return 'added'
"""
_COMMIT_TABLE = """
local staged, record, target, tables = unpack(KEYS)
if redis.call('EXISTS', staged, record) < 2 then return end
redis.call('RENAME', staged, target)
redis.call('EXPIRE', target, ARGV[1])
redis.call('SADD', tables, target)
"""
_DELETE = """
local record, definition, progress, tables, index = unpack(KEYS)
local answer = {redis.call('UNLINK', record), redis.call('SMEMBERS', tables)}
redis.call('UNLINK', definition, progress, tables)
redis.call('ZREM', index, ARGV[1])
return answer
"""

log = logging.getLogger(__name__)


def _index(mesh_id: str) -> str:
    return f"graphwalks:v1:{{{mesh_id[:2]}}}:index"


def _key(mesh_id: str, part: str) -> str:
    return f"graphwalks:v1:{{{mesh_id[:2]}}}:{mesh_id}:{part}"


def _keys(mesh_id: str, *parts: str) -> list[str]:
    return [_key(mesh_id, part) for part in parts]


class RedisStore:
    kind = "redis"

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

    def _connect(self) -> Any:
        """The client for what answers at the URL. It is made on first use, since Redis may start later."""
        info = self._node.info()
        if info.get("maxmemory") and info.get("maxmemory_policy", "").startswith("allkeys"):
            log.warning("Redis may evict meshes; set its maxmemory-policy to volatile-lru")
        if not info.get("aof_enabled"):
            log.warning("Redis may lose meshes in a crash; set appendonly yes and appendfsync always")
        with self._connecting:
            if self._client is None and info.get("cluster_enabled"):
                self._client = redis.RedisCluster.from_url(self._url, **self._options)
            self._client = self._client or self._node
        return self._client

    @contextmanager
    def _redis(self) -> Iterator[Any]:
        if time.monotonic() < self._paused_until:
            raise StoreUnavailableError(_DOWN)
        try:
            yield self._client or self._connect()
        except (RedisError, RedisClusterException) as error:
            log.warning("Redis failed: %s", type(error).__name__)
            # MISCONF is what Redis says once it cannot write to its disk.
            if isinstance(error, OutOfMemoryError) or "MISCONF" in str(error):
                raise StoreFullError(_FULL) from error
            if isinstance(error, redis.AuthenticationError):
                raise StoreUnavailableError("Redis refused the password in the server's URL") from error
            if isinstance(error, redis.TimeoutError):
                # Otherwise each request in the queue would wait out a timeout of its own.
                self._paused_until = time.monotonic() + _PAUSE_SECONDS
            raise StoreUnavailableError(_DOWN) from error

    def _run(self, script: str, keys: list[str], *arguments: object) -> Any:
        with self._redis() as client:
            return client.eval(script, len(keys), *keys, *arguments)

    @contextmanager
    def _staged(self, mesh_id: str, value: Pieces) -> Iterator[str]:
        """Write a value under a key of its own, which expires unless the block renames it."""
        key, pieces = _key(mesh_id, f"staging:{uuid.uuid4().hex}"), iter(value)
        try:
            self._run(_START, [key], next(pieces), _STAGING_SECONDS)
            with self._redis() as client:
                for count, piece in enumerate(pieces, 2):
                    length = client.rpushx(key, piece)
                    if length == 0:
                        raise StoreFullError(_FULL)
                    if length != count:  # A command was sent again over a new connection.
                        raise StoreUnavailableError(_DOWN)
            yield key
        finally:
            with suppress(StoreUnavailableError, StoreFullError), self._redis() as client:
                client.unlink(key)

    def _read(self, key: str) -> Stream:
        with self._redis() as client:
            for position in itertools.count():
                piece = client.lindex(key, position)
                if piece is None:
                    return
                yield piece

    def ping(self) -> None:
        # Unlike PING, a read works while the disk is full, and fails while a cluster is down.
        self.contains(_SHARDS[0])

    def close(self) -> None:
        self._node.close()
        if self._client:
            self._client.close()

    def add(self, mesh_id: str, record: bytes, definition: Pieces) -> bool:
        with self._staged(mesh_id, definition) as staged:
            keys = [staged, *_keys(mesh_id, "record", "definition"), _index(mesh_id)]
            outcome = self._run(_COMMIT_MESH, keys, mesh_id, record)
        if outcome == b"evicted":
            raise StoreFullError(_FULL)
        return outcome == b"added"

    def contains(self, mesh_id: str) -> bool:
        with self._redis() as client:
            return bool(client.exists(_key(mesh_id, "record")))

    def entry(self, mesh_id: str) -> Entry | None:
        with self._redis() as client:
            record, progress = client.mget(_keys(mesh_id, "record", "progress"))
        return None if record is None else Entry(record, progress)

    def ids(self, after: str, limit: int) -> tuple[list[str], int]:
        found: list[bytes] = []
        with self._redis() as client:
            pipeline = client.pipeline(transaction=False)
            for shard in _SHARDS:
                pipeline.zcard(_index(shard))
            counts = pipeline.execute()
            for shard, count in zip(_SHARDS, counts, strict=True):
                if count and shard >= after[:2] and len(found) < limit:
                    found += client.zrangebylex(_index(shard), f"({after}", "+", 0, limit - len(found))
        return [mesh_id.decode() for mesh_id in found], sum(counts)

    def definition(self, mesh_id: str) -> Stream:
        return self._read(_key(mesh_id, "definition"))

    def delete(self, mesh_id: str) -> bool:
        keys = [*_keys(mesh_id, "record", "definition", "progress", "tables"), _index(mesh_id)]
        removed, tables = self._run(_DELETE, keys, mesh_id)
        if tables:
            with self._redis() as client:
                client.unlink(*tables)
        return bool(removed)

    def table(self, mesh_id: str, name: str) -> Stream:
        return self._read(_key(mesh_id, f"table:{name}"))

    def put_table(self, mesh_id: str, name: str, table: Pieces) -> None:
        with self._staged(mesh_id, table) as staged:
            keys = [staged, *_keys(mesh_id, "record", f"table:{name}", "tables")]
            self._run(_COMMIT_TABLE, keys, _TABLE_SECONDS)

    def set_progress(self, mesh_id: str, progress: bytes | None, seconds: float = 0) -> None:
        with self._redis() as client:
            if progress is None:
                client.unlink(_key(mesh_id, "progress"))
            else:
                client.set(_key(mesh_id, "progress"), progress, px=int(seconds * 1000))

    @contextmanager
    def lock(self, mesh_id: str, name: str, check: Callable[[], None]) -> Iterator[None]:
        def attempt(action: Callable[[], object]) -> None:
            with suppress(RedisError, RedisClusterException):
                action()

        with ExitStack() as held:
            with suppress(StoreFullError), self._redis() as client:
                lock = client.lock(_key(mesh_id, f"lock:{name}"), LEASE_SECONDS, thread_local=False)
                while not lock.acquire(blocking=False):
                    check()
                    time.sleep(LOCK_POLL_SECONDS)
                held.callback(attempt, lock.release)
                held.enter_context(heartbeat(lambda: attempt(lock.reacquire)))
            yield
