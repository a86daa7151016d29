"""What a shape turned out to hold."""

import numpy as np

from ..geometry.triangles import areas, count_non_manifold_edges
from ..results import Summary
from ..tables.shared import Tables


def summarize(tables: Tables) -> Summary:
    definition, shape = tables.definition, tables.shape
    is_mesh = len(definition.faces) > 0
    triangle_areas = areas(shape.positions, shape.triangles)
    avoid = definition.avoid
    avoided = (
        0 if avoid is None else shape.nodes_among(avoid)[shape.node_of[definition.faces]].any(axis=1).sum()
    )
    low, high = map(tuple, tables.bounds.tolist())
    return Summary(
        kind="mesh" if is_mesh else "cloud",
        vertex_count=len(definition.vertices),
        face_count=len(definition.faces),
        component_count=int(np.count_nonzero(np.bincount(tables.components[tables.used_nodes]))),
        welded_vertices=len(definition.vertices) - len(shape.positions),
        unused_vertices=len(definition.vertices) - int(np.bincount(shape.node_of)[tables.used_nodes].sum()),
        degenerate_faces=len(definition.faces) - int(avoided + np.count_nonzero(triangle_areas)),
        non_manifold_edges=count_non_manifold_edges(shape.triangles),
        bounds=(low, high),
        area=float(triangle_areas.sum()) if is_mesh else None,
        metrics=definition.metrics,
    )
