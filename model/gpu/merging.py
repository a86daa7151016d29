"""Requests that wait for the device together share one launch."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future
from threading import Lock
from typing import Generic, TypeVar

import numpy as np

from ..kernels.arrays import Ints

Result = TypeVar("Result")


class Merger(Generic[Result]):
    """Nothing waits for company: a launch takes whatever gathered while the device was busy."""

    def __init__(self, device: Lock, most: int) -> None:
        self._device, self._most, self._guard = device, most, Lock()
        self.gathering: dict[Hashable, tuple[list[Ints], Future[Result]]] = {}

    def run(self, key: Hashable, rows: Ints, launch: Callable[[Ints], Result]) -> tuple[Result, int]:
        """The result of a launch that includes `rows`, and their place in it. Equal keys launch alike."""
        with self._guard:
            if key not in self.gathering or sum(map(len, self.gathering[key][0])) + len(rows) > self._most:
                self.gathering[key] = [], Future()
            parts, result = group = self.gathering[key]
            leads, place = not parts, sum(map(len, parts))
            parts.append(rows)
        if leads:
            try:
                with self._device:
                    self._close(key, group)
                    result.set_result(launch(np.concatenate(parts)))
            except BaseException as error:
                self._close(key, group)
                result.set_exception(error)
        return result.result(), place

    def _close(self, key: Hashable, group: object) -> None:
        with self._guard:
            if self.gathering.get(key) is group:
                del self.gathering[key]
