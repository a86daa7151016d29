"""Bounds the size of request bodies, one by one and all together, and the time that they may stall."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass

from starlette.types import Message, Receive

from ..jobs import costs
from ..jobs.job import Job
from ..problems import QueueFullError, RequestTimeoutError
from ..settings import Limits

_SMALL_BODY_BYTES = 64 << 10
_LARGEST_BODIES_AT_ONCE = 2


@dataclass
class Room:
    """The bytes that the large bodies of all requests in progress may still add up to."""

    left: int

    @classmethod
    def within(cls, limits: Limits) -> "Room":
        return cls(_LARGEST_BODIES_AT_ONCE * max(limits.max_upload_bytes, limits.max_request_bytes))


class Body:
    """Stands in front of one request's `receive`. It takes room as bytes arrive, not as they are declared."""

    def __init__(self, receive: Receive, job: Job, room: Room, limits: Limits, *, is_upload: bool) -> None:
        self._receive = receive
        self._job = job
        self._room = room
        self._limits = limits
        self._limit = "max_upload_bytes" if is_upload else "max_request_bytes"
        self._is_coming = False
        self._received = self._taken = 0

    def _check(self, size: int) -> None:
        costs.check(self._limits, self._limit, size, "bytes in the request's body")
        if size > _SMALL_BODY_BYTES and size - self._taken > self._room.left:
            raise QueueFullError("too many large requests are coming in; try again shortly")

    def expect(self, headers: Mapping[bytes, bytes]) -> None:
        declared = int(headers.get(b"content-length", 0))
        self._check(declared)
        self._is_coming = declared > 0 or b"transfer-encoding" in headers

    async def receive(self) -> Message:
        if not self._is_coming:
            return await self._receive()
        try:
            async with asyncio.timeout(self._limits.idle_seconds):
                message = await self._receive()
        except TimeoutError:
            raise RequestTimeoutError("the request's body stopped arriving; send it again") from None
        self._is_coming = message.get("more_body", False)
        self._received += len(message.get("body", b""))
        self._check(self._received)
        if self._received > _SMALL_BODY_BYTES:
            self._room.left -= self._received - self._taken
            self._taken = self._received
        # A slow line does not count against the deadline.
        self._job.started = time.monotonic()
        return message

    def release(self) -> None:
        self._room.left += self._taken
