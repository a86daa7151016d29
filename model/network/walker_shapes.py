"""The walker's tensors in a weights file."""

from .architecture import CHANNELS, EMBEDDING_LAYERS, HIDDEN_LAYERS, VERTEX_FEATURES, WIDTH

_LINEAR_LAYERS = {
    "descriptor.gate": (1, 2 * WIDTH),
    "selector.situation": (WIDTH, 2 * WIDTH),
    **{f"selector.hidden.{layer}": (WIDTH, WIDTH) for layer in range(HIDDEN_LAYERS)},
    "selector.output": (1, WIDTH),
}

SHAPES: dict[str, tuple[int, ...]] = {
    **{
        f"embedding.layers.{layer}.project.weight": (CHANNELS, WIDTH if layer else VERTEX_FEATURES)
        for layer in range(EMBEDDING_LAYERS)
    },
    "selector.step.weight": (WIDTH, 2 * WIDTH),
    **{f"{name}.weight": shape for name, shape in _LINEAR_LAYERS.items()},
    **{f"{name}.bias": shape[:1] for name, shape in _LINEAR_LAYERS.items()},
}
