"""Polar angles and costs across faces, against closed forms."""

import numpy as np
import trimesh
from scipy.optimize import minimize_scalar
from scipy.spatial import Delaunay

from graphwalks import Engine, Point, Surface
from graphwalks.kernels.arrays import Floats

_SOURCES = 40
_CYLINDER_SIDES = 100


def _sheet(side: int, jitter: float = 0) -> tuple[Floats, np.ndarray]:
    """The unit square."""
    flat = np.column_stack(np.divmod(np.arange(side**2), side)).astype(float)
    inner = ((flat > 0) & (flat < side - 1)).all(axis=1)
    flat[inner] += np.random.default_rng(0).uniform(-jitter, jitter, (inner.sum(), 2))
    return np.column_stack([flat / (side - 1), np.zeros(len(flat))]), Delaunay(flat).simplices


def _helices(vertices: Floats, source: Floats) -> Floats:
    turns = np.angle((vertices[:, 0] + 1j * vertices[:, 1]) / (source[0] + 1j * source[1]))
    return np.outer(turns, [-source[1], source[0], 0]) + np.outer(vertices[:, 2] - source[2], [0, 0, 1])


def angles(engine: Engine) -> None:
    (flat, faces), ball = _sheet(_CYLINDER_SIDES + 1), trimesh.creation.icosphere(5)
    rolled = np.column_stack([np.cos(2 * np.pi * flat[:, 0]), np.sin(2 * np.pi * flat[:, 0]), 6 * flat[:, 1]])
    for name, mesh, directions, radius in (
        ("plane", _sheet(60, 0.3), np.subtract, 0.3),
        ("cylinder", (rolled, faces), _helices, 1),
        ("sphere", (ball.vertices, ball.faces), np.subtract, 1),
    ):
        surface, errors = Surface(*mesh, engine=engine), []
        for source in surface.samples(_SOURCES):
            near = surface.neighborhood(source, radius, polar=True)
            x, y = near.frame[:2] @ directions(surface.vertices[near.vertices], surface.vertices[source]).T
            errors += np.abs(np.angle(np.exp(1j * near.angles) * (x - 1j * y), deg=True))[
                near.distances > 0
            ].tolist()
        print(f"Angles on a {name} within {radius}: {np.mean(errors):.3f}° off, at most {max(errors):.3f}°")


def costs(engine: Engine) -> None:
    vertices, faces = _sheet(101, 0.3)
    field = Surface(vertices, faces, cost=np.full(len(vertices), 2), engine=engine).distances(
        0, metric="surface"
    )
    excess = field[1:] / (2 * np.linalg.norm(vertices[1:], axis=1)) - 1
    print(f"A field under a uniform cost: {excess.mean():.2%} long on average, at most {excess.max():.2%}")
    vertices, faces = _sheet(101)
    halves = Surface(vertices, faces, cost=2 + np.sign(np.round(vertices[:, 1] - 0.5, 9)), engine=engine)
    for method in ("auto", "search"):
        errors = []
        for start, end in np.random.default_rng(0).random((_SOURCES, 2)):
            snell = minimize_scalar(
                lambda x, a=start, b=end: np.hypot(x - a, 0.4) + 3 * np.hypot(b - x, 0.4)
            ).fun
            ray = halves.path(Point(start, 0.1, 0), Point(end, 0.9, 0), metric="surface", method=method)
            errors.append(abs(ray.cost / snell - 1))
        print(f"A refracted ray, by {method}: {np.mean(errors):.2%} off, at most {max(errors):.2%}")
