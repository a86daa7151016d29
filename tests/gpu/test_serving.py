"""The device behind the library's own queries."""

import logging
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import inf

import numpy as np
import pytest
import torch
from triton.runtime.errors import OutOfResources

from graphwalks import DeviceUnavailableError, Engine, InvalidInputError, Point, Surface
from graphwalks.geometry.ports import NO_PORTS
from graphwalks.geometry.routes import Routes
from graphwalks.geometry.search import Effort
from graphwalks.gpu import accelerator, proposals
from graphwalks.gpu.accelerator import Accelerator, Thresholds, has_driver
from graphwalks.gpu.memory import DeviceMemory
from graphwalks.gpu.sweep import launch as sweeps
from graphwalks.gpu.walk import launch
from graphwalks.shapes.hills import hills
from graphwalks.startup import qualify, self_check, thresholds
from tests.gpu.shapes import islands, on_cpu, random_pairs

pytestmark = pytest.mark.triton
SHAPE = hills(30)


@pytest.fixture
def surface(engine):
    """Its tables come from the CPU: 64 interpreted sweeps would take long."""
    surface, gpu = Surface(*SHAPE, engine=engine), engine.gpu
    engine.gpu = None
    for metric in surface.summary.metrics:
        surface.prepare(metric)
    engine.gpu = gpu
    return surface


@pytest.fixture
def launches(card, monkeypatch):
    """The number of pairs in each launch that ended well."""
    sizes, propose = [], card.propose

    def counted(space, embedding, pairs, *rest):
        proposal = propose(space, embedding, pairs, *rest)
        sizes.append(len(pairs))
        return proposal

    monkeypatch.setattr(card, "propose", counted)
    return sizes


@pytest.mark.parametrize("metric", ["edges", "surface"])
def test_auto_keeps_its_guarantee(surface, launches, metric):
    pairs = random_pairs(30, 4)
    shortest = surface.pair_distances(pairs, metric=metric, method="search")
    paths = surface.paths(pairs, metric=metric, beam_width=1, tolerance=0.002)
    assert launches == [4]
    for path, least, (source, target) in zip(paths, shortest, pairs, strict=True):
        assert path.route_bound <= 0.002
        assert path.length <= least * (1 + (path.route_bound if metric == "edges" else 0.01) + 1e-12)
        np.testing.assert_allclose(path.points[[0, -1]], SHAPE[0][[source, target]])


def test_a_bound_that_proves_too_little_is_followed_by_a_search(surface):
    space = surface.tables_of("edges").space
    first, second = space.graph.neighbors[:2].tolist()
    pairs, length = np.array([[0, second]] * 2, np.int32), space.graph.lengths[1]
    detour = 2 * space.graph.lengths[0] + length
    routes = Routes(
        np.array([0, 4, 6]), np.array([0, first, 0, second, 0, second], np.int32), np.array([detour, length])
    )
    proposal = proposals.Proposal(routes, np.full(2, length / 1.005), np.zeros(2, bool))
    with surface.tables.scratches.borrow() as scratch:
        final, excess, searched = proposal.finish(
            space, NO_PORTS, pairs, routes, Effort(0.01, 0, True), scratch
        )
    assert searched.tolist() == [True, False]
    assert final.lengths.tolist() == [length, length]
    np.testing.assert_allclose(excess, [0, 0.005], atol=1e-12)


def test_a_request_larger_than_a_launch_keeps_its_order(surface, launches, monkeypatch):
    monkeypatch.setattr(proposals, "PAIRS_PER_LAUNCH", 16)
    pairs = np.arange(20).repeat(2).reshape(20, 2)
    pairs[[3, 17], 1] = 29
    paths = surface.paths(pairs, metric="edges")
    assert launches == [16, 4]
    assert [path.vertices[[0, -1]].tolist() for path in paths] == pairs.tolist()


def test_waiting_requests_share_a_launch(surface, engine, launches):
    requests = [[(0, 9)], [(5, 5), (20, 3)], [(7, 7)]]
    gathering = engine.gpu._merger.gathering
    with ThreadPoolExecutor(3) as pool:
        with engine.gpu._device:
            answers = [pool.submit(surface.paths, pairs, metric="edges") for pairs in requests]
            while sum(len(parts) for parts, _ in gathering.copy().values()) < 3 and not answers[0].done():
                time.sleep(0.01)
        ends = [[tuple(path.vertices[[0, -1]]) for path in answer.result()] for answer in answers]
    assert (launches, ends) == ([4], requests)


