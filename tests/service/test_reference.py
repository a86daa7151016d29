"""What is made from the OpenAPI schema: the page `/docs` in a browser, and a generated client."""

import io
import json
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from graphwalks import Surface
from graphwalks.app.http.application import ROUTES
from graphwalks.formats import write_ply
from tests.servers import program
from tests.service.calls import upload
from tests.service.shapes import edge_distances, sheet

SHAPE = sheet(5)
CLOUD = sheet(6)[0], np.empty((0, 3), int)
ARRAYS = {"pairs": np.array([[0, 1], [2, 24]]), "maps": np.zeros((25, 2)), "map": np.arange(25.0)}
"""By the end of a route, the body that is a `.npy` file, which no example can hold."""


@pytest.fixture(scope="module")
def page(server):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.set_default_timeout(120_000)
        page.goto(f"{server.url}/docs")
        yield page


def attached(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def execute(page, operation, mesh=None, file=None, media_type=None):
    """Press "Try it out" and "Execute", having changed nothing but the id and the file."""
    block = page.locator(f".opblock[id$='-{operation}']")
    block.locator(".opblock-summary-control").click()
    if media_type:
        block.locator(".body-param-content-type select").select_option(media_type)
    block.locator(".try-out__btn").first.wait_for()
    if not block.locator(".try-out__btn.cancel").count():
        block.locator(".try-out__btn").click()
    block.locator(".execute").wait_for()
    for box in block.locator("tr[data-param-name=id] input").all():
        box.fill(mesh)
    for box in block.locator("textarea").all():
        if "mesh_id" in (body := json.loads(box.input_value())):
            box.fill(json.dumps(body | {"mesh_id": mesh}))
    if file:
        block.locator("input[type=file]").set_input_files(file)
    page.wait_for_timeout(400 if mesh else 0)  # The page takes in a box's text a moment after the last key.
    with page.expect_response(lambda response: response.request.resource_type == "fetch") as answer:
        block.locator(".execute").click()
    answer.value.finished()
    block.locator(".opblock-summary-control").click()
    assert answer.value.ok, answer.value.text()
    return answer.value


@pytest.mark.parametrize(
    "route", [r for r in ROUTES if r.name != "upload_mesh"], ids=lambda route: route.name
)
def test_each_example_works_as_it_stands(server, page, route):
    file, mesh = None, upload(server, SHAPE)
    if (array := ARRAYS.get(route.path.rpartition("/")[2])) is not None:
        np.save(content := io.BytesIO(), array)
        file = attached("array.npy", content.getvalue())
    if route.path.startswith("/loops"):  # A loop needs something to go round.
        mesh = server.client.post(f"/meshes/{mesh}/variants", json={"avoid": [12]}).json()["id"]
    execute(page, route.name, mesh, file)


@pytest.mark.parametrize("shape", [sheet(4), CLOUD], ids=["mesh", "cloud"])
def test_the_form_as_it_stands_has_the_default_options(page, shape):
    record = execute(page, "upload_mesh", file=attached("shape.ply", write_ply(*shape))).json()
    assert (record["id"], record["name"]) == (Surface(*shape).id, "shape.ply")


def test_the_example_of_an_upload_in_json_works(server, page):
    page.goto(f"{server.url}/docs")  # Without the file that was chosen before.
    assert execute(page, "upload_mesh", media_type="application/json").json()["face_count"] == 1


def test_no_option_is_offered_twice(server):
    schema = server.client.get("/openapi.json").json()
    for operation in (operation for path in schema["paths"].values() for operation in path.values()):
        parameters = [parameter["name"] for parameter in operation.get("parameters", [])]
        for content in operation.get("requestBody", {}).get("content", {}).values():
            model = schema["components"]["schemas"].get(
                content["schema"].get("$ref", "").rpartition("/")[2], {}
            )
            names = [*parameters, *model.get("properties", [])]
            assert len(set(names)) == len(names)


def test_a_generated_client_does_the_main_job(server, tmp_path, monkeypatch):
    (tmp_path / "openapi.json").write_bytes(server.client.get("/openapi.json").content)
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    options = ["--path", "openapi.json", "--config", "config.json", "--meta", "none", "--output-path", "made"]
    subprocess.run([program("openapi-python-client"), "generate", *options], cwd=tmp_path, check=True)
    assert {route.name for route in ROUTES} <= {file.stem for file in tmp_path.glob("made/api/*/*.py")}
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    models, types = import_module("made.models"), import_module("made.types")
    vertices, faces = sheet(7)

    with import_module("made").Client(server.url, httpx_args={"trust_env": False}) as client:

        def call(operation, *arguments, **keywords):
            return import_module(f"made.api.{operation}").sync(*arguments, client=client, **keywords)

        file = types.File(io.BytesIO(write_ply(vertices, faces)), "sheet.ply")
        record = call("meshes.upload_mesh", body=models.MeshForm(file=file))
        assert record.id == Surface(vertices, faces).id
        in_json = models.MeshBody(vertices=vertices.tolist(), faces=faces.tolist())
        assert call("meshes.upload_mesh", body=in_json).id == record.id
        found = call(
            "queries.find_paths", body=models.PathsBody(mesh_id=record.id, source=0, target=[6, 0, 0])
        )
        assert found.paths[0].length == pytest.approx(6)
        field = call("queries.get_distances", record.id, source=[0]).distances
        np.testing.assert_allclose(field, np.linalg.norm(vertices, axis=1), rtol=0.02)
        body = models.DistancesBody.from_dict({"sources": [0, 9], "metric": "edges"})
        matrix = call("queries.post_distances", record.id, body=body).distances
        np.testing.assert_allclose(matrix, edge_distances(vertices, faces, [0, 9])[:, [0, 9]], rtol=1e-6)
        assert len(call("queries.get_neighborhood", record.id, source=3, k=4).vertices) == 4
        assert call("meshes.get_mesh", "0" * 32).code == "mesh_not_found"
