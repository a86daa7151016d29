"""Long work comes in chunks, so that it can be shared among threads, watched and abandoned."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from .errors import LimitExceededError

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")


class _Supervisor(NamedTuple):
    check: Callable[[], object] | None = None
    max_items: int | None = None
    progress: Callable[[int, int], object] | None = None
    on_size: Callable[[int], object] | None = None
    on_bytes: Callable[[float], object] | None = None
    pool: str = "graphwalks"
    max_threads: int | None = None


_UNSUPERVISED = _Supervisor()
_supervisor = ContextVar("supervisor", default=_UNSUPERVISED)


@contextmanager
def supervised(
    check: Callable[[], object] | None = None,
    max_items: int | None = None,
    progress: Callable[[int, int], object] | None = None,
    *,
    on_size: Callable[[int], object] | None = None,
    on_bytes: Callable[[float], object] | None = None,
    pool: str = _UNSUPERVISED.pool,
    max_threads: int | None = None,
) -> Iterator[None]:
    """Watch the queries that this thread makes inside the block.

    Between chunks they call `check`, which may raise to abandon them, and `progress(done, total)`. An answer
    of unknown size tells `on_size` how many points or vertices it holds so far, and raises
    `LimitExceededError` as soon as they are more than `max_items`. A table whose size does not follow from
    the number of vertices tells `on_bytes` how much memory its building will take.

    Each name of a `pool` has threads of its own, so chunks never wait behind those of another name. A query
    uses at most `max_threads` of them.
    """
    token = _supervisor.set(_Supervisor(check, max_items, progress, on_size, on_bytes, pool, max_threads))
    try:
        yield
    finally:
        _supervisor.reset(token)


def checkpoint() -> None:
    """Let the supervisor abandon work that comes in stages and not in chunks."""
    if check := _supervisor.get().check:
        check()


def report_progress(done: int, total: int) -> None:
    """Tell the supervisor how far work has come that is not in chunks."""
    if progress := _supervisor.get().progress:
        progress(done, total)


def expect_bytes(nbytes: float) -> None:
    """Let the supervisor wait for this much memory, or refuse it, before it is taken."""
    if on_bytes := _supervisor.get().on_bytes:
        on_bytes(nbytes)


def item_limit() -> int:
    limit = _supervisor.get().max_items
    return 2**62 if limit is None else limit


def check_size(items: int) -> None:
    if items > item_limit():
        raise LimitExceededError(
            f"The answer would hold more than {item_limit():,} points or vertices. "
            "Ask for less, or split the request."
        )
    if on_size := _supervisor.get().on_size:
        on_size(items)


def slices(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


# Kept outside `Workers`, which can therefore be pickled. A forked child has none of its parent's threads.
_pools: WeakKeyDictionary["Workers", dict[str, ThreadPoolExecutor]] = WeakKeyDictionary()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pools.clear)


def _in_pool(supervisor: _Supervisor, work: Callable[[Chunk], Result], chunk: Chunk) -> Result:
    """A chunk may call `checkpoint`. Chunks of its own stay on its thread, since the others may be taken."""
    with supervised(supervisor.check, supervisor.max_items, max_threads=1):
        return work(chunk)


class Workers:
    """Threads for kernels, which release the GIL. They start when first needed, anew in each process."""

    def __init__(self, count: int) -> None:
        self.count = count

    def split(self, count: int, smallest: int, largest: int) -> list[slice]:
        """Chunks of a size between these two, enough of them to keep every thread busy to the end."""
        if 0 < count <= smallest:
            return [slice(0, count)]
        return slices(count, max(smallest, min(largest, count // (8 * self.count))))

    def map(self, work: Callable[[Chunk], Result], chunks: Sequence[Chunk]) -> Iterator[Result]:
        """The result of `work` for each chunk, in order."""
        if len(chunks) == 1 and _supervisor.get() is _UNSUPERVISED:
            return map(work, chunks)
        return self._map(work, chunks)

    def _pool(self, name: str) -> ThreadPoolExecutor:
        pools = _pools.setdefault(self, {})
        return pools.get(name) or pools.setdefault(name, ThreadPoolExecutor(self.count, name))

    def _map(self, work: Callable[[Chunk], Result], chunks: Sequence[Chunk]) -> Iterator[Result]:
        supervisor = _supervisor.get()
        threads = min(self.count, supervisor.max_threads or self.count)
        alone = threads == 1 or len(chunks) == 1
        # Few chunks wait at a time, so that another caller's chunks get their turn and memory stays bounded.
        ahead = 0 if alone else threads if threads < self.count else 2 * threads

        def submit(chunk: Chunk) -> Future[Result]:
            return self._pool(supervisor.pool).submit(_in_pool, supervisor, work, chunk)

        pending = deque(map(submit, chunks[:ahead]))
        try:
            for index, chunk in enumerate(chunks):
                checkpoint()
                result = work(chunk) if alone else pending.popleft().result()
                if not alone and index + ahead < len(chunks):
                    pending.append(submit(chunks[index + ahead]))
                if supervisor.progress:
                    supervisor.progress(index + 1, len(chunks))
                yield result
        finally:
            for future in pending:
                future.cancel()
