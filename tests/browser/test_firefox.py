"""What depends most on the browser, in Firefox: loading files, PNG, Copy and the explorer.

Playwright drives only its own build of Firefox. Selenium drives the one that people have.
"""

import base64
import io
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from selenium import webdriver
from selenium.common import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from evalstats.report.charts.pictures import picture
from evalstats.report.exhibits.catalogue import main_picture
from evalstats.ui.opening import sample
from tests.browser import driving
from tests.conftest import lacking
from tests.report.files import exported
from tests.synthetic import flips, tables, written

pytestmark = pytest.mark.browser

CLIPBOARD = """return navigator.clipboard.read()
    .then(([item]) => item.getType(arguments[0]))
    .then(async blob => (await blob.bytes()).toBase64())"""


class Firefox(webdriver.Firefox):
    def until(self, condition, message=""):
        redrawn = (NoSuchElementException, StaleElementReferenceException)
        wait = WebDriverWait(self, driving.PATIENCE, 0.1, redrawn)
        return wait.until(lambda _: condition(), message)

    def texts(self, selector):
        return [element.text for element in self.find_elements(By.CSS_SELECTOR, selector)]

    def showing(self, selector, text=""):
        """The first such element to have this text, once there is one."""

        def found():
            elements = self.find_elements(By.CSS_SELECTOR, selector)
            return next((element for element in elements if text in element.text), None)

        return self.until(found, f"No {selector} says “{text}”.")

    def settle(self):
        self.execute_script(f"return ({driving.AT_REST})()")

    def visit(self, address):
        self.get(address)
        self.showing(".st-key-plot-changes .textpoint text")
        self.settle()

    def drop(self, *paths):
        self.showing("input[type=file]").send_keys("\n".join(map(str, paths)))

    def clipboard(self, media_type):
        self.showing(".es-buttons", "Copied.")
        return base64.b64decode(self.execute_script(CLIPBOARD, media_type))


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def screen():
    """Headless Firefox keeps no picture on its clipboard. On Linux it gets a virtual screen."""
    if sys.platform != "linux":
        yield {}
        return
    if not shutil.which("Xvfb"):
        lacking("No Xvfb on the PATH. Install it.")
    with subprocess.Popen(["Xvfb", "-displayfd", "1"], stdout=subprocess.PIPE) as server:
        yield {"DISPLAY": f":{int(server.stdout.readline())}", "MOZ_ENABLE_WAYLAND": "0"}
        server.terminate()


@pytest.fixture(scope="module")
def firefox(downloads, screen):
    # Without the driver's path, Selenium would download one, and report its use.
    if not (driver := shutil.which("geckodriver")):
        lacking("No geckodriver on the PATH. Install it, and Firefox.")
    options = webdriver.FirefoxOptions()
    options.timeouts = {"script": driving.PATIENCE * 1000}
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    with Firefox(options, webdriver.FirefoxService(driver, env=os.environ | screen)) as browser:
        browser.set_window_size(1280, 1000)
        yield browser


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))


def test_two_dropped_files_are_compared(firefox, address, tmp_path):
    firefox.visit(address)
    frames = tables({"maths": flips(broken=20, passing=20)})
    firefox.drop(*written(tmp_path, frames, ("baseline", "candidate")))
    firefox.showing(".es-verdict h2", "worse")
    firefox.showing(".st-key-plot-changes .textpoint text", "−50")


def test_the_png_and_its_copy_are_the_chart(firefox, downloads):
    with driving.app("--no-store") as address:
        firefox.visit(address)
        firefox.showing(".st-key-picture-changes button", "PNG").click()
        firefox.until(lambda: [path.suffix for path in downloads.iterdir()] == [".png"])
        firefox.showing(".st-key-picture-changes button", "Copy").click()
        copied = pixels(firefox.clipboard("image/png"))
    drawing = picture(main_picture(sample().review), "document")
    assert copied.shape == (2 * drawing.height, 2 * drawing.width, 3)
    assert 0.01 < (copied.min(axis=2) < 128).mean() < 0.2  # Some ink, on white.
    assert np.array_equal(pixels(next(downloads.iterdir()).read_bytes()), copied)


def test_the_explorer_leads_from_a_row_to_an_example(firefox, tmp_path):
    (path := tmp_path / "explorer.html").write_bytes(exported(sample().review, "explorer"))
    firefox.get(path.as_uri())
    firefox.showing(".wide button[title^='Refund policy']").click()
    firefox.showing("[role=status]", "1 to 25 of 29")
    firefox.showing("#search").send_keys("$146 wall clock")
    firefox.until(lambda: firefox.texts(".line > span:first-child b") == ["refund-006"])
    firefox.showing(".line").click()
    firefox.showing("article header", "refund-006")
    before, after = firefox.texts("article section")
    assert ("I'm sorry" in before, "Of course!" in after) == (True, True)
