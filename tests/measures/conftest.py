from tests.library.conftest import ball, rng  # noqa: F401
