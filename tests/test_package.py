"""The package as users install it."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import graphwalks
from graphwalks.kernels.source import modules_behind

ROOT = Path(__file__).parents[1]


def test_every_export_exists():
    assert all(getattr(graphwalks, name).__name__ == name for name in graphwalks.__all__)


def test_a_kernels_cache_key_covers_the_constants_that_it_imports():
    assert "graphwalks.walk.rules" in modules_behind("graphwalks.walk.cpu.beam")
    assert "graphwalks.kernels.simd" in modules_behind("graphwalks.geometry.graph")
    assert "graphwalks.walk.rules" not in modules_behind("graphwalks.geometry.sweep")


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
