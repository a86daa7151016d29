"""Requests that many tests make."""

import socket

import orjson

from graphwalks.formats import write_ply


def send_shape(server, shape, name="shape.ply", **parameters):
    return server.client.post("/meshes", files={"file": (name, write_ply(*shape))}, params=parameters)


def upload(server, shape, **parameters):
    return answer(send_shape(server, shape, **parameters))["id"]


def answer(response):
    assert response.is_success, response.text
    return response.json()


def field(server, mesh_id, source=0, **options):
    response = server.client.get(f"/distances/{mesh_id}", params={"source": source, **options})
    return answer(response)["distances"]


def listed(server):
    return [mesh["id"] for mesh in answer(server.client.get("/meshes?limit=1000"))["meshes"]]


def refusal(response, status, code):
    """Check that a response is this problem document, and return its detail."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    problem = response.json()
    assert (problem["status"], problem["code"]) == (status, code)
    return problem["detail"]


def open_request(server, path, body, headers=""):
    """POST over a bare connection, which the caller may leave open or drop. `body` is JSON or bytes."""
    if not isinstance(body, bytes):
        body = orjson.dumps(body)
        headers += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=120)
    connection.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n".encode() + body)
    return connection


def status_of(connection):
    with connection, connection.makefile("rb") as stream:
        return int(stream.readline().split()[1])
