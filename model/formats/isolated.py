"""Runs a native decoder in a process of its own.

Such libraries allocate what a file declares, and may crash on a damaged one. There, neither harms the caller.
"""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..errors import InvalidFileError, LimitExceededError
from ..extras import how_to_install
from ..kernels.arrays import Arrays
from . import native_decoders
from .content import MOST_VERTICES, ReadLimits

# Far slower than any sound file decodes, on a busy machine too.
_SECONDS, _BYTES_A_SECOND = 60, 50_000


def decode(library: str, kind: str, inputs: list[bytes], limits: ReadLimits) -> list[Arrays]:
    """The arrays of each input: `points`, and others by the format. `kind` names that in messages."""
    if not find_spec(library):
        raise InvalidFileError(f"reading {kind} needs {library}. {how_to_install('formats')}")
    with TemporaryDirectory() as folder:
        files = [os.path.join(folder, str(number)) for number in range(len(inputs))]
        for file, content in zip(files, inputs, strict=True):
            Path(file).write_bytes(content)
        task = [library, files, min(limits.max_vertices or MOST_VERTICES, MOST_VERTICES), limits.max_bytes]
        try:
            done = subprocess.run(
                [sys.executable, "-P", native_decoders.__file__],
                input=json.dumps(task).encode(),
                env=os.environ
                | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OMP_NUM_THREADS": "1"},
                capture_output=True,
                timeout=_SECONDS + sum(map(len, inputs)) / _BYTES_A_SECOND,
            )
        except subprocess.TimeoutExpired:
            raise InvalidFileError(f"the file is damaged: decoding its {kind} does not end") from None
        if done.returncode == native_decoders.OUT_OF_MEMORY:
            raise LimitExceededError(
                f"the file's {kind} is damaged, or unpacks to more than there is room for"
            )
        if done.returncode:
            cause = done.stderr.decode(errors="replace").replace(folder, "").strip()[:200]
            raise InvalidFileError(f"the file is truncated, damaged or not {kind} ({cause or 'a crash'})")
        vertex_count, size = json.loads(done.stdout.splitlines()[-1])
        limits.check_vertices(vertex_count)
        limits.check_bytes(size)
        return [_arrays(f"{file}.npz") for file in files]


def _arrays(file: str) -> Arrays:
    with np.load(file) as archive:
        return dict(archive)
