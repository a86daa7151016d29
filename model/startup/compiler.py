"""A process that fills the kernel cache. It runs the jobs named, but for those that another has taken."""

import gc
import sys

from filelock import FileLock, Timeout

from ..engine import Engine
from ..kernels.disk_cache import cache_folder
from .warm_up import JOBS

if __name__ == "__main__":
    gc.disable()
    engine, taken = Engine("cpu", threads=1), []
    for name in sys.argv[1:]:
        lock = FileLock(cache_folder() / f"{name}.lock")
        try:
            taken.append(lock.acquire(blocking=False))
        except Timeout:
            continue
        JOBS[name](engine)
