"""What a card must pass before it answers a query. Run as a program, it is the first check's process."""

import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from ..errors import DeviceUnavailableError
from ..gpu.accelerator import Thresholds
from ..gpu.card import Card
from ..network.weights import Weights
from . import self_check, thresholds

_COMMAND = (sys.executable, "-P", "-m", "graphwalks.startup.qualify")
_DEADLINE_SECONDS = 420
"""Enough to compile every kernel on a slow machine."""


def check_in_child(card: Card) -> None:
    """A kernel that hangs or aborts then takes only a child with it."""
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w+", errors="replace") as log:
        card.weights.save(weights := Path(folder, "weights"))
        command = [*_COMMAND, str(weights), str(card.memory.budget)]
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            status = child.wait(_DEADLINE_SECONDS)
        except subprocess.TimeoutExpired:
            raise DeviceUnavailableError(f"its check did not end within {_DEADLINE_SECONDS} s") from None
        finally:
            child.kill()
            with suppress(subprocess.TimeoutExpired):  # a process that is stuck in the driver may not die
                child.wait(5)
        if status:
            log.seek(0)
            last_line = log.read().strip().rpartition("\n")[2]
            raise DeviceUnavailableError(f"its check ended with status {status}. {last_line}")


def qualify_card(card: Card, threads: int) -> Thresholds:
    check_in_child(card)
    self_check.compare_with_cpu(card)  # again, which loads the kernels that the child compiled
    return thresholds.measure(card, threads)


if __name__ == "__main__":
    self_check.compare_with_cpu(Card.open(Weights.load(sys.argv[1]), int(sys.argv[2])))
