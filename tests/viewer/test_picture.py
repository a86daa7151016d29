import re

import numpy as np
import pytest
from playwright.sync_api import expect

from graphwalks.formats import write_ply
from tests.cli.sheet import FACES, LONE, VERTICES, along_edges
from tests.viewer.screen import AMBER, at, coloured, matching
from tests.viewer.shapes import PLATE, store

PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}


def test_the_value_under_the_pointer_is_shown(show, sheet):
    screen = show(sheet, "tab=distance&source=0")
    screen.page.mouse.move(*screen.spot(4, 4))
    expect(screen["#readout"]).to_have_text("Distance at vertex 405.65685")
    screen.page.mouse.move(*screen.spot(2.5, 5.4))
    expect(screen["#readout"]).to_have_text(re.compile(r"Distance5\.9\d+"))
    screen.page.mouse.move(*screen.spot(4, 9))
    expect(screen["#readout"]).to_be_hidden()


@pytest.mark.parametrize("eye", ["0,0,3.4", "2.4,-1.5,2"], ids=["face-on", "aslant"])
def test_a_colour_has_the_value_that_the_legend_gives_it(visit, server, sheet, eye):
    screen = visit(server, f"/#{sheet}?source=0&hide=surface&hide=edges&hide=walk&view={eye},0,0,0")
    expect(screen["#legend"]).to_be_visible()
    bar, end = screen["#bar"].bounding_box(), np.hypot(8, 8)
    ramp = screen.screenshot(clip=bar)[7]
    picture = screen.picture()
    for distance in 1.25, 3.75, 6.25, 8.75:
        screen.type("target", f"{distance / 2**0.5}, {distance / 2**0.5}, 0")
        colour = at(picture, screen.marker_spot("target"))
        reading = np.linalg.norm(ramp - colour, axis=1).argmin() / len(ramp) * end
        assert reading == pytest.approx(distance, abs=0.04 * end)


def test_the_legend_has_a_tick_at_each_isoline_and_its_own_ground(show, sheet):
    screen = show(sheet, "tab=distance&source=0&view=")
    expect(screen["#legend-caption"]).to_have_text("Distance, with an isoline every 0.5")
    bar, end = screen["#bar"].bounding_box(), np.hypot(8, 8)
    boxes = [tick.bounding_box() for tick in screen["#ticks path"].all()]
    ticks = [(box["x"] + box["width"] / 2 - bar["x"]) / bar["width"] * end for box in boxes]
    assert np.allclose(ticks, np.arange(0, end, 0.5), atol=0.03)
    labels = screen["#ticks text"].all_text_contents()
    assert (
        [float(label) for label in labels if label] == [rank / 2 for rank, t in enumerate(labels) if t] != []
    )

    brightness = screen.picture().sum(axis=2)
    for isoline in 2, 2.5, 6:
        on, beside = (screen.spot(0.6 * value, 0.8 * value) for value in (isoline, isoline + 0.25))
        darkest = min(at(brightness, np.add(on, (dx, 0))) for dx in (-1, 0, 1))
        assert darkest < 0.85 * at(brightness, beside)
    assert not coloured(screen.screenshot(clip={**bar, "y": bar["y"] - 5, "height": 4})).any()


def test_a_field_counts_what_it_cannot_reach_and_its_request_can_be_pasted(show, sheet, tmp_path):
    screen = show(sheet, "tab=distance&metric=edges&source=8")
    finding = "The furthest vertex is 16 away. 1 vertex cannot be reached."
    expect(screen["#finding"]).to_have_text(finding)
    screen.run_copied("Distance field", tmp_path)
    assert np.allclose(np.load(tmp_path / "distances.npy"), along_edges(8))


