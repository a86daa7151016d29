import os
from importlib.util import find_spec

import pytest

from graphwalks.gpu.accelerator import has_driver

if not has_driver():
    os.environ.setdefault("TRITON_INTERPRET", "1")  # Triton reads it when it is imported


def pytest_collect_file(file_path):
    if file_path.name.startswith("test_") and not find_spec("triton") and os.environ.get("CI") != "true":
        pytest.skip("Triton is not installed. On Linux: pip install -e '.[dev]'")


@pytest.fixture
def card():
    import torch

    from graphwalks.gpu.card import Card
    from graphwalks.network.weights import Weights

    interpreted = os.environ.get("TRITON_INTERPRET") == "1"
    return Card(torch.device("cpu") if interpreted else torch.device("cuda", 0), Weights.load(), 2**28)


@pytest.fixture
def engine(card):
    """Sends all that it can to the device."""
    from graphwalks import Engine
    from graphwalks.gpu.accelerator import Accelerator, Thresholds

    engine = Engine("cpu", 2, card.weights)
    engine.gpu = Accelerator(card.weights, engine.workers, None)
    engine.gpu.use(card, Thresholds(0, 0, 0, 0, 0))
    return engine
