"""The paper's two losses and the expected regret. Each is a mean over `B` walkers with `K` steps each."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits


def step_probabilities(logits: Tensor, listed: Tensor) -> Tensor:
    """Equation 6's softmax, over the places [B, K] that are `listed`."""
    return logits.masked_fill(~listed, -1e9).softmax(-1) * listed


def classification_loss(logits: Tensor, regrets: Tensor, listed: Tensor, softness: float) -> Tensor:
    """Binary cross entropy (section 3.4.1) against `exp(-regret / softness)`.

    A softness of 0 gives the paper's hard labels. Soft ones make `-log sigmoid(logit)` an estimate of the
    regret, so that its sum along a walk ranks the beams by their excess length.
    """
    labels = torch.exp(-regrets / max(softness, 1e-6))
    return binary_cross_entropy_with_logits(logits, labels, listed.float(), reduction="none").sum(-1).mean()


def geodesic_loss(probabilities: Tensor, offsets: Tensor) -> Tensor:
    """Equation 7, with `offsets` [B, K, 3] leading from the true next vertex to each candidate."""
    return (probabilities.unsqueeze(-1) * offsets).sum(-2).square().sum(-1).mean()


def regret_loss(probabilities: Tensor, regrets: Tensor) -> Tensor:
    """A path's regrets add up to its excess length, so this is the expected excess per step."""
    return (probabilities * regrets).sum(-1).mean()
