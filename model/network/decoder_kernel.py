"""Restates `Decoder` for the CPU, without torch."""

from typing import NamedTuple

import numpy as np

from ..geometry.portals.evidence import RATIOS
from ..kernels import simd
from ..kernels.arrays import Arrays, Singles, aligned
from ..kernels.compiled import inlined, kernel
from .decoder_shapes import COARSE_SCALE, FINE_SCALE, HIDDEN, OUTPUTS

_GROUP = 4
"""Pairs decoded together: they share each load of a weight, and hide each other's latency."""
_SPAN = 32
"""Hidden units summed together: with the group, as many as fit in the registers."""
_SPANS = HIDDEN // _SPAN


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
    for span in range(_SPANS):
        first = second = third = fourth = simd.load(layer, inputs.shape[1] * _SPANS + span, _SPAN)
        for column in range(inputs.shape[1]):
            row = simd.load(layer, column * _SPANS + span, _SPAN)
            first = simd.multiply_add(row, inputs[0, column], first)
            second = simd.multiply_add(row, inputs[1, column], second)
            third = simd.multiply_add(row, inputs[2, column], third)
            fourth = simd.multiply_add(row, inputs[3, column], fourth)
        simd.store(active, span, simd.maximum(first, 0))
        simd.store(active, _SPANS + span, simd.maximum(second, 0))
        simd.store(active, 2 * _SPANS + span, simd.maximum(third, 0))
        simd.store(active, 3 * _SPANS + span, simd.maximum(fourth, 0))


@inlined
def _outputs(layers: Layers, active: simd.Vector) -> simd.Vector:
    terms = (
        active * simd.load(layers.output, 0, HIDDEN),
        active * simd.load(layers.output, 1, HIDDEN),
        active * simd.load(layers.output, 2, HIDDEN),
        active * simd.load(layers.output, 3, HIDDEN),
    )
    return simd.totals(terms) + simd.load(layers.output_bias, 0, OUTPUTS)


@kernel
def run_decoder(layers: Layers, ratios: Singles) -> Singles:
    """[pairs, RATIOS] to [pairs, OUTPUTS]. A pair goes through the same sums wherever it is in a batch."""
    outputs = np.empty((len(ratios), OUTPUTS), np.float32)
    inputs = np.empty((_GROUP, 2 * RATIOS), np.float32)
    between, active = np.empty((_GROUP, HIDDEN), np.float32), np.empty((_GROUP, HIDDEN), np.float32)
    for start in range(0, len(ratios), _GROUP):
        for member in range(_GROUP):
            row = simd.load(ratios, min(start + member, len(ratios) - 1), RATIOS)
            sizes = simd.maximum(row, row * -1)
            simd.store(inputs, 2 * member, row / (sizes + FINE_SCALE))
            simd.store(inputs, 2 * member + 1, row / (sizes + COARSE_SCALE))
        _apply(layers.first, inputs, between)
        _apply(layers.second, between, active)
        for member in range(min(_GROUP, len(ratios) - start)):
            simd.store(outputs, start + member, _outputs(layers, simd.load(active, member, HIDDEN)))
    return outputs
