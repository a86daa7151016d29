"""A store in Redis or Redis Cluster.

    graphwalks:v1:{ab}:index               sorted set of the ids that start with `ab`
    graphwalks:v1:{ab}:times               the same, scored by when each was stored; can be made again
    graphwalks:v1:{ab}:<id>:record         string
    graphwalks:v1:{ab}:<id>:definition     list of pieces
    graphwalks:v1:{ab}:<id>:tables         set of the keys of its tables
    graphwalks:v1:{ab}:<id>:table:<name>   list of pieces; expires, like progress, locks and staged values

A mesh shares its hash tag with its part of the index, so one script changes both on a cluster too.
Only keys that expire may be evicted under `volatile-lru`, and a mesh's never do.
"""

import itertools
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from redis.exceptions import RedisClusterException, RedisError

from ...problems import StoreFullError, StoreUnavailableError
from ..heartbeat import LEASE_SECONDS, heartbeat
from .base import LOCK_POLL_SECONDS, Entry, Pieces, Stream, supersedes
from .redis_connection import DOWN, FULL, RedisConnection

_SHARDS = [f"{number:02x}" for number in range(256)]
_TABLE_SECONDS = 30 * 24 * 3600
_STAGING_SECONDS = 3600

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
_SET_TIME = "if redis.call('EXISTS', KEYS[1]) == 1 then redis.call('ZADD', KEYS[2], ARGV[2], ARGV[1]) end"
_DELETE = """
local record, definition, progress, tables, index, times = unpack(KEYS)
local answer = {redis.call('UNLINK', record), redis.call('SMEMBERS', tables)}
redis.call('UNLINK', definition, progress, tables)
redis.call('ZREM', index, ARGV[1])
redis.call('ZREM', times, ARGV[1])
return answer
"""


def _index(mesh_id: str, name: str = "index") -> str:
    return f"graphwalks:v1:{{{mesh_id[:2]}}}:{name}"


def _key(mesh_id: str, part: str) -> str:
    return f"graphwalks:v1:{{{mesh_id[:2]}}}:{mesh_id}:{part}"


def _keys(mesh_id: str, *parts: str) -> list[str]:
    return [_key(mesh_id, part) for part in parts]


class RedisStore:
    kind = "redis"

    def __init__(self, url: str, timeout: float) -> None:
        self._connection = RedisConnection(url, timeout)
        self._redis = self._connection.client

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
                        raise StoreFullError(FULL)
                    if length != count:  # A command was sent again over a new connection.
                        raise StoreUnavailableError(DOWN)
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
        self._connection.close()

    def add(self, mesh_id: str, record: bytes, definition: Pieces) -> bool:
        with self._staged(mesh_id, definition) as staged:
            keys = [staged, *_keys(mesh_id, "record", "definition"), _index(mesh_id)]
            outcome = self._run(_COMMIT_MESH, keys, mesh_id, record)
        if outcome == b"evicted":
            raise StoreFullError(FULL)
        return outcome == b"added"

    def contains(self, mesh_id: str) -> bool:
        with self._redis() as client:
            return bool(client.exists(_key(mesh_id, "record")))

    def entry(self, mesh_id: str) -> Entry | None:
        with self._redis() as client:
            record, progress = client.mget(_keys(mesh_id, "record", "progress"))
        return None if record is None else Entry(record, progress)

    def replace_record(self, mesh_id: str, record: bytes) -> None:
        with self._redis() as client:
            client.set(_key(mesh_id, "record"), record, xx=True)

    def times(self) -> dict[str, int | None]:
        with self._redis() as client:
            pipeline = client.pipeline(transaction=False)
            for shard in _SHARDS:
                pipeline.zrange(_index(shard), 0, -1)
                pipeline.zrange(_index(shard, "times"), 0, -1, withscores=True)
            answers = pipeline.execute()
        known = {mesh_id: int(score) for scored in answers[1::2] for mesh_id, score in scored}
        return {mesh_id.decode(): known.get(mesh_id) for ids in answers[::2] for mesh_id in ids}

    def set_time(self, mesh_id: str, microseconds: int) -> None:
        self._run(_SET_TIME, [_key(mesh_id, "record"), _index(mesh_id, "times")], mesh_id, microseconds)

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
        removed, tables = self._run(_DELETE, [*keys, _index(mesh_id, "times")], mesh_id)
        if tables:
            with self._redis() as client:
                client.unlink(*tables)
        return bool(removed)

    def table(self, mesh_id: str, name: str) -> Stream:
        return self._read(_key(mesh_id, f"table:{name}"))

    def put_table(self, mesh_id: str, name: str, table: Pieces) -> None:
        with self._redis() as client:
            prefix, tables = _keys(mesh_id, "table:", "tables")
            keys = [key.decode() for key in client.smembers(tables)]
            if superseded := [key for key in keys if supersedes(name, key.removeprefix(prefix))]:
                client.unlink(*superseded)
                client.srem(tables, *superseded)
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
