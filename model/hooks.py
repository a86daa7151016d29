"""Work that low layers start but that needs `Surface`. The package hands it down when it is imported."""

from collections.abc import Callable
from typing import Any

run_every_query: Callable[[Any, Callable[[], object] | None], None]
"""Given an `Engine`, makes each kernel ready."""
qualify_card: Callable[[Any, int], Any]
"""Given a `Card` and a number of CPU threads, checks the card and returns its `Thresholds`."""
