"""What the service needs of a store."""

import re
from collections.abc import Callable, Generator, Iterable
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

Pieces = Iterable[bytes | memoryview]
"""A value, in pieces of at most `PIECE_BYTES`."""
Stream = Generator[bytes, None, None]
"""A stored value in pieces. One that is not there has none."""

# Far below the 512 MiB that Redis allows, so that no single command holds up its other clients.
PIECE_BYTES = 4 << 20
LOCK_POLL_SECONDS = 0.05
_HASHES = re.compile("(-[0-9a-f]{16,})+$")


def kind_of(table: str) -> str:
    """A table's name without the hashes of the code and the weights that built it."""
    return _HASHES.sub("", table)


def supersedes(table: str, other: str) -> bool:
    return table != other and kind_of(table) == kind_of(other)


class Entry(NamedTuple):
    record: bytes
    progress: bytes | None


class Store(Protocol):
    """Holds, per mesh, a record and a definition for good, and tables for as long as there is room.

    A value is visible whole or not at all. Every method blocks, is thread-safe, and may raise
    `StoreUnavailableError`; one that writes may raise `StoreFullError`.
    """

    kind: str

    def ping(self) -> None: ...

    def close(self) -> None: ...

    def add(self, mesh_id: str, record: bytes, definition: Pieces) -> bool:
        """Store a mesh durably. If it is there already, change nothing and return False."""

    def contains(self, mesh_id: str) -> bool: ...

    def entry(self, mesh_id: str) -> Entry | None: ...

    def replace_record(self, mesh_id: str, record: bytes) -> None:
        """Change a mesh's record, unless the mesh is gone."""

    def times(self) -> dict[str, int | None]:
        """For every mesh, what `set_time` was last given."""

    def set_time(self, mesh_id: str, microseconds: int) -> None: ...

    def ids(self, after: str, limit: int) -> tuple[list[str], int]:
        """The first `limit` ids that sort after `after`, and the number of all meshes."""

    def definition(self, mesh_id: str) -> Stream: ...

    def delete(self, mesh_id: str) -> bool:
        """Remove a mesh with its tables, and return whether it was there."""

    def table(self, mesh_id: str, name: str) -> Stream: ...

    def put_table(self, mesh_id: str, name: str, table: Pieces) -> None:
        """Store or replace a table, unless its mesh is gone, and drop those that it supersedes."""

    def set_progress(self, mesh_id: str, progress: bytes | None, seconds: float = 0) -> None:
        """Attach a note to a mesh for some time, or remove it."""

    def lock(self, mesh_id: str, name: str, check: Callable[[], None]) -> AbstractContextManager[None]:
        """Keep others from doing the work called `name` on this mesh, calling `check` while waiting for them.

        The lock only saves work, so where it cannot be had at all the block runs without it.
        """
