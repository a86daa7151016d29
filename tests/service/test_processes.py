"""`graphwalks serve` as a process: killed, stopped, and short of disk and memory."""

import json
import shlex
import signal

import numpy as np
import psutil
import pytest

from graphwalks.formats import write_ply
from tests.servers import RedisServer, Server, wait_for
from tests.service.calls import answer, field, listed, open_request, refusal, send_shape, status_of, upload
from tests.service.shapes import sheet


def test_acknowledged_uploads_survive_kill_9(tmp_path, storing, request, serve):
    with Server(tmp_path, **storing) as server:
        mesh = upload(server, sheet(20))
        expected = field(server, mesh)
        unprepared = upload(server, sheet(60), wait="false")
        part = b'--B\r\nContent-Disposition: form-data; name="file"; filename="a.ply"\r\n\r\n'
        headers = "Content-Type: multipart/form-data; boundary=B\r\nContent-Length: 100000\r\n"
        with open_request(server, "/meshes", part + write_ply(*sheet(9)), headers):
            server.kill()
    if storing:
        request.getfixturevalue("redis").kill()
        request.getfixturevalue("redis").start()
    successor = serve(**storing)
    assert listed(successor) == sorted([mesh, unprepared])
    assert field(successor, mesh) == expected
    assert field(successor, unprepared, target=59) == [pytest.approx(59)]


def test_a_life_from_the_sample_to_a_graceful_end(tmp_path):
    with RedisServer(tmp_path / "redis", requirepass="hunter2") as redis:
        url = redis.url.replace("//", "//:hunter2@")
        with Server(tmp_path, redis_url=url, api_key="sesame", sample=True) as server:
            (command,) = (shlex.split(line) for line in server.output.splitlines() if "curl" in line)
            assert answer(server.client.get(command[1]))["distances"][0] > 0
            listening = [c.laddr for c in psutil.Process(server.process.pid).net_connections() if not c.raddr]
            assert listening == [("127.0.0.1", server.port)]
            server.client.get("/meshes?key=sesame", headers={"X-Request-ID": "mistake"})
            assert "hunter2" not in server.client.get("/info").text

            body = json.dumps({"vertices": sheet(5)[0].tolist()}).encode()
            headers = "Authorization: Bearer sesame\r\nContent-Type: application/json\r\n"
            headers += f"Expect: 100-continue\r\nContent-Length: {len(body)}\r\n"
            connection = open_request(server, "/meshes", b"", headers)
            assert b"100 Continue" in connection.recv(100)
            server.process.send_signal(signal.SIGTERM)
            wait_for(lambda: not server.is_up())
            connection.sendall(body)
            assert status_of(connection) == 201
            assert server.process.wait(60) == 0

    (line,) = (line for line in server.log if line.get("request_id") == "mistake")
    assert line.items() >= {"method": "GET", "route": "/meshes", "status": 422}.items()
    assert "sesame" not in server.output
    assert "hunter2" not in server.output


@pytest.mark.skipif(not psutil.LINUX, reason="sets another process's resource limits")
def test_a_full_disk_and_a_memory_cap_refuse_without_harm(tmp_path):
    with Server(tmp_path, max_memory_bytes="1.5GiB") as server:
        process, mesh = psutil.Process(server.process.pid), upload(server, sheet(20))
        expected = field(server, mesh)

        process.rlimit(psutil.RLIMIT_FSIZE, (200_000, psutil.RLIM_INFINITY))
        for side in (80, 200):  # The second is large enough to fail while it is being received.
            refusal(send_shape(server, sheet(side)), 507, "store_full")
        assert not list((tmp_path / "data/v1/staging").iterdir())
        process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)

        cloud = np.zeros((10**6, 3)), np.empty((0, 3), int)
        assert "MAX_MEMORY" in refusal(send_shape(server, cloud), 413, "limit_exceeded")
        route = f"/distances/{mesh}"
        refusal(server.client.post(route, json={"sources": [0] * 10**5}), 413, "limit_exceeded")
        tall = {"sources": [0] * 5000, "targets": [1] * 4000}
        process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + 100 * 2**20, psutil.RLIM_INFINITY))
        refusal(server.client.post(route, json=tall), 413, "out_of_memory")
        assert listed(server) == [mesh]
        assert field(server, mesh) == expected
