"""Routes that were found on one shape, pulled taut on the same mesh with its vertices moved."""

import numpy as np

from ...kernels.arrays import Floats, Ints, Longs
from ...kernels.compiled import grown, kernel, signed
from ...kernels.vectors import at
from ..faces.fans import Fans
from ..faces.straighten import (
    FIRST_ROOM,
    NO_LINK,
    new_workspace,
    pin_route,
    rounding_gap,
    tighten,
    write_polyline,
)
from ..faces.strips import FULL, STEP, PathQuery
from ..faces.views import MAX_VIEWS, VIEW
from ..routes import Routes
from ..triangles import Triangles
from .repull import pull_again


@kernel
def straighten_moved(
    positions: Floats, triangles: Triangles, fans: Fans, routes: Routes, ends: Ints, places: Floats
) -> tuple[Longs, Floats, Ints]:
    """Pull routes taut on `positions[0]`, where their links are, and from there on each other of `positions`.

    `ends` [n, 2] are nodes, or `~triangle` for points, and `places` [shapes, n, 2, 3] says where they lie.
    Returns the offsets, points and faces of the polylines: the first route's on each moved shape, and so on.
    """
    moves = len(positions) - 1
    starts, coordinates, faces = np.zeros(len(ends) * moves + 1, np.int64), np.empty(0), np.empty(0, np.int32)
    views, work, kept = (
        np.empty(MAX_VIEWS, VIEW),
        new_workspace(signed(FIRST_ROOM)),
        np.empty(FIRST_ROOM, STEP),
    )
    row = 0
    while row < len(ends):
        route, used = routes.nodes[routes.offsets[row] : routes.offsets[row + 1]], starts[row * moves]
        first, last, size, count = signed(ends[row, 0]), signed(ends[row, 1]), signed(0), signed(0)
        for shape in range(moves + 1 if len(route) else 0):
            source, target = at(places[shape, row], 0), at(places[shape, row], 1)
            tiny = rounding_gap(positions[shape], triangles, fans, route) ** 2
            query = PathQuery(positions[shape], triangles, source, target, tiny)
            if shape:
                count = pull_again(query, kept, size, work)
            elif first != last:
                count = pin_route(query, fans, route, first, last, views, work)
            count = tighten(query, count, work) if count > 0 else count
            if count < 0:
                break
            if count == 0:  # within one triangle, or apart only by rounding
                triangle = (
                    ~min(first, last) if min(first, last) < 0 else fans.corners[fans.offsets[first]] // 3
                )
                work.path[0].code, work.path[0].node, count = (
                    ~triangle,
                    last,
                    signed(first != last or first < 0),
                )
            if shape:
                coordinates, faces = (
                    grown(coordinates, 3 * (used + count + 1)),
                    grown(faces, used + count + 1),
                )
                write_polyline(query, work.path, count, coordinates[3 * used :], faces[used:])
                starts[row * moves + shape] = used = used + count + 1
            else:
                size = count
                for index in range(size):
                    kept[index] = work.path[index]
        if count == NO_LINK:
            raise ValueError("A route steps between nodes that no link joins.")
        if count == FULL:
            work, kept = new_workspace(4 * len(kept)), np.empty(4 * len(kept), STEP)
            continue
        for shape in range(0 if len(route) else moves):
            starts[row * moves + shape + 1] = used
        row += 1
    return starts, coordinates[: 3 * starts[-1]].reshape(starts[-1], 3), faces[: starts[-1]]
