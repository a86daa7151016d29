"""Restates `layers` and `module` as kernels, so that linking a cloud needs no torch."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ...geometry.cloud.judged import Judged
from ...geometry.cloud.nearest import NEAREST, find_nearest
from ...geometry.graph import separation
from ...kernels import simd
from ...kernels.arrays import Arrays, Floats, Ints, Singles, aligned_empty
from ...kernels.compiled import inlined, kernel, routine, unsigned
from ...kernels.vectors import at, dot, minus, moved, put
from ...work import Workers, slices
from .architecture import (
    DESCRIPTORS,
    FEATURES,
    FLOOR,
    INVARIANTS,
    JUDGE,
    LEAK,
    MESSAGE,
    ROUNDS,
    SMALLEST_UNIT,
    STAGES,
    STRONGEST_PULL,
)
from .cpu_frames import (
    AROUND,
    CENTRE,
    FRAME,
    PROJECTOR,
    SHIFT,
    STEP,
    Frames,
    closeness,
    find_invariants,
    fit_plane,
    gather,
    lanes,
    lanes_of_three,
    projected,
    put_triple,
    triple,
    weighted_sum,
)

_POINTS_AT_ONCE = 4096
_STATISTICS = FEATURES // MESSAGE
"""Where the statistics start among the inputs of a point's update, in rows as wide as a message."""
_UPDATE_INPUTS = FEATURES + 4 * MESSAGE + DESCRIPTORS


class _Layer(NamedTuple):
    """Matrices are [inputs, outputs], with any bias as a last row."""

    difference: Singles
    own: Singles
    geometry: Singles
    hidden: Singles
    output: Singles
    votes: Singles
    """[2, MESSAGE + 1], from a message to the two numbers that a layer gives for each link."""


def _matrix(tensors: Arrays, name: str) -> Singles:
    weight = tensors[f"{name}.weight"]
    bias = tensors.get(f"{name}.bias", np.zeros(len(weight), np.float32))
    return np.ascontiguousarray(np.vstack([weight.T, bias]))


def _layer(tensors: Arrays, prefix: str, votes: str) -> _Layer:
    matrices = {name: _matrix(tensors, f"{prefix}.{name}") for name in _Layer._fields[:-1]}
    return _Layer(**matrices, votes=_matrix(tensors, f"{prefix}.{votes}").T.copy())


@routine
def _linear(matrix: Singles, inputs: Singles, outputs: Singles) -> None:
    """`outputs` is a whole number of messages wide."""
    blocks = len(outputs) // MESSAGE
    for block in range(blocks):
        even = simd.load(matrix, len(inputs) * blocks + block, MESSAGE)
        odd = even * 0
        for row in range(0, len(inputs), 2):  # two sums, so that neither waits for the other
            even = simd.multiply_add(simd.load(matrix, row * blocks + block, MESSAGE), inputs[row], even)
            next_row = simd.load(matrix, (row + 1) * blocks + block, MESSAGE)
            odd = simd.multiply_add(next_row, inputs[row + 1], odd)
        simd.store(outputs, block, even + odd)


@inlined
def _activated(values: simd.Vector) -> simd.Vector:
    return simd.maximum(values, values * LEAK)


@inlined
def _vote(layer: _Layer, message: simd.Vector, output: int) -> float:
    return simd.total(message * simd.load(layer.votes[output], 0, MESSAGE)) + layer.votes[output, MESSAGE]


@kernel
def _measure_units(positions: Floats, nearest: Ints) -> Floats:
    units = np.empty(len(positions))
    for point in range(len(positions)):
        total, count = 0.0, 0
        for other in nearest[point, :NEAREST]:
            if other >= 0:
                total, count = total + separation(positions, point, other), count + 1
        units[point] = max(total / max(count, 1), SMALLEST_UNIT)
    return units


@kernel
def _start(
    matrix: Singles, state: Frames, nearest: Ints, features: Singles, after: Frames, start: int, stop: int
) -> None:
    around, descriptors = np.empty((AROUND, NEAREST), np.float32), np.empty(DESCRIPTORS, np.float32)
    for point in range(start, stop):
        gather(state, nearest, point, around)
        steps = lanes_of_three(around, STEP)
        weights = closeness(dot(steps, steps))
        fit_plane(around, weights * weights, after.frames[point], descriptors)
        _linear(matrix, descriptors, features[point])


@kernel
def _project(matrix: Singles, features: Singles, outputs: Singles, start: int, stop: int) -> None:
    for point in range(start, stop):
        _linear(matrix, features[point], outputs[point])


