"""The package as users install it."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import graphwalks
from graphwalks.kernels.source import modules_behind
from graphwalks.shapes.generated import hand, sample_shape

ROOT = Path(__file__).parents[1]


def test_every_export_exists():
    assert all(getattr(graphwalks, name).__name__ == name for name in graphwalks.__all__)


def test_a_kernels_cache_key_covers_the_constants_that_it_imports():
    assert "graphwalks.walk.rules" in modules_behind("graphwalks.walk.cpu.beam")
    assert "graphwalks.kernels.simd" in modules_behind("graphwalks.geometry.graph")
    assert "graphwalks.walk.rules" not in modules_behind("graphwalks.geometry.sweep")


def test_the_shipped_sample_is_the_generated_hand():
    for shipped, generated in zip(sample_shape(), hand(), strict=True):
        np.testing.assert_allclose(shipped, generated, atol=1e-6)


def test_a_table_is_keyed_on_the_code_that_builds_it_and_no_other():
    tables = graphwalks.Surface(*sample_shape()).tables_of("surface")
    behind = {name.split(".")[1] for name in modules_behind(*tables.recipe.modules)}
    assert behind <= {"geometry", "kernels", "work", "errors", "lazy"}
    assert "graphwalks.geometry.weld" in modules_behind(*tables.recipe.modules)
    assert "graphwalks.geometry.search" not in modules_behind(*tables.recipe.modules)


@pytest.mark.parametrize(
    "job",
    [
        "import graphwalks.gradients",
        "graphwalks.Walker",
        "graphwalks.Engine('cuda')",
        "graphwalks.Engine('auto').device",
        "from graphwalks.app.cli import main; main(['train'])",
    ],
)
def test_without_torch_a_job_that_needs_it_names_the_command_that_installs_it(job, tmp_path):
    script = f"""
        import sys
        sys.modules["torch"] = None
        import graphwalks.engine
        graphwalks.engine.has_driver = graphwalks.gpu.accelerator.has_driver = lambda: True
        {job}
    """
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True, cwd=tmp_path
    )
    assert "pip install '.[torch]'" in done.stderr.splitlines()[-1]
    assert bool(done.returncode) != ("auto" in job)


def test_a_wheel_answers_with_its_own_weights_and_without_torch_or_the_web_packages(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in ("app", "model", "weights"):
        shutil.copytree(ROOT / folder, source / folder)
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, source], check=True
    )
    assert {path.name.split("-")[0] for path in site.iterdir()} == {"bin", "graphwalks"}
    assert (site / "graphwalks/shapes/hand.npz").exists()
    assert (site / "graphwalks/app/viewer/static/index.html").exists()
    script = f"""
        import sys
        import graphwalks
        assert graphwalks.__file__.startswith({str(site)!r})
        square = graphwalks.Surface([[0, 0, 0], [3, 0, 0], [0, 4, 0], [3, 4, 0]], [[0, 1, 2], [1, 3, 2]])
        assert abs(square.path(0, 3).length - 5) < 1e-12
        assert not {{"torch", "fastapi", "redis", "pydantic"}} & set(sys.modules)
    """
    environment = os.environ | {"PYTHONPATH": str(site), "GRAPHWALKS_DEVICE": "cpu"}
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], cwd=tmp_path, env=environment, check=True)
