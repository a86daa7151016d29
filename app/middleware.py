"""What every request passes: its id, the guard, the bound on its body, errors, metrics and the log."""

import logging
import random
import re
import time
from http import HTTPMethod

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphwalks.app import costs, logs
from graphwalks.app.guard import Guard
from graphwalks.app.metrics import Metrics
from graphwalks.app.problems import INTERNAL, QueueFullError, classify, problem_response
from graphwalks.app.scheduler import Job
from graphwalks.app.settings import Settings

_REQUEST_ID = re.compile(rb"[\w.-]{1,64}")
_PROBES = ("/healthz", "/readyz", "/metrics")
_SMALL_BODY_BYTES = 64 << 10
_LARGEST_BODIES_AT_ONCE = 2

log = logging.getLogger(__name__)


class Gateway:
    """Plain ASGI, and one layer for all of it, since each layer costs every request some time."""

    def __init__(self, app: ASGIApp, settings: Settings, metrics: Metrics) -> None:
        self._app = app
        self._settings = settings
        self._metrics = metrics
        self._guard = Guard(settings)
        largest = max(settings.max_upload_bytes, settings.max_request_bytes)
        self._room_for_bodies = _LARGEST_BODIES_AT_ONCE * largest

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id", b"")
        if not _REQUEST_ID.fullmatch(request_id):
            request_id = b"%016x" % random.getrandbits(64)
        logs.request_id.set(request_id.decode())
        scope["graphwalks.job"] = job = Job(self._settings.deadline_seconds)
        limit = "max_upload_bytes" if scope["path"].startswith("/meshes") else "max_request_bytes"
        status = received = reserved = 0

        def reserve(size: int) -> None:
            nonlocal reserved
            costs.check(self._settings, limit, size, "bytes in the request's body")
            if size > max(reserved, _SMALL_BODY_BYTES):
                if size - reserved > self._room_for_bodies:
                    raise QueueFullError("too many large requests are coming in; try again shortly")
                self._room_for_bodies -= size - reserved
                reserved = size

        async def bounded_receive() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            reserve(received)
            return message

        async def marked_send(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                marks = (b"x-request-id", request_id), (b"x-content-type-options", b"nosniff")
                message["headers"] = [*message["headers"], *marks]
            await send(message)

        try:
            self._guard.check(scope["path"], headers)
            reserve(int(headers.get(b"content-length", 0)))
            await self._app(scope, bounded_receive, marked_send)
        except Exception as error:
            if status:
                raise
            if classify(error) == INTERNAL:
                log.exception("request failed")
            await problem_response(error, request_id.decode())(scope, receive, marked_send)
        finally:
            job.end()
            self._room_for_bodies += reserved
            self._record(scope, status, time.monotonic() - job.started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        """Keeps the route's pattern, not the URL, in which someone may have put the key by mistake."""
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        self._metrics.request_seconds.labels(method, route, status).observe(seconds)
        fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 2)}
        if "graphwalks.mesh_id" in scope:
            fields["mesh_id"] = scope["graphwalks.mesh_id"]
        level = logging.DEBUG if route in _PROBES else logging.INFO
        log.log(level, "request", extra={"fields": fields})
