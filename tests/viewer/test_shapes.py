"""Uploading, listing and removing shapes."""

import json
import re

import laspy
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.cli.sheet import FACES, LONE, VERTICES
from tests.viewer.shapes import PLATE, SHEET, scaled_sheet, store, stored_names


def saved(folder, name, content):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content)
    return folder / name


def triangle_obj(size):
    return f"mtllib scan.mtl\nv 0 0 0\nv {size} 0 0\nv 0 {size} 0\nf 1 2 3\n".encode()


def test_the_list_is_whole_newest_first_and_searchable(visit, server):
    for size in range(1, 56):
        store(server, f"batch-{size}.obj", triangle_obj(100 + size))
    first, second = (store(server, "twin.ply", scaled_sheet(factor)) for factor in (11, 12))
    variant = server.client.post(f"/meshes/{first}/variants", json={"avoid": [0]}).json()["id"]

    screen = visit(server)
    expect(screen.page).to_have_url(f"{server.url}/#{variant}")
    screen.page.route(
        "**/meshes?*", lambda route: route.continue_(url=route.request.url.replace("limit=1000", "limit=20"))
    )
    screen["#choose"].click()
    total = len(stored_names(server))
    expect(screen["#tally"]).to_have_text(f"Showing 50 of {total} shapes.")
    rows = screen["#shapes .shape"]
    for row, words in zip(rows.all(), [f"variant of {first[:8]}", second[:8], first[:8]], strict=False):
        expect(row).to_contain_text(words)
    screen.button("Show more").click()
    expect(rows).to_have_count(total)
    screen["#search"].fill("BATCH-1.")
    expect(rows).to_have_count(1)
    rows.click()
    expect(screen["#choose"]).to_have_text("batch-1.obj")


def test_a_shape_is_removed_only_when_that_is_confirmed(show, server):
    screen = show(store(server, "doomed.ply", scaled_sheet(13)))
    screen["#choose"].click()
    row = screen["#shapes li"].filter(has_text="doomed.ply")
    for name in "Remove", "Keep", "Remove":
        row.get_by_role("button", name=name, exact=True).click()
    assert "doomed.ply" in stored_names(server)
    screen.button("Yes, remove").click()
    expect(row).to_have_count(0)
    expect(screen["#empty"]).to_be_visible()
    assert "doomed.ply" not in stored_names(server)


def test_an_upload_goes_on_while_another_shape_is_chosen(show, server, sheet, tmp_path):
    store(server, "plate.ply", PLATE)
    screen = show(sheet)
    held = screen.hold("**/meshes?wait=false")
    screen.drop(saved(tmp_path, "slow.ply", scaled_sheet(14)))
    screen.until(lambda: held)
    screen["#choose"].click()
    screen["#search"].fill("plate")
    screen.page.get_by_role("button", name="plate.ply").click()
    expect(screen["#choose"]).to_have_text("plate.ply")
    expect(screen[".busy"]).to_contain_text("slow.ply")
    screen.release(held)
    expect(screen[".news"]).to_contain_text("slow.ply is ready")
    expect(screen["#choose"]).to_have_text("plate.ply")
    screen.button("Open").click()
    expect(screen["#choose"]).to_have_text("slow.ply")


def test_preparation_shows_its_stage_and_can_be_cancelled(show, server, sheet, tmp_path):
    def stay_preparing(route):
        record = route.fetch().json() | {"status": "preparing", "stage": "surface-graph", "progress": 0.42}
        route.fulfill(json=record)

    screen = show(sheet)
    held = screen.hold("**/meshes?wait=false")
    screen.drop(saved(tmp_path, "unwanted.ply", scaled_sheet(15)))
    screen.until(lambda: held)
    screen.button("Cancel").click()
    screen.settle()
    screen.release(held)

    screen.page.route(
        re.compile(r"/meshes/\w+$"),
        lambda route: stay_preparing(route) if route.request.method == "GET" else route.continue_(),
    )
    screen.drop(tmp_path / "unwanted.ply")
    expect(screen[".busy"]).to_contain_text("Preparing unwanted.ply: surface graph42%")
    assert "unwanted.ply" in stored_names(server)
    screen.button("Cancel").click()
    screen.settle()
    assert "unwanted.ply" not in stored_names(server)
    expect(screen["#choose"]).to_have_text("sheet.ply")
    screen.page.unroute_all(behavior="ignoreErrors")


