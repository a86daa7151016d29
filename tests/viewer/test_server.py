"""The viewer when the server is slow, away, starting or locked."""

import json

import pytest
from playwright.sync_api import expect

from tests.servers import Server
from tests.viewer.screen import WHITE, coloured, matching
from tests.viewer.shapes import SHEET


def test_nothing_stale_is_shown_while_the_server_is_slow(show, sheet):
    screen = show(sheet, "source=0&target=8&metric=edges&radius=1")
    held = screen.hold(lambda url: "/distances/" in url or "/neighborhoods/" in url)
    screen.page.get_by_role("radio", name="Neighbourhood").click()
    expect(screen[".busy"]).to_have_text("Measuring", use_inner_text=True)
    expect(screen["#finding"]).to_be_empty()
    for stale in "#headline", "#legend", ".marker[data-key=target]":
        expect(screen[stale]).to_be_hidden()
    picture = screen.picture()
    assert not (coloured(picture) | matching(picture, WHITE)).any()
    preparing = {"status": "preparing", "stage": "edges-anchors", "progress": 0.5}
    screen.page.route(f"**/meshes/{sheet}", lambda route: route.fulfill(json=preparing))
    expect(screen[".busy"]).to_contain_text("Preparing the shape: edges anchors50%")
    screen.until(lambda: len(held) == 2)
    screen.release(held)
    expect(screen["#finding"]).to_have_text("3 vertices within the radius.")


def test_a_compiling_server_is_waited_for(visit, server, sheet):
    def compiling(page):
        page.route("**/readyz", lambda route: route.fulfill(status=503, json={"code": "not_ready"}))

    screen = visit(server, f"/#{sheet}", before=compiling)
    notice = screen[".notice"].filter(has_text="still compiling")
    expect(notice).to_be_visible()
    screen.page.unroute_all()
    expect(notice).to_have_count(0)


def test_a_question_is_asked_again_once_the_server_is_back(show, server, sheet):
    screen = show(sheet, "source=0")
    server.kill()
    try:
        screen.type("target", "8")
        expect(screen[".error"]).to_contain_text("did not answer")
        expect(screen.button("Try again")).to_be_visible()
    finally:
        server.start()
    screen.field("target").press("Enter")
    expect(screen.route("surface")).to_have_text("8")
    expect(screen[".error"]).to_have_count(0)


def test_the_key_is_asked_for_and_never_shown(visit, tmp_path):
    with Server(tmp_path, device="cpu", api_key="open-sesame") as server:
        screen = visit(server)
        screen.field("key").wait_for()
        screen.field("key").press("Escape")
        expect(screen[".error"]).to_contain_text("A key is needed")
        screen.button("Enter key").click()
        for key, note in ("wrong", "Enter its"), ("open-sesame", "refused"):
            expect(screen["#key-note"]).to_contain_text(note)
            screen.field("key").fill(key)
            screen.field("key").press("Enter")
        screen.settle()
        expect(screen[".error"]).to_have_count(0)
        with screen.page.expect_file_chooser() as chooser:
            screen["#open"].click()
        chooser.value.set_files({"name": "sheet.ply", "mimeType": "", "buffer": SHEET})
        screen.type("source", "0")
        screen.type("target", "8")
        answer = screen.run_copied("Edge path", tmp_path, GRAPHWALKS_API_KEY="open-sesame")
        assert json.loads(answer)["paths"][0]["length"] == pytest.approx(8)
        assert "open-sesame" not in screen.page.content() + screen.page.url


def test_a_browser_keeps_no_old_script(server):
    assert server.client.get("/static/viewer/main.js").headers["Cache-Control"] == "no-cache"
