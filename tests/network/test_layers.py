import numpy as np
import pytest
import torch

from graphwalks.network.embedding import RMAGC
from graphwalks.network.losses import classification_loss, geodesic_loss, regret_loss, step_probabilities
from graphwalks.network.model import PathDescriptor


@torch.no_grad()
def test_rmagc_is_equation_2():
    torch.manual_seed(0)
    layer, features = RMAGC(3), torch.randn(4, 3)
    result = layer(features, torch.tensor([[0, 0, 0, 1, 2, 3], [1, 2, 3, 0, 0, 0]]))
    messages = (features[0] - features[1:]).numpy() @ layer.project.weight.numpy().T
    expected = [aggregate(messages, axis=0) for aggregate in (np.mean, np.min, np.max, np.std)]
    np.testing.assert_allclose(result[0], np.concatenate(expected), atol=1e-5)


@torch.no_grad()
def test_the_descriptor_is_equations_3_and_4():
    layer, before, embedding = PathDescriptor(), torch.randn(1, 16), torch.randn(1, 16)
    beta = torch.sigmoid(torch.cat([before, embedding], 1) @ layer.gate.weight.T + layer.gate.bias)
    torch.testing.assert_close(layer(before, embedding), beta * embedding + (1 - beta) * before)


def test_losses_by_hand():
    logits, listed = torch.tensor([[np.log(3), 0, 50]]).float(), torch.tensor([[True, True, False]])
    regrets, offsets = torch.tensor([[0, 2.0, 0]]), torch.tensor([[[0.0, 0, 0], [4, 0, 0], [9, 9, 9]]])
    probabilities = step_probabilities(logits, listed)
    assert probabilities[0].tolist() == pytest.approx([0.75, 0.25, 0])
    assert regret_loss(probabilities, regrets) == pytest.approx(0.5)
    assert geodesic_loss(probabilities, offsets) == pytest.approx(1)
    assert classification_loss(logits, regrets, listed, 0) == pytest.approx(-np.log(0.75) - np.log(0.5))
