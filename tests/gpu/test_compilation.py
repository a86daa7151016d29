import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.triton

_KILOBYTE = 1024


@pytest.mark.parametrize(
    ("capability", "widths", "shared_bytes"),
    [(90, [4, 8, 16, 32], 48 * _KILOBYTE), (86, [4, 32], 99 * _KILOBYTE), (75, [4], 64 * _KILOBYTE)],
    ids=["H100", "RTX 30", "T4"],
)
def test_the_kernels_compile_and_fit(capability, widths, shared_bytes):
    """On a T4 the widest beams do not fit, and go to the CPU."""
    done = subprocess.run(
        [sys.executable, "-m", "tests.gpu.compile_kernels", *map(str, [capability, *widths])],
        env=os.environ | {"TRITON_INTERPRET": "0"},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    kernels = [json.loads(line) for line in done.stdout.splitlines()]
    assert [kernel["name"] for kernel in kernels] == ["walk_pairs"] * len(widths) + ["sweep_fields"] * 2 + [
        "bound_pairs"
    ]
    assert max(kernel["shared_bytes"] for kernel in kernels) <= shared_bytes
    assert capability < 80 or max(kernel["spilled_bytes"] for kernel in kernels) < 2048
