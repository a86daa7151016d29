"""A limb's girth, from a tape laid over waypoints."""

import numpy as np

import graphwalks
from graphwalks.shapes.generated import sample_shape

hand = graphwalks.Surface(*sample_shape())

# The forearm is a cylinder of radius 2 cm around the y axis. Three points hold the tape in place.
start, *others = (graphwalks.Point(2 * np.cos(angle), -3.0, 2 * np.sin(angle)) for angle in (0, 2.1, 4.2))
tape = hand.path(start, start, via=others)
print(f"girth {tape.length:.2f} cm, over {len(tape.faces)} faces; a true cylinder has {4 * np.pi:.2f} cm")
assert abs(tape.length / (4 * np.pi) - 1) < 0.02
