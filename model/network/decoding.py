"""From the decoder's outputs to distances, for arrays and tensors alike."""

import math
from typing import Any

from ..geometry.portals.evidence import ANCHORED, HAS_COSTS, KIND, LONGER_EDGE, UPPER, Evidence
from .decoder_shapes import ANCHORED_SCALE, OFFSET_SCALE, UPPER_SCALE, USUAL_LOG_DOUBT

MOST_DOUBT = 0.005
"""A pair is searched if the decoder expects a larger relative error than this, and its bounds allow one."""
FEWEST_EDGES = 4
"""Or if it is only this many edges long, where a search is quick."""
MOST_RISK, WIDEST_BOUNDS = 0.0003, 0.25
"""Or if its bounds differ by a larger share than the first over the doubt, or than the second."""
WIDEST_ROUGH_BOUNDS = 0.06
"""The second, unless routes are pulled taut and have no costs. In other graphs one link can be a narrow
passage, which no portal hints at."""
_LOG_DOUBT_RANGE = -20, 20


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
    doubt = math.e ** log_doubt(outputs).clip(*_LOG_DOUBT_RANGE)
    is_unsure = (doubt > MOST_DOUBT) | (ratios[:, LONGER_EDGE] > 1 / FEWEST_EDGES)
    is_smooth = (ratios[:, KIND] > 0) & (ratios[:, HAS_COSTS] == 0)
    widest = WIDEST_ROUGH_BOUNDS + (WIDEST_BOUNDS - WIDEST_ROUGH_BOUNDS) * is_smooth
    is_wide = upper > lower * (1 + (MOST_RISK / doubt).clip(max=widest))
    return distances, is_wide | (is_unsure & (upper > lower * (1 + MOST_DOUBT)))
