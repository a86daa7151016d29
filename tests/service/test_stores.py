"""One set of tests for every store, and the stored format."""

import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from graphwalks.app.catalog.stores import FolderStore, RedisStore
from graphwalks.app.catalog.stores.base import PIECE_BYTES
from graphwalks.app.catalog.stores.packing import pack, unpack
from graphwalks.app.problems import AbandonedError, DamagedDataError, StoreUnavailableError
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


def test_a_table_drops_those_of_its_kind(store):
    store.add(ID, b"record", [b"definition"])
    old = [f"embedding-{'a' * 32}-{'b' * 16}", f"edges-anchors-{'b' * 16}"]
    kept = [f"surface-anchors-{'b' * 16}", f"embedding-{'c' * 16}", f"edges-anchors-{'c' * 16}"]
    for name in old + kept:
        store.put_table(ID, name, [b"table"])
    assert [name for name in old + kept if list(store.table(ID, name))] == kept


def test_records_and_times_change_only_while_their_mesh_is_held(store):
    store.add(ID, b"record", [b"definition"])
    assert store.times() == {ID: None}
    store.replace_record(ID, b"newer")
    store.set_time(ID, 1_800_000_000_000_001)
    assert (store.entry(ID).record, store.times()) == (b"newer", {ID: 1_800_000_000_000_001})
    store.delete(ID)
    store.replace_record(ID, b"late")
    assert (store.entry(ID), store.times()) == (None, {})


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


@pytest.mark.parametrize("is_cluster", [False, True], ids=["redis", "cluster"])
def test_a_managed_redis_user_is_enough_and_refusals_are_named(tmp_path, is_cluster):
    def failure(login):
        with closing(RedisStore(nodes[0].url.replace("//", f"//{login}@"), 30)) as store:
            try:
                for mesh_id in (f"{shard:02x}" * 16 for shard in range(8)):
                    assert store.add(mesh_id, b"record", [b"one", b"two"])
                    with store.lock(mesh_id, "graph", pytest.fail):
                        store.put_table(mesh_id, "graph", [b"table"])
                    assert list(store.times()) == store.ids("", 9)[0] == [mesh_id]
                    assert store.delete(mesh_id)
            except StoreUnavailableError as error:
                return str(error)

    with redis_cluster(tmp_path) if is_cluster else RedisServer(tmp_path) as started:
        nodes = started if is_cluster else [started]
        for node in nodes:
            for user, denied in ("managed", "-@dangerous"), ("limited", "-eval"):
                node.client.execute_command(
                    "ACL", "SETUSER", user, "on", ">secret", "~graphwalks:*", "+@all", denied
                )
        assert failure("managed:secret") is None
        assert "'eval'" in failure("limited:secret")
        assert "password" in failure("managed:hunter2")
        assert "hunter2" not in failure("managed:hunter2")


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
