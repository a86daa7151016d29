"""A process that fills the kernel cache. It runs the jobs named, but for those that another has taken."""

import gc
import os
import sys
from threading import Thread

from filelock import FileLock, Timeout

from ..engine import Engine
from ..kernels.disk_cache import cache_folder
from .warm_up import JOBS


def _end_with_parent() -> None:
    """Its end of the pipe closes however it dies."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    Thread(target=_end_with_parent, daemon=True).start()
    gc.disable()
    engine, taken = Engine("cpu", threads=1), []
    for name in sys.argv[1:]:
        lock = FileLock(cache_folder() / f"{name}.lock")
        try:
            taken.append(lock.acquire(blocking=False))
        except Timeout:
            continue
        JOBS[name](engine)
    os._exit(0)  # Freeing the compiler's objects would take a second.
