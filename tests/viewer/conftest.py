import pytest
from playwright.sync_api import expect, sync_playwright

from tests.servers import Server, program
from tests.viewer.screen import FACE_ON, Screen
from tests.viewer.shapes import SHEET, store

# Generous, because WebGL runs in software here.
PATIENCE_MS = 120_000
WINDOW = {"width": 800, "height": 480}


@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])


@pytest.fixture(scope="package")
def server(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("viewer"), device="cpu") as server:
        yield server


@pytest.fixture(scope="package")
def desktop(browser):
    """Shared, because a new context costs as much as a short test. The viewer keeps nothing beyond a tab."""
    return browser.new_context(viewport=WINDOW, permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def visit(browser, desktop):
    """Opens a page. Afterwards it must have had no script error, and have asked no other host."""
    pages, faults = [], []

    def note(line):
        if line.type == "error" and not line.text.startswith("Failed to load resource"):
            faults.append(line.text)

    def visit(server, path="/", before=None, **device):
        page = browser.new_page(**device) if device else desktop.new_page()
        pages.append(page)
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", faults.append)
        page.on("console", note)
        page.on("request", lambda sent: sent.url.startswith(server.url) or faults.append(sent.url))
        page.on("response", lambda answer: answer.status == 500 and faults.append(answer.url))
        if before:
            before(page)
        page.goto(server.url + path)
        return Screen(page)

    yield visit
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture
def show(visit, server):
    """Opens the viewer on a stored shape, seen from the front, with `query` in its address."""

    def show(mesh_id, query="", **options):
        screen = visit(server, f"/#{mesh_id}?view={FACE_ON}&{query}", **options)
        expect(screen["#query"]).to_be_visible()
        screen.settle()
        return screen

    return show


@pytest.fixture
def sheet(server):
    return store(server, "sheet.ply", SHEET)
