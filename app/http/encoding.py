"""Turns results into JSON, `.npy` and `.npz` responses.

A large answer is encoded piece by piece as it is sent: it is never in memory twice, and no single call
holds the GIL for long.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import orjson
from starlette.responses import Response

from graphwalks.kernels.arrays import Array, Arrays

from ..array_files import PIECE_BYTES, data_pieces, npy_header, npz_pieces
from ..media_types import JSON, NPY, NPZ, PLY
from .streaming import Streamed

__all__ = ["JSON", "NPY", "NPZ", "PLY"]

_NUMBERS_AT_ONCE = 1 << 14
_BYTES_PER_OBJECT = 40


class Block(NamedTuple):
    """Some rows of an answer that has `total` of them."""

    rows: slice
    total: int

    @property
    def is_first(self) -> bool:
        return self.rows.start == 0

    @property
    def is_last(self) -> bool:
        return self.rows.stop == self.total

    @property
    def is_whole(self) -> bool:
        return self.is_first and self.is_last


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


def _between_commas(items: Iterable[bytes]) -> Iterator[bytes]:
    for position, item in enumerate(items):
        yield b"," + item if position else item


def json_list(items: Iterable[bytes]) -> Iterator[bytes]:
    return chain([b"["], _between_commas(items), [b"]"])


def json_rows(array: Array) -> Iterator[bytes]:
    """An array's rows, without the brackets around them all."""
    if array.ndim > 1 and array.size > len(array) * _NUMBERS_AT_ONCE:
        for position, row in enumerate(array):
            yield from chain([b",[" if position else b"["], json_rows(row), [b"]"])
        return
    rows = max(_NUMBERS_AT_ONCE * len(array) // max(array.size, 1), 1)
    yield from _between_commas(
        dumps(array[start : start + rows])[1:-1] for start in range(0, len(array), rows)
    )


def json_items(items: Iterable[object]) -> Iterator[bytes]:
    """A list's items, without the brackets around them all."""
    return _between_commas(map(dumps, items))


def _json_object(fields: Mapping[str, Any]) -> Iterator[bytes]:
    for position, (name, value) in enumerate(fields.items()):
        yield (b"," if position else b"{") + dumps(name) + b":"
        if isinstance(value, np.ndarray):
            yield from chain([b"["], json_rows(value), [b"]"])
        else:
            yield from value if isinstance(value, Iterator) else [dumps(value)]
    yield b"}"


def _gathered(pieces: Iterable[bytes]) -> Iterator[bytes]:
    batch, size = [], 0
    for piece in pieces:
        batch.append(piece)
        size += len(piece)
        if size >= PIECE_BYTES:
            yield b"".join(batch)
            batch, size = [], 0
    yield b"".join(batch)


def _response(pieces: Iterable[bytes], media_type: str, held: float) -> Response:
    gathered = _gathered(pieces)
    first = next(gathered)
    if len(first) < PIECE_BYTES:
        return Response(first, media_type=media_type)
    return Streamed(chain([first], gathered), media_type, held)


def _bytes_behind(values: Iterable[object]) -> float:
    """What an iterator holds is not known, so its job keeps all the memory that it has claimed."""
    total = 0.0
    for value in values:
        if isinstance(value, np.ndarray):
            total += value.size * _BYTES_PER_OBJECT if value.dtype == object else value.nbytes
        elif isinstance(value, Iterator | list | dict):
            return math.inf
    return total


def json_response(fields: Mapping[str, Any]) -> Response:
    """A JSON object. A value that is an iterator yields its own JSON."""
    return _response(_json_object(fields), JSON, _bytes_behind(fields.values()))


def json_block(
    block: Block, fields: Mapping[str, Any], name: str, items: Iterator[bytes], held: float = math.inf
) -> Response:
    """A block's share of a JSON object that has `fields`, and then the list `name` of every block's items."""
    start = dumps({**fields, name: []}).removesuffix(b"]}") if block.is_first else b","
    pieces = chain([start], items, [b"]}" if block.is_last else b""])
    return _response(pieces, JSON, held) if block.is_whole else Streamed(_gathered(pieces), JSON, held)


def binary_response(media_type: str, data: Array, start: bytes = b"") -> Response:
    pieces, size = chain([start], data_pieces(data)), len(start) + data.nbytes
    if size <= 4 * PIECE_BYTES:
        return Response(b"".join(pieces), media_type=media_type)
    return Streamed(pieces, media_type, size, size=size, is_encoded=True)


def npy_response(array: Array) -> Response:
    return binary_response(NPY, np.ascontiguousarray(array), npy_header(array.shape, array.dtype))


def npy_block(block: Block, rows: Array) -> Response:
    """A block's share of a `.npy` file."""
    if block.is_whole:
        return npy_response(rows)
    start = npy_header((block.total, *rows.shape[1:]), rows.dtype) if block.is_first else b""
    size = len(start) + block.total * rows[0].nbytes
    pieces = chain([start], data_pieces(np.ascontiguousarray(rows)))
    return Streamed(pieces, NPY, rows.nbytes, size=size, is_encoded=True)


def npz_response(arrays: Arrays) -> Response:
    return _response(npz_pieces(arrays), NPZ, _bytes_behind(arrays.values()))
