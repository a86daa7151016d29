import numpy as np
import pytest

from graphwalks import Engine, Surface
from graphwalks.shapes.generated import sample_shape


@pytest.fixture(scope="session")
def hand():
    """The sample, which training never sees."""
    return Surface(*sample_shape(), engine=Engine("cpu", 1))


@pytest.fixture
def rng():
    return np.random.default_rng(0)
