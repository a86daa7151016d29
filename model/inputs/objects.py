"""The vertices and triangles inside other packages' objects, found without importing those packages."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from ..errors import InvalidGeometryError
from ..kernels.arrays import Array, offsets_of, spans
from .arguments import as_array, reals, vertex_numbers

Unpacked = tuple[Any, Any]
"""Vertices, and triangles or None."""

# Cell types, from vtkCellType.h.
_VTK_POINTS, _VTK_LINES, _VTK_POLYGONS, _VTK_STRIP, _VTK_PIXEL = (0, 1, 2), (3, 4), (5, 7, 9), 6, 8
_SURFACE_FIRST = "Pass the triangles of its surface."


def _refuse(shape: Any, reason: str) -> NoReturn:
    kind = type(shape)
    raise InvalidGeometryError(f"A {kind.__module__}.{kind.__qualname__} cannot be measured. {reason}")


def _triangulated(vertices: Any, sizes: Array, corners: Array) -> Array:
    from ..formats.polygons import triangulate

    points = reals(vertices, "vertices")
    points = np.pad(points, ((0, 0), (0, 1))) if points.shape[1:] == (2,) else points
    if points.ndim != 2 or points.shape[1] != 3 or not np.isfinite(points).all():
        return np.empty((0, 3), np.int32)  # the check of the vertices names the fault
    return triangulate(points, sizes, vertex_numbers(corners, len(points), "faces", InvalidGeometryError))


def _are_tetrahedra(cells: Array) -> bool:
    """Most tetrahedra share three corners with another; next to no quadrilaterals do."""
    corners = np.sort(cells, axis=1).astype(np.int64)
    weights = np.array([1, 2**21 + 1, 2**42 + 15, 2**59 + 131])
    corners = corners[np.unique(corners @ weights, return_index=True)[1]]
    corners = corners[(np.diff(corners, axis=1) > 0).all(axis=1)]
    sides = np.sort(np.concatenate([np.delete(corners, left, axis=1) @ weights[:3] for left in range(4)]))
    return 2 * int(np.count_nonzero(np.diff(sides) == 0)) >= max(len(corners), 1)


def _of_arrays(vertices: Any, faces: Any) -> Unpacked:
    if faces is None or (faces := as_array(faces, "faces")).shape[1:] != (4,) or not len(faces):
        return vertices, faces
    if len(faces) == 3 and faces.dtype.kind in "iu" and not _is_quad_patch(faces):
        raise InvalidGeometryError("`faces` may be four triangles as columns. Pass triangles as rows.")
    if (faces[:, 0] == 3).all():
        raise InvalidGeometryError(
            "Each row of `faces` starts with 3, as VTK counts a triangle's corners. Pass `faces[:, 1:]`."
        )
    triangles = _triangulated(vertices, np.full(len(faces), 4), faces.ravel())
    if _are_tetrahedra(faces):
        raise InvalidGeometryError(f"`faces` holds tetrahedra, not quadrilaterals. {_SURFACE_FIRST}")
    return vertices, triangles


def _is_quad_patch(faces: Array) -> bool:
    return all(len(set(row)) == 4 for row in faces.tolist())


def _of_trimesh(shape: Any, kinds: set[str]) -> Unpacked:
    if "Trimesh" in kinds:
        return shape.vertices, shape.faces
    if "PointCloud" in kinds:
        return shape.vertices, None
    if "Scene" not in kinds:
        _refuse(shape, "Pass a Trimesh, a PointCloud or a Scene of them.")
    parts = [unpack(part, None) for part in shape.dump()]
    if len({faces is None for _, faces in parts}) != 1:
        _refuse(shape, "A scene must hold meshes alone, or point clouds alone.")
    vertices, faces = zip(*parts, strict=True)
    firsts = offsets_of(np.array([len(points) for points in vertices]))
    if faces[0] is None:
        return np.concatenate(vertices), None
    return np.concatenate(vertices), np.concatenate(list(map(np.add, faces, firsts)))


def _of_open3d(shape: Any, kinds: set[str]) -> Unpacked:
    if "TriangleMesh" in kinds and hasattr(shape, "vertex"):
        faces = shape.triangle["indices"].cpu().numpy() if "indices" in shape.triangle else None
        return shape.vertex["positions"].cpu().numpy(), faces
    if "TriangleMesh" in kinds:
        return shape.vertices, shape.triangles
    if "PointCloud" in kinds:
        return shape.point["positions"].cpu().numpy() if hasattr(shape, "point") else shape.points, None
    _refuse(shape, "Pass a TriangleMesh or a PointCloud.")


def _of_pyvista(shape: Any, kinds: set[str]) -> Unpacked:
    from ..formats.polygons import unstrip

    if "DataSet" not in kinds:
        _refuse(shape, "Pass one data set: `combine()` makes one of several.")
    if not shape.n_cells:
        return shape.points, None
    grid = shape.cast_to_unstructured_grid()
    types, cells = grid.celltypes, grid.GetCells()
    offsets, corners = np.array(cells.GetOffsetsArray()), np.array(cells.GetConnectivityArray())
    if not np.isin(types, [*_VTK_POINTS, *_VTK_LINES, *_VTK_POLYGONS, _VTK_STRIP, _VTK_PIXEL]).all():
        _refuse(shape, "It has solid or curved cells. Pass `extract_surface()` of it.")
    starts, sizes = offsets[:-1], np.diff(offsets)
    third = starts[types == _VTK_PIXEL] + 2  # a pixel lists its corners row by row
    corners[third], corners[third + 1] = corners[third + 1], corners[third]
    flat, strips = np.isin(types, [*_VTK_POLYGONS, _VTK_PIXEL]), types == _VTK_STRIP
    if not (flat | strips).any() and np.isin(types, _VTK_LINES).any():
        _refuse(shape, "It has lines but no faces. Pass its `points` to measure them as a cloud.")
    stripped = np.insert(corners[spans(starts[strips], sizes[strips])], np.cumsum(sizes[strips]), -1)
    polygons = _triangulated(grid.points, sizes[flat], corners[spans(starts[flat], sizes[flat])])
    return grid.points, np.concatenate([polygons, unstrip(stripped)])


def _of_meshio(shape: Any, kinds: set[str]) -> Unpacked:
    if "Mesh" not in kinds:
        _refuse(shape, "Pass a Mesh.")
    points, types = shape.points, {block.type for block in shape.cells if len(block.data)}
    faces = [block.data for block in shape.cells if block.type in ("triangle", "quad", "polygon")]
    if others := types - {"triangle", "quad", "polygon", "vertex", *(["line"] if faces else [])}:
        _refuse(shape, f"It has {min(others)} cells. {_SURFACE_FIRST}")
    if not faces:
        return points, None
    sizes = np.concatenate([np.full(*block.shape) for block in faces])
    return points, _triangulated(points, sizes, np.concatenate([block.ravel() for block in faces]))


def _of_torch_geometric(shape: Any, kinds: set[str]) -> Unpacked:
    if getattr(shape, "pos", None) is None:
        _refuse(shape, "It needs `pos`, and for a mesh `face`.")
    face = getattr(shape, "face", None)
    if face is not None and len(face) != 3:
        _refuse(shape, "Its `face` must have three rows.")
    return shape.pos, None if face is None else face.T


_PACKAGES: dict[str, Callable[[Any, set[str]], Unpacked]] = {
    "trimesh": _of_trimesh,
    "open3d": _of_open3d,
    "pyvista": _of_pyvista,
    "meshio": _of_meshio,
    "torch_geometric": _of_torch_geometric,
}


def _is_array(value: Any) -> bool:
    """Open3D's vectors are known by their buffers alone."""
    if hasattr(value, "__array__") or isinstance(value, Sequence):
        return not isinstance(value, str | bytes)
    try:
        return bool(memoryview(value).ndim)
    except (TypeError, ValueError):
        return False


def unpack(shape: Any, faces: Any) -> Unpacked:
    """What `Surface` was given, as vertices and triangles."""
    classes = type(shape).__mro__
    package = next((name for each in classes if (name := each.__module__.split(".")[0]) in _PACKAGES), None)
    has_arrays = hasattr(shape, "vertices") and hasattr(shape, "faces")
    if not has_arrays and _is_array(shape) and not hasattr(shape, "n_blocks"):
        return _of_arrays(shape, faces)
    if isinstance(shape, str | os.PathLike):
        _refuse(shape, "To read a file, call `Surface.load`.")
    if faces is not None:
        _refuse(shape, "With `faces`, the vertices must be an array.")
    if package:
        return _PACKAGES[package](shape, {each.__name__ for each in classes})
    if has_arrays and _is_array(shape.vertices):
        return _of_arrays(shape.vertices, shape.faces)
    _refuse(shape, "Pass arrays, or an object of trimesh, Open3D, PyVista, meshio or torch-geometric.")
