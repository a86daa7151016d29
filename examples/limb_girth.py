"""A finger's girth, from a tape that is pulled taut, and how far every vertex lies from that tape."""

import graphwalks
from graphwalks.shapes.generated import sample_shape

hand = graphwalks.Surface(*sample_shape())

# Four careless points round the middle finger, which is 0.8 cm in radius.
places = [
    graphwalks.Point(*at) for at in [(0.1, 14.5, 0.9), (-0.7, 15, 1.8), (-1.6, 14.2, 0.7), (-0.7, 15.2, 0.2)]
]
held, tape = hand.path(places[0], places[0], via=places[1:]), hand.loop(places)
print(f"held at the points the tape reads {held.length:.2f} cm, and pulled taut {tape.length:.2f} cm")
print(f"the furthest vertex is {hand.distances(tape).max():.1f} cm from it")
assert 4.8 < tape.length < 5.2 < held.length
