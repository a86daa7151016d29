"""Two processes on a Redis Cluster, behind nginx as Compose configures it."""

import socket
import socketserver
import struct
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.servers import Endpoint, Process, Server, free_port, program, redis_cluster, wait_for
from tests.service.calls import field, listed, refusal, send_shape, upload
from tests.service.shapes import sheet

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a second loopback address")

ADDRESSES = ["127.0.0.1", "127.0.0.2"]


class NameServer(socketserver.BaseRequestHandler):
    """Answers any question with every replica's address, as Docker's DNS does for a service."""

    def handle(self):
        question, listener = self.request
        header = question[:2] + struct.pack(">5H", 0x8180, 1, len(ADDRESSES), 0, 0)
        records = [struct.pack(">3HIH", 0xC00C, 1, 1, 60, 4) + socket.inet_aton(ip) for ip in ADDRESSES]
        listener.sendto(header + question[12:] + b"".join(records), self.client_address)


class Proxy(Endpoint, Process):
    def __init__(self, folder, name_server_port, service_port):
        Endpoint.__init__(self, free_port())
        file = folder / "nginx.conf"
        Process.__init__(
            self, folder, [program("nginx"), "-c", file, "-g", "daemon off; master_process off;"]
        )
        configuration = (Path(__file__).parents[2] / "docker/nginx.conf").read_text()
        for in_compose, here in {
            " /tmp/": f" {folder}/",
            "127.0.0.11": f"127.0.0.1:{name_server_port}",
            "listen 8080": f"listen 127.0.0.1:{self.port}",
            "api:8000": f"api:{service_port}",
        }.items():
            assert in_compose in configuration
            configuration = configuration.replace(in_compose, here)
        file.write_text(configuration)


def test_replicas_act_as_one_service(tmp_path):
    with ExitStack() as stack:
        names = stack.enter_context(socketserver.UDPServer(("127.0.0.1", 0), NameServer))
        threading.Thread(target=names.serve_forever, daemon=True).start()
        stack.callback(names.shutdown)
        port = free_port()
        proxy = Proxy(tmp_path / "proxy", names.server_address[1], port)
        nodes = stack.enter_context(redis_cluster(tmp_path))
        replicas = [Server(tmp_path / ip, host=ip, port=port, redis_url=nodes[0].url) for ip in ADDRESSES]
        for replica in replicas:
            stack.push(replica.launch())
        first, second = (replica.start() for replica in replicas)
        stack.enter_context(proxy)
        stack.callback(proxy.client.close)

        meshes = [upload(first, sheet(10, seed)) for seed in range(16)]
        assert all(node.client.dbsize() for node in nodes)
        assert listed(second) == sorted(meshes)
        assert [field(second, mesh) for mesh in meshes] == [field(first, mesh) for mesh in meshes]
        assert second.metric("graphwalks_table_cache_total", result="miss") == 0
        for mesh in meshes:
            second.client.delete(f"/meshes/{mesh}")
            refusal(first.client.get(f"/distances/{mesh}?source=0"), 404, "mesh_not_found")
        assert not any(node.client.dbsize() for node in nodes)

        mesh = upload(proxy, sheet(160))  # Larger than the body that nginx allows by default.
        for _ in range(30):
            assert proxy.client.get(f"/samples/{mesh}?count=1").status_code == 200
        assert all(
            replica.metric("graphwalks_request_seconds_count", route="/samples/{id}") for replica in replicas
        )
        refusal(proxy.client.get("/meshes", headers={"Host": "rebound.example"}), 403, "forbidden_host")

        # The service answers these before it has read them, and nginx may then close the connection.
        headers = {"Origin": "http://other.example", "Connection": "close"}
        for _ in range(15):
            refused = proxy.client.post("/meshes", content=bytes(4 << 20), headers=headers)
            refusal(refused, 403, "forbidden_host")

        first.kill()
        assert {send_shape(proxy, sheet(5, seed)).status_code for seed in range(8)} == {201}
        nodes[1].kill()
        refusal(proxy.client.get("/meshes"), 503, "store_unavailable")
        nodes[1].start()
        wait_for(lambda: proxy.client.get("/meshes").status_code == 200)
        second.kill()
        refusal(proxy.client.get("/meshes"), 503, "not_ready")
