import runpy
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "script", sorted(Path(__file__).parents[1].glob("examples/*.py")), ids=lambda path: path.stem
)
def test_example_passes_its_own_checks(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out
