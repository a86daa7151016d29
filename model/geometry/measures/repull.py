"""A path pulled through the triangles that it crossed before, after its ends or the vertices have moved."""

from ...kernels.arrays import Array
from ...kernels.compiled import routine, signed
from ...kernels.vectors import at
from ..faces.funnel import pull_taut
from ..faces.straighten import Workspace
from ..faces.strips import FULL, PathQuery, append_step


@routine
def pull_again(query: PathQuery, steps: Array, count: int, work: Workspace) -> int:
    """Write to `work.path` the shortest path through `steps` that keeps its pins, and return its size.

    A pin that is at no node lies inside a triangle, and is let go unless it is the last.
    """
    start, size, used = query.source, signed(0), signed(0)
    for index in range(count):
        step = steps[index]
        if step.code < 0 and step.node < 0 and index < count - 1:
            continue
        if used + size + 1 >= len(work.path):
            return FULL
        size = append_step(query.triangles, work.stretch, size, signed(step.code))
        if step.code < 0:
            work.stretch[size - 1].node = step.node
            end = at(query.positions, step.node) if index < count - 1 else query.target
            used, _ = pull_taut(query, work.stretch[:size], start, end, work.funnel, work.path, used)
            start, size = end, signed(0)
    return used
