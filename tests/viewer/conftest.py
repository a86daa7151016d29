import pytest
from playwright.sync_api import expect, sync_playwright

from tests.servers import Server, program
from tests.viewer.screen import Screen

# Generous, because WebGL runs in software here.
PATIENCE_MS = 120_000


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("viewer"), device="cpu", sample=True) as server:
        yield server


@pytest.fixture
def visit(browser):
    """Opens a page. Afterwards it must have had no script error, and have asked no other host."""
    context = browser.new_context(viewport={"width": 1100, "height": 760})
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    context.set_default_timeout(PATIENCE_MS)
    faults = []

    def visit(server, path="/"):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on(
            "console",
            lambda line: line.type == "error" and "status of 4" not in line.text and faults.append(line),
        )
        page.on("request", lambda sent: sent.url.startswith(server.url) or faults.append(sent.url))
        page.goto(server.url + path)
        return Screen(page)

    yield visit
    context.close()
    assert faults == []
