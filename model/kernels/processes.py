"""Other processes that compile into the disk cache, since numba compiles on one thread."""

import atexit
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from .disk_cache import cache_folder

_running: list[tuple[int, "subprocess.Popen[bytes]"]] = []


def start_compiler(*jobs: str) -> "subprocess.Popen[bytes] | None":
    """Start `startup.compiler` on these jobs, if that can help. Whatever it fails to do is done on demand."""
    # Inside an application such as QGIS, the executable is that application.
    if not Path(sys.executable or "").name.lower().startswith("python"):
        return None
    with suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
        if os.access(cache_folder(), os.W_OK):
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "graphwalks.startup.compiler", *jobs],
                env=os.environ | {"NUMBA_CACHE_DIR": str(cache_folder()), "GRAPHWALKS_WEIGHTS": ""},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            _running.append((os.getpid(), process))
            return process
    return None


@atexit.register
def _stop_compilers() -> None:
    for parent, process in _running:
        if parent == os.getpid():
            process.kill()
            process.communicate()
