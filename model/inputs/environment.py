"""The `GRAPHWALKS_*` variables, as the library and the client read them."""

import os

PREFIX = "GRAPHWALKS_"


def variable(name: str) -> str | None:
    """The value of `GRAPHWALKS_<NAME>`. An empty one counts as not set."""
    return os.environ.get(PREFIX + name.upper()) or None
