"""The service's own errors, and the RFC 9457 problem document that each error becomes."""

import errno
from http import HTTPStatus

import orjson
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from graphwalks.errors import GraphWalksError, InvalidInputError, LimitExceededError, UnsupportedFormatError

PROBLEM_TYPE = "application/problem+json"
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class InvalidSettingsError(GraphWalksError):
    code = "invalid_settings"


class InvalidRequestError(InvalidInputError):
    code = "invalid_request"


class UnsupportedMediaTypeError(InvalidInputError):
    code = "unsupported_media_type"


class UnauthorizedError(GraphWalksError):
    code = "unauthorized"


class ForbiddenHostError(GraphWalksError):
    code = "forbidden_host"


class MeshNotFoundError(GraphWalksError):
    code = "mesh_not_found"

    def __init__(self, mesh_id: str) -> None:
        super().__init__(f"no mesh has the id {mesh_id[:64]!r}; upload it, or see GET /meshes")


class RequestTimeoutError(GraphWalksError):
    code = "request_timeout"


class QueueFullError(GraphWalksError):
    code = "queue_full"


class AbandonedError(GraphWalksError):
    """Nobody waits for the answer any more."""

    code = "abandoned"


class DeadlineExceededError(GraphWalksError):
    code = "deadline_exceeded"


class NotReadyError(GraphWalksError):
    code = "not_ready"


class StoreUnavailableError(GraphWalksError):
    code = "store_unavailable"


class StoreFullError(GraphWalksError):
    code = "store_full"


class DamagedDataError(GraphWalksError):
    code = "damaged_data"


# The first class that fits decides. 499, which no client sees, is nginx's status for one that has left.
_STATUSES: dict[type[GraphWalksError], int] = {
    UnauthorizedError: 401,
    ForbiddenHostError: 403,
    MeshNotFoundError: 404,
    RequestTimeoutError: 408,
    LimitExceededError: 413,
    UnsupportedFormatError: 415,
    UnsupportedMediaTypeError: 415,
    InvalidInputError: 422,
    QueueFullError: 429,
    AbandonedError: 499,
    DamagedDataError: 500,
    NotReadyError: 503,
    StoreUnavailableError: 503,
    DeadlineExceededError: 504,
    StoreFullError: 507,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}
_TITLES = {status.value: status.phrase for status in HTTPStatus}
_ROUTING = {
    400: ("malformed_body", "send a well-formed body"),
    404: ("route_not_found", "see /docs for the routes"),
    405: ("method_not_allowed", "see /docs for the methods of this route"),
}
INTERNAL = 500, "internal_error", "the server failed; its log has the cause under this request's id"


def classify(error: BaseException) -> tuple[int, str, str]:
    """The status, the code and the detail of an error."""
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return status, error.code, str(error)
    if isinstance(error, HTTPException):
        code, remedy = _ROUTING.get(error.status_code, ("http_error", "see /docs"))
        return error.status_code, code, f"{error.detail.rstrip('.')}; {remedy}"
    if isinstance(error, ClientDisconnect):
        return classify(AbandonedError("the client left"))
    if isinstance(error, MemoryError):
        return 413, "out_of_memory", "the server has too little memory for this request; send a smaller one"
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        return classify(StoreFullError("the server's disk is full; delete meshes or make room"))
    return INTERNAL


def problem_response(error: BaseException, request_id: str) -> Response:
    status, code, detail = classify(error)
    document = {
        "type": "about:blank",
        "title": _TITLES.get(status, "Client Closed Request"),
        "status": status,
        "code": code,
        "detail": detail,
        "request_id": request_id,
    }
    headers = error.headers if isinstance(error, HTTPException) else _HEADERS.get(status)
    return Response(orjson.dumps(document), status, headers, PROBLEM_TYPE)
