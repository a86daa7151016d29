"""The linker's sizes and constants, which the torch module and the kernels share.

Lengths at a point are in its *unit*: the mean distance to its neighbours, about two point spacings.
"""

STAGES, ROUNDS = 2, 3
"""Each stage finds the nearest neighbours of the points as they lie by then, and runs this many layers."""
FEATURES = 32
"""Of a point."""
INVARIANTS = 16
"""Of a link."""
MESSAGE = 16
DESCRIPTORS = 4
"""Of the shape of a point's neighbourhood."""
JUDGE = 32
"""The width of the first layer that judges a link; the second is as wide as a message."""
AGGREGATIONS = ("mean", "min", "max", "std")

LEAK = 0.125
"""The slope of the activation below zero."""
RIDGE = 1e-3
"""The share of a covariance's trace that is added to its diagonal, so that it can be inverted."""
FLOOR = 1e-4
"""Added under roots and to divisors, where rounding would otherwise be magnified."""
SMALLEST_UNIT = 1e-150
"""The squares of shorter lengths are rounded to 0."""
SATURATION = 4.0
"""No invariant exceeds this, however abruptly the density changes."""
BEND_GAIN, BEND_MEMORY = 4.0, 1.5
"""A point's bend is made of its offset from its neighbours and of their bends, in these proportions."""
STRONGEST_PULL = 3.0
