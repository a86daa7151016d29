"""Every kind of query on tiny shapes, so that no user's query waits for the compiler."""

import numpy as np

from ..engine import Engine
from ..results import Point
from ..surface import Surface

_SIDE = 12


def run_every_query(engine: Engine) -> None:
    x, y = np.divmod(np.arange(_SIDE**2), _SIDE)
    vertices = np.column_stack([x, y, np.sin(x + 2 * y)])
    corners = np.flatnonzero((x < _SIDE - 1) & (y < _SIDE - 1))[:, None]
    faces = np.vstack([corners + np.array(offsets) for offsets in ((0, 1, _SIDE), (1, _SIDE + 1, _SIDE))])
    mesh, cloud = Surface(vertices, faces, engine=engine), Surface(vertices, engine=engine)
    Surface(np.vstack([vertices, vertices[0] + 1e-3]), engine=engine).prepare()  # a cloud that is thinned
    point, everything = Point(1.3, 1.4, 0.0), np.arange(len(vertices))
    for surface in (mesh, cloud, mesh.variant(avoid=[3], cost=x + 1), cloud.variant(avoid=[3])):
        for metric in surface.summary.metrics:
            surface.path(0, point, via=[_SIDE**2 - 1], metric=metric)
            surface.path(0, _SIDE**2 - 1, metric=metric, method="search")
            surface.nearest_sources([0, point], metric=metric)
            surface.distance_matrix(everything, metric=metric)
            surface.neighborhoods(k=3, metric=metric)
            surface.samples(3, metric=metric)
