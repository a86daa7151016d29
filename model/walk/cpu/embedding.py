"""Restates `graphwalks.network.embedding`."""

import numpy as np

from ...geometry.graph import Graph
from ...kernels import simd
from ...kernels.arrays import Floats, Singles, aligned_empty
from ...kernels.compiled import kernel
from ...kernels.vectors import at, magnitude, minus
from ...network.architecture import CHANNELS, EMBEDDING_LAYERS, TINY, VERTEX_FEATURES, WIDTH
from ...network.weights import Weights

LEAST_VARIANCE = 1e-5
"""Below this torch-geometric's standard deviation is 0."""


@kernel
def _vertex_features(graph: Graph, positions: Floats, typical: float) -> Singles:
    features = np.zeros((len(positions), VERTEX_FEATURES), np.float32)
    for node in range(len(positions)):
        total, least, most, x, y, z = 0.0, np.inf, 0.0, 0.0, 0.0, 0.0
        for link in range(graph.offsets[node], graph.offsets[node + 1]):
            length = graph.lengths[link]
            total, least, most = total + length, min(least, length), max(most, length)
            step = minus(at(positions, graph.neighbors[link]), at(positions, node))
            scale = 1 / (magnitude(step) + TINY)
            x, y, z = x + step[0] * scale, y + step[1] * scale, z + step[2] * scale
        degree = graph.offsets[node + 1] - graph.offsets[node]
        if degree:
            mean = total / degree + TINY
            features[node, 0], features[node, 1] = np.log(mean / typical), np.log(degree)
            features[node, 2], features[node, 3] = least / mean, most / mean
            features[node, 4] = magnitude((x, y, z)) / degree
    return features


@kernel
def _convolve(graph: Graph, inputs: Singles, weight: Singles, outputs: Singles) -> None:
    """One RMAGC layer. `outputs` may be `inputs`."""
    projected = np.empty((len(inputs), CHANNELS), np.float32)
    zero = simd.pack((0, 0, 0, 0))
    for node in range(len(inputs)):
        own = zero
        for column in range(inputs.shape[1]):
            own = simd.multiply_add(simd.load(weight, column, CHANNELS), inputs[node, column], own)
        simd.store(projected, node, own)
    for node in range(len(inputs)):
        own, degree = simd.load(projected, node, CHANNELS), graph.offsets[node + 1] - graph.offsets[node]
        total = squares = zero
        least, most = (zero + np.inf, zero - np.inf) if degree else (zero, zero)
        for link in range(graph.offsets[node], graph.offsets[node + 1]):
            message = own - simd.load(projected, graph.neighbors[link], CHANNELS)
            total, squares = total + message, squares + message * message
            least, most = simd.minimum(least, message), simd.maximum(most, message)
        mean = total / max(degree, 1)
        variance = squares / max(degree, 1) - mean * mean
        deviation = np.sqrt(simd.where(variance > LEAST_VARIANCE, variance, 0))
        for part, value in enumerate((mean, least, most, deviation)):
            simd.store(outputs, 4 * node + part, value / (simd.maximum(value, zero - value) + 1))


def embed(weights: Weights, graph: Graph, positions: Floats) -> Singles:
    """[nodes, WIDTH]"""
    inputs = _vertex_features(graph, positions, graph.lengths.sum() / max(len(graph.lengths), 1) + TINY)
    outputs = aligned_empty((len(positions), WIDTH), np.float32)
    for layer in range(EMBEDDING_LAYERS):
        _convolve(
            graph, inputs, weights.tensors[f"embedding.layers.{layer}.project.weight"].T.copy(), outputs
        )
        inputs = outputs
    return outputs
