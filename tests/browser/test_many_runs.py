"""From a drop of many runs to a study, and from there to a review and its examples."""

import pytest
from playwright.sync_api import expect

from tests.analysis.many_runs import nights

pytestmark = pytest.mark.browser


def test_the_samples_ranking_fits_a_laptop(visit):
    visitor = visit().open("ranking")
    assert "Verdict" in visitor.chart("ranking")
    box = visitor.page.locator(".st-key-plot-ranking").bounding_box()
    assert box["x"] + box["width"] <= visitor.page.viewport_size["width"]


def test_nights_open_as_a_history_whose_step_and_scores_lead_on(visit, tmp_path):
    visitor = visit().open().drop(*nights(tmp_path))
    expect(visitor.page).to_have_title("History · evalstats")
    expect(visitor.verdict).to_contain_text("on 16 December")
    visitor.page.locator(".st-key-table-moves button[data-key]").first.click()
    expect(visitor.page).to_have_title("Review · evalstats")
    expect(visitor.main).to_contain_text("2025-12-15")
    visitor.settle().go("Ranking").click("Task by task")
    visitor.page.locator(".st-key-table-tasks button[data-key]").last.click()
    expect(visitor.page).to_have_title("Examples · evalstats")
    expect(visitor.page.locator("article")).to_be_visible()


def test_a_pasted_card_is_edited_in_place_and_copied_as_a_table(visit):
    visitor = visit(permissions=["clipboard-read", "clipboard-write"]).open()
    card = "Benchmark\tOurs\tRival\tOther\nMaths\t62.0\t50.0\t-\nLaw\t80.0\t81.0\t60.0"
    visitor.sidebar.locator("textarea").fill(card)
    visitor.button("Compare").click()
    visitor.settle().click("Edit the table")
    visitor.type("Note on Law for Rival", "<b>5-shot</b>").type("Category of Law", "Work")
    visitor.type("Name of Rival", "Theirs").type("Name of Law", "Contracts")
    visitor.button("Move Maths down").click()
    visitor.settle().button("Copy as a table").click()
    expect(visitor.main).to_contain_text("Copied.")
    read = "async () => (await (await navigator.clipboard.read())[0].getType('text/html')).text()"
    visitor.page.set_content(visitor.page.evaluate(read))
    assert [row.split() for row in visitor.page.locator("tr").all_inner_texts()] == [
        ["Benchmark", "Ours", "Theirs", "Other"],
        ["Work"],
        ["Contracts", "80.0", "81.0¹", "60.0"],
        ["Other"],
        ["Maths", "62.0", "50.0", "–"],
        ["Overall", "71.0", "65.5", "–"],
    ]
    expect(visitor.page.locator("body")).to_contain_text("<b>5-shot</b>")
