"""Long work comes in chunks, so that it can be shared among threads, watched and abandoned."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from .errors import LimitExceededError

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")


class _Supervisor(NamedTuple):
    check: Callable[[], object] | None = None
    max_items: int | None = None
    progress: Callable[[int, int], object] | None = None


_UNSUPERVISED = _Supervisor()
_supervisor = ContextVar("supervisor", default=_UNSUPERVISED)


@contextmanager
def supervised(
    check: Callable[[], object] | None = None,
    max_items: int | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Iterator[None]:
    """Watch the queries that this thread makes inside the block.

    Between chunks they call `check`, which may raise to abandon them, and `progress(done, total)`. An answer
    of unknown size raises `LimitExceededError` as soon as it holds more than `max_items` points or vertices.
    """
    token = _supervisor.set(_Supervisor(check, max_items, progress))
    try:
        yield
    finally:
        _supervisor.reset(token)


def checkpoint() -> None:
    """Let the supervisor abandon work that comes in stages and not in chunks."""
    if check := _supervisor.get().check:
        check()


def item_limit() -> int:
    limit = _supervisor.get().max_items
    return 2**62 if limit is None else limit


def check_size(items: int) -> None:
    if items > item_limit():
        raise LimitExceededError(
            f"The answer would hold more than {item_limit():,} points or vertices. "
            "Ask for less, or split the request."
        )


def slices(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


class Workers:
    """A thread pool for kernels, which release the GIL."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool = ThreadPoolExecutor(count, "graphwalks")

    def split(self, count: int, smallest: int, largest: int) -> list[slice]:
        """Chunks of a size between these two, enough of them to keep every thread busy to the end."""
        if 0 < count <= smallest:
            return [slice(0, count)]
        return slices(count, max(smallest, min(largest, count // (8 * self.count))))

    def map(self, work: Callable[[Chunk], Result], chunks: Sequence[Chunk]) -> Iterator[Result]:
        """The results in order. `work` must not itself call `map` with several chunks."""
        if len(chunks) == 1 and _supervisor.get() is _UNSUPERVISED:
            return map(work, chunks)
        return self._map(work, chunks)

    def _map(self, work: Callable[[Chunk], Result], chunks: Sequence[Chunk]) -> Iterator[Result]:
        progress = _supervisor.get().progress
        alone = self.count == 1 or len(chunks) == 1
        # Few chunks wait at a time, so that another caller's chunks get their turn and memory stays bounded.
        ahead = 0 if alone else 2 * self.count
        pending: deque[Future[Result]] = deque(self._pool.submit(work, chunk) for chunk in chunks[:ahead])
        try:
            for index, chunk in enumerate(chunks):
                checkpoint()
                result = work(chunk) if alone else pending.popleft().result()
                if not alone and index + ahead < len(chunks):
                    pending.append(self._pool.submit(work, chunks[index + ahead]))
                if progress:
                    progress(index + 1, len(chunks))
                yield result
        finally:
            for future in pending:
                future.cancel()
