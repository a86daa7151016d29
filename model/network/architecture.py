"""The network's sizes, and the parts that experiments may switch."""

from dataclasses import dataclass
from typing import Literal

WIDTH = 16
"""Of an embedding, the path descriptor, each group of features and each hidden layer."""
CHANNELS = 4
"""Of an RMAGC layer, before its four aggregations."""
EMBEDDING_LAYERS = 4
HIDDEN_LAYERS = 3
"""Of the selector, between its first and last layers."""
VERTEX_FEATURES = 5

FEATURE_FLOOR, FEATURE_CEILING = 1e-4, 4.0
"""Features are clipped to this range and then square-rooted, which magnifies small regrets."""
NEGLIGIBLE_WEIGHT = 1e-4
"""An anchor with less drops out of the next power, which keeps floats clear of slow subnormals."""
TINY = 1e-200
"""Added to divisors that may be zero."""

SHORTLIST, LONG_SHORTLIST = 4, 8
"""How many neighbours the selector scores: the larger number at nodes that have more than it."""


@dataclass(frozen=True)
class Architecture:
    """Only the default runs on compiled kernels; any other is walked by the torch reference."""

    features: Literal["anchors", "invariant", "paper", "absolute"] = "anchors"
    """`invariant` leaves the anchors out, `paper` is equations 2 and 5 to the letter, and `absolute` puts
    coordinates in the place of equation 5."""
    embedding: bool = True
    descriptor: bool = True

    @property
    def is_literal(self) -> bool:
        """Such a network sees coordinates, in a unit box. As in the paper it walks from the source alone,
        and its beams are ranked by the softmax."""
        return self.features in ("paper", "absolute")
