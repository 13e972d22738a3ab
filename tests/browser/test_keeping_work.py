"""What only a browser shows: that a file matches the screen, and that an error is seen."""

import pytest
from playwright.sync_api import expect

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
    visitor.drop("Candidate", tmp_path / "bad.csv")
    expect(visitor.page.get_by_role("alert").filter(has_text="bad.csv")).to_be_in_viewport()
