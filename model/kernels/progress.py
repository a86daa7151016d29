"""Tells a person at a terminal why the first query after an install takes seconds."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

_started: list[float] = []
_shown: list[str] = []


def _draw() -> None:
    line = ""
    if _shown:
        seconds = time.monotonic() - _started[0]
        line = f"Compiling GraphWalks, once after an install: {_shown[-1]:.22} ({seconds:.0f} s)"
    print(f"\r{line:79}\r", end="", file=sys.stderr, flush=True)


@contextmanager
def compiling(name: str) -> Iterator[None]:
    """Show one line on a terminal for as long as the block runs."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield
        return
    _started[:] = _started or [time.monotonic()]
    _shown.append(name.strip("_").replace("_", " "))
    _draw()
    try:
        yield
    finally:
        _shown.pop()
        _draw()
