"""A store that is damaged, full, frozen or down."""

import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from graphwalks.network.weights import Weights
from tests.servers import RedisServer, wait_for
from tests.service.calls import answer, field, listed, refusal, send_shape, upload
from tests.service.shapes import sheet


def tables(server, result):
    return server.metric("graphwalks_table_cache_total", result=result)


def crossing(server, mesh):
    return answer(server.client.post("/paths", json={"mesh_id": mesh, "pairs": [[0, 399], [19, 380]]}))


@pytest.fixture
def damage(request, storing, tmp_path):
    """Flips a bit in each stored value with this word in its name, and returns how many there are."""

    def flipped(data):
        return data[:-1] + bytes([data[-1] ^ 1])

    def in_folder(word):
        files = list((tmp_path / "data").glob(f"v1/meshes/*/*{word}"))
        for file in files:
            file.write_bytes(flipped(file.read_bytes()))
        return len(files)

    def in_redis(word):
        client = request.getfixturevalue("redis").client
        keys = [key for key in client.keys(f"*:{word}*") if client.type(key) == b"list"]
        for key in keys:
            client.lset(key, 1, flipped(client.lindex(key, 1)))
        return len(keys)

    return in_redis if storing else in_folder


def test_damaged_tables_are_rebuilt(serve, storing, damage):
    first, second, third = (serve(**storing) for _ in range(3))
    mesh = upload(first, sheet(20, bumps=2))
    count = damage("table")
    assert crossing(second, mesh) == crossing(first, mesh) == crossing(third, mesh)
    assert tables(second, "damaged") == tables(second, "miss") == count > 0
    assert tables(third, "miss") == 0


def test_a_damaged_mesh_is_an_error_until_it_is_uploaded_again(serve, storing, damage):
    first, second, shape = serve(**storing), serve(**storing), sheet(20)
    mesh = upload(first, shape)
    expected = crossing(first, mesh)
    assert damage("definition") == 1
    assert "upload" in refusal(second.client.get(f"/distances/{mesh}?source=0"), 500, "damaged_data")
    assert send_shape(first, shape).status_code == 201
    assert crossing(second, mesh) == expected


def test_new_weights_rebuild_only_what_depends_on_them(serve, tmp_path):
    shipped = Weights.load()
    tuned = {name: tensor * 1.01 for name, tensor in shipped.tensors.items()}
    Weights(shipped.architecture, tuned).save(tmp_path / "tuned.safetensors")
    first, second = serve(), serve(weights=tmp_path / "tuned.safetensors")
    mesh = upload(first, sheet(20))
    assert crossing(second, mesh)["paths"][0]["length"] == pytest.approx(19 * np.sqrt(2))
    assert 0 < tables(second, "miss") < tables(first, "miss")


def test_concurrent_first_requests_prepare_a_shape_once(serve, storing):
    replicas, shape = [serve(**storing) for _ in range(3)], sheet(40)
    alone = serve(**storing)
    field(alone, upload(alone, sheet(40, seed=1)), metric="edges")
    with ThreadPoolExecutor(9) as pool:
        responses = list(pool.map(lambda server: send_shape(server, shape), replicas * 3))
        mesh = responses[0].json()["id"]
        fields = list(pool.map(lambda server: field(server, mesh, metric="edges"), replicas * 3))
    assert sorted(response.status_code for response in responses) == [200] * 8 + [201]
    assert fields == fields[:1] * 9
    assert sum(tables(server, "miss") for server in replicas) == tables(alone, "miss")


@pytest.mark.parametrize("policy", ["volatile-lru", "noeviction"])
def test_a_full_redis_refuses_uploads_and_keeps_its_meshes(serve, tmp_path, policy):
    with RedisServer(tmp_path / "redis", maxmemory="3mb", maxmemory_policy=policy) as redis:
        server, fields = serve(redis_url=redis.url), {}
        for seed in range(100):
            response = send_shape(server, sheet(50, seed))
            if not response.is_success:
                break
            fields[response.json()["id"]] = field(server, response.json()["id"])
        refusal(response, 507, "store_full")
        assert (redis.client.info()["evicted_keys"] > 0) == (policy == "volatile-lru")
        fresh = serve(redis_url=redis.url)
        assert listed(fresh) == sorted(fields) != []
        for mesh, expected in fields.items():
            assert field(fresh, mesh) == expected
        for mesh in fields:
            assert fresh.client.delete(f"/meshes/{mesh}").status_code == 204
        assert redis.client.keys() == []
        wait_for(lambda: send_shape(server, sheet(5)).status_code == 201)


def test_the_service_rides_out_a_redis_that_is_down(serve, redis):
    redis.kill()
    server = serve(redis_url=redis.url)
    refusal(send_shape(server, sheet(20)), 503, "store_unavailable")
    redis.start()
    mesh = upload(server, sheet(20))
    expected = crossing(server, mesh)
    redis.kill()
    for route in ("/readyz", "/meshes", f"/distances/{mesh}?source=0"):
        refusal(server.client.get(route), 503, "store_unavailable")
    assert server.client.get("/healthz").status_code == 200
    redis.start()
    assert server.is_up()
    assert crossing(server, mesh) == expected


def test_a_frozen_redis_counts_as_down(serve, redis):
    server = serve(redis_url=redis.url, redis_timeout_seconds=0.5)
    wait_for(server.is_up)
    redis.process.send_signal(signal.SIGSTOP)
    for route in ("/meshes", "/readyz"):
        refusal(server.client.get(route), 503, "store_unavailable")
    redis.process.send_signal(signal.SIGCONT)
    wait_for(server.is_up)
    assert listed(server) == []


def test_a_replica_builds_no_table_of_an_uploaded_cloud(serve, storing):
    first, second = serve(**storing), serve(**storing)
    cloud = upload(first, (sheet(12)[0], np.empty((0, 3), int)))
    assert field(second, cloud) == field(first, cloud)
    assert (tables(second, "hit"), tables(second, "miss")) == (tables(first, "miss"), 0)
