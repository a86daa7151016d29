"""Every timed answer, against the truth."""

from typing import NamedTuple

import numpy as np

from benchmarks.peers.workload import Workload
from graphwalks.kernels.arrays import Array

_UNREACHED = 1e30


class Errors(NamedTuple):
    mean: float
    worst: float
    unanswered: float
    """The share of the true distances that the answer lacks."""


def _relative(answers: Array, truth: Array) -> Errors:
    known = (truth > 0) & (truth < _UNREACHED)
    given = answers[known] < _UNREACHED
    errors = np.abs(answers[known][given] / truth[known][given] - 1)
    return Errors(float(errors.mean()), float(errors.max()), float(1 - given.mean()))


def errors_of(task: str, answers: Array, fields: Array, work: Workload, exact_matrix: Array | None) -> Errors:
    """`fields` are the true ones from `work.sources`. A matrix is checked in those rows, or in every cell
    where an exact peer has given the same matrix."""
    lengths = fields[np.arange(len(work.pairs)) % len(work.sources), work.pairs[:, 1]]
    if task == "matrix" and exact_matrix is not None:
        return _relative(answers, exact_matrix)
    if task == "matrix":
        return _relative(answers[0, : len(fields)], fields[:, work.matrix[1]])
    if task == "batch":
        return _relative(answers[0, : len(lengths)], lengths)
    if task == "neighbourhood":
        return _relative(answers, np.where(fields <= work.radius, fields, np.inf))
    return _relative(answers, (fields if task.endswith("field") else lengths)[: len(answers)])
