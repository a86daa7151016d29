"""The clients of the soak. Each action makes its requests, and returns a status and whether all was right."""

import io
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from benchmarks.http_harness import Connection, FoldedSheet
from graphwalks import Surface
from graphwalks.formats import write_ply

NPY, NPZ = "application/x-npy", "application/x-npz"
TOLERANCES = {"auto": 0.02, "search": 0.02, "exact": 1e-9, "estimate": 0.06}
"""The worst relative errors expected of the methods."""
LONGEST_STALL = 75
"""Seconds; past the server's default patience."""

Outcome = tuple[int, bool]


@dataclass
class User:
    connection: Connection
    sheet: FoldedSheet
    mesh_id: str
    random: np.random.Generator
    until: float

    def some(self, *shape: int) -> Any:
        return self.random.integers(len(self.sheet.vertices), size=shape)

    def post(self, route: str, body: dict[str, Any], accept: str = "*/*") -> tuple[int, bytes]:
        content = orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY)
        return self.connection.call("POST", route.format(self.mesh_id), content, Accept=accept)

    def is_right(self, found: Any, sources: Any, targets: Any, method: str = "auto") -> bool:
        return bool(np.allclose(found, self.sheet.truth(sources, targets), TOLERANCES[method], 1e-9))

    def bare_request(self, route: str, body: bytes, size: int, media_type: str) -> socket.socket:
        head = f"POST {route} HTTP/1.1\r\nHost: localhost\r\nAccept: {NPY}\r\n"
        head += f"Content-Type: {media_type}\r\nContent-Length: {size}\r\n\r\n"
        connection = socket.create_connection((self.connection.host, self.connection.port), timeout=600)
        connection.sendall(head.encode() + body)
        return connection

    def linger(self, most: float) -> None:
        time.sleep(max(min(self.random.uniform(0, most), self.until - time.monotonic()), 0))


def _load(data: bytes) -> Any:
    return np.load(io.BytesIO(data))


def paths(user: User, count: int) -> Outcome:
    pairs = user.some(count, 2)
    status, data = user.post("/paths", {"mesh_id": user.mesh_id, "pairs": pairs})
    return status, status != 200 or user.is_right(
        [p["length"] for p in orjson.loads(data)["paths"]], *pairs.T
    )


def field(user: User, method: str) -> Outcome:
    source = int(user.some())
    url = f"/distances/{user.mesh_id}?source={source}&method={method}"
    status, data = user.connection.call("GET", url, Accept=NPY)
    return status, status != 200 or user.is_right(_load(data), source, slice(None), method)


def neighborhood(user: User) -> Outcome:
    source = int(user.some())
    status, data = user.connection.call("GET", f"/neighborhoods/{user.mesh_id}?source={source}&k=50")
    found = orjson.loads(data)
    return status, status != 200 or user.is_right(found["distances"], source, found["vertices"])


def pairs(user: User, count: int, method: str) -> Outcome:
    asked = user.some(count, 2)
    np.save(file := io.BytesIO(), asked)
    url = f"/distances/{user.mesh_id}/pairs?method={method}"
    status, data = user.connection.call("POST", url, file.getvalue(), Accept=NPY)
    if status != 200 or method != "estimate":
        return status, status != 200 or user.is_right(_load(data), *asked.T, method)
    # About one estimate in ten million is further off by itself, and must then be the library's own.
    found = _load(data)
    far = ~np.isclose(found, user.sheet.truth(*asked.T), TOLERANCES[method], 1e-9)
    if not far.any():
        return status, True
    own = Surface(user.sheet.vertices, user.sheet.faces).pair_distances(asked[far], method="estimate")
    return status, np.array_equal(found[far], own)


def matrix(user: User, height: int, width: int) -> Outcome:
    sources, targets = user.some(height), user.some(width)
    status, data = user.post(
        "/distances/{}", {"sources": sources, "targets": targets, "dtype": "float32"}, NPY
    )
    rows = user.random.integers(height, size=20)
    return status, status != 200 or user.is_right(_load(data)[rows], sources[rows, None], targets)


def nearest_points(user: User) -> Outcome:
    sources, targets = user.some(1500), user.some(1500)
    places = {"sources": user.sheet.vertices[sources], "targets": user.sheet.vertices[targets]}
    status, data = user.post("/distances/{}", {**places, "nearest": True}, NPZ)
    return status, status != 200 or user.is_right(
        _load(data)["distances"], sources[_load(data)["nearest_source"]], targets
    )


def searchlights(user: User) -> Outcome:
    status, data = user.post("/neighborhoods/{}", {"radius": 6}, NPZ)
    if status != 200:
        return status, True
    found, source = _load(data), int(user.some())
    row = slice(*found["indptr"][source : source + 2])
    return status, user.is_right(found["data"][row], source, found["indices"][row])


def oversized_radius(user: User) -> Outcome:
    status, _ = user.post("/neighborhoods/{}", {"radius": 1000}, NPZ)
    return status, status != 200


def upload(user: User) -> Outcome:
    """Others upload and delete the same few shapes meanwhile, so 404 is a right answer too."""
    sheet = FoldedSheet(int(user.random.choice([30, 60, 120, 240])), int(user.random.integers(3)))
    head = b'--B\r\nContent-Disposition: form-data; name="file"; filename="sheet.ply"\r\n\r\n'
    form = head + write_ply(sheet.vertices, sheet.faces) + b"\r\n--B--\r\n"
    status, data = user.connection.call(
        "POST", "/meshes", form, Content_Type="multipart/form-data; boundary=B"
    )
    if status >= 300:
        return status, True
    other = User(user.connection, sheet, orjson.loads(data)["id"], user.random, user.until)
    outcome = field(other, "auto")
    if user.random.random() < 0.5:
        user.connection.call("DELETE", f"/meshes/{other.mesh_id}")
    return outcome


def unread_matrix(user: User, most_seconds: float) -> Outcome:
    """288 MB, of which the client reads nothing before it leaves."""
    body = orjson.dumps({"sources": user.some(6000).tolist()})
    with user.bare_request(f"/distances/{user.mesh_id}", body, len(body), "application/json"):
        user.linger(most_seconds)
    return 0, True


def unfinished_upload(user: User) -> Outcome:
    with user.bare_request("/meshes", b'{"vertices": [' + b"[0,0,0]," * 500_000, 10**7, "application/json"):
        user.linger(LONGEST_STALL)
    return 0, True


Actions = dict[str, Callable[[User], Outcome]]

SMALL: Actions = {
    "one path": lambda user: paths(user, 1),
    "20 pairs": lambda user: pairs(user, 20, "auto"),
    "100 estimates": lambda user: pairs(user, 100, "estimate"),
    "field": lambda user: field(user, "auto"),
    "neighbourhood": neighborhood,
}
LARGE: Actions = {
    "wide matrix": lambda user: matrix(user, 1000, 30_000),
    "tall matrix": lambda user: matrix(user, 30_000, 300),
    "2,000 paths": lambda user: paths(user, 2000),
    "exact field": lambda user: field(user, "exact"),
    "20 exact pairs": lambda user: pairs(user, 20, "exact"),
    "500,000 estimates": lambda user: pairs(user, 500_000, "estimate"),
    "nearest among points": nearest_points,
    "every neighbourhood": searchlights,
    "oversized radius": oversized_radius,
}
UPLOADS: Actions = {"upload, field, delete": upload}
RUDE: Actions = {
    "stalls in a matrix": lambda user: unread_matrix(user, LONGEST_STALL),
    "vanishes from a matrix": lambda user: unread_matrix(user, 2),
    "stalls in an upload": unfinished_upload,
}
