import runpy
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = sorted(Path(__file__).parents[1].glob("examples/*.py"))
CLUSTER = next(script for script in EXAMPLES if script.stem == "dask_cohort")


@pytest.mark.parametrize("script", [each for each in EXAMPLES if each != CLUSTER], ids=lambda path: path.stem)
def test_example_passes_its_own_checks(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out


def test_a_cohort_is_measured_on_a_local_cluster():
    """In a process of its own, since spawned workers import the main module."""
    done = subprocess.run([sys.executable, CLUSTER], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    assert "mean distance" in done.stdout
