import json

import numpy as np
import pytest
from playwright.sync_api import expect

from graphwalks.formats import write_ply
from tests.cli.sheet import FACES, LONE, VERTICES
from tests.viewer.screen import AMBER, WHITE, coloured, matching
from tests.viewer.shapes import ball, hourglass, store

NO_ANSWER = "\N{EN DASH}"
UTM = np.array([512_000.0, 5_403_000.0, 300.0])


def test_two_clicks_draw_the_straight_path_far_from_the_origin(show, server, tmp_path):
    screen = show(store(server, "survey.ply", write_ply(VERTICES / 10 + UTM, FACES)), "up=Y")
    screen.click(0.6, 1.3)
    screen.click(7.4, 5.6)
    source, target = screen.numbers("source"), screen.numbers("target")
    assert np.allclose(source - UTM, [0.06, 0.13, 0], atol=0.004)
    assert np.allclose(screen.marker_spot("target"), screen.spot(7.4, 5.6), atol=1.5)
    gap = np.linalg.norm(source - target)
    assert screen.length("surface") == pytest.approx(gap, rel=1e-5)
    assert screen.length("walk") >= screen.length("edges") > gap
    answer = json.loads(screen.run_copied("Surface path", tmp_path))
    assert answer["paths"][0]["length"] == pytest.approx(gap)
    picture = screen.picture()
    assert min(matching(picture, WHITE).sum(), matching(picture, AMBER).sum()) > 200

    screen.route("edges").click()
    assert screen.page.evaluate("String(getSelection())") == screen.route("edges").inner_text() != NO_ANSWER
    screen.route("edges", "label").click()
    assert not matching(screen.picture(), AMBER).any()
    expect(screen[".request"]).to_have_count(3)
    screen.button("Y is up").click()
    screen.page.goto(screen.page.url.partition("?")[0])
    expect(screen["#up"]).to_have_text("Z is up")


def test_no_gesture_loses_a_measurement(show, sheet):
    screen = show(sheet)
    screen.type("target", "8")
    screen.click(0, 0.05)
    expect(screen.route("surface")).to_have_text("8")

    screen.drag(screen.spot(4, 4), screen.spot(6, 5), screen.spot(4, 4))
    expect(screen.field("source")).to_have_value("0")
    expect(screen.route("surface")).to_have_text("8")

    for spot in (1.4, 4.5), (6.4, 4.5):
        screen.page.mouse.dblclick(*screen.spot(*spot))
    screen.settle()
    assert screen.length("surface") == pytest.approx(5, abs=0.05)


def test_a_point_off_the_surface_is_marked_where_it_lands(show, sheet):
    screen = show(sheet, "source=0")
    screen.type("target", "7.5, 6.25, 3")
    expect(screen["#target-note"]).to_have_text("Moved 3 to reach the surface.")
    assert np.allclose(screen.marker_spot("target"), screen.spot(7.5, 6.25), atol=1)
    screen.type("target", "7.5, 6.25, 3000")
    expect(screen["#target-note"]).to_contain_text("Check its units")
    expect(screen.marker("target")).to_have_count(0)


def test_a_wrong_location_marks_its_field_and_takes_the_next_click(show, sheet):
    screen = show(sheet, "source=0&target=8&hide=field")
    for text in "banana", "82", "-1", "1.5", "0x10", "1,200", "1 2 x":
        screen.type("source", text)
        expect(screen.field("source")).to_have_attribute("aria-invalid", "true")
        expect(screen["#source-note"]).to_contain_text("vertex number from 0 to 81")
    expect(screen[".marker"]).to_have_count(1)
    expect(screen.route("surface")).to_have_text(NO_ANSWER)
    screen.click(8, 3.95)
    expect(screen.route("surface")).to_have_text("4")
    expect(screen.field("source")).to_have_attribute("aria-invalid", "false")

    for text in (
        "5.5,0,0",
        "[5.5, 0, 0]",
        "5,5; 0; \N{MINUS SIGN}0",
        " 5,5 0,0 0 ",
        "5,5, 0, 0",
        "55e-1\t0\t0",
    ):
        screen.type("source", text)
        expect(screen.route("surface")).to_have_text("2.5")
    screen.type("source", str(LONE))
    expect(screen.route("surface")).to_have_text("unreachable")


