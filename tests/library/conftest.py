from typing import NamedTuple

import numpy as np
import pytest

from graphwalks import Surface
from tests.geometry.meshes import bumpy_ball
from tests.library.truth import across_faces, along_edges


class Known(NamedTuple):
    surface: Surface
    edges: np.ndarray
    """All pairs."""
    exact: np.ndarray
    """From the first eight vertices."""


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def ball():
    mesh = bumpy_ball(np.random.default_rng(1), 1500)
    return Known(Surface(*mesh), along_edges(*mesh), across_faces(*mesh, range(8)))
