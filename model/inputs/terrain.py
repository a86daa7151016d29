"""A terrain: ground points, triangulated as seen from above."""

import numpy as np

from ..errors import InvalidGeometryError
from ..kernels.arrays import Flags, Floats, Ints

# In usual sides. A shorter triangle of the border bridges little, and would leave a notch to go round.
_LONG_SIDE = 4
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
        plan = Delaunay(points[:, :2])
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
    return kept[_with_twins(plan.simplices[chosen], plan.coplanar[:, 0], plan.coplanar[:, 2], len(points))]


def _refuse_overhangs(vertices: Floats, faces: Ints) -> None:
    first, second, third = (vertices[corner, :2] for corner in faces.T)
    (ax, ay), (bx, by) = (second - first).T, (third - first).T
    areas = ax * by - ay * bx
    upright, upside_down = areas[areas > 0].sum(), -areas[areas < 0].sum()
    if min(upright, upside_down) >= _OVERHANG * max(upright, upside_down):
        raise InvalidGeometryError(
            "This mesh is no terrain: seen from above, its faces do not all lie the same way up."
        )


def _with_twins(triangles: Ints, twins: Ints, originals: Ints, count: int) -> Ints:
    """Qhull leaves out each of `twins`, which has the x and y of its original, and would be unreachable.

    The twins of one original take its place in one of its triangles in turn, and upright faces fill the gaps.
    """
    if not len(twins):
        return triangles
    side_at = np.full(count, -1)
    side_at[triangles.ravel()] = np.arange(triangles.size)
    sides = side_at[originals]
    order = np.argsort(sides, kind="stable")
    # Qhull also lists a point at infinity of its own.
    order = order[(sides[order] >= 0) & (twins[order] < count)]
    faces = [triangles]
    for corner in range(3):
        turn = order[sides[order] % 3 == corner]
        rows, new = sides[turn] // 3, twins[turn]
        old = np.where(np.diff(rows, prepend=-1) != 0, originals[turn], np.roll(new, 1))
        after, before = triangles[rows, corner - 2], triangles[rows, corner - 1]
        faces += [np.column_stack([old, after, new]), np.column_stack([old, new, before])]
        is_last = np.diff(rows, append=-1) != 0
        triangles[rows[is_last], corner] = new[is_last]
    return np.concatenate(faces)


def _curtains(points: Floats, triangles: Ints, across: Ints) -> Flags:
    """The slivers that hang between the convex hull and the ground, and would be bridges over its valleys.

    Triangles are peeled from the outside wherever the corner that faces the border is obtuse in plan.
    One that is long and steeper than 45° is a curtain, and so are those that were peeled to reach it.
    """
    usual_side = np.median(np.linalg.norm((points[triangles[:, 0]] - points[triangles[:, 1]])[:, :2], axis=1))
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
        is_long = np.linalg.norm((left - right)[peeled, :2], axis=1) > _LONG_SIDE * usual_side
        curtains[current] = is_long & (np.hypot(normals[:, 0], normals[:, 1]) > np.abs(normals[:, 2]))
        rounds.append((current, outer[peeled]))
        outer = np.tile(current, 2)
        current = np.concatenate([across[current, corner - step] for step in (1, 2)])
        corner = (across[current] == outer[:, None]).argmax(axis=1)
    for inner, outer in reversed(rounds[1:]):
        curtains[outer[curtains[inner]]] = True
    return curtains
