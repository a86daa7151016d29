"""The viewer as its user handles it."""

import io

import numpy as np
from playwright.sync_api import expect
from skimage.io import imread

DROP = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.querySelector("main").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


class Screen:
    def __init__(self, page):
        self.page = page
        self.canvas = page.locator("canvas")

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def settle(self):
        expect(self["#status"]).to_be_hidden()
        expect(self["#query"]).not_to_have_attribute("aria-busy", "true")
        self.page.evaluate("new Promise(requestAnimationFrame)")

    def drop(self, name, content):
        self.page.evaluate(DROP, [name, list(content)])
        self.settle()

    def click(self, right, down):
        """Click this many pixels from the middle of the picture, and return that place on the page."""
        box = self.canvas.bounding_box()
        place = box["x"] + box["width"] / 2 + right, box["y"] + box["height"] / 2 + down
        self.page.mouse.click(*place)
        self.settle()
        return place

    def type(self, field, text):
        self[f"[name={field}]"].fill(text)
        self[f"[name={field}]"].press("Enter")
        self.settle()

    def choose(self, tab):
        self.page.get_by_role("radio", name=tab).click()
        self.settle()

    def numbers(self, field):
        return [float(word) for word in self[f"[name={field}]"].input_value().split(",")]

    def length(self, route):
        return float(self[f"#route-{route} .length"].inner_text())

    def marker(self, role):
        box = self[f"#marker-{role}"].bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def pixels(self):
        """The picture, without the controls along its top and bottom."""
        return imread(io.BytesIO(self.page.screenshot(clip=self.canvas.bounding_box())))[
            60:-70, :, :3
        ].astype(int)

    def pixels_of(self, colour):
        return int((np.abs(self.pixels() - colour).max(axis=2) <= 3).sum())

    def coloured_pixels(self):
        return int((np.ptp(self.pixels(), axis=2) > 40).sum())
