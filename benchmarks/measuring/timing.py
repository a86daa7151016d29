"""Elapsed and processor time, of this process and of those that it starts."""

import os
import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")


class Seconds(NamedTuple):
    elapsed: float
    processor: float

    def __str__(self) -> str:
        return f"{self.elapsed:.3g} s ({self.processor:.3g} s of CPU)"

    def times(self, factor: float) -> "Seconds":
        return Seconds(self.elapsed * factor, self.processor * factor)

    def against(self, peer: "Seconds") -> str:
        elapsed, processor = peer.elapsed / self.elapsed, peer.processor / self.processor
        return f"{self} against {peer}: {elapsed:.1f}x ({processor:.1f}x)"


def _now() -> Seconds:
    times = os.times()
    return Seconds(time.perf_counter(), time.process_time() + times.children_user + times.children_system)


def timed(work: Callable[[], Result]) -> tuple[Result, Seconds]:
    start, result, end = _now(), work(), _now()
    return result, Seconds(end.elapsed - start.elapsed, end.processor - start.processor)
