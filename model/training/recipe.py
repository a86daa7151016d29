"""The trainer's options. The defaults make the shipped weights."""

from dataclasses import dataclass

from ..errors import InvalidInputError


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    epochs: int = 20
    generated_shapes: int = 48
    held_out_shapes: int = 6
    """Generated ones; every sixth given mesh is held out too."""
    held_out_pairs: int = 600
    targets: int = 64
    """Per shape and metric."""
    stretches: int = 48
    """Per target."""
    batch_size: int = 256
    learning_rate: float = 0.008
    softness: float = 0.6
    classification_weight: float = 1.0
    geodesic_weight: float = 0.05
    regret_weight: float = 20.0
    step_price: float = 0.01
    """What the regret loss adds for each mean link by which a step falls short of the longest choice."""

    def __post_init__(self) -> None:
        for name in (
            "epochs",
            "held_out_shapes",
            "held_out_pairs",
            "targets",
            "stretches",
            "batch_size",
            "learning_rate",
        ):
            if not 0 < getattr(self, name) < float("inf"):
                raise InvalidInputError(f"`{name}` must be above 0.")
        weights = ("classification_weight", "geodesic_weight", "regret_weight")
        for name in ("seed", "generated_shapes", "softness", "step_price", *weights):
            if not 0 <= getattr(self, name) < float("inf"):
                raise InvalidInputError(f"`{name}` must be 0 or more.")
        if not any(getattr(self, name) for name in weights):
            raise InvalidInputError("At least one loss needs a weight above 0.")
