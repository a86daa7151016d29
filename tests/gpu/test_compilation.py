import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.triton

_SHARED_BYTES_ON_ANY_CARD = 48 * 1024


def test_every_kernel_compiles_for_sm_90():
    done = subprocess.run(
        [sys.executable, "-m", "tests.gpu.compile_kernels"],
        env=os.environ | {"TRITON_INTERPRET": "0"},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    kernels = [json.loads(line) for line in done.stdout.splitlines()]
    assert [kernel["name"] for kernel in kernels] == ["walk_pairs"] * 4 + ["sweep_fields"] * 2 + [
        "bound_pairs"
    ]
    assert max(kernel["shared_bytes"] for kernel in kernels) <= _SHARED_BYTES_ON_ANY_CARD
    assert max(kernel["spilled_bytes"] for kernel in kernels) < 2048
