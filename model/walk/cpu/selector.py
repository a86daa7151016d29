"""Restates the path descriptor and the point selector of `graphwalks.network.model`."""

from typing import NamedTuple

import numpy as np

from ...kernels import simd
from ...kernels.arrays import Singles, aligned
from ...kernels.compiled import inlined
from ...kernels.simd import Vector
from ...network.architecture import HIDDEN_LAYERS, WIDTH
from ...network.weights import Weights

GROUP = 4
"""Steps scored together: their sums are independent, which hides the latency of each."""

_STEPS_PER_LOGIT, _LARGEST_LOGIT = 128, 16
_SOFTPLUS = np.log1p(np.exp(-np.arange(_STEPS_PER_LOGIT * _LARGEST_LOGIT + 2) / _STEPS_PER_LOGIT))

Four = tuple[Vector, Vector, Vector, Vector]


class Selector(NamedTuple):
    """Each layer as rows of WIDTH: one per input, then the bias."""

    step: Singles
    situation: Singles
    hidden: Singles
    output: Singles
    gate: Singles
    output_bias: float
    gate_bias: float


def selector_of(weights: Weights) -> Selector:
    tensors = weights.tensors

    def rows(*names: str) -> Singles:
        parts = [tensors[f"selector.{name}.{part}"].T for name in names for part in ("weight", "bias")]
        return aligned(np.vstack(parts))

    return Selector(
        step=aligned(tensors["selector.step.weight"].T),
        situation=rows("situation"),
        hidden=rows(*(f"hidden.{layer}" for layer in range(HIDDEN_LAYERS))),
        output=aligned(tensors["selector.output.weight"]),
        gate=aligned(tensors["descriptor.gate.weight"].reshape(2, WIDTH)),
        output_bias=float(tensors["selector.output.bias"][0]),
        gate_bias=float(tensors["descriptor.gate.bias"][0]),
    )


@inlined
def advance_descriptor(selector: Selector, descriptor: Vector, embedding: Vector) -> Vector:
    gate = simd.load(selector.gate, 0, WIDTH) * descriptor + simd.load(selector.gate, 1, WIDTH) * embedding
    beta = 1 / (1 + np.exp(np.float32(-simd.total(gate) - selector.gate_bias)))
    return simd.multiply_add(embedding - descriptor, beta, descriptor)


@inlined
def surprise(logit: float) -> float:
    """`-log sigmoid(logit)` to within 2e-6, from a table, since exp and log would take a tenth of a walk."""
    place = (abs(logit) if abs(logit) < _LARGEST_LOGIT else _LARGEST_LOGIT) * _STEPS_PER_LOGIT
    below = np.uint32(place)
    return max(-logit, 0.0) + _SOFTPLUS[below] + (_SOFTPLUS[below + 1] - _SOFTPLUS[below]) * (place - below)


@inlined
def weigh_situation(selector: Selector, inputs: Singles) -> Vector:
    """The first layer's share from `inputs` [2, WIDTH]: the situation's features, then the descriptor."""
    first = simd.load(selector.situation, 2 * WIDTH, WIDTH)
    second = third = fourth = first * 0
    half = WIDTH // 2
    for at in range(half):
        first = simd.multiply_add(simd.load(selector.situation, at, WIDTH), inputs[0, at], first)
        second = simd.multiply_add(
            simd.load(selector.situation, half + at, WIDTH), inputs[0, half + at], second
        )
        third = simd.multiply_add(simd.load(selector.situation, WIDTH + at, WIDTH), inputs[1, at], third)
        at += half
        fourth = simd.multiply_add(simd.load(selector.situation, WIDTH + at, WIDTH), inputs[1, at], fourth)
    return (first + second) + (third + fourth)


@inlined
def _add_column(layer: Singles, start: int, inputs: Singles, column: int, sums: Four) -> Four:
    row = simd.load(layer, start + column, WIDTH)
    return (
        simd.multiply_add(row, inputs[0, column], sums[0]),
        simd.multiply_add(row, inputs[1, column], sums[1]),
        simd.multiply_add(row, inputs[2, column], sums[2]),
        simd.multiply_add(row, inputs[3, column], sums[3]),
    )


@inlined
def _accumulate(layer: Singles, start: int, inputs: Singles, sums: Four) -> Four:
    """In two halves, since each sum must wait for its last term and eight keep the processor busy."""
    zero = simd.pack((0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0))
    others = (zero, zero, zero, zero)
    for column in range(WIDTH // 2):
        sums = _add_column(layer, start, inputs, column, sums)
        others = _add_column(layer, start, inputs, column + WIDTH // 2, others)
    return sums[0] + others[0], sums[1] + others[1], sums[2] + others[2], sums[3] + others[3]


@inlined
def _rectified(sums: Four) -> Four:
    first, second, third, fourth = sums
    return simd.maximum(first, 0), simd.maximum(second, 0), simd.maximum(third, 0), simd.maximum(fourth, 0)


@inlined
def score_group(selector: Selector, situation: Vector, features: Singles, embeddings: Singles) -> Vector:
    """The logits of GROUP steps, from their `features` (overwritten) and `embeddings` [GROUP, WIDTH]."""
    sums = _accumulate(selector.step, WIDTH, embeddings, (situation, situation, situation, situation))
    active = _rectified(_accumulate(selector.step, 0, features, sums))
    for layer in range(HIDDEN_LAYERS):
        for row in range(GROUP):
            simd.store(features, row, active[row])
        start = layer * (WIDTH + 1)
        bias = simd.load(selector.hidden, start + WIDTH, WIDTH)
        active = _rectified(_accumulate(selector.hidden, start, features, (bias, bias, bias, bias)))
    output = simd.load(selector.output, 0, WIDTH)
    products = (active[0] * output, active[1] * output, active[2] * output, active[3] * output)
    return simd.totals(products) + selector.output_bias
