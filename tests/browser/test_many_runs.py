"""From a drop of many runs to a study, and from there to a review and its examples."""

from playwright.sync_api import expect

from tests.analysis.many_runs import nights


def test_the_samples_ranking_fits_a_laptop(visit):
    visitor = visit().open("ranking")
    assert "Verdict" in visitor.chart("ranking")
    box = visitor.page.locator(".st-key-plot-ranking").bounding_box()
    assert box["x"] + box["width"] <= visitor.page.viewport_size["width"]


def test_nights_open_as_a_history_whose_step_and_scores_lead_on(visit, tmp_path):
    visitor = visit().open().click("More runs").drop("Add runs", *nights(tmp_path))
    expect(visitor.page).to_have_title("History · evalstats")
    expect(visitor.verdict).to_contain_text("on 16 December")
    visitor.page.locator(".st-key-table-moves button[data-key]").first.click()
    expect(visitor.page).to_have_title("Review · evalstats")
    expect(visitor.main).to_contain_text("2025-12-15")
    visitor.settle().go("Ranking").page.locator(".st-key-table-tasks button[data-key]").last.click()
    expect(visitor.page).to_have_title("Examples · evalstats")
    expect(visitor.page.locator("article")).to_be_visible()