def test_every_dropped_file_opens_or_gives_its_reason(show, server, sheet, tmp_path):
    screen = show(sheet)
    markup = "<img src=x onerror=alert(1)>.ply"
    files = {
        "scan.obj": triangle_obj(7),
        "scan.mtl": b"newmtl a",
        "cut.ply": SHEET[:400],
        markup: scaled_sheet(16),
    }
    screen.drop(*(saved(tmp_path, name, content) for name, content in files.items()))
    expect(screen[".news"]).to_contain_text(["Left out scan.mtl", f"{markup} is ready"])
    expect(screen[".error"]).to_contain_text("Could not open cut.ply. ")
    expect(screen["#choose"]).to_have_text("scan.obj")

    inside = {
        "deep/er.obj": triangle_obj(8),
        "notes.pdf": b"%PDF",
        ".hidden.obj": b"",
        "z.OBJ": triangle_obj(9),
    }
    for name, content in inside.items():
        saved(tmp_path / "folder", name, content)
    screen.drop(tmp_path / "folder")
    expect(screen[".news"]).to_contain_text(["Left out notes.pdf", "z.OBJ is ready"])
    expect(screen["#choose"]).to_have_text("er.obj")
    expect(screen[".error"]).to_have_count(0)

    (tmp_path / "bare").mkdir()
    screen.drop(tmp_path / "bare")
    expect(screen[".error"]).to_contain_text("no shape in that folder")


def test_a_gltf_opens_with_its_buffer(show, sheet, tmp_path):
    corners = np.array([[0, 0, 0], [3, 0, 0], [0, 4, 0]], "<f4")
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": corners.nbytes}],
        "buffers": [{"uri": "my%20part.bin", "byteLength": corners.nbytes}],
    }
    screen = show(sheet)
    gltf = saved(tmp_path, "part.gltf", json.dumps(document).encode())
    screen.drop(gltf)
    expect(screen[".error"]).to_contain_text("Its data is in my part.bin")
    screen.drop(saved(tmp_path, "my part.bin", corners.tobytes()), gltf)
    expect(screen["#choose"]).to_have_text("part.gltf")
    screen.type("source", "1")
    screen.type("target", "2")
    expect(screen.route("surface")).to_have_text("5")


@pytest.fixture
def forest(tmp_path):
    """A scan of the sheet as ground, under a canopy."""
    scan = laspy.create(point_format=0)
    scan.header.scales = [0.001] * 3
    ground = VERTICES[:LONE] * 10
    scan.x, scan.y, scan.z = np.vstack([ground, ground * 0.9 + [4, 4, 6]]).T
    scan.classification = np.repeat([2, 5], LONE)
    scan.write(tmp_path / "forest.las")
    return tmp_path / "forest.las"


def test_a_scan_opens_as_terrain_or_as_some_classes(show, sheet, forest):
    screen = show(sheet)
    screen.drop(forest)
    screen.page.get_by_label("Only the ground").check()
    screen.page.get_by_label("terrain").check()
    screen.button("Open").click()
    expect(screen["#summary"]).to_contain_text(f"{2 * LONE} vertices · {len(FACES)} faces")
    screen.type("source", "0")
    screen.type("target", "80, 10")
    assert screen.length("surface") == pytest.approx(np.hypot(80, 10), rel=1e-5)

    screen.drop(forest)
    screen.page.get_by_label("These classes").check()
    screen.field("classes").fill("2, 9")
    screen.page.get_by_label("terrain").uncheck()
    screen.button("Open").click()
    expect(screen["#summary"]).to_contain_text("points")
    screen.click(4, 4)
    assert screen.numbers("source") < LONE, "the canopy is not drawn"
