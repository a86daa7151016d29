"""What a card must pass before it answers a query."""

from ..gpu.accelerator import Thresholds
from ..gpu.card import Card
from . import self_check, thresholds


def qualify_card(card: Card, threads: int) -> Thresholds:
    self_check.compare_with_cpu(card)
    return thresholds.measure(card, threads)
