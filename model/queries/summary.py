"""What a shape turned out to hold."""

import numpy as np

from ..geometry.triangles import areas, count_non_manifold_edges
from ..results import Summary
from ..tables.shared import Tables


def summarize(tables: Tables) -> Summary:
    definition, shape = tables.definition, tables.shape
    is_mesh = len(definition.faces) > 0
    low, high = map(tuple, tables.bounds.tolist())
    return Summary(
        kind="mesh" if is_mesh else "cloud",
        vertex_count=len(definition.vertices),
        face_count=len(definition.faces),
        component_count=int(np.count_nonzero(np.bincount(tables.components[tables.used_nodes]))),
        welded_vertices=len(definition.vertices) - len(shape.positions),
        unused_vertices=len(definition.vertices) - int(np.bincount(shape.node_of)[tables.used_nodes].sum()),
        degenerate_faces=shape.count_degenerate(definition.faces, definition.avoid),
        non_manifold_edges=count_non_manifold_edges(shape.triangles),
        t_junctions=shape.t_junctions,
        boundary_edges=shape.boundary_edges,
        bounds=(low, high),
        area=float(areas(shape.positions, shape.triangles).sum()) if is_mesh else None,
        metrics=definition.metrics,
    )
