"""Estimates of a request's work and memory, made before either is spent.

Work is counted in vertices visited: one whole field costs as much as the shape has vertices.
"""

import math

from graphwalks.errors import LimitExceededError
from graphwalks.results import DEFAULT_BEAM_WIDTH

from ..records import MeshRecord
from ..settings import Limits

# Rough figures, which only have to be right within a small factor.
_WORK_PER_STEP = 20
_WORK_TO_PREPARE_VERTEX = 200
_WORK_PER_BODY_BYTE = 0.2
_WORK_PER_UPLOAD_BYTE = 5
_BYTES_PER_PREPARED_VERTEX = 1500
_PEAK_BYTES_PER_VERTEX = 2500


def check(limits: Limits, name: str, amount: float, what: str) -> None:
    """Refuse an `amount` of `what` that is past the limit called `name`."""
    limit = int(getattr(limits, name))
    if amount > limit:
        raise LimitExceededError(
            f"{what}: {amount:,.0f} is more than the limit of {limit:,}; "
            f"ask for less, or raise GRAPHWALKS_{name.upper()}"
        )


def check_shape(limits: Limits, vertex_count: int, face_count: int) -> None:
    check(limits, "max_vertices", vertex_count, "vertices")
    check(limits, "max_faces", face_count, "faces")
    needed = max(vertex_count, face_count // 2) * _PEAK_BYTES_PER_VERTEX
    check(limits, "max_memory_bytes", needed, "bytes of memory to prepare this shape")


def prepared_bytes(vertex_count: int) -> int:
    return vertex_count * _BYTES_PER_PREPARED_VERTEX


def parsing(body_bytes: int) -> float:
    return body_bytes * _WORK_PER_BODY_BYTE


def uploading(body_bytes: int) -> float:
    return body_bytes * _WORK_PER_UPLOAD_BYTE


def preparing(vertex_count: int) -> float:
    return vertex_count * _WORK_TO_PREPARE_VERTEX


def routes(count: float, vertex_count: float, beam_width: int) -> float:
    """A route across a surface has about as many steps as the square root of its vertices."""
    return count * math.sqrt(vertex_count) * _WORK_PER_STEP * max(beam_width / DEFAULT_BEAM_WIDTH, 1)


def vertices_within(mesh: MeshRecord, radius: float) -> float:
    """How many vertices a disc holds on average. A cloud's area is taken to be its diagonal's square."""
    diagonal = math.dist(*mesh.bounds)
    area = mesh.area or diagonal * diagonal
    disc = math.pi * radius * radius
    return 1 + mesh.vertex_count * (disc / area if disc < area else 1)