def test_small_work_points_and_searches_stay_on_the_cpu(surface, engine, card, launches):
    surface.path(0, 9, method="search")
    surface.path(Point(*SHAPE[0][SHAPE[1][3]].mean(axis=0)), 9)
    assert not len(surface.paths([]))
    engine.gpu.use(card, Thresholds(16, 16, 16, 16, 4096))
    assert surface.path(0, 9).arrived
    surface.distance_matrix([0, 1, 2], range(30))
    assert (launches, card.memory.held) == ([], 0)


def test_a_walk_without_room_is_redone_on_the_cpu(surface, launches, monkeypatch):
    monkeypatch.setattr(launch, "_STEPS", 1)
    pairs, options = random_pairs(30, 3, 1), {"metric": "edges", "method": "walk"}
    lengths = surface.pair_distances(pairs, **options)
    assert launches == [3]
    np.testing.assert_allclose(lengths, on_cpu(*SHAPE).pair_distances(pairs, **options), rtol=1e-12)


def test_a_matrix_equals_the_cpus(engine, card):
    query = {"sources": range(41), "targets": [3, 30, 40, 3], "metric": "edges"}
    matrix = Surface(*islands(), engine=engine)
    np.testing.assert_array_equal(
        matrix.distance_matrix(**query), on_cpu(*islands()).distance_matrix(**query)
    )
    assert card.memory.held


def test_a_new_shapes_tables_come_from_the_device(engine, card):
    shape = np.array([[0, 0, 0], [1, 0, 0], [0, 2, 0.5]]), [[0, 1, 2]]
    edges, on_host = Surface(*shape, engine=engine).tables_of("edges"), on_cpu(*shape).tables_of("edges")
    tables, expected = edges.shared, on_host.shared
    np.testing.assert_array_equal(edges.space.anchors.table, on_host.space.anchors.table)
    after_anchors = card.memory.held
    np.testing.assert_allclose(tables.embedding, expected.embedding, atol=1e-2)
    assert 0 < after_anchors < card.memory.held


def raising(error):
    def fail(*_):
        raise error

    return fail


@pytest.mark.parametrize(
    ("error", "device_stays"),
    [(torch.OutOfMemoryError(), True), (None, True), (RuntimeError("illegal address"), False)],
)
def test_no_request_fails_with_the_device(surface, engine, card, monkeypatch, error, device_stays):
    if error:
        monkeypatch.setattr(card.memory, "upload", raising(error))
    else:
        card.memory = DeviceMemory(card.memory.device, 100)
    pairs, expected = random_pairs(30, 5), on_cpu(*SHAPE)
    np.testing.assert_array_equal(surface.pair_distances(pairs), expected.pair_distances(pairs))
    np.testing.assert_array_equal(surface.distance_matrix(range(30)), expected.distance_matrix(range(30)))
    assert Surface(*hills(31), engine=engine).path(0, 30).arrived
    assert (engine.device != "cpu") == device_stays


def test_the_least_recently_used_table_makes_room(card):
    memory = DeviceMemory(card.memory.device, 2 * 2000)
    first, second, third = (np.full(100, value, np.float64) for value in range(3))
    kept, dropped = memory.resident(first, second)
    memory.resident(first)
    assert memory.resident(third)[0].tolist() == third.tolist()
    assert memory.resident(first)[0] is kept
    assert memory.resident(second)[0] is not dropped
    assert memory.held == 1600
    del first
    assert memory.held == 800


@pytest.fixture
def unstarted(card, monkeypatch):
    """An engine as `auto` makes it where there is a card, with a check small enough to interpret."""
    monkeypatch.setattr(accelerator, "_open_card", lambda *_: card)
    small = partial(self_check.compare_with_cpu, node_count=14, pair_count=2, beam_widths=[3])
    monkeypatch.setattr(self_check, "compare_with_cpu", small)
    monkeypatch.setattr(qualify, "_COMMAND", (sys.executable, "-c", "pass"))
    engine = Engine("cpu", 1)
    engine.gpu = Accelerator(card.weights, engine.workers, None)
    return engine


def test_a_device_that_agrees_is_timed_and_used(unstarted, card, monkeypatch):
    monkeypatch.setattr(thresholds, "measure", lambda *_: Thresholds(fields=7))
    unstarted.gpu.start()
    assert (unstarted.device, unstarted.gpu.thresholds.fields) == (card.name, 7)


