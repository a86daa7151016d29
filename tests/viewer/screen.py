"""The viewer as its user handles it."""

import io
import os
import subprocess

import numpy as np
from playwright.sync_api import expect
from skimage.io import imread

# An eye on the z axis, this many of the shape's radii from its centre.
EYE = 3.4
FACE_ON = f"0,0,{EYE},0,0,0"
HALF_FIELD = np.tan(np.radians(15))
WHITE, AMBER = (255, 255, 255), (255, 176, 46)

SHOW_OVERLAYS = """(visibility) => {
    for (const part of document.querySelectorAll("main > :not(canvas)")) part.style.visibility = visibility;
}"""


class Screen:
    def __init__(self, page):
        self.page = page
        self.canvas = page.locator("canvas")

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, name):
        return self[f"[name={name}]"]

    def settle(self):
        self[".notice.busy"].first.wait_for(state="detached")

    def drop(self, *paths):
        """Drag files or folders from the disk onto the picture."""
        session = self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            session.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": data})

    def spot(self, x, y):
        """Where on the page a place of the 8 by 8 sheet lies, when it is seen face on."""
        box = self.canvas.bounding_box()
        scale = box["height"] / 2 / (EYE * HALF_FIELD * np.hypot(4, 4))
        return box["x"] + box["width"] / 2 + (x - 4) * scale, box["y"] + box["height"] / 2 - (y - 4) * scale

    def click(self, x, y):
        self.page.mouse.click(*self.spot(x, y))
        self.settle()

    def drag(self, *spots):
        self.page.mouse.move(*spots[0])
        self.page.mouse.down()
        for spot in spots[1:]:
            self.page.mouse.move(*spot)
        self.page.mouse.up()

    def type(self, name, text):
        """Replace a field's text. Its first character is a real keystroke, and the rest is pasted."""
        self.field(name).clear()
        self.page.keyboard.type(text[:1])
        self.page.keyboard.insert_text(text[1:])
        self.page.keyboard.press("Enter")
        self.settle()

    def choose(self, tab):
        self.page.get_by_role("radio", name=tab).click()
        self.settle()

    def numbers(self, name):
        return np.array(self.field(name).input_value().split(","), float)

    def route(self, key, part=".length"):
        return self[f"#routes [data-key={key}] {part}"]

    def length(self, key):
        return float(self.route(key).inner_text())

    def marker(self, key):
        return self[f".marker[data-key={key}]"]

    def marker_spot(self, key):
        box = self.marker(key).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def run_copied(self, title, folder, **variables):
        """Copy a request, paste it into a shell, and return what it prints."""
        button = self[".request"].filter(has_text=title).get_by_role("button")
        button.click()
        expect(button).to_have_text("Copied")
        line = self.page.evaluate("navigator.clipboard.readText()")
        environment = {**os.environ, "no_proxy": "*", **variables}
        command = ["sh", "-c", line]
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True).stdout

    def download(self, button):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=button).click()
        return download.value

    def hold(self, pattern):
        """Keep matching requests from the server. Returns the list of their routes, which grows."""
        held = []
        self.page.route(pattern, lambda route: held.append(route))
        return held

    def release(self, held):
        while held:
            held.pop().continue_()
        self.page.unroute_all()

    def until(self, condition):
        """Wait, while the page's events are handled."""
        for _ in range(2400):
            if condition():
                return
            self.page.wait_for_timeout(50)
        raise AssertionError("still waiting")

    def screenshot(self, **options):
        self.page.evaluate("new Promise(requestAnimationFrame)")
        return imread(io.BytesIO(self.page.screenshot(**options)))[..., :3].astype(int)

    def picture(self):
        """The page's pixels, with the panel black and without what lies over the shape."""
        self.page.evaluate(SHOW_OVERLAYS, "hidden")
        pixels = self.screenshot()
        self.page.evaluate(SHOW_OVERLAYS, "")
        pixels[:, : round(self.canvas.bounding_box()["x"])] = 0
        return pixels


def matching(pixels, colour):
    return np.abs(pixels - colour).max(axis=2) <= 3


def coloured(pixels):
    return np.ptp(pixels, axis=2) > 40


def at(pixels, spot):
    return pixels[round(spot[1]), round(spot[0])]
