"""The tensors of the linker's weights."""

from .linker.architecture import (
    AGGREGATIONS,
    DESCRIPTORS,
    FEATURES,
    INVARIANTS,
    JUDGE,
    MESSAGE,
    ROUNDS,
    STAGES,
)

_LAYERS = {f"layers.{layer}": MESSAGE for layer in range(STAGES * ROUNDS)}
_WITHOUT_BIAS = {
    f"{layer}.{name}": (width, inputs)
    for layer, width in (_LAYERS | {"judge": JUDGE}).items()
    for name, inputs in (("difference", FEATURES), ("geometry", INVARIANTS))
}
_WITH_BIAS = {
    "start": (FEATURES, DESCRIPTORS),
    **{f"{layer}.own": (MESSAGE, FEATURES) for layer in _LAYERS},
    **{f"{layer}.votes": (2, MESSAGE) for layer in _LAYERS},
    **{
        f"{layer}.hidden": (FEATURES, FEATURES + len(AGGREGATIONS) * MESSAGE + DESCRIPTORS)
        for layer in _LAYERS
    },
    **{f"{layer}.output": (FEATURES, FEATURES) for layer in _LAYERS},
    "judge.own": (JUDGE, FEATURES),
    "judge.hidden": (MESSAGE, JUDGE),
    "judge.output": (2, MESSAGE),
}

SHAPES: dict[str, tuple[int, ...]] = {
    **{f"{name}.weight": shape for name, shape in (_WITHOUT_BIAS | _WITH_BIAS).items()},
    **{f"{name}.bias": shape[:1] for name, shape in _WITH_BIAS.items()},
}
