"""What the measurements of a `Surface` take and return."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .kernels.arrays import Floats, Ints
from .results import Location, Path

Reduction = Literal["min", "mean", "center"]


@dataclass(frozen=True, slots=True, eq=False)
class Isoline:
    """One connected line along which the values equal a level."""

    level: float
    closed: bool
    """If so, the last point equals the first."""
    points: Floats
    """[k, 3], in order, with the higher values on the left when the faces are seen from outside."""
    faces: Ints
    """[k - 1], the face in which each segment lies."""
    length: float


Line = Path | Isoline
Lines = Line | Sequence[Line | Location]
