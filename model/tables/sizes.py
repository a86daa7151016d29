"""How much memory a shape's tables hold."""

from dataclasses import is_dataclass

from .metric import MetricTables
from .shared import Tables

_BYTES_PER_TREE_POINT = 56
"""Its coordinates, its number and its share of the branches."""


def count_bytes(value: object, seen: set[int]) -> int:
    """The bytes of everything under `value` that has an `nbytes`, each counted once."""
    if id(value) in seen:
        return 0
    seen.add(id(value))
    if isinstance(value, Tables | MetricTables) or (is_dataclass(value) and hasattr(value, "__dict__")):
        value = tuple(vars(value).values())
    if isinstance(value, tuple):
        return sum(count_bytes(part, seen) for part in value)
    if hasattr(value, "query_ball_point"):  # SciPy's k-d tree
        return int(value.n * _BYTES_PER_TREE_POINT)  # type: ignore[attr-defined]
    return getattr(value, "nbytes", 0)