def test_copy_takes_what_was_just_typed(show, sheet, tmp_path):
    screen = show(sheet, "source=0&target=8")
    screen.run_copied("Edge path", tmp_path)
    for target, length in ("5", 5), ("3.1, 0.05, 0", 3):
        screen.field("target").fill(target)
        answer = json.loads(screen.run_copied("Edge path", tmp_path))
        assert answer["paths"][0]["length"] == pytest.approx(length)


def test_a_path_visits_its_waypoints(show, sheet):
    screen = show(sheet, "source=0&target=8")
    screen.button("Add a waypoint").click()
    screen.click(4, 3)
    expect(screen.route("surface")).to_have_text("10")
    screen.page.keyboard.down("Shift")
    screen.click(7, 3)
    screen.page.keyboard.up("Shift")
    assert screen.length("surface") == pytest.approx(8 + np.hypot(1, 3), rel=1e-5)
    screen.button("Remove Via 1").click()
    screen.type("via-1", "4.3, 0.1, 0")
    assert screen.length("edges") == pytest.approx(8 + 2 * np.hypot(0.3, 0.1), rel=1e-5)


def test_the_exact_method_is_offered_across_faces(show, sheet, tmp_path):
    screen = show(sheet, "source=0&target=17")
    screen.field("method").select_option("exact")
    screen.settle()
    assert screen.length("surface") == pytest.approx(np.hypot(8, 1), rel=1e-5)
    expect(screen[".request"].filter(has_text="Surface path")).to_contain_text('"method":"exact"')
    screen.choose("Distance")
    screen.run_copied("Distance field", tmp_path)
    assert np.allclose(np.load(tmp_path / "distances.npy")[:LONE], np.hypot(*VERTICES[:LONE, :2].T), 1e-9)
    screen.field("metric").select_option("edges")
    expect(screen.field("method")).to_be_hidden()
    expect(screen["#finding"]).to_contain_text("11.3137")


def test_a_loop_is_pulled_taut_or_says_why_not(show, server):
    screen = show(store(server, "hourglass.ply", hourglass(24)), "tab=loop&loop=128&loop=136")
    screen.click(4, 5)
    assert screen.length("loop") == pytest.approx(48 * np.sin(np.pi / 24), rel=1e-5)
    assert matching(screen.picture(), WHITE).sum() > 200
    screen.button("Clear").click()
    for spot in (3.5, 3.5), (4.5, 3.5), (4, 4.5):
        screen.click(*spot)
    expect(screen["#finding"]).to_contain_text("loop")
    expect(screen["#headline output"]).to_have_text("none")


def test_costs_are_called_costs(show, server, sheet):
    variant = server.client.post(f"/meshes/{sheet}/variants", json={"cost": [3] * len(VERTICES)}).json()
    screen = show(variant["id"], "source=0&target=8")
    expect(screen["#summary"]).to_contain_text(f"variant of {sheet[:8]} with costs")
    expect(screen.route("edges")).to_have_text("cost 24")
    expect(screen.route("edges", ".about")).to_contain_text("its length is 8")
    screen.choose("Cost")
    screen.page.mouse.move(*screen.spot(2.2, 2.1))
    expect(screen["#readout"]).to_have_text("Cost at vertex 208.48528")
    assert "distance" not in screen["#query"].inner_text().lower()
    expect(screen["#legend-caption"]).to_contain_text("Cost, ")


def test_a_cloud_has_points_and_clicks_take_its_near_side(show, server):
    points = ball(1500)
    screen = show(store(server, "ball.ply", write_ply(points, FACES[:0])))
    screen.click(2, 4)
    screen.click(5.5, 2.5)
    source, target = (points[int(screen.numbers(name)[0])] for name in ("source", "target"))
    assert min(source[2], target[2]) > 0
    assert screen.length("edges") == pytest.approx(np.arccos(source @ target), rel=0.08)
    picture = screen.picture()
    assert matching(picture, AMBER).sum() > 100
    assert coloured(picture).sum() > 20_000
    expect(screen["#finding"]).to_contain_text("The furthest point")
    screen.choose("Neighbourhood")
    expect(screen["#finding"]).to_contain_text("points within the radius")
    screen.type("source", str(points[:, 2].argmin()))
    expect(screen.marker("source")).to_have_css("opacity", "0.35")
    assert "vert" not in screen["#query"].inner_text() + screen["#summary"].inner_text()
