"""The names under which tables are cached."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any, NamedTuple

from ..kernels.arrays import Arrays
from ..kernels.source import source_hash

Cache = Callable[[str, Callable[[], Arrays]], Arrays]
"""Given a table's name and a way to build it, returns the table.

A name is the table's kind, a hyphen and 16 hex digits. It supersedes the other names of its kind.
"""


class Recipe(NamedTuple):
    """The code and weights that a table depends on. A release that changes neither keeps the table."""

    modules: tuple[str, ...] = ()
    weights: str = ""

    def then(self, *steps: Callable[..., Any], weights: str = "") -> "Recipe":
        return Recipe((*self.modules, *(step.__module__ for step in steps)), self.weights + weights)

    def name(self, kind: str) -> str:
        return f"{kind}-{sha256((source_hash(*self.modules) + self.weights).encode()).hexdigest()[:16]}"
