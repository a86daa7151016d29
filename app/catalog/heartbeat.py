"""Keeps something in the store alive for as long as this process works on it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from graphwalks.errors import GraphWalksError

LEASE_SECONDS = 5
"""How long a lock or a note of progress outlives a process that was killed."""
_BEAT_SECONDS = 0.5


@contextmanager
def heartbeat(beat: Callable[[], object]) -> Iterator[None]:
    """Call `beat` on another thread at intervals, and never after the block has ended."""
    ended = threading.Event()

    def run() -> None:
        while not ended.wait(_BEAT_SECONDS):
            with suppress(GraphWalksError):
                beat()

    thread = threading.Thread(target=run, name="heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
