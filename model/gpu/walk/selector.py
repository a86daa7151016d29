"""Restates the path descriptor and the point selector of `graphwalks.network.model`.

Near ties between steps need more precision than float16 has, so each product is three products of `halves`.
"""

from typing import NamedTuple

import numpy as np
import triton
import triton.language as tl

from ...network import architecture
from ...network.weights import Weights
from ..layout import GROUP, WIDTH, Block, halves
from ..memory import DeviceMemory

_HIDDEN_LAYERS = tl.constexpr(architecture.HIDDEN_LAYERS)


class DeviceSelector(NamedTuple):
    first: Block
    """[4, 2, WIDTH, WIDTH], split: for a step's features and embedding, the situation and the descriptor."""
    hidden: Block
    """[layers, 2, WIDTH, WIDTH], split."""
    biases: Block
    """A row for the first layer, and one for each hidden one."""
    output: Block
    """Its weights and then its bias, like `gate`."""
    gate: Block


def selector_on(memory: DeviceMemory, weights: Weights) -> DeviceSelector:
    tensors, hidden = weights.tensors, [f"hidden.{layer}" for layer in range(architecture.HIDDEN_LAYERS)]

    def split(*names: str) -> Block:
        matrices = np.vstack([tensors[f"selector.{name}.weight"].T for name in names])
        matrices = matrices.reshape(-1, 1, architecture.WIDTH**2)
        coarse = matrices.astype(np.float16)
        return memory.upload(np.hstack([coarse, (matrices - coarse).astype(np.float16)]))

    def joined(*names: str) -> Block:
        return memory.upload(np.concatenate([tensors[name].ravel() for name in names]))

    return DeviceSelector(
        first=split("step", "situation"),
        hidden=split(*hidden),
        biases=joined(*(f"selector.{name}.bias" for name in ("situation", *hidden))),
        output=joined("selector.output.weight", "selector.output.bias"),
        gate=joined("descriptor.gate.weight", "descriptor.gate.bias"),
    )


@triton.jit
def _row(rows: Block, row: tl.constexpr) -> Block:
    return tl.load(rows + row * WIDTH + tl.arange(0, WIDTH))[None, :]


@triton.jit
def _accumulate(matrices: Block, number: tl.constexpr, inputs: Block, sums: Block) -> Block:
    cells = (
        matrices + (2 * number * WIDTH + tl.arange(0, WIDTH)[:, None]) * WIDTH + tl.arange(0, WIDTH)[None, :]
    )
    coarse, fine = halves(inputs)
    matrix = tl.load(cells)
    sums = tl.dot(fine, matrix, sums)
    return tl.dot(coarse, matrix, tl.dot(coarse, tl.load(cells + WIDTH * WIDTH), sums))


@triton.jit
def _per_step(block: Block) -> Block:
    """[beams, 1 or GROUP, WIDTH] to [beams * GROUP, WIDTH]"""
    return tl.reshape(tl.broadcast_to(block, (block.shape[0], GROUP, WIDTH)), (block.shape[0] * GROUP, WIDTH))


@triton.jit
def advance_descriptors(selector: DeviceSelector, descriptors: Block, embeddings: Block) -> Block:
    """Both [beams, WIDTH]."""
    gate = tl.sum(_row(selector.gate, 0) * descriptors + _row(selector.gate, 1) * embeddings, 1)
    beta = 1 / (1 + tl.exp(tl.minimum(-gate - tl.load(selector.gate + 2 * WIDTH), 80.0)))
    return descriptors + beta[:, None] * (embeddings - descriptors)


@triton.jit
def surprises(
    selector: DeviceSelector, features: Block, embeddings: Block, situation: Block, descriptors: Block
) -> Block:
    """`-log sigmoid(logit)` of each step, [beams, GROUP]."""
    sums = _accumulate(selector.first, 0, features, tl.broadcast_to(_row(selector.biases, 0), features.shape))
    sums = _accumulate(selector.first, 1, _per_step(embeddings), sums)
    sums = _accumulate(selector.first, 2, situation, sums)
    sums = _accumulate(selector.first, 3, _per_step(descriptors[:, None, :]), sums)
    for layer in tl.static_range(_HIDDEN_LAYERS):
        bias = tl.broadcast_to(_row(selector.biases, layer + 1), features.shape)
        sums = _accumulate(selector.hidden, layer, tl.maximum(sums, 0.0), bias)
    logits = tl.sum(tl.maximum(sums, 0.0) * _row(selector.output, 0), 1) + tl.load(selector.output + WIDTH)
    logits = tl.reshape(logits, (descriptors.shape[0], GROUP))
    odds = tl.exp(-tl.abs(logits))
    # Triton has no log1p, and 1 + odds would round small odds away.
    return tl.maximum(-logits, 0.0) + tl.where(odds < 1e-3, odds * (1 - odds / 2), tl.log(1 + odds))
