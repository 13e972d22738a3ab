"""The brief on paper, and on its way from the Export menu to a document."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from evalstats import history, rank, read_runs
from evalstats.ui.opening import sample
from evalstats.workspace.marking import draft_of, record_decision
from tests.conftest import ROOT
from tests.report.files import exported
from tests.synthetic import graded_runs, hostile_tables, many_rows, review_of

pytestmark = pytest.mark.browser


def with_a_long_note():
    space = sample()
    draft = replace(
        draft_of(space), ships=False, name="Ana", note="Wait. " * 150 + "\nAnd see." * 15
    )
    return record_decision(space, draft).review


def ranking():
    runs = graded_runs(30, 2, "meta-llama/Meta-Llama-3.1-405B-Instruct-Turbo, prompt {}")
    return rank(runs, runs[0])


RESULTS = {
    "sample": lambda: sample().review,
    "long note": with_a_long_note,
    "57 tasks": lambda: review_of(many_rows(57)),
    "long names": lambda: review_of(hostile_tables(), names=("W" * 300, "")),
    "ranking": ranking,
    "history": lambda: history(read_runs(ROOT / "sample_data" / "nightly.csv.gz")),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_brief_prints_on_one_page(name, browser):
    with browser.new_page() as page:
        page.set_content(exported(RESULTS[name](), "brief").decode())
        for paper in ("A4", "Letter"):
            assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1, paper


def test_the_menu_copies_the_brief_with_pictures_and_says_what_the_explorer_holds(visit):
    visitor = visit(permissions=["clipboard-read", "clipboard-write"]).open().click("Export")
    visitor.button("Copy it for a document").click()
    expect(visitor.main).to_contain_text("Copied.")
    copied = visitor.page.evaluate(
        "async () => (await (await navigator.clipboard.read())[0].getType('text/html')).text()"
    )
    assert "gesture of goodwill" in copied
    assert ('src="data:image/png' in copied, "<svg" in copied) == (True, False)

    visitor.click("Prepare the explorer")
    expect(visitor.main).to_contain_text("MB. It holds 1,352 items with their prompts and outputs")
    assert b"refund-006" in visitor.download(visitor.button("Download the explorer")).read_bytes()

    visitor.page.get_by_text("Leave out prompts, outputs").click()
    expect(visitor.main).not_to_contain_text("the explorer")
    brief = visitor.download(visitor.settle().button("One-page brief")).read_bytes()
    assert b"22 of the 29 say a certain phrase" in brief
