"""Makes glibc return freed memory to the system. Other C libraries do so unasked, and lack these calls."""

import ctypes
from contextlib import suppress

# The numbers of mallopt(3)'s parameters.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_LARGE_BLOCK_BYTES = 8 << 20
"""Above the buffers that a single path takes, which would otherwise be mapped anew for each."""


def return_large_blocks_at_once() -> None:
    """Left alone, the thresholds rise until each thread's heap may keep 64 MiB that no trim takes back."""
    with suppress(AttributeError, TypeError):
        library = ctypes.CDLL(None)
        library.mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK_BYTES)
        library.mallopt(_M_TRIM_THRESHOLD, 2 * _LARGE_BLOCK_BYTES)


def trim() -> None:
    with suppress(AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)
