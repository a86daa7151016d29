"""Packages that the plain install leaves out."""

from collections.abc import Iterator
from contextlib import contextmanager

from .errors import MissingExtraError

_PACKAGES = {"torch": {"skimage", "torch", "torch_geometric", "trimesh"}}


def how_to_install(extra: str) -> str:
    return f"In a clone of GraphWalks, run: pip install '.[{extra}]'"


@contextmanager
def needing(extra: str, job: str) -> Iterator[None]:
    """Turn a failed import of one of an extra's packages into an error that names the remedy."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (package := (error.name or "").partition(".")[0]) not in _PACKAGES[extra]:
            raise
        raise MissingExtraError(f"{job} needs {package}. {how_to_install(extra)}") from None
