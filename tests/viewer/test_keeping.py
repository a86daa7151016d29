import re

import numpy as np
import pytest
from playwright.sync_api import expect
from skimage.io import imread

from tests.cli.sheet import VERTICES, along_edges
from tests.viewer.screen import FACE_ON, WHITE, coloured, matching
from tests.viewer.shapes import PLATE, store


def test_a_link_restores_the_measurement_and_the_view(show, visit, server, sheet):
    screen = show(sheet, "source=40")
    screen.choose("Neighbourhood")
    screen.field("metric").select_option("edges")
    screen.type("radius", "2.5")
    screen.button("Y is up").click()
    screen.drag((560, 240), (600, 290))
    expect(screen.page).to_have_url(re.compile("up=Z&view="))
    finding, picture = screen["#finding"].inner_text(), screen.picture()

    other = visit(server, screen.page.url.removeprefix(server.url))
    expect(other["#finding"]).to_have_text(finding)
    other.settle()
    expect(other.field("radius")).to_have_value("2.5")
    expect(other["#up"]).to_have_text("Z is up")
    assert coloured(picture).sum() > 3000
    assert (np.abs(other.picture() - picture).max(axis=2) > 8).mean() < 0.001


def test_back_and_forward_step_through_measurements_and_shapes(show, server, sheet):
    store(server, "plate.ply", PLATE)
    screen = show(sheet)
    for spot in (1, 1), (5, 1), (3, 3):
        screen.click(*spot)
    screen["#choose"].click()
    screen.page.get_by_role("button", name="plate.ply").click()
    expect(screen["#summary"]).to_contain_text("12 faces")
    screen.page.go_back()
    expect(screen.field("source")).to_have_value("30")
    screen.page.go_back()
    expect(screen.route("surface")).to_have_text("4")
    assert np.allclose(screen.marker_spot("target"), screen.spot(5, 1), atol=1)
    screen.page.reload()
    expect(screen.route("surface")).to_have_text("4")
    screen.page.go_forward()
    expect(screen.field("target")).to_have_value("")


def test_a_wrong_address_does_no_harm(show, server, sheet):
    screen = show(sheet, "source=0")
    screen.page.goto(f"{server.url}/#nonsense")
    expect(screen[".error"]).to_contain_text("no shape with the id nonsense")
    screen.click(4, 0.05)
    expect(screen.page).to_have_url(f"{server.url}/#{sheet}?source=0&target=4&view={FACE_ON}")
    expect(screen[".error"]).to_have_count(0)
    screen.page.goto(f"{server.url}/#{sheet}?tab=x&metric=y&method=z&up=W&view=1,2&source=0&target=3")
    expect(screen.route("surface")).to_have_text("3")


def test_the_path_field_patch_and_picture_are_downloaded(show, sheet):
    screen = show(sheet, "source=0&target=17&metric=edges&radius=2")
    path = screen.download("Path as OBJ")
    assert path.suggested_filename == "sheet-surface.obj"
    *points, line = (row.split()[1:] for row in path.path().read_text().splitlines())
    polyline = np.array(points, float)[np.array(line, int) - 1]
    assert np.linalg.norm(np.diff(polyline, axis=0), axis=1).sum() == pytest.approx(np.hypot(8, 1))

    picture = imread(screen.download("Save picture").path())[..., :3].astype(int)
    on_screen = screen.screenshot(clip=screen.canvas.bounding_box())
    assert picture.shape == on_screen.shape
    assert (np.abs(picture - on_screen).max(axis=2) <= 3)[coloured(on_screen)].mean() > 0.95
    assert matching(picture, WHITE).sum() > 300
    assert matching(picture, (255, 84, 112)).sum() > 50, "the target's marker"
    assert coloured(picture[-50:-45, -250:-50]).mean() > 0.9, "the legend"

    screen.choose("Distance")
    field = np.genfromtxt(screen.download("Field as CSV").path(), delimiter=",", names=True)
    assert np.allclose(field["distance"], along_edges(0))
    assert np.array_equal(np.column_stack([field[axis] for axis in "xyz"]), VERTICES)
    screen.choose("Neighbourhood")
    patch = np.genfromtxt(screen.download("Patch as CSV").path(), delimiter=",", names=True)
    assert sorted(patch["vertex"]) == np.flatnonzero(along_edges(0) <= 2).tolist()
    assert np.allclose(patch["distance"], along_edges(0)[patch["vertex"].astype(int)])