def test_the_radius_is_typed_as_people_do_or_dragged(show, sheet):
    screen = show(sheet, "tab=neighborhood&metric=edges&source=40&radius=1")
    mistakes = {"5 mm": "Leave out “mm”", "1,200": "Write 1200 or 1.200", "-1": "above 0", "far": "above 0"}
    for text, words in mistakes.items():
        screen.type("radius", text)
        expect(screen["#radius-note"]).to_contain_text(words)
        expect(screen["#finding"]).to_be_empty()
    for _ in range(2):
        screen.type("radius", "")
        expect(screen.field("radius")).to_have_value("1.6")
    screen.type("radius", "1,2")
    expect(screen["#finding"]).to_have_text("5 vertices within the radius.")
    before = coloured(screen.picture()).sum()

    box = screen.field("reach").bounding_box()
    screen.drag(*[(box["x"] + share * box["width"], box["y"] + 8) for share in (0.4, 0.5, 0.65)])
    inside = np.sum(along_edges(40) <= screen.numbers("radius")[0])
    expect(screen["#finding"]).to_have_text(f"{inside} vertices within the radius.")
    assert coloured(screen.picture()).sum() > 2 * before > 0
    screen.page.go_back()
    expect(screen.field("radius")).to_have_value("1,2")


def test_a_part_with_large_faces_is_flat_and_can_be_measured(show, server):
    screen = show(store(server, "plate.ply", PLATE))
    (left, top), (right, bottom) = np.round([screen.spot(0.3, 7.7), screen.spot(7.7, 0.3)]).astype(int)
    assert np.ptp(screen.picture()[top:bottom, left:right], axis=(0, 1)).max() <= 1

    screen.type("source", "1, 2, 0")
    screen.type("target", "7, 3, 0")
    assert screen.length("edges") == pytest.approx(np.hypot(1, 2) + 8 + np.hypot(1, 3), rel=1e-5)
    expect(screen.route("edges", ".excess")).to_contain_text("+120")
    screen.route("surface", "label").click()
    rows, columns = np.nonzero(matching(screen.picture(), AMBER))
    for key in "source", "target":
        x, y = screen.marker_spot(key)
        assert np.hypot(columns - x, rows - y).min() < 3

    screen.type("source", "3, 4, 0")
    screen.choose("Neighbourhood")
    screen.type("radius", "1.5")
    expect(screen["#finding"]).to_contain_text("holds no vertex")
    rows, columns = np.nonzero(coloured(screen.picture()))
    (x, y), unit = screen.marker_spot("source"), screen.spot(1, 0)[0] - screen.spot(0, 0)[0]
    assert np.hypot(columns - x, rows - y).max() == pytest.approx(1.5 * unit, rel=0.04)
    assert len(rows) == pytest.approx(np.pi * (1.5 * unit) ** 2, rel=0.1)

    expect(screen.marker("source")).to_have_css("opacity", "1")
    screen.drag((410, 240), (650, 240))
    expect(screen.marker("source")).to_have_css("opacity", "0.35")
    assert not coloured(screen.picture()).any()


def test_a_stray_vertex_does_not_shrink_the_shape(visit, server):
    vertices = np.vstack([VERTICES[:LONE], [3e6, 0, -1e6]])
    kinds = {"unused": FACES, "spike": np.vstack([FACES, [8, 17, LONE]]), "cloud": FACES[:0]}
    screen = visit(server, "/#")
    for name, faces in kinds.items():
        screen.page.goto(f"{server.url}/#{store(server, f'{name}.ply', write_ply(vertices, faces))}?source=0")
        expect(screen["#choose"]).to_have_text(f"{name}.ply")
        screen.type("target", "80")
        assert 250 < np.hypot(*np.subtract(screen.marker_spot("source"), screen.marker_spot("target"))) < 600
        assert (screen.picture().max(axis=2) > 110).sum() > 20_000
    expect(screen["#summary"]).to_contain_text("1 point far out of view")


def test_a_phone_keeps_the_answer_in_sight(show, sheet):
    screen = show(sheet, **PHONE)
    for spot in (1, 4), (7, 4):
        screen.page.touchscreen.tap(*screen.spot(*spot))
    expect(screen["#headline output"]).to_have_text("6")
    expect(screen["#headline"]).to_be_in_viewport(ratio=1)
    expect(screen["#legend"]).to_be_in_viewport(ratio=1)
    assert screen.page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    finger = dict(zip("xy", screen.spot(1, 7), strict=True))
    session = screen.page.context.new_cdp_session(screen.page)
    session.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [finger]})
    expect(screen["#readout output"]).to_have_text("3")