def test_a_device_that_differs_is_never_used_even_without_a_warm_up(unstarted, monkeypatch, caplog):
    fields, expected = sweeps.fields, on_cpu(*SHAPE).distance_matrix(range(30))
    monkeypatch.setattr(sweeps, "fields", lambda *arguments: fields(*arguments) * (1 + 1e-15))
    unstarted.gpu._patience = 0
    with caplog.at_level(logging.WARNING):
        np.testing.assert_array_equal(Surface(*SHAPE, engine=unstarted).distance_matrix(range(30)), expected)
    assert "Serving from the CPU" in caplog.text
    assert "fields differ" in caplog.text
    assert unstarted.device == "cpu"


@pytest.mark.parametrize(
    ("program", "cause"),
    [("import time; time.sleep(600)", "did not end within"), ("import os; os.abort()", "status -6")],
)
def test_a_check_that_hangs_or_aborts_leaves_the_cpu_serving(unstarted, monkeypatch, caplog, program, cause):
    monkeypatch.setattr(qualify, "_COMMAND", (sys.executable, "-c", program))
    monkeypatch.setattr(qualify, "_DEADLINE_SECONDS", 0.2 if "sleep" in program else 60)
    unstarted.gpu.start()
    assert cause in caplog.text
    assert unstarted.device == "cpu"
    assert Surface(*SHAPE, engine=unstarted).path(0, 9).arrived


@pytest.mark.skipif(has_driver(), reason="This machine has an NVIDIA driver.")
def test_the_child_opens_the_card_itself_and_its_complaint_is_passed_on(card):
    with pytest.raises(DeviceUnavailableError, match="sees no CUDA device"):
        qualify.check_in_child(card)


def test_beams_too_wide_for_the_card_go_to_the_cpu_and_the_rest_stays(
    surface, engine, card, launches, monkeypatch
):
    propose, processors = card.propose, []

    def as_on_a_t4(space, embedding, pairs, options, proves):
        processors.append(card.memory.processors)
        if options.beam_width > 16:
            raise OutOfResources(98304, 65536, "shared memory")
        return propose(space, embedding, pairs, options, proves)

    monkeypatch.setattr(card, "propose", as_on_a_t4)
    card.memory.processors = 132
    self_check.compare_with_cpu(card, node_count=9, pair_count=1, beam_widths=[3, 32])
    assert (max(processors), card.memory.processors) == (2, 132)
    launches.clear()
    assert all(
        path.arrived for width in (32, 3) for path in surface.paths([(0, 9), (3, 4)], beam_width=width)
    )
    assert launches == [2]
    assert engine.device != "cpu"


def test_every_threshold_is_measured(card, monkeypatch):
    """Queries run on both sides, against a clock by which the device always wins."""
    clock = iter([1, 2] * 5)
    monkeypatch.setattr(thresholds, "repeat", lambda query, **_: (query(), [next(clock)])[1])
    for name, value in {
        "TRIAL_NODES": 6,
        "_PAIRS": (1,),
        "_PROOFS": (1,),
        "_FIELDS": (2,),
        "_NODES": (9,),
    }.items():
        monkeypatch.setattr(thresholds, name, value)
    assert thresholds.measure(card, 1) == Thresholds(1, 1, 1, 2, 9)


@pytest.mark.parametrize(
    ("shares", "least"), [((3, 0.5, 0.2, 0.1), 2), ((0.7, 2, 0.9, 0.5), 8), ((2, 2, 1, 1), inf)]
)
def test_a_threshold_ignores_a_lucky_run(shares, least):
    sizes = (1, 2, 4, 8)
    assert thresholds.crossover(sizes, dict(zip(sizes, shares, strict=True)).get) == least


@pytest.mark.skipif(has_driver(), reason="This machine has an NVIDIA driver.")
def test_cuda_without_a_gpu_is_a_clear_error():
    with pytest.raises(DeviceUnavailableError, match="no NVIDIA driver"):
        Engine("cuda")
    assert Engine("auto").device == "cpu"


def test_the_memory_budget_is_checked(monkeypatch):
    monkeypatch.setenv("GRAPHWALKS_DEVICE_MEMORY", "lots")
    with pytest.raises(InvalidInputError, match="device memory"):
        Engine()


def test_small_queries_import_no_torch_even_with_a_driver():
    script = """
import sys, numpy, graphwalks.engine
graphwalks.engine.has_driver = lambda: True
surface = graphwalks.Surface(numpy.eye(3), [[0, 1, 2]], engine=graphwalks.Engine("auto"))
surface.path(0, 1, method="search", metric="edges"), surface.path(0, 1, metric="edges")
print(bool(surface.tables.engine.gpu), {"torch", "triton"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "True set()"
