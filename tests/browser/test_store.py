"""Work outlasts a reload, Back and a killed server, and no other browser sees it."""

import socket
import sys
from contextlib import suppress
from select import select
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from tests.browser import driving
from tests.synthetic import flips, tables
from tests.workspace.test_release_log import table

pytestmark = pytest.mark.browser


@pytest.fixture
def files(tmp_path):
    frames = tables({"refunds": flips(broken=20, passing=30)})
    paths = [tmp_path / f"{name}.csv" for name in ("heron", "osprey", "plover")]
    for frame, path in zip([*frames, frames[0]], paths, strict=True):
        frame.assign(input="Question " + frame["item"], output=path.stem).to_csv(path, index=False)
    return paths


def test_work_outlasts_reload_back_and_a_kill_in_its_own_browser_only(visit, files, tmp_path):
    store, port = ("--store", tmp_path / "store"), driving.free_port()
    with driving.app(*store, port=port) as address:
        visitor = visit(address).open().load(*files[:2])
        page, verdict = visitor.page, visitor.verdict.inner_text()
        expect(visitor.sidebar).to_contain_text("This review is kept on this computer.")
        visitor.go("Release log").type("Rename it", "Spring launch").click("Open")
        own_address = page.url

        visitor.go("Data").page.reload()
        expect(visitor.main).to_contain_text("heron.csv")
        visitor.settle().page.go_back()
        expect(visitor.verdict).to_have_text(verdict)

        visitor.settle().drop(files[2])
        expect(page).not_to_have_url(own_address)
        page.go_back()
        expect(visitor.verdict).to_have_text(verdict)
        expect(page).to_have_url(own_address)
        visitor.settle().click("Edit the charts").type("Title", "Hold the launch")
        visitor.go("Examples").click("☆ Star").click("Check the grade")
        page.get_by_test_id("stPopoverBody").get_by_text("Pass", exact=True).last.click()
        visitor.settle().page.keyboard.press("Escape")
        visitor.go("Review").click("Record the decision").click("Hold")
        page.get_by_label("Your name", exact=True).fill("Reviewer 7")
        expect(visitor.click("Record").main).to_contain_text("Decision: Hold")

    with driving.app(*store, port=port):
        for route in (own_address.removeprefix(f"{address}/"), ""):
            expect(visitor.open(route).main).to_contain_text("Hold the launch")
        for kept in ("Decision: Hold", "Reviewer 7", "1 corrected grade"):
            expect(visitor.main).to_contain_text(kept)
        expect(visitor.go("Examples").main).to_contain_text("★ Starred")
        expect(visitor.go("Release log").main.locator(".es-chosen")).to_contain_text("Hold")
        expect(page.get_by_label("Rename it")).to_have_value("Spring launch")

        stranger = visit(address).open()
        expect(stranger.sidebar).to_contain_text("synthetic sample")
        expect(stranger.go("Release log").main).to_contain_text("will be listed here")
        for private in ("Spring launch", "osprey", "Hold the launch", "Reviewer 7"):
            assert private not in stranger.page.content()

        visitor.click("Forget").click("Delete it")
        expect(visitor.sidebar).to_contain_text("synthetic sample")
        page.goto(own_address)
        expect(page.get_by_role("alert")).to_contain_text("No review is kept at this address")


def test_one_release_leads_to_the_next_and_their_losses_add_up(visit, tmp_path):
    for passing in (95, 80, 65):
        table(passing).to_csv(tmp_path / f"v{passing}.csv", index=False)
    visitor = visit().open().load(tmp_path / "v95.csv", tmp_path / "v80.csv")
    visitor.click("Record the decision").click("Ship").type("Your name", "Ada").click("Record")
    visitor.click("Make this the baseline").drop(tmp_path / "v65.csv")
    expect(visitor.click("Record the decision").main).to_contain_text("30.0 points over 2 releases")
    visitor.go("Release log").click("v80 against v95")
    log = visitor.download(visitor.button("Download as a table")).read_text("utf-8-sig")
    assert (len(log.splitlines()), "Refunds (15.0 points)" in log) == (3, True)
    expect(visitor.click("Open").main).to_contain_text("Decision: Ship")


class Proxy(BaseRequestHandler):
    """Passes requests on as if they were made at the app's own address, and adds no header."""

    def handle(self):
        outer, inner = (
            f"127.0.0.1:{port}".encode()
            for port in (self.server.server_address[1], self.server.app_port)
        )
        with socket.create_connection(("127.0.0.1", self.server.app_port)) as app:
            other_end = {app: self.request, self.request: app}
            with suppress(ConnectionError):
                while data := (sender := select([*other_end], [], [])[0][0]).recv(1 << 16):
                    other_end[sender].sendall(data if sender is app else data.replace(outer, inner))


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the data folder cannot be moved")
def test_by_default_a_visitor_through_a_proxy_leaves_nothing_on_disk(
    visit, files, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_DATA_HOME", str(data := tmp_path / "data"))
    port = driving.free_port()
    command = [*driving.COMMAND, "app", f"--port={port}", "--no-browser"]
    with (
        driving.serving(command, port) as address,
        ThreadingTCPServer(("127.0.0.1", 0), Proxy) as proxy,
    ):
        proxy.app_port, proxy.daemon_threads = port, True
        Thread(target=proxy.serve_forever, daemon=True).start()
        visitor = visit(f"http://127.0.0.1:{proxy.server_address[1]}").open().load(*files[:2])
        expect(visitor.sidebar).to_contain_text("Reloading forgets this review")
        expect(visitor.go("Release log").main).to_contain_text("it has no log")
        proxy.shutdown()
        assert not list(data.rglob("*.zip"))
        visit(address).open().load(*files[:2])
        assert list(data.rglob("*.zip"))
