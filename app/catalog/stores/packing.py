"""The stored form of named arrays.

    magic, format version, header size | header: JSON [[name, dtype, shape], ...] | checksum
    each array's bytes, in C order     | checksum

Each checksum is XXH3-64 of the value's label and of all data before it, so a value that turns up
under another key counts as damaged. Arrays are written and read piecewise, with no second copy.
"""

import struct
from collections.abc import Iterator
from contextlib import closing

import numpy as np
import orjson
import xxhash

from graphwalks.kernels.arrays import Array, Arrays, aligned_empty

from ...problems import DamagedDataError
from .base import PIECE_BYTES, Stream

FORMAT_VERSION = 1
_MAGIC = b"GWAR"
_PREFIX = struct.Struct("<4sHH")


def bytes_of(array: Array) -> memoryview:
    """An array's bytes in C order; a view if it is contiguous."""
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def pack(label: str, arrays: Arrays) -> Iterator[bytes | memoryview]:
    header = orjson.dumps([(name, array.dtype.str, array.shape) for name, array in arrays.items()])
    start = _PREFIX.pack(_MAGIC, FORMAT_VERSION, len(header)) + header
    checksum = xxhash.xxh3_64(label.encode() + start)
    yield start + checksum.digest()
    for array in arrays.values():
        data = bytes_of(array)
        for offset in range(0, len(data), PIECE_BYTES):
            piece = data[offset : offset + PIECE_BYTES]
            checksum.update(piece)
            yield piece
    yield checksum.digest()


class _Reader:
    def __init__(self, label: str, first: bytes, stream: Stream) -> None:
        self._label = label
        self._piece = memoryview(first)
        self._stream = stream
        self._checksum = xxhash.xxh3_64(label.encode())

    def damaged(self, cause: str) -> DamagedDataError:
        return DamagedDataError(f"the stored {self._label} {cause}; upload the mesh again")

    def _take(self, size: int) -> Iterator[memoryview]:
        while size:
            self._piece = self._piece or memoryview(next(self._stream, b""))
            if not self._piece:
                raise self.damaged("is cut short")
            part, self._piece = self._piece[:size], self._piece[size:]
            size -= len(part)
            yield part

    def read(self, size: int) -> bytes:
        data = b"".join(self._take(size))
        self._checksum.update(data)
        return data

    def fill(self, array: Array) -> None:
        room = bytes_of(array)
        for part in self._take(len(room)):
            self._checksum.update(part)
            room[: len(part)] = part
            room = room[len(part) :]

    def verify(self) -> None:
        if b"".join(self._take(self._checksum.digest_size)) != self._checksum.digest():
            raise self.damaged("fails its checksum")


def unpack(label: str, stream: Stream) -> Arrays | None:
    """The arrays of a stored value, or None if there is no value."""
    with closing(stream):
        first = next(stream, None)
        if first is None:
            return None
        reader = _Reader(label, first, stream)
        magic, version, header_size = _PREFIX.unpack(reader.read(_PREFIX.size))
        if (magic, version) != (_MAGIC, FORMAT_VERSION):
            raise reader.damaged(f"is not in format version {FORMAT_VERSION}")
        header = reader.read(header_size)
        reader.verify()
        arrays = {name: aligned_empty(tuple(shape), dtype) for name, dtype, shape in orjson.loads(header)}
        for array in arrays.values():
            reader.fill(array)
        reader.verify()
        return arrays


def pack_bytes(label: str, data: bytes) -> bytes:
    return b"".join(pack(label, {"bytes": np.frombuffer(data, np.uint8)}))


def unpack_bytes(label: str, packed: bytes) -> bytes:
    arrays = unpack(label, (piece for piece in [packed]))
    assert arrays is not None
    return arrays["bytes"].tobytes()
