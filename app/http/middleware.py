"""What every request passes: its id, the guard, the bound on its body, errors, metrics and the log."""

import asyncio
import logging
import random
import re
import time
from http import HTTPMethod

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..jobs.scheduler import Job
from ..monitoring import logs
from ..monitoring.metrics import Metrics
from ..problems import INTERNAL, classify, problem_response
from ..settings import Settings
from .bodies import Body, Room
from .guard import Guard

_REQUEST_ID = re.compile(rb"[\w.-]{1,64}")
_PROBES = ("/healthz", "/readyz", "/metrics")

log = logging.getLogger(__name__)


class Gateway:
    """Plain ASGI, and one layer for all of it, since each layer costs every request some time."""

    def __init__(self, app: ASGIApp, settings: Settings, metrics: Metrics) -> None:
        self._app = app
        self._settings = settings
        self._metrics = metrics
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
        status, started = 0, job.started

        async def marked_send(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                marks = (b"x-request-id", request_id), (b"x-content-type-options", b"nosniff")
                message["headers"] = [*message["headers"], *marks]
            if not message.get("more_body"):
                return await send(message)
            # A client that stops reading would keep its answer in memory, and its place in the queue.
            async with asyncio.timeout(self._settings.idle_seconds):
                await send(message)

        try:
            self._guard.check(scope["path"], headers)
            body.expect(headers)
            await self._app(scope, body.receive, marked_send)
        except Exception as error:
            if status:
                raise
            if classify(error) == INTERNAL:
                log.exception("request failed")
            await problem_response(error, request_id.decode())(scope, receive, marked_send)
        finally:
            job.end()
            body.release()
            self._record(scope, status, time.monotonic() - started)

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
