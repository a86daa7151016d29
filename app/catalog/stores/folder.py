"""A store in a folder, which several processes on one machine may share.

v1/meshes/<id>/record, definition     durable
v1/meshes/<id>/<name>.table           derived
v1/meshes/<id>/progress               its time of change is when it lapses
v1/times/<id>-<microseconds>          empty; an index that can be made again from the records
v1/staging/                           what is on its way in or out; a rename makes it count
v1/locks/                             a file per upload or table in progress
"""

import errno
import heapq
import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, unquote

from filelock import FileLock, Timeout

from graphwalks.files import replacing

from ...problems import NO_ROOM, StoreFullError, StoreUnavailableError
from .base import LOCK_POLL_SECONDS, PIECE_BYTES, Entry, Pieces, Stream, supersedes

_ABANDONED_SECONDS = 3600


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM:
            raise StoreFullError("the data folder's disk is full; delete meshes or make room") from error
        raise StoreUnavailableError(f"the data folder cannot be used: {error.strerror}") from error


def _write(file: Path, pieces: Pieces, *, durable: bool) -> None:
    with file.open("wb") as stream:
        stream.writelines(pieces)
        if durable:
            stream.flush()
            os.fsync(stream.fileno())


def _sync(folder: Path) -> None:
    """Make a folder's entries durable. Windows cannot open a folder."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _read(file: Path) -> Stream:
    with _translated(), suppress(FileNotFoundError), file.open("rb") as stream:
        yield stream.read(PIECE_BYTES)
        while piece := stream.read(PIECE_BYTES):
            yield piece


class FolderStore:
    kind = "folder"

    def __init__(self, root: Path) -> None:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._meshes, self._staging, self._locks = (root / "v1" / n for n in ("meshes", "staging", "locks"))
        self._times = root / "v1" / "times"
        for folder in (self._meshes, self._staging, self._locks, self._times):
            folder.mkdir(parents=True, exist_ok=True)
        for left in self._staging.iterdir():
            with suppress(FileNotFoundError):
                if left.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                    shutil.rmtree(left, ignore_errors=True)

    @contextmanager
    def _stage(self) -> Iterator[Path]:
        with _translated(), tempfile.TemporaryDirectory(dir=self._staging) as folder:
            yield Path(folder)

    @contextmanager
    def _replacing(self, file: Path) -> Iterator[Path]:
        """A file of a mesh that has been deleted meanwhile is dropped."""
        with self._stage() as stage, suppress(FileNotFoundError), replacing(file, stage) as partial:
            yield partial

    def _table_file(self, mesh_id: str, name: str) -> Path:
        return self._meshes / mesh_id / f"{quote(name, safe='')}.table"

    def ping(self) -> None:
        with _translated():
            self._meshes.stat()

    def close(self) -> None:
        """Nothing is held open."""

    def add(self, mesh_id: str, record: bytes, definition: Pieces) -> bool:
        with self._stage() as stage:
            mesh = stage / mesh_id
            mesh.mkdir()
            _write(mesh / "record", [record], durable=True)
            _write(mesh / "definition", definition, durable=True)
            _sync(mesh)
            try:
                mesh.rename(self._meshes / mesh_id)
            except OSError as error:
                if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                    raise
                return False
            finally:
                _sync(self._meshes)
        return True

    def contains(self, mesh_id: str) -> bool:
        return os.path.isdir(f"{self._meshes}/{mesh_id}")

    def entry(self, mesh_id: str) -> Entry | None:
        # Asked before and after, so that an upload or a deletion in between does not look like damage.
        if not self.contains(mesh_id):
            return None
        record, progress = b"".join(_read(self._meshes / mesh_id / "record")), None
        if not record and not self.contains(mesh_id):
            return None
        note = self._meshes / mesh_id / "progress"
        with _translated(), suppress(FileNotFoundError):
            if note.stat().st_mtime > time.time():
                progress = note.read_bytes()
        return Entry(record, progress)

    def replace_record(self, mesh_id: str, record: bytes) -> None:
        with self._replacing(self._meshes / mesh_id / "record") as partial:
            _write(partial, [record], durable=True)

    def _names(self) -> list[str]:
        with _translated():
            return [entry.name for entry in os.scandir(self._meshes) if entry.is_dir()]

    def times(self) -> dict[str, int | None]:
        times: dict[str, int | None] = dict.fromkeys(self._names())
        with _translated():
            for name in os.listdir(self._times):
                mesh_id, _, digits = name.partition("-")
                if mesh_id in times and digits.isdecimal():
                    times[mesh_id] = max(int(digits), times[mesh_id] or 0)
        return times

    def set_time(self, mesh_id: str, microseconds: int) -> None:
        with _translated():
            (self._times / f"{mesh_id}-{microseconds}").touch()

    def ids(self, after: str, limit: int) -> tuple[list[str], int]:
        names = self._names()
        return heapq.nsmallest(limit, (name for name in names if name > after)), len(names)

    def definition(self, mesh_id: str) -> Stream:
        return _read(self._meshes / mesh_id / "definition")

    def delete(self, mesh_id: str) -> bool:
        # A rename needs no free block, so a full disk can still be emptied.
        leaving = self._staging / uuid.uuid4().hex
        with _translated():
            try:
                (self._meshes / mesh_id).rename(leaving)
            except FileNotFoundError:
                return False
            _sync(self._meshes)
        shutil.rmtree(leaving, ignore_errors=True)
        for file in self._times.glob(f"{mesh_id}-*"):
            _remove(file)
        return True

    def table(self, mesh_id: str, name: str) -> Stream:
        return _read(self._table_file(mesh_id, name))

    def put_table(self, mesh_id: str, name: str, table: Pieces) -> None:
        with _translated(), suppress(FileNotFoundError):
            for file in list((self._meshes / mesh_id).glob("*.table")):
                if supersedes(name, unquote(file.stem)):
                    _remove(file)
        with self._replacing(self._table_file(mesh_id, name)) as partial:
            _write(partial, table, durable=False)

    def set_progress(self, mesh_id: str, progress: bytes | None, seconds: float = 0) -> None:
        note = self._meshes / mesh_id / "progress"
        if progress is None:
            with _translated():
                note.unlink(missing_ok=True)
            return
        with self._replacing(note) as partial:
            partial.write_bytes(progress)
            os.utime(partial, (time.time() + seconds,) * 2)

    @contextmanager
    def lock(self, mesh_id: str, name: str, check: Callable[[], None]) -> Iterator[None]:
        # Not in the mesh's folder, which FileLock would make anew after a deletion.
        lock = FileLock(self._locks / f"{mesh_id}.{quote(name, safe='')}")
        with ExitStack() as held:
            while True:
                try:
                    held.enter_context(lock.acquire(blocking=False))
                    held.callback(_remove, lock.lock_file)
                    break
                except Timeout:
                    check()
                    time.sleep(LOCK_POLL_SECONDS)
                except OSError:
                    break
            yield


def _remove(file: str | Path) -> None:
    with suppress(OSError):
        os.unlink(file)
