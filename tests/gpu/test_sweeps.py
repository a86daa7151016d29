import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from graphwalks.gpu.sweep import launch as sweeps
from graphwalks.gpu.walk.launch import resident_space
from graphwalks.shapes.hills import hills
from tests.gpu.shapes import fan, islands, on_cpu, random_pairs

pytestmark = pytest.mark.triton


def scipy_fields(graph, sources):
    shape = (len(graph.offsets) - 1,) * 2
    return dijkstra(
        csr_array((graph.lengths, graph.neighbors.astype(np.int32), graph.offsets.astype(np.int32)), shape),
        indices=sources,
    )


@pytest.mark.parametrize(
    ("shape", "metric"),
    [
        (hills(400), "edges"),
        (hills(50), "surface"),
        (islands(), "edges"),
        (fan(200), "edges"),
        (hills(40)[:1], "edges"),
    ],
)
def test_fields_equal_scipys_to_the_last_bit(card, shape, metric):
    graph = on_cpu(*shape).tables_of(metric).graph
    targets = np.arange(len(graph.offsets) - 1, dtype=np.int32)[::-1]
    sources = targets[[0, -1]]
    fields = sweeps.fields(card.memory, graph, sources, targets, np.empty((2, len(targets))))
    np.testing.assert_array_equal(fields, scipy_fields(graph, sources)[:, targets])


def test_anchor_columns_equal_the_cpus_on_every_component(card):
    space = on_cpu(*islands()).tables_of("edges").space
    table = space.anchors.table[:, :4]
    picks = np.array([np.flatnonzero(column == 0) for column in table.T], np.int32).T
    assert picks.shape == (2, 4)
    np.testing.assert_array_equal(
        sweeps.anchor_table(card.memory, space.graph, picks, space.anchors.unit), table
    )


@pytest.mark.parametrize("share", [0.999, 1.02])
def test_bounds_prove_what_is_true_and_nothing_else(card, share):
    edges, pairs = on_cpu(*hills(600)).tables_of("edges"), random_pairs(600, 400)
    tables, space, memory = edges.shared, edges.space, card.memory
    exact = scipy_fields(space.graph, pairs[:, 0])[np.arange(len(pairs)), pairs[:, 1]]
    rows = space.anchors.table[pairs]
    loose = np.flatnonzero(np.abs(rows[:, 0] - rows[:, 1]).max(axis=1) * space.anchors.unit < 0.98 * exact)
    loose = loose[np.argsort(exact[loose])][::8][:4]
    assert len(loose) > 1
    resident, wanted = resident_space(memory, space, tables.embedding), exact[loose] * share
    bounds = sweeps.lower_bounds(
        memory, resident, space.anchors.unit, memory.upload(pairs[loose]), memory.upload(wanted)
    )
    assert np.all(bounds.cpu().numpy() <= exact[loose])
    assert np.all(bounds.cpu().numpy() >= np.minimum(wanted, exact[loose] * (1 - 1e-6)))
