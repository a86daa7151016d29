"""Sends requests, retries those that a busy server turns away, and turns refusals into typed errors."""

import itertools
import os
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import Lock
from time import sleep
from typing import Any
from weakref import WeakSet, finalize

import httpx
import numpy as np
import orjson

from graphwalks.errors import GraphWalksError, InvalidInputError, InvalidQueryError
from graphwalks.kernels.arrays import Array
from graphwalks.lazy import lazy
from graphwalks.results import Point

from .. import problems
from ..array_files import npy_header
from ..media_types import JSON, NPY

_TRY_AGAIN = (429, 503)
_CONNECT_SECONDS = 10
_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 30


class ServerError(GraphWalksError):
    """The server, or a proxy before it, failed in a way that has no class of its own."""

    code = "server_error"


class ServerUnreachableError(GraphWalksError, ConnectionError):
    """No whole answer came."""

    code = "server_unreachable"


class Connection:
    """Every request of the service may be sent twice, since an upload's id is a hash of its content."""

    def __init__(self, url: str, api_key: str | None, timeout: float | None, retries: int) -> None:
        key = (api_key or "").strip()
        # The HTTP library would quote the header in its error.
        if not (key.isascii() and key.isprintable()):
            raise InvalidInputError("the API key may hold only printable ASCII characters")
        try:
            self._url = httpx.URL(url if "://" in url else f"http://{url}")
        except httpx.InvalidURL as error:
            raise InvalidInputError(f"the server's address is not a URL: {error}") from error
        self._key, self._timeout, self.retries = key, timeout, retries
        self._http: httpx.Client | None = None
        self._opening = Lock()
        _connections.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Connection, (str(self._url), self._key, self._timeout, self.retries)

    @property
    def http(self) -> httpx.Client:
        with self._opening:
            if self._http is None:
                connect = min(self._timeout or _CONNECT_SECONDS, _CONNECT_SECONDS)
                self._http = httpx.Client(
                    base_url=self._url,
                    headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
                    timeout=httpx.Timeout(self._timeout, connect=connect),
                )
                # Copies that were unpickled in a worker have nobody to close them.
                self._closing = finalize(self, self._http.close)
            return self._http

    def close(self) -> None:
        with self._opening:
            if self._http:
                self._closing()
                self._http = None

    def leave_to_parent(self) -> None:
        """In a forked child, the sockets carry the parent's answers and the locks may be held for good."""
        if self._http:
            self._closing.detach()
            _inherited.append(self._http)
        self._http, self._opening = None, Lock()

    @lazy
    def limits(self) -> dict[str, Any]:
        return self.send("GET", "/info").json()["limits"]

    def send(self, method: str, path: str, **request: Any) -> httpx.Response:
        """The whole answer to a request, which is given as to `stream`."""
        with self.stream(method, path, **request) as response:
            response.read()
            return response

    @contextmanager
    def stream(
        self,
        method: str,
        path: str,
        *,
        body: Mapping[str, Any] | None = None,
        array: Array | None = None,
        params: Mapping[str, Any] | None = None,
        files: Any = None,
        accept: str = JSON,
        invalid: type[InvalidInputError] = InvalidQueryError,
    ) -> Iterator[httpx.Response]:
        """Fields that are `None` are left out. A request that breaks the schema raises `invalid`."""
        headers, content = {"Accept": accept}, None
        if body is not None:
            headers["Content-Type"], content = JSON, _encode(_given(body), invalid)
        elif array is not None:
            headers["Content-Type"], content = NPY, npy_header(array.shape, array.dtype) + array.tobytes()
        request: dict[str, Any] = {"content": content, "params": _given(params or {}), "files": files}
        try:
            for attempt in itertools.count():
                with self.http.stream(method, path, headers=headers, **request) as response:
                    if response.is_success:
                        yield response
                        return
                    response.read()
                if response.status_code not in _TRY_AGAIN or attempt >= self.retries:
                    raise _error_of(response, invalid)
                sleep(_pause(response, attempt))
        except httpx.TransportError as error:
            raise ServerUnreachableError(
                f"no whole answer from {self._url.netloc.decode()}: {error!r}"
            ) from error


_connections: WeakSet[Connection] = WeakSet()
_inherited: list[httpx.Client] = []
"""Kept, since collecting them would warn of sockets left open."""


def _after_fork() -> None:
    for connection in _connections:
        connection.leave_to_parent()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _plain(value: Any) -> Any:
    if isinstance(value, Point):
        return [value.x, value.y] if value.z is None else [value.x, value.y, value.z]
    return value.tolist() if hasattr(value, "tolist") else list(value)


def _encode(body: Mapping[str, Any], invalid: type[InvalidInputError]) -> bytes:
    for name, value in body.items():
        # JSON would carry it as null, which means "not given".
        if isinstance(value, float | np.floating) and not np.isfinite(value):
            raise invalid(f"{name} must be a finite number, not {value}")
    try:
        return orjson.dumps(body, default=_plain, option=orjson.OPT_PASSTHROUGH_DATACLASS)
    except orjson.JSONEncodeError as error:
        raise invalid(f"the request holds a value that cannot be sent: {error}") from error


def _pause(response: httpx.Response, attempt: int) -> float:
    """At least what `Retry-After` asks, and spread out so that clients do not all come back at once."""
    asked = response.headers.get("Retry-After", "")
    pause = max(int(asked) if asked.isdecimal() else 0, _FIRST_PAUSE * 2**attempt)
    return min(pause, _LONGEST_PAUSE) * random.uniform(1, 1.5)


def _family(kind: type[GraphWalksError]) -> Iterator[type[GraphWalksError]]:
    yield kind
    for child in kind.__subclasses__():
        yield from _family(child)


_ERRORS = {kind.code: kind for kind in _family(GraphWalksError) if "code" in vars(kind)}


def _error_of(response: httpx.Response, invalid: type[InvalidInputError]) -> GraphWalksError:
    if response.headers.get("Content-Type") != problems.PROBLEM_TYPE:
        return ServerError(f"the answer was {response.status_code} {response.reason_phrase}")
    problem = response.json()
    code = problem["code"]
    kind = invalid if code == problems.InvalidRequestError.code else _ERRORS.get(code, ServerError)
    # Not through __init__, in which some classes word the message that the server has already sent.
    error = kind.__new__(kind, problem["detail"])
    error.code = code
    error.add_note(f"HTTP {response.status_code}, request {problem['request_id']}")
    return error
