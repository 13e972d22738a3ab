"""The explorer file, opened from disk as its reader would."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from evalstats.report.exhibits import explorer
from evalstats.review.annotations import Annotation
from evalstats.ui.opening import sample
from tests.report import test_conversations as talks
from tests.report.files import exported
from tests.synthetic import HOSTILE, flips, hostile_tables, review_of, tables

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def of_sample():
    return exported(sample().review, "explorer")


@pytest.fixture
def explore(browser, tmp_path):
    """Open a file. Whatever is done with it, it makes no request and raises no error."""
    path, page, events = tmp_path / "explorer.html", browser.new_page(), []
    page.on("request", lambda request: events.append(request.url.partition("#")[0]))
    page.on("pageerror", events.append)
    page.on("console", events.append)

    def open_file(content, address=""):
        path.write_bytes(content)
        page.goto("about:blank")
        page.goto(path.as_uri() + address)
        return page

    yield open_file
    page.close()
    assert set(events) == {path.as_uri()}


def listed(page):
    return page.locator(".line > span:first-child b").all_text_contents()


def test_from_a_row_to_a_pattern_an_example_and_its_address(explore, of_sample):
    page = explore(of_sample)
    page.get_by_role("button", name="Refund policy:").click()
    expect(page.get_by_role("status")).to_contain_text("1 to 25 of 29")
    page.get_by_role("button", name="Next").click()
    assert len(listed(page)) == 4
    page.get_by_label("gesture of goodwill").check()
    assert len(listed(page)) == 22
    page.get_by_role("searchbox").fill("$146 WALL  clock")
    assert listed(page) == ["refund-006"]
    expect(page.locator(".line")).to_contain_text("I'm sorry, I can't refund the wall clock")
    page.locator(".line").click()
    before, after = page.locator("article section").all()
    expect(before).to_contain_text("support-bot-v1PassOutputI'm sorry")
    expect(after).to_contain_text("support-bot-v2FailOutputOf course!")
    assert before.bounding_box()["y"] == after.bounding_box()["y"]

    page = explore(of_sample, "#" + page.url.partition("#")[2])
    expect(page.locator("article header")).to_contain_text("Refund policy · item refund-006")
    expect(explore(of_sample, "#item=nothing").get_by_role("status")).to_contain_text("not hold")


def test_each_row_of_each_grouping_lists_the_items_that_the_engine_counted(explore, of_sample):
    page, review = explore(of_sample), sample().review
    for name, column in (("Task", None), ("channel", "channel")):
        page.get_by_label("Group by").select_option(name)
        for key, row in enumerate(review.with_settings(by=column).comparison.rows):
            page.locator(f".picture button[value='{key}']:visible").click()
            assert page.locator("#outcomes span").all_text_contents()[:2] == [
                str(row.worsened),
                str(row.improved),
            ]


def test_sorting_and_filtering_by_a_column_or_a_mark(explore):
    frames = tables({"law": flips(broken=11, fixed=2, passing=7)})
    review = review_of([frame.assign(tier=["free", "paid"] * 10) for frame in frames])
    starred = {("law", "q15"): Annotation(starred=True, comment="Ask legal")}
    page = explore(exported(replace(review, annotations=({}, starred)), "explorer"))
    for _ in range(2):
        page.get_by_role("group", name="Sort by").get_by_text("Item").click()
    assert listed(page)[:4] == ["q12", "q11", "q10", "q9"]
    page.get_by_text("Filter by a column").click()
    page.get_by_label("Tier").last.select_option("paid")
    assert listed(page) == ["q11", "q9", "q7", "q5", "q3"]
    page.get_by_role("button", name="Clear the filters").click()
    page.locator("[name=facet]", has_text="starred").select_option("starred")
    page.get_by_role("button", name="q15 ★").click()
    expect(page.locator("article")).to_contain_text("Comment: Ask legal")


def test_it_works_by_keyboard_on_a_phone(explore, of_sample):
    page = explore(of_sample)
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_role("button", name="Complaint tone").press("Enter")
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.locator(".line:focus").count():
            break
    page.keyboard.press("Enter")
    expect(page.locator("article header")).to_contain_text("Complaint tone")
    expect(page.locator("article header")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_conversations_are_searched_and_read_side_by_side(explore):
    before = [*talks.said("Refund me"), *talks.called("lookup"), *talks.said("", "Done")[1:]]
    page = explore(exported(talks.review(before, talks.said("Refund me", HOSTILE)), "explorer"))
    page.get_by_role("searchbox").fill("result of lookup")
    expect(page.locator(".line")).to_contain_text("Done")
    page.locator(".line").click()
    expect(page.locator(".es-talk").last.locator("> section")).to_contain_text(["Done", "<img"])
    assert page.locator("img").count() == 0


def test_users_text_stays_text(explore):
    closing = "</script><!--<script>"
    frames = [frame.assign(item=frame["item"] + closing) for frame in hostile_tables()]
    page = explore(exported(review_of(frames), "explorer"))
    page.locator(".line").first.click()
    expect(page.locator("article")).to_contain_text(closing)
    expect(page.locator("article")).to_contain_text("<img src=x onerror=alert(1)>")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_past_its_size_it_keeps_the_changed_items_and_says_so(explore, monkeypatch):
    monkeypatch.setattr(explorer, "MOST_MEGABYTES", 0.02)
    review = review_of(tables({"law": flips(broken=20, fixed=10, passing=300)}))
    page = explore(exported(review, "explorer"))
    broken, fixed, _, passing, _, _ = map(int, page.locator("#outcomes span").all_text_contents())
    assert (broken, fixed) == (20, 10)
    expect(page.locator("body")).to_contain_text(f"leaves out {300 - passing} “Both passing”")
