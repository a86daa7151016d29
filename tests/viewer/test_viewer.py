import json
import os
import subprocess

import numpy as np
import pytest
from playwright.sync_api import expect

from graphwalks.formats import write_ply
from tests.cli.sheet import FACES, LONE, VERTICES, along_edges
from tests.servers import Server

SHEET = write_ply(VERTICES, FACES)
UTM = np.array([512_000.0, 5_403_000.0, 300.0])
WHITE, AMBER = (255, 255, 255), (255, 176, 46)


@pytest.fixture
def screen(visit, server):
    screen = visit(server)
    expect(screen["#query"]).to_be_visible()
    screen.settle()
    return screen


def clicked(screen, field, vertices):
    numbers = screen.numbers(field)
    return np.array(numbers) if len(numbers) == 3 else vertices[int(numbers[0])]


def run_copied(screen, title, folder, **variables):
    screen[".request"].filter(has_text=title).get_by_role("button").click()
    expect(screen[".request"].filter(has_text=title).get_by_role("button")).to_have_text("Copied")
    line = screen.page.evaluate("navigator.clipboard.readText()")
    environment = {**os.environ, "no_proxy": "*", **variables}
    return subprocess.run(
        ["sh", "-c", line], cwd=folder, env=environment, capture_output=True, check=True
    ).stdout


@pytest.mark.parametrize("offset", [0, UTM], ids=["origin", "survey"])
def test_two_clicks_draw_the_straight_path_on_a_sheet(screen, tmp_path, offset):
    vertices = VERTICES[:LONE] / 10 + offset
    (tmp_path / "sheet.ply").write_bytes(write_ply(vertices, FACES))
    with screen.page.expect_file_chooser() as chooser:
        screen["#open"].click()
    chooser.value.set_files(tmp_path / "sheet.ply")
    expect(screen["#summary"]).to_have_text("81 vertices · 128 faces · 1 piece")
    assert screen.pixels_of(WHITE) == 0

    places = screen.click(-170, -60), screen.click(150, 70)
    assert np.allclose([screen.marker("source"), screen.marker("target")], places, atol=11)
    gap = np.linalg.norm(clicked(screen, "source", vertices) - clicked(screen, "target", vertices))
    assert screen.length("surface") == pytest.approx(gap, rel=1e-5)
    assert screen.length("walk") >= screen.length("edges") > gap
    assert screen.pixels_of(WHITE) > 600
    assert json.loads(run_copied(screen, "Surface path", tmp_path))["paths"][0]["length"] == pytest.approx(
        gap
    )

    assert screen.pixels_of(AMBER) > 300
    screen["#route-edges"].click()
    screen.settle()
    assert screen.pixels_of(AMBER) == 0
    expect(screen[".request"]).to_have_count(3)


def test_dragging_orbits_and_picks_nothing(screen):
    before = screen.pixels()
    screen.canvas.drag_to(screen.canvas, target_position={"x": 480, "y": 420})
    screen.settle()
    assert (screen.pixels() != before).any(axis=2).mean() > 0.05
    expect(screen["[name=source]"]).to_have_value("")


def test_a_field_is_coloured_and_its_request_can_be_pasted(screen, tmp_path):
    screen.drop("sheet.ply", SHEET)
    assert screen.coloured_pixels() == 0
    screen.choose("Distance")
    screen["[name=metric]"].select_option("edges")
    screen.type("source", "8")
    expect(screen["#finding"]).to_have_text(
        "The furthest vertex is 16 away. 1 vertex, in grey, cannot be reached."
    )
    expect(screen["#legend .ticks span"]).to_have_text(["0", "8", "16"])
    assert screen.coloured_pixels() > 50_000
    run_copied(screen, "Distance field", tmp_path)
    assert np.allclose(np.load(tmp_path / "distances.npy"), along_edges(8))


