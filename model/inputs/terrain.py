"""A terrain: ground points, triangulated as seen from above."""

import numpy as np

from ..errors import InvalidGeometryError
from ..kernels.arrays import Flags, Floats, Ints

# Points with equal x and y are parted by this share of the usual spacing, for the triangulation alone.
_NUDGE = 1e-3
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
# The share of its area in plan that a terrain may have upside down, as rounding leaves it.
_OVERHANG = 1e-3


def terrain_faces(vertices: Floats, faces: Ints, unused: Ints | None, max_link: float | None) -> Ints:
    """The Delaunay triangles in x and y of the points in use, less those with a side over `max_link` in plan.

    A shape that has faces keeps them.
    """
    if len(faces):
        if max_link is not None:
            raise InvalidGeometryError("`max_link` applies to points, and this terrain has faces already.")
        _refuse_overhangs(vertices, faces)
        return faces
    from scipy.spatial import Delaunay, QhullError

    kept = np.arange(len(vertices), dtype=np.int32)
    kept = kept if unused is None else np.delete(kept, unused)
    # Far from the origin, as survey coordinates are, Qhull would take close points for equal ones.
    points = vertices[kept] - vertices[kept[:1]]
    try:
        plan = Delaunay(_parted(points[:, :2]))
    except (QhullError, ValueError):
        raise InvalidGeometryError(
            "A terrain needs three points that are not on one line as seen from above, with z as the height."
        ) from None
    chosen = ~_curtains(points, plan.simplices, plan.neighbors)
    if max_link is not None:
        corners = points[plan.simplices, :2]
        longest = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
        chosen &= longest <= max_link
        if not chosen.any():
            raise InvalidGeometryError(
                f"`max_link` leaves no triangle of this terrain; half of them need {np.median(longest):.3g}."
            )
    return kept[plan.simplices[chosen]]


def _refuse_overhangs(vertices: Floats, faces: Ints) -> None:
    first, second, third = (vertices[corner, :2] for corner in faces.T)
    (ax, ay), (bx, by) = (second - first).T, (third - first).T
    areas = ax * by - ay * bx
    upright, upside_down = areas[areas > 0].sum(), -areas[areas < 0].sum()
    if min(upright, upside_down) >= _OVERHANG * max(upright, upside_down):
        raise InvalidGeometryError(
            "This mesh is no terrain: seen from above, its faces do not all lie the same way up."
        )


def _parted(plan: Floats) -> Floats:
    """Qhull leaves out all but one of equal points, and the others would be unreachable."""
    from scipy.spatial import KDTree

    places = np.ascontiguousarray(plan).view(np.complex128).ravel()
    order = np.argsort(places, kind="stable")
    is_first = np.append(True, np.diff(places[order]) != 0)
    if is_first.all() or not is_first[1:].any():
        return plan
    rows = np.arange(len(order))
    copy = rows - np.maximum.accumulate(np.where(is_first, rows, 0))
    distinct = places[order][is_first]
    tree = KDTree(np.column_stack([distinct.real, distinct.imag]))
    spacing = np.median(tree.query(plan[order[~is_first]], k=[2])[0])
    moved = places.copy()
    moved[order] += _NUDGE * spacing * np.sqrt(copy / copy.max()) * np.exp(1j * _GOLDEN_ANGLE * copy)
    return np.column_stack([moved.real, moved.imag])


def _curtains(points: Floats, triangles: Ints, across: Ints) -> Flags:
    """The slivers that hang between the convex hull and the ground, and would be bridges over its valleys.

    Triangles are peeled from the outside wherever the corner that faces the border is obtuse in plan.
    One that is steeper than 45° is a curtain, and so are those that were peeled to reach it.
    """
    on_border = np.zeros(len(points), bool)
    current, corner = np.nonzero(across < 0)
    on_border[triangles[current, corner - 1]] = on_border[triangles[current, corner - 2]] = True
    outer = np.full(len(current), -1)
    curtains, rounds = np.zeros(len(triangles), bool), []
    while len(current):
        apex = triangles[current, corner]
        left, right = (points[triangles[current, corner - step]] - points[apex] for step in (1, 2))
        # Peeling up to a point of the border would pinch the terrain there.
        peeled = np.flatnonzero(((left * right)[:, :2].sum(axis=1) < 0) & ~on_border[apex])
        peeled = peeled[np.unique(apex[peeled], return_index=True)[1]]
        normals = np.cross(left[peeled], right[peeled])
        current, corner, on_border[apex[peeled]] = current[peeled], corner[peeled], True
        curtains[current] = np.hypot(normals[:, 0], normals[:, 1]) > np.abs(normals[:, 2])
        rounds.append((current, outer[peeled]))
        outer = np.tile(current, 2)
        current = np.concatenate([across[current, corner - step] for step in (1, 2)])
        corner = (across[current] == outer[:, None]).argmax(axis=1)
    for inner, outer in reversed(rounds[1:]):
        curtains[outer[curtains[inner]]] = True
    return curtains
