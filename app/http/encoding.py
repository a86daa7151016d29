"""Turns results into JSON, `.npy` and `.npz` responses.

A large answer is encoded piece by piece as it is sent: it is never in memory twice, and no single call
holds the GIL for long.
"""

import io
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np
import orjson
from pydantic import BaseModel
from starlette.responses import Response, StreamingResponse

from graphwalks.kernels.arrays import Array

from ..catalog.stores.packing import bytes_of

JSON = "application/json"
NPY = "application/x-npy"
NPZ = "application/x-npz"
PLY = "application/x-ply"

_NUMBERS_AT_ONCE = 1 << 15
_BYTES_AT_ONCE = 1 << 20


def wants(accept: str, media_type: str) -> bool:
    """Whether an `Accept` header names `media_type`, and ranks JSON no higher."""
    ranks = {}
    for offer in accept.lower().replace(" ", "").split(","):
        name, _, rank = offer.partition(";q=")
        try:
            ranks[name.partition(";")[0]] = float(rank or 1)
        except ValueError:
            continue
    return ranks.get(media_type, 0) > 0 and ranks[media_type] >= ranks.get(JSON, 0)


def dumps(value: object) -> bytes:
    """JSON, with infinity as null. Arrays that orjson cannot take directly go as lists."""
    return orjson.dumps(value, default=np.ndarray.tolist, option=orjson.OPT_SERIALIZE_NUMPY)


def json_list(items: Iterable[bytes]) -> Iterator[bytes]:
    yield b"["
    for position, item in enumerate(items):
        yield b"," + item if position else item
    yield b"]"


def _json_array(array: Array) -> Iterator[bytes]:
    rows = max(_NUMBERS_AT_ONCE * len(array) // max(array.size, 1), 1)
    return json_list(dumps(array[start : start + rows])[1:-1] for start in range(0, len(array), rows))


def _json_object(fields: Mapping[str, Any]) -> Iterator[bytes]:
    for position, (name, value) in enumerate(fields.items()):
        yield (b"," if position else b"{") + dumps(name) + b":"
        if isinstance(value, np.ndarray):
            yield from _json_array(value)
        else:
            yield from value if isinstance(value, Iterator) else [dumps(value)]
    yield b"}"


def _gathered(pieces: Iterator[bytes]) -> Iterator[bytes]:
    batch, size = [], 0
    for piece in pieces:
        batch.append(piece)
        size += len(piece)
        if size >= _BYTES_AT_ONCE:
            yield b"".join(batch)
            batch, size = [], 0
    yield b"".join(batch)


def json_response(fields: Mapping[str, Any]) -> Response:
    """A JSON object. A value that is an iterator yields its own JSON."""
    pieces = _gathered(_json_object(fields))
    first, second = next(pieces), next(pieces, None)
    if second is None:
        return Response(first, media_type=JSON)
    return StreamingResponse(chain([first, second], pieces), media_type=JSON)


def model_response(model: BaseModel, status: int = 200) -> Response:
    return Response(model.model_dump_json(), status, media_type=JSON)


def binary_response(media_type: str, body: memoryview, start: bytes = b"") -> Response:
    if len(body) <= 4 * _BYTES_AT_ONCE:
        return Response(start + body, media_type=media_type)
    pieces = (body[offset : offset + _BYTES_AT_ONCE] for offset in range(0, len(body), _BYTES_AT_ONCE))
    headers = {"Content-Length": str(len(start) + len(body))}
    return StreamingResponse(chain([start], pieces), headers=headers, media_type=media_type)


def npy_response(array: Array) -> Response:
    array, header = np.ascontiguousarray(array), io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(array))
    return binary_response(NPY, bytes_of(array), header.getvalue())
