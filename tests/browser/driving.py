"""Start the app on loopback, and use it as a visitor would."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from app import MENU

ROOT = Path(__file__).parents[2]
COMMAND = (sys.executable, "-m", "evalstats")
PATIENCE = 90
"""Seconds. It only bounds a failure, and is long enough for a busy machine."""

expect.set_options(timeout=PATIENCE * 1000)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, port, cwd=ROOT):
    """Run a server until the block ends, giving its address once it accepts connections."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        server = subprocess.Popen(command, cwd=cwd, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + PATIENCE
            while not _listening(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"The server did not start:\n{log.read()}")
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()
            server.wait()
            log.seek(0)
            print(log.read())


@contextmanager
def app(*arguments, command=COMMAND, cwd=ROOT, port=None):
    """Unless the arguments say otherwise, reviews are kept in a folder that goes with the app."""
    port, arguments = port or free_port(), [*map(str, arguments)]
    with tempfile.TemporaryDirectory() as folder:
        if {"--store", "--no-store"}.isdisjoint(arguments):
            arguments += ["--store", folder]
        command = [*command, "app", *arguments, f"--port={port}", "--no-browser"]
        with serving(command, port, cwd) as address:
            yield address


@contextmanager
def chromium():
    """The system's Chromium, or else the one that `playwright install chromium` fetched."""
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, names)), playwright.chromium.executable_path)
        if not Path(path).exists():
            raise FileNotFoundError("No Chromium. Run `uv run playwright install chromium`.")
        yield playwright.chromium.launch(executable_path=path)


class Visitor:
    """One person in a browser of their own. Every request that their page makes is recorded."""

    def __init__(self, browser, address, width=1280, height=800, **options):
        self.address, self.requests = address, []
        self.context = browser.new_context(viewport={"width": width, "height": height}, **options)
        self.context.set_default_timeout(PATIENCE * 1000)
        self.context.route(lambda url: not url.startswith(address), lambda route: route.abort())
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.page = self.context.new_page()
        self.page.on("websocket", lambda connection: self.requests.append(connection.url))
        self.main = self.page.get_by_test_id("stMain")
        self.sidebar = self.page.get_by_test_id("stSidebar")
        self.verdict = self.page.locator(".es-verdict h2")

    @property
    def outside_requests(self):
        local = (self.address, self.address.replace("http", "ws"), "blob:", "data:")
        return [url for url in self.requests if not url.startswith(local)]

    def open(self, route=""):
        self.page.goto(f"{self.address}/{route}")
        expect(self.main.locator("h2").first).to_be_visible()
        return self.settle()

    def settle(self):
        """Wait until the page has been at rest for a moment."""
        self.page.evaluate(AT_REST)
        return self

    def link(self, title):
        """A page's link, once any menu that holds it is open."""
        link = self.page.get_by_test_id("stTopNavLink").filter(has_text=title)
        if not link.count():
            self.click(next(name for name, pages in MENU.items() if title in pages.values()))
            link = self.page.get_by_test_id("stTopNavDropdownLink").filter(has_text=title)
        return link.last

    def go(self, title):
        self.link(title).click()
        expect(self.page).to_have_title(f"{title} · evalstats")
        return self.settle()

    def drop(self, *paths, zone="Drop your results"):
        uploader = self.page.get_by_test_id("stFileUploader").filter(has_text=zone).first
        field = uploader.locator("input[type=file]").element_handle()
        field.set_input_files(paths)
        # A zone that has handed over its files is replaced by an empty one.
        self.page.wait_for_function("field => !field.isConnected", arg=field)
        return self.settle()

    def load(self, baseline, candidate):
        return self.drop(baseline).drop(candidate)

    def click(self, text, *, exact=True):
        self.page.get_by_text(text, exact=exact).locator("visible=true").first.click()
        return self.settle()

    def choose(self, label, option):
        field = self.page.get_by_role("combobox", name=label).locator("visible=true").first
        field.click()
        field.fill(option)
        self.page.get_by_role("option", name=option, exact=True).first.click()
        self.settle().page.keyboard.press("Escape")
        return self

    def type(self, label, text):
        field = self.page.get_by_label(label, exact=True).and_(self.page.locator("input"))
        field.fill(text)
        field.press("Enter")
        return self.settle()

    def download(self, button):
        with self.page.expect_download() as started:
            button.click()
        return started.value.path()

    def button(self, name, within=None):
        scope = self.page.locator(f".st-key-{within}") if within else self.page
        return scope.get_by_role("button", name=name).locator("visible=true").first

    def chart(self, name):
        """A chart's texts, in no particular order."""
        texts = self.page.locator(f".st-key-plot-{name} .textpoint text")
        expect(texts.first).to_be_visible()
        return texts.all_text_contents()

    def click_in_chart(self, name, text):
        label = self.page.locator(f".st-key-plot-{name} .textpoint text").filter(has_text=text)
        label.first.scroll_into_view_if_needed()
        box = label.first.bounding_box()
        self.page.mouse.move(box["x"] + 8, box["y"] + box["height"] / 2, steps=3)
        expect(self.page.locator(".hovertext")).to_be_visible()
        self.settle().page.mouse.down()
        self.page.mouse.up()

    def screenshot(self, path, *, full_page=True):
        size = self.page.viewport_size
        if full_page:
            height = self.main.evaluate("main => main.scrollHeight")
            self.page.set_viewport_size({**size, "height": min(height, 9_000)})
        self.page.mouse.move(0, 0)
        self.settle().page.screenshot(path=path)
        self.page.set_viewport_size(size)


AT_REST = """async () => {
    for (let calm = 0; calm < 8; ) {
        await new Promise(done => setTimeout(done, 50));
        const idle = document.querySelector('[data-test-script-state="notRunning"]')
            && !document.querySelector('[data-testid="stSkeleton"], [data-stale="true"]');
        calm = idle ? calm + 1 : 0;
    }
}"""


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
