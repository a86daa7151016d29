"""Restates the path descriptor and the point selector of `graphwalks.network.model`."""

from typing import NamedTuple

import triton
import triton.language as tl

from graphwalks.network import architecture
from graphwalks.walk.gpu.layout import GROUP, WIDTH, Block

_HIDDEN_LAYERS = tl.constexpr(architecture.HIDDEN_LAYERS)


class DeviceSelector(NamedTuple):
    """The CPU's `Selector` on the device: each layer as rows of WIDTH, one per input and then the bias."""

    step: Block
    situation: Block
    hidden: Block
    output: Block
    gate: Block
    output_bias: Block
    gate_bias: Block


@triton.jit
def _row(layer: Block, row: tl.constexpr) -> Block:
    return tl.load(layer + row * WIDTH + tl.arange(0, WIDTH))[None, :]


@triton.jit
def _accumulate(layer: Block, start: tl.constexpr, inputs: Block, sums: Block) -> Block:
    columns = tl.arange(0, WIDTH)
    matrix = tl.load(layer + (start + columns[:, None]) * WIDTH + columns[None, :])
    # Three passes give tensor cores the precision of float32, which near ties between steps need.
    return tl.dot(inputs, matrix, sums, input_precision="tf32x3")


@triton.jit
def _per_step(block: Block) -> Block:
    """[beams, 1 or GROUP, WIDTH] to [beams * GROUP, WIDTH]"""
    return tl.reshape(tl.broadcast_to(block, (block.shape[0], GROUP, WIDTH)), (block.shape[0] * GROUP, WIDTH))


@triton.jit
def advance_descriptors(selector: DeviceSelector, descriptors: Block, embeddings: Block) -> Block:
    """Both [beams, WIDTH]."""
    gate = tl.sum(_row(selector.gate, 0) * descriptors + _row(selector.gate, 1) * embeddings, 1)
    beta = 1 / (1 + tl.exp(tl.minimum(-gate - tl.load(selector.gate_bias), 80.0)))
    return descriptors + beta[:, None] * (embeddings - descriptors)


@triton.jit
def surprises(
    selector: DeviceSelector, features: Block, embeddings: Block, situation: Block, descriptors: Block
) -> Block:
    """`-log sigmoid(logit)` of each step, [beams, GROUP]."""
    steps = _per_step(features)
    sums = tl.broadcast_to(_row(selector.situation, 2 * WIDTH), steps.shape)
    sums = _accumulate(selector.situation, 0, _per_step(situation), sums)
    sums = _accumulate(selector.situation, WIDTH, _per_step(descriptors[:, None, :]), sums)
    sums = _accumulate(selector.step, WIDTH, _per_step(embeddings), sums)
    active = tl.maximum(_accumulate(selector.step, 0, steps, sums), 0.0)
    for layer in tl.static_range(_HIDDEN_LAYERS):
        bias = tl.broadcast_to(_row(selector.hidden, layer * (WIDTH + 1) + WIDTH), steps.shape)
        active = tl.maximum(_accumulate(selector.hidden, layer * (WIDTH + 1), active, bias), 0.0)
    logits = tl.sum(active * _row(selector.output, 0), 1) + tl.load(selector.output_bias)
    logits = tl.reshape(logits, (features.shape[0], GROUP))
    odds = tl.exp(-tl.abs(logits))
    # Triton has no log1p, and 1 + odds would round small odds away.
    return tl.maximum(-logits, 0.0) + tl.where(odds < 1e-3, odds * (1 - odds / 2), tl.log(1 + odds))
