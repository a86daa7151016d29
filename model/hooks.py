"""Work that low layers start and high ones do. The package hands it down when it is imported."""

from collections.abc import Callable
from typing import Any

run_every_query: Callable[[Any, Callable[[], object]], None]
"""Given an `Engine`, makes each kernel ready."""
qualify_card: Callable[[Any, int], Any]
"""Given a `Card` and a number of CPU threads, checks the card and returns its `Thresholds`."""
save_path: Callable[[Any, Any, str | None], None]
"""Writes a `Path` to a file, in a coordinate system."""
