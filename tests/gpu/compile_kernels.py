"""Compile every kernel for a card, as its real launch specialises it, and print what each needs as JSON.

Needs no card. Run it without TRITON_INTERPRET: `python -m tests.gpu.compile_kernels [90 [beam widths]]`.
"""

import json
import re
import subprocess
import sys
import tempfile
from types import SimpleNamespace

import numpy as np
import torch
import triton
from triton.backends.compiler import GPUTarget

from graphwalks import Engine, Surface
from graphwalks.gpu.memory import DeviceMemory
from graphwalks.gpu.sweep import launch as sweeps
from graphwalks.gpu.walk.launch import resident_space, walk
from graphwalks.gpu.walk.selector import selector_on


def resources(kernel):
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        file.write(kernel.asm["cubin"])
        file.flush()
        command = [triton.knobs.nvidia.cuobjdump.path, "--dump-resource-usage", file.name]
        usage = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    registers, stack = map(int, re.search(r"REG:(\d+) STACK:(\d+)", usage).groups())
    metadata = kernel.metadata
    return {
        "name": metadata.name,
        "warps": metadata.num_warps,
        "registers": registers,
        "spilled_bytes": stack,
        "shared_bytes": metadata.shared,
    }


def compiled_kernels(capability, beam_widths):
    kernels = []
    triton.runtime.driver.set_active(
        SimpleNamespace(
            get_current_device=lambda: 0,
            get_current_stream=lambda _: 0,
            get_current_target=lambda: GPUTarget("cuda", capability, 32),
        )
    )
    triton.JITFunction.__getitem__ = lambda function, grid: (
        lambda *arguments, **options: kernels.append(function.warmup(*arguments, grid=grid, **options))
    )
    engine, memory = Engine("cpu"), DeviceMemory(torch.device("cpu"), None)
    surface = Surface(np.eye(3), [[0, 1, 2]], engine=engine)
    tables = surface.tables
    space, nodes = surface.tables_of("edges").space, np.arange(3, dtype=np.int32)
    resident, pairs = resident_space(memory, space, tables.embedding), memory.upload(nodes[None, :2])
    for width in beam_widths:
        walk(memory, space, resident, selector_on(memory, engine.weights), pairs, width, 1.0)
    sweeps.fields(memory, space.graph, nodes, nodes, np.empty((3, 3)))
    sweeps.anchor_table(memory, space.graph, nodes[None], 1.0)
    sweeps.lower_bounds(memory, resident, 1.0, pairs, torch.ones(1, dtype=torch.float64))
    return kernels


if __name__ == "__main__":
    capability, *widths = map(int, sys.argv[1:] or [90])
    for kernel in compiled_kernels(capability, widths or (4, 8, 16, 32)):
        print(json.dumps(resources(kernel)))
