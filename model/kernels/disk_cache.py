"""Where compiled kernels are kept between runs.

numba's own cache looks at a kernel's file alone, so it keeps stale code when a callee elsewhere changes.
It also fails on a damaged file, and mixes up the entries of two processes that save at once.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from platformdirs import user_cache_path

from .source import source_hash


def cache_folder() -> Path:
    config: Any = numba.config
    return Path(config.CACHE_DIR or user_cache_path("graphwalks"))


class _Locator(caching._CacheLocator):
    """A folder for each version of the source, wherever that is installed."""

    def __init__(self, function: Any, file: str) -> None:
        self._module, self._py_file = function.__module__, file

    @classmethod
    def from_function(cls, function: Any, file: str) -> "_Locator":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return str(cache_folder() / self.get_source_stamp())

    def get_source_stamp(self) -> str:
        return source_hash(self._module)

    def get_disambiguator(self) -> str:
        return "checked" if os.environ.get("NUMBA_BOUNDSCHECK") == "1" else "plain"


class _Entries(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)  # type: ignore[assignment]


class DiskCache(caching.FunctionCache):
    """A kernel's entries. What cannot be read is compiled again, and what cannot be written is not kept."""

    _impl_class = _Entries

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        from filelock import FileLock

        with suppress(OSError), FileLock(Path(self.cache_path, "lock"), timeout=5):
            super().save_overload(sig, data)
