"""Where compiled kernels are kept between runs.

numba's own cache looks at a kernel's file alone, so it keeps stale code when a callee elsewhere changes.
It also fails on a damaged file, and mixes up the entries of two processes that save at once.
"""

import gc
import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime.nrt import rtsys
from platformdirs import user_cache_path

from .progress import compiling
from .source import source_hash

_PATIENCE_SECONDS = 120
CHECKS_BOUNDS = os.environ.get("NUMBA_BOUNDSCHECK") == "1"
FLAVOUR = f"numba{numba.__version__}{'-checked' if CHECKS_BOUNDS else ''}"
"""Tells apart the entries of environments that share the folder."""


def cache_folder() -> Path:
    config: Any = numba.config
    return Path(config.CACHE_DIR or user_cache_path("graphwalks"))


def _resume_collections() -> None:
    if not gc.get_freeze_count():
        # This makes the compiler's objects old, so that only a full collection visits them.
        gc.freeze()
        gc.unfreeze()
    gc.enable()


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
        return FLAVOUR


class _Entries(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)  # type: ignore[assignment]


class DiskCache(caching.FunctionCache):
    """A kernel's entries. What cannot be read is compiled again, and what cannot be written is not kept."""

    _impl_class = _Entries

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self.compilation = ExitStack()
        """What is held from a miss until the compiler is done."""

    def has_entries(self) -> bool:
        return os.path.exists(self._cache_file._index_path)

    def _read(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # numba would load all that its compiler needs, for a third of a second
        try:
            return self._load_overload(signature, context)
        except Exception:  # a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if (found := self._read(sig, target_context)) is not None:
            return found
        from filelock import FileLock

        self.compilation.enter_context(compiling(self._py_func.__name__))
        if gc.isenabled():  # the compiler makes millions of objects, and collections would take a tenth
            gc.disable()
            self.compilation.callback(_resume_collections)
        # One process compiles a kernel, and the others wait for its entry.
        with suppress(OSError):
            self.compilation.enter_context(
                FileLock(f"{self._cache_file._index_path}.lock", _PATIENCE_SECONDS)
            )
        return self._read(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


def cache_on_disk(dispatcher: Any) -> None:
    dispatcher._cache = cache = DiskCache(dispatcher.py_func)
    load_or_compile = dispatcher.compile

    def compile_and_release(signature: Any) -> Any:
        with global_compiler_lock, cache.compilation:
            return load_or_compile(signature)

    dispatcher.compile = compile_and_release
