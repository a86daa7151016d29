"""The waits after an install: each is measured with an empty kernel cache, on all cores.

python -m benchmarks.first_start
"""

import os
import subprocess
import sys
import tempfile
import time

from benchmarks.http_harness import fresh_service

_FIRST_PATH = """
import graphwalks
from graphwalks.shapes.generated import sample_shape
print(graphwalks.Surface(*sample_shape()).path(0, 500).length, flush=True)
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"], start = cache, time.perf_counter()
        with subprocess.Popen([sys.executable, "-c", _FIRST_PATH], stdout=subprocess.PIPE) as process:
            assert process.stdout
            assert float(process.stdout.readline()) > 0
            print(f"The first default path: {time.perf_counter() - start:.1f} s")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        os.environ["NUMBA_CACHE_DIR"], start = cache, time.perf_counter()
        with fresh_service("folder", device="cpu", sample=True):
            print(f"The service is ready: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