def test_dragging_the_radius_grows_the_neighbourhood(screen):
    screen.drop("sheet.ply", SHEET)
    screen.choose("Neighbourhood")
    screen["[name=metric]"].select_option("edges")
    screen.type("source", "40")
    screen.type("radius", "1.2")
    expect(screen["#finding"]).to_have_text("5 vertices within the radius.")
    before = screen.coloured_pixels()

    box = screen["[name=reach]"].bounding_box()
    screen["[name=reach]"].hover(position={"x": 0.3 * box["width"], "y": box["height"] / 2})
    screen.page.mouse.down()
    screen.page.mouse.move(box["x"] + 0.55 * box["width"], box["y"], steps=6)
    screen.page.mouse.up()
    screen.settle()
    inside = np.sum(along_edges(40) <= screen.numbers("radius")[0])
    expect(screen["#finding"]).to_have_text(f"{inside} vertices within the radius.")
    assert screen.coloured_pixels() > 2 * before > 0


def test_clicks_on_a_cloud_take_the_near_side(screen):
    rank = np.arange(3000) + 0.5
    height, turn = 1 - rank / 1500, rank * np.pi * (3 - np.sqrt(5))
    ball = np.column_stack(
        [np.sqrt(1 - height**2) * np.cos(turn), height, np.sqrt(1 - height**2) * np.sin(turn)]
    )
    screen.drop("ball.ply", write_ply(ball, FACES[:0]))
    expect(screen["#route-surface"]).to_have_count(0)
    screen.click(-150, 0)
    screen.click(120, 90)
    source, target = clicked(screen, "source", ball), clicked(screen, "target", ball)
    assert min(source[2], target[2]) > 0
    assert screen.length("edges") == pytest.approx(np.arccos(source @ target), rel=0.08)
    assert screen.pixels_of(AMBER) > 300


def test_mistakes_are_said_plainly_and_names_stay_text(screen):
    name = "<img src=x onerror=alert(1)>.ply"
    screen.drop(name, SHEET[:400])
    expect(screen["#error"]).to_contain_text(f"Could not open {name}: ")
    screen.drop(name, write_ply(VERTICES * 2, FACES))
    expect(screen["#error"]).to_be_hidden()
    expect(screen["#shapes option:checked"]).to_have_text(name)
    screen.type("source", "82")
    expect(screen["#error"]).to_contain_text("from 0 to 81")
    screen.type("source", "0")
    screen.type("target", str(LONE))
    expect(screen["#route-surface .length"]).to_have_text("unreachable")


def test_a_stored_shape_opens_from_the_list_and_after_a_reload(visit, server):
    record = server.client.post(
        "/meshes", files={"file": ("strip.ply", write_ply(VERTICES, FACES[:16]))}
    ).json()
    screen = visit(server)
    screen["#shapes"].select_option(label="strip.ply")
    expect(screen["#summary"]).to_contain_text("16 faces")
    assert screen.page.url.endswith(record["id"])
    screen.page.reload()
    expect(screen["#summary"]).to_contain_text("16 faces")


def test_the_key_is_asked_for_and_never_shown(visit, tmp_path):
    with Server(tmp_path, device="cpu", api_key="open-sesame") as server:
        screen = visit(server)
        for key, note in ("wrong", "Enter its"), ("open-sesame", "refused"):
            expect(screen["#key-note"]).to_contain_text(note)
            screen["[name=key]"].fill(key)
            screen["[name=key]"].press("Enter")
        expect(screen["#empty"]).to_be_visible()
        screen.drop("sheet.ply", SHEET)
        screen.type("source", "0")
        screen.type("target", "8")
        answer = run_copied(screen, "Edge path", tmp_path, GRAPHWALKS_API_KEY="open-sesame")
        assert json.loads(answer)["paths"][0]["length"] == pytest.approx(8)
        assert "open-sesame" not in screen.page.content()


def test_the_api_reference_sends_a_request(visit, server):
    screen = visit(server, "/docs")
    screen.page.get_by_text("/healthz").click()
    screen.page.get_by_role("button", name="Try it out").click()
    screen.page.get_by_role("button", name="Execute").click()
    expect(screen[".live-responses-table"]).to_contain_text("alive")
