"""One set of tests for every store, and the stored format."""

import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from graphwalks.app.catalog.stores import FolderStore, RedisStore
from graphwalks.app.catalog.stores.base import PIECE_BYTES
from graphwalks.app.catalog.stores.packing import pack, unpack
from graphwalks.app.problems import AbandonedError, DamagedDataError
from tests.servers import RedisServer, redis_cluster, wait_for

ID = "ab" * 16
ARRAYS = {
    "rows": np.arange(12.0).reshape(3, 4).T,
    "none": np.empty((0, 3), np.int32),
    "flag": np.array(True),
    "text": np.array(["edges"]),
}


@pytest.fixture(scope="module", params=["folder", "redis", "cluster"])
def shared_store(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "folder":
        yield FolderStore(folder)
    elif request.param == "redis":
        with RedisServer(folder) as redis, closing(RedisStore(redis.url, 30)) as store:
            yield store
    else:
        with redis_cluster(folder) as nodes, closing(RedisStore(nodes[0].url, 30)) as store:
            yield store


@pytest.fixture
def store(shared_store):
    yield shared_store
    for mesh_id in shared_store.ids("", 1000)[0]:
        shared_store.delete(mesh_id)


def same(found, expected):
    assert list(found) == list(expected)
    for name, array in expected.items():
        np.testing.assert_array_equal(found[name], array, strict=True)


def unpacked(data, label="sample"):
    return unpack(label, (data[start : start + 7] for start in range(0, len(data), 7)))


def test_the_first_upload_stays(store):
    assert store.entry(ID) is None
    assert store.add(ID, b"first", [b"one", b"two"])
    assert not store.add(ID, b"second", [b"three"])
    assert store.entry(ID) == (b"first", None)
    assert b"".join(store.definition(ID)) == b"onetwo"


def test_large_values_go_in_pieces(store):
    arrays = {"long": np.random.default_rng(0).random(PIECE_BYTES // 3)}
    store.add(ID, b"record", pack("long", arrays))
    assert max(map(len, store.definition(ID))) == PIECE_BYTES
    same(unpack("long", store.definition(ID)), arrays)


def test_a_value_is_invisible_until_it_is_whole(store):
    def interrupted():
        yield b"start"
        yield b"middle"
        assert not store.contains(ID)
        raise AbandonedError

    with pytest.raises(AbandonedError):
        store.add(ID, b"record", interrupted())
    assert store.ids("", 10) == ([], 0)
    assert not list(store.definition(ID))


def test_deleting_takes_the_tables_too(store):
    store.add(ID, b"record", [b"definition"])
    store.put_table(ID, "graph/1", [b"old"])
    store.put_table(ID, "graph/1", [b"n", b"ew"])
    assert b"".join(store.table(ID, "graph/1")) == b"new"
    assert store.delete(ID)
    assert not store.delete(ID)
    store.put_table(ID, "late", [b"table"])
    assert [*store.table(ID, "graph/1"), *store.table(ID, "late"), *store.definition(ID)] == []
    assert not store.contains(ID)


def test_pages_list_each_id_once(store):
    ids = sorted(np.random.default_rng(seed).bytes(16).hex() for seed in range(40))
    for mesh_id in ids:
        store.add(mesh_id, b"record", [b"definition"])
    found = []
    while page := store.ids(found[-1] if found else "", 7)[0]:
        found += page
    assert found == ids
    assert store.ids("", 1) == (ids[:1], 40)


def test_progress_lapses(store):
    store.add(ID, b"record", [b"definition"])
    store.set_progress(ID, b"half", 600)
    assert store.entry(ID).progress == b"half"
    store.set_progress(ID, None)
    assert store.entry(ID).progress is None
    store.set_progress(ID, b"half", 0.05)
    wait_for(lambda: store.entry(ID).progress is None)


def test_a_lock_keeps_others_waiting(store):
    waiting, events = threading.Event(), []

    def second():
        with store.lock(ID, "graph", waiting.set):
            events.append("second")

    thread = threading.Thread(target=second)
    with store.lock(ID, "graph", pytest.fail), store.lock(ID, "anchors", pytest.fail):
        thread.start()
        assert waiting.wait(60)
        events.append("first")
    thread.join(60)
    assert events == ["first", "second"]


def test_version_1_is_still_read_and_written():
    stored = Path(__file__).with_name("format_v1.bin").read_bytes()
    same(unpacked(stored), ARRAYS)
    assert b"".join(pack("sample", ARRAYS)) == stored


def test_any_damage_is_noticed():
    data = b"".join(pack("sample", ARRAYS))
    flipped = [data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1 :] for at in range(len(data))]
    for damaged in flipped + [data[:size] for size in range(1, len(data))]:
        with pytest.raises(DamagedDataError):
            unpacked(damaged)
    with pytest.raises(DamagedDataError):
        unpacked(data, "another label")
