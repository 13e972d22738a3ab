import openpyxl
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def sheet(path, escalated, order):
    """Synthetic support cases, of which the first so many were escalated."""
    book = openpyxl.Workbook()
    book.active.append(["Case ref", "Escalated?"])
    for number in order:
        book.active.append([f"CS-{4_000 + 7 * number}", "Yes" if number < escalated else "No"])
    book.active.append(["Escalation rate", escalated / len(order)])
    book.save(path)
    return path


def test_a_sheet_with_a_footer_and_unfamiliar_headers_takes_one_click(visit, tmp_path):
    before = sheet(tmp_path / "march.xlsx", 8, range(80))
    after = sheet(tmp_path / "april.xlsx", 24, range(80)[::-1])
    visitor = visit().open().load(before, after)
    expect(visitor.main).to_contain_text("Is a higher “Escalated?” better or worse?")
    expect(visitor.main).not_to_contain_text("--")
    visitor.click("Higher is worse")
    expect(visitor.verdict).to_have_text("The candidate is worse by 20.0 points")
    expect(visitor.main).to_contain_text("the same 80 items")
    expect(visitor.main).not_to_contain_text("better or worse?")


def test_grades_in_words_are_given_their_numbers(visit, tmp_path):
    for name, good in (("old", 10), ("new", 30)):
        lines = (f"q{n},{'good' if n < good else 'bad'}" for n in range(40))
        (tmp_path / f"{name}.csv").write_text("\n".join(["id,quality", *lines]))
    visitor = visit().open().drop("Baseline", tmp_path / "old.csv")
    expect(visitor.page.get_by_role("alert").first).to_contain_text("holds grades in words")
    expect(visitor.main).not_to_contain_text("--")
    visitor.page.get_by_label("The number for “good”").fill("1")
    visitor.page.get_by_label("The number for “bad”").fill("0")
    visitor.click("Read with these choices").drop("Candidate", tmp_path / "new.csv")
    expect(visitor.verdict).to_have_text("The candidate is better by 50.0 points")
