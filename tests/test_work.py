"""The threads that share a query's chunks."""

import multiprocessing
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from graphwalks.work import Workers, checkpoint, supervised

PATIENCE = 60


def squares(workers):
    return list(workers.map(lambda number: number * number, range(20)))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_has_threads_of_its_own():
    workers, together = Workers(2), threading.Barrier(2)
    list(workers.map(lambda _: together.wait(PATIENCE), range(2)))
    child = multiprocessing.get_context("fork").Process(target=squares, args=[workers])
    child.start()
    child.join(PATIENCE)
    child.kill()
    assert child.exitcode == 0


def test_a_used_pool_can_be_pickled():
    workers = Workers(2)
    assert squares(workers) == squares(pickle.loads(pickle.dumps(workers))) == [n * n for n in range(20)]


def test_chunks_do_not_wait_behind_those_of_another_pool():
    workers, all_busy, release = Workers(2), threading.Barrier(3), threading.Event()

    def occupy():
        with supervised(pool="large"):
            return list(workers.map(lambda _: (all_busy.wait(PATIENCE), release.wait(PATIENCE))[1], range(2)))

    with ThreadPoolExecutor(1) as caller:
        large = caller.submit(occupy)
        all_busy.wait(PATIENCE)
        with supervised(pool="small"):
            squares(workers)
        release.set()
        assert large.result() == [True, True]


def test_a_chunk_may_have_chunks_and_checkpoints():
    workers, checked_on = Workers(2), set()

    def chunk(_):
        checkpoint()
        return sum(squares(workers))

    with supervised(lambda: checked_on.add(threading.current_thread())):
        assert list(workers.map(chunk, range(6))) == [2470] * 6
    assert checked_on - {threading.current_thread()}


def test_no_more_chunks_are_begun_than_the_threads_allowed():
    begun = []
    with supervised(max_threads=2):
        for done, _ in enumerate(Workers(8).map(begun.append, range(30)), 1):
            assert len(begun) <= done + 2
