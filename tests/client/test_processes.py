"""Remote shapes in other processes."""

import copy
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.cli.sheet import FACES, VERTICES, along_edges

PATIENCE = 120


def check_fields(surface, first):
    for source in range(first, first + 10):
        assert_allclose(surface.distances(source, metric="edges"), along_edges(source), rtol=1e-6)
    assert_array_equal(surface.vertices, VERTICES)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_children_share_neither_sockets_nor_locks_with_their_parent(client):
    surface, fork = client.surface(VERTICES, FACES), multiprocessing.get_context("fork")
    children = [fork.Process(target=check_fields, args=[surface, first]) for first in (10, 20)]
    connection = surface._connection
    with connection.http._transport._pool._optional_thread_lock, connection._opening:
        for child in children:
            child.start()
    check_fields(surface, 0)
    for child in children:
        child.join(PATIENCE)
        child.kill()
    assert [child.exitcode for child in children] == [0, 0]
    check_fields(surface, 30)


def test_a_spawned_worker_gets_the_address_and_the_key(client):
    surface = client.surface(VERTICES, FACES)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        field = pool.submit(partial(surface.distances, metric="edges"), 3).result(PATIENCE)
    assert_allclose(field, along_edges(3), rtol=1e-6)


def test_copies_are_small_and_outlive_their_original(client):
    surface = client.surface(VERTICES, FACES)
    check_fields(surface, 0)
    pickled, other = pickle.dumps(surface), copy.deepcopy(client)
    client.close()
    assert len(pickled) < VERTICES.nbytes
    check_fields(pickle.loads(pickled), 0)
    check_fields(other.get(surface.id), 0)
