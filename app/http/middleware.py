"""What every request passes: its id, the guard, the bound on its body, errors, metrics and the log."""

import asyncio
import logging
import random
import re
import time
import traceback
from contextlib import suppress
from http import HTTPMethod

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..jobs.job import Job
from ..monitoring import logs
from ..problems import INTERNAL, RequestTimeoutError, classify, problem_response
from .bodies import Body, Room
from .guard import Guard
from .service import Service

_REQUEST_ID = re.compile(rb"[\w.-]{1,64}")
_PROBES = ("/healthz", "/readyz", "/metrics")
_BUFFERED_BYTES = 64 << 10
"""What uvicorn keeps for a client before a send has to wait."""

log = logging.getLogger(__name__)
# An answer is cut off by leaving it unfinished. The request's own line has the cause.
logging.getLogger("uvicorn.error").addFilter(lambda line: "without completing response" not in str(line.msg))


class Gateway:
    """Plain ASGI, and one layer for all of it, since each layer costs every request some time."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._settings = settings = service.settings
        self._metrics, self._scheduler = service.metrics, service.scheduler
        self._guard = Guard(settings)
        self._room = Room.within(settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id", b"")
        if not _REQUEST_ID.fullmatch(request_id):
            request_id = b"%016x" % random.getrandbits(64)
        logs.request_id.set(request_id.decode())
        scope["graphwalks.job"] = job = Job(self._settings.deadline_seconds)
        is_upload = scope["path"].startswith("/meshes")
        body = Body(receive, job, self._room, self._settings, is_upload=is_upload)
        status, started, cut_off_by = 0, job.started, None

        async def paced_send(message: Message) -> None:
            """A client that stops reading would keep its answer in memory, and its place in the queue."""
            begun = time.monotonic()
            try:
                async with asyncio.timeout(self._settings.idle_seconds):
                    await send(message)
            except TimeoutError:
                raise RequestTimeoutError("the client stopped reading") from None
            job.started += time.monotonic() - begun  # A slow reader does not count against the deadline.

        async def marked_send(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                marks = (b"x-request-id", request_id), (b"x-content-type-options", b"nosniff")
                message["headers"] = [*message["headers"], *marks]
            elif len(message.get("body", b"")) > _BUFFERED_BYTES and not message.get("more_body"):
                # A send waits only for the one before it, so the request would end with its answer unread.
                await paced_send({**message, "more_body": True})
                message = {"type": "http.response.body", "body": b""}
            await paced_send(message)

        try:
            self._guard.check(scope["path"], headers)
            body.expect(headers)
            await self._app(scope, body.receive, marked_send)
        except Exception as error:
            if classify(error) == INTERNAL:
                log.exception("request failed")
            # Its frames hold the request's arrays, and cycles would keep them until the next full collection.
            traceback.clear_frames(error.__traceback__)
            if status:
                status, cut_off_by, _ = classify(error)
            else:
                with suppress(RequestTimeoutError):
                    await problem_response(error, request_id.decode())(scope, receive, marked_send)
        finally:
            self._scheduler.end(job)
            body.release()
            self._record(
                scope, status, time.monotonic() - started, {"mesh_id": job.mesh_id, "cut_off_by": cut_off_by}
            )

    def _record(self, scope: Scope, status: int, seconds: float, notes: dict[str, str | None]) -> None:
        """Keeps the route's pattern, not the URL, in which someone may have put the key by mistake."""
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        self._metrics.request_seconds.labels(method, route, status).observe(seconds)
        fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 2)}
        fields |= {name: note for name, note in notes.items() if note}
        level = logging.DEBUG if route in _PROBES else logging.INFO
        log.log(level, "request", extra={"fields": fields})
