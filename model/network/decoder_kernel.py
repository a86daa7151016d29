"""Restates `Decoder` for the CPU, without torch."""

from typing import NamedTuple

import numpy as np

from ..geometry.portals.evidence import RATIOS
from ..kernels import simd
from ..kernels.arrays import Arrays, Singles, aligned
from ..kernels.compiled import inlined, kernel, signed
from .decoder_shapes import COARSE_SCALE, FINE_SCALE, HIDDEN, OUTPUTS

_GROUP = 4
"""Pairs decoded together: they share each load of a weight, and hide each other's latency."""
_REGISTER = 16


class Layers(NamedTuple):
    """The hidden layers have a row for each input, and then the bias."""

    first: Singles
    second: Singles
    output: Singles
    output_bias: Singles


def layers_of(tensors: Arrays) -> Layers:
    hidden = (
        np.vstack([tensors[f"{name}.weight"].T, tensors[f"{name}.bias"]]) for name in ("first", "second")
    )
    return Layers(*map(aligned, (*hidden, tensors["output.weight"], tensors["output.bias"])))


@inlined
def _apply(layer: Singles, inputs: Singles, active: Singles) -> None:
    first = second = third = fourth = simd.load(layer, inputs.shape[1], HIDDEN)
    for column in range(inputs.shape[1]):
        row = simd.load(layer, column, HIDDEN)
        first = simd.multiply_add(row, inputs[0, column], first)
        second = simd.multiply_add(row, inputs[1, column], second)
        third = simd.multiply_add(row, inputs[2, column], third)
        fourth = simd.multiply_add(row, inputs[3, column], fourth)
    for member, sums in enumerate((first, second, third, fourth)):
        simd.store(active, member, simd.maximum(sums, 0))


@inlined
def _products(layers: Layers, active: Singles, member: int, output: int) -> simd.Vector:
    """An output's terms, folded to one register."""
    parts = HIDDEN // _REGISTER
    sums = simd.load(active, member * parts, _REGISTER) * simd.load(layers.output, output * parts, _REGISTER)
    for part in range(1, parts):
        weights = simd.load(layers.output, output * parts + part, _REGISTER)
        sums = simd.multiply_add(simd.load(active, member * parts + part, _REGISTER), weights, sums)
    return sums


@inlined
def _outputs(layers: Layers, active: Singles, member: int) -> simd.Vector:
    terms = (
        _products(layers, active, member, signed(0)),
        _products(layers, active, member, signed(1)),
        _products(layers, active, member, signed(2)),
        _products(layers, active, member, signed(3)),
    )
    return simd.totals(terms) + simd.load(layers.output_bias, 0, OUTPUTS)


@kernel
def run_decoder(layers: Layers, ratios: Singles) -> Singles:
    """[pairs, RATIOS] to [pairs, OUTPUTS]. A pair goes through the same sums wherever it is in a batch."""
    outputs = np.empty((len(ratios), OUTPUTS), np.float32)
    inputs, active = np.empty((_GROUP, 2 * RATIOS), np.float32), np.empty((_GROUP, HIDDEN), np.float32)
    for start in range(0, len(ratios), _GROUP):
        for member in range(_GROUP):
            row = simd.load(ratios, min(start + member, len(ratios) - 1), RATIOS)
            sizes = simd.maximum(row, row * -1)
            simd.store(inputs, 2 * member, row / (sizes + FINE_SCALE))
            simd.store(inputs, 2 * member + 1, row / (sizes + COARSE_SCALE))
        _apply(layers.first, inputs, active)
        _apply(layers.second, active, active)
        for member in range(min(_GROUP, len(ratios) - start)):
            simd.store(outputs, start + member, _outputs(layers, active, member))
    return outputs
