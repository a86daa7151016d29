"""The decoder's sizes and constants, and its tensors in a weights file."""

from ..geometry.portals.evidence import RATIOS

HIDDEN = 64
FINE_SCALE, COARSE_SCALE = 0.004, 0.15
"""Each ratio `x` enters as `x / (|x| + scale)` at both scales, which magnifies small ones and bounds all."""
OUTPUTS = 4
OFFSET_SCALE, UPPER_SCALE, ANCHORED_SCALE, USUAL_LOG_DOUBT = 0.002, 0.3, 0.02, -6.0
"""With these, outputs of about 1 make the usual corrections and doubts."""

_LAYERS = {"first": (HIDDEN, 2 * RATIOS), "second": (HIDDEN, HIDDEN), "output": (OUTPUTS, HIDDEN)}
SHAPES: dict[str, tuple[int, ...]] = {
    **{f"{name}.weight": shape for name, shape in _LAYERS.items()},
    **{f"{name}.bias": shape[:1] for name, shape in _LAYERS.items()},
}
