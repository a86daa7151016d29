"""From the decoder's outputs to distances, for arrays and tensors alike."""

import math
from typing import Any

from ..geometry.portals.evidence import ANCHORED, UPPER, Evidence
from .decoder_shapes import ANCHORED_SCALE, OFFSET_SCALE, UPPER_SCALE, USUAL_LOG_DOUBT

MOST_DOUBT = 0.005
"""A pair is searched if the decoder expects a larger relative error than this."""
LOOSEST_BOUNDS = 2.0
"""Or if its upper bound is more than this times its lower one, whatever the decoder says."""


def correction(ratios: Any, outputs: Any) -> Any:
    """The distance's relative difference from the route: an offset, and a move toward each bound."""
    toward_upper, toward_anchored = outputs[:, 1] * ratios[:, UPPER], outputs[:, 2] * ratios[:, ANCHORED]
    return OFFSET_SCALE * outputs[:, 0] + UPPER_SCALE * toward_upper + ANCHORED_SCALE * toward_anchored


def log_doubt(outputs: Any) -> Any:
    """The logarithm of the root mean square of the relative error, among pairs with such evidence."""
    return outputs[:, 3] + USUAL_LOG_DOUBT


def decoded(evidence: Evidence, outputs: Any) -> tuple[Any, Any]:
    """Each pair's distance, within its bounds, and whether it must be searched instead."""
    ratios, lower, route, upper = evidence
    distances = (route + route * correction(ratios, outputs)).clip(lower, upper)
    is_doubted = (log_doubt(outputs) > math.log(MOST_DOUBT)) & (upper > lower * (1 + MOST_DOUBT))
    return distances, is_doubted | (upper > lower * LOOSEST_BOUNDS)
