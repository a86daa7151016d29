"""Surfaces and engines in worker processes."""

import copy
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest
from numba.core.compiler_lock import global_compiler_lock

from graphwalks import Engine, Surface
from graphwalks.engine import default_engine
from graphwalks.shapes.hills import hills

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")

PAIRS = np.arange(400).reshape(-1, 2)
PATIENCE = 240


def measure(surface):
    return surface.pair_distances(PAIRS), surface.summary, surface.id


def in_a_fork(work):
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(work()), daemon=True)
    child.start()
    try:
        return results.get(timeout=PATIENCE)
    finally:
        child.kill()
        child.join()


@pytest.fixture
def surface():
    return Surface(*hills(400), weld=0.01, avoid=[5], engine=Engine("cpu", threads=2))


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_answers_alike(surface, clone):
    expected = measure(surface)
    np.testing.assert_equal(measure(clone(surface)), expected)
    assert clone(surface).tables.engine.threads == 2
    assert clone(Surface(*hills(9))).tables.engine is default_engine()
    assert clone(surface.paths(PAIRS[:3]))[1].length == expected[0][1]


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_pool_answers_after_a_batch_in_the_parent(surface, start):
    expected = measure(surface)
    with multiprocessing.get_context(start).Pool(1) as pool:
        np.testing.assert_equal(pool.apply_async(measure, [surface]).get(PATIENCE), expected)


def test_a_forked_child_uses_the_parents_own_surface(surface):
    expected = measure(surface)
    np.testing.assert_equal(in_a_fork(lambda: measure(surface)), expected)


def test_a_fork_while_another_thread_builds_a_table(surface):
    parent, building, forked = os.getpid(), threading.Event(), threading.Event()

    def stalling_cache(name, build):
        if os.getpid() == parent:
            building.set()
            forked.wait(PATIENCE)
        return build()

    surface.cache = stalling_cache
    builder = threading.Thread(target=surface.prepare)
    builder.start()
    building.wait(PATIENCE)
    answer = in_a_fork(lambda: measure(surface))
    forked.set()
    builder.join()
    np.testing.assert_equal(answer, measure(surface))


def test_a_fork_while_another_thread_compiles():
    compiling = threading.Event()

    def compile_slowly():
        with global_compiler_lock:
            compiling.set()
            threading.Event().wait(0.3)

    def take_the_lock():
        with global_compiler_lock:
            return "taken"

    threading.Thread(target=compile_slowly).start()
    compiling.wait()
    assert in_a_fork(take_the_lock) == "taken"


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_truncated_file_in_the_kernel_cache_is_compiled_again(tmp_path, suffix):
    script = (
        "import numpy as np; from graphwalks.geometry.graph import separations as kernel;"
        "length = kernel(np.eye(3) * 8**0.5, np.arange(1), np.arange(1, 2))[0];"
        "print(length.round(9), len(kernel.stats.cache_hits))"
    )

    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).split()

    assert run() == ["4.0", "0"]
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:40])
    assert [run(), run()] == [["4.0", "0"], ["4.0", "1"]]


def test_a_first_path_from_cached_kernels_loads_nothing_of_the_compiler_or_scipy():
    script = (
        "import sys, graphwalks; corners = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]];"
        "path = graphwalks.Surface(corners, [[0, 1, 2], [0, 2, 3], [0, 3, 1], [1, 3, 2]]).path(0, 1);"
        "print(path.arrived, 'scipy.linalg' in sys.modules)"
    )
    runs = [subprocess.check_output([sys.executable, "-c", script], text=True).split() for _ in range(2)]
    assert runs[1] == ["True", "False"]


def test_a_processor_without_wide_vectors_builds_the_same_shortcuts():
    script = (
        "import zlib, numpy as np; from tests.geometry import meshes;"
        "graph = meshes.Mesh(*meshes.soup(np.random.default_rng(0), 60, 150)).graph;"
        "print(len(graph.lengths), [zlib.crc32(array) for array in graph])"
    )
    own, plain = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | variables)
        for variables in ({}, {"NUMBA_CPU_NAME": "generic"})
    )
    assert own == plain
