"""What only a browser shows: that a file matches the screen, and that an error is seen."""

import pytest
from playwright.sync_api import expect

from tests.synthetic import flips, tables, written

pytestmark = pytest.mark.browser


def test_a_download_has_what_was_typed_without_enter_and_an_error_comes_into_view(visit, tmp_path):
    visitor = visit().open().click("Edit the charts")
    visitor.page.get_by_label("Title", exact=True).fill("Hold the launch")
    assert (
        b"Hold the launch"
        in visitor.download(visitor.button("SVG", "picture-changes")).read_bytes()
    )

    visitor.click("Export").click("Settings")
    visitor.sidebar.get_by_label("Smallest change that matters").and_(
        visitor.page.locator("input")
    ).first.fill("7.25")
    assert b",0.0725," in visitor.download(visitor.button("Table (CSV)")).read_bytes()

    (tmp_path / "bad.csv").write_text("item,score\n1,1\n2,inf\n")
    visitor.main.evaluate("main => main.scrollTo(0, main.scrollHeight)")
    expect(visitor.verdict).not_to_be_in_viewport()
    visitor.drop(tmp_path / "bad.csv")
    expect(visitor.page.get_by_role("alert").filter(has_text="bad.csv")).to_be_in_viewport()


def test_a_note_typed_just_before_leaving_or_recording_is_kept(visit, tmp_path):
    paths = written(tmp_path, tables({"Refund policy": flips(broken=20), "Law": flips(fixed=9)}))
    visitor = visit().open().load(*paths).click("Record the decision").click("Ship")
    note = visitor.page.get_by_label("Note", exact=True)
    note.fill("Check the refunds")
    visitor.go("Examples").go("Review")
    expect(note).to_have_value("Check the refunds")

    visitor.page.get_by_role("combobox", name="Regressions accepted").click()
    visitor.page.get_by_role("option", name="Refund policy").click()
    visitor.settle().page.keyboard.press("Escape")
    visitor.page.get_by_label("Your name", exact=True).fill("Reviewer 7")
    decision = visitor.click("Record").main.locator(".es-decision")
    for text in ("Ship", "Refund policy", "Check the refunds", "Reviewer 7"):
        expect(decision).to_contain_text(text)
    expect(decision).not_to_contain_text("does not mention")
