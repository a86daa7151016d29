"""Values that are built when first read."""

import os
from collections.abc import Callable
from threading import Lock
from typing import Any, Generic, TypeVar, cast

Table = TypeVar("Table")


class lazy(Generic[Table]):
    """A cached property that threads build once. `functools`' own shares one lock among all objects."""

    def __init__(self, build: Callable[[Any], Table]) -> None:
        self._build, self._name, self.__doc__ = build, build.__name__, build.__doc__

    def __get__(self, owner: object, _: type) -> Table:
        if owner is None:  # read from the class, as `help` does
            return cast(Table, self)
        built = vars(owner)
        # A lock for each process: a forked child lacks the thread that held its parent's.
        with built.setdefault(f"_{self._name}_lock_{os.getpid()}", Lock()):
            if self._name not in built:
                built[self._name] = self._build(owner)
        return built[self._name]


def is_built(owner: object, table: str) -> bool:
    return table in vars(owner)