@kernel
def _advance(
    layer: _Layer,
    state: Frames,
    nearest: Ints,
    features: Singles,
    differences: Singles,
    after: Frames,
    start: int,
    stop: int,
) -> None:
    """One RMAGC layer. Features change in place, since neighbours see only their `differences`."""
    around, invariants = np.empty((AROUND, NEAREST), np.float32), np.empty((INVARIANTS, NEAREST), np.float32)
    votes, inputs = np.empty((2, NEAREST), np.float32), np.empty(_UPDATE_INPUTS, np.float32)
    hidden, change = np.empty(FEATURES, np.float32), np.empty(FEATURES, np.float32)
    messages = np.empty((NEAREST, MESSAGE), np.float32)
    for point in range(start, stop):
        gather(state, nearest, point, around)
        find_invariants(state.frames[point], around, invariants)
        _linear(layer.own, features[point], messages[0])
        own = simd.load(messages, 0, MESSAGE) + simd.load(differences, point, MESSAGE)
        total = squares = own * 0
        least, most = total + np.inf, total - np.inf
        for rank in range(NEAREST):
            other = unsigned(nearest[point, rank] if nearest[point, rank] >= 0 else point)
            message = own - simd.load(differences, other, MESSAGE)
            for row in range(INVARIANTS):
                message = simd.multiply_add(
                    simd.load(layer.geometry, row, MESSAGE), invariants[row, rank], message
                )
            message = _activated(message)
            simd.store(messages, rank, message)
            total, least, most = total + message, simd.minimum(least, message), simd.maximum(most, message)
            votes[0, rank], votes[1, rank] = _vote(layer, message, 0), _vote(layer, message, 1)
        mean = total / NEAREST
        for rank in range(NEAREST):
            deviation = simd.load(messages, rank, MESSAGE) - mean
            squares = squares + deviation * deviation
            votes[0, rank] = np.float32(1) / (np.float32(1) + np.exp(-votes[0, rank]))
        simd.store(inputs, 0, simd.load(features, point, FEATURES))
        for row, statistic in enumerate((mean, least, most, np.sqrt(squares / NEAREST + FLOOR))):
            simd.store(inputs, _STATISTICS + row, statistic)

        frame, weights, pulls = after.frames[point], lanes(votes, 0), lanes(votes, 1)
        fit_plane(around, weights, frame, inputs[-DESCRIPTORS:])
        pulls = pulls / (simd.maximum(pulls, pulls * -1) + 1) * weights
        pulls = pulls * (STRONGEST_PULL / (simd.total(weights) + FLOOR))
        move = projected(frame, weighted_sum(lanes_of_three(around, STEP), pulls))
        put(after.positions, point, moved(at(state.positions, point), move, state.units[point]))
        put_triple(frame, CENTRE, minus(triple(frame, CENTRE), move))
        put_triple(frame, SHIFT, moved(triple(state.frames[point], SHIFT), move, 1.0))

        _linear(layer.hidden, inputs, hidden)
        simd.store(hidden, 0, _activated(simd.load(hidden, 0, FEATURES)))
        _linear(layer.output, hidden, change)
        simd.store(features, point, simd.load(features, point, FEATURES) + simd.load(change, 0, FEATURES))


@kernel
def _judge(
    layer: _Layer,
    state: Frames,
    nearest: Ints,
    features: Singles,
    differences: Singles,
    odds: Singles,
    start: int,
    stop: int,
) -> None:
    around, invariants = np.empty((AROUND, NEAREST), np.float32), np.empty((INVARIANTS, NEAREST), np.float32)
    messages = np.empty((NEAREST, JUDGE), np.float32)
    for point in range(start, stop):
        gather(state, nearest, point, around)
        find_invariants(state.frames[point], around, invariants)
        _linear(layer.own, features[point], messages[0])
        own = simd.load(messages, 0, JUDGE) + simd.load(differences, point, JUDGE)
        for rank in range(NEAREST):
            other = unsigned(nearest[point, rank] if nearest[point, rank] >= 0 else point)
            message = own - simd.load(differences, other, JUDGE)
            for row in range(INVARIANTS):
                message = simd.multiply_add(
                    simd.load(layer.geometry, row, JUDGE), invariants[row, rank], message
                )
            simd.store(messages, rank, _activated(message))
        for rank in range(NEAREST):
            hidden = simd.load(layer.hidden, JUDGE, MESSAGE)
            for row in range(JUDGE):
                hidden = simd.multiply_add(simd.load(layer.hidden, row, MESSAGE), messages[rank, row], hidden)
            for output in range(2):
                odds[output, point, rank] = _vote(layer, _activated(hidden), output)


def judge_cloud(tensors: Arrays, workers: Workers, points: Floats, nearest: Ints) -> Judged:
    """Run the linker on distinct `points`, given their table of `NEAREST` neighbours."""
    count, units = len(points), _measure_units(points, nearest)
    state, after = (Frames(points.copy(), units, np.zeros((count, FRAME), np.float32)) for _ in range(2))
    features, runs = aligned_empty((count, FEATURES), np.float32), slices(count, _POINTS_AT_ONCE)

    def for_all_points(step: Callable[[int, int], None]) -> None:
        for _ in workers.map(lambda run: step(run.start, run.stop), runs):
            pass

    def differences_in(layer: _Layer) -> Singles:
        differences = aligned_empty((count, layer.difference.shape[1]), np.float32)
        for_all_points(partial(_project, layer.difference, features, differences))
        return differences

    for_all_points(partial(_start, _matrix(tensors, "start"), state, nearest, features, after))
    for number in range(STAGES * ROUNDS):
        state, after, layer = after, state, _layer(tensors, f"layers.{number}", "votes")
        if number and number % ROUNDS == 0:
            nearest = find_nearest(state.positions, NEAREST)
        for_all_points(partial(_advance, layer, state, nearest, features, differences_in(layer), after))
    layer, odds = _layer(tensors, "judge", "output"), np.empty((2, count, NEAREST), np.float32)
    for_all_points(partial(_judge, layer, after, nearest, features, differences_in(layer), odds))
    projectors = after.frames[:, PROJECTOR:CENTRE].copy()
    return Judged(after.positions, units, projectors, nearest, odds[0], odds[1])
