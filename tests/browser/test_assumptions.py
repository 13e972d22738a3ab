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


def side_by_side(path, old, new):
    """Synthetic tickets. The new run resolves more, costs less, and escalates 35% and not 10%."""
    book = openpyxl.Workbook()
    measures = ["Resolved ({})", "Had to escalate? ({})", "{} cost ($)"]
    book.active.append(["Ticket", "Tier", *(m.format(run) for run in (old, new) for m in measures)])
    for n in range(200):
        cells = [f"T-{1_000 + 3 * n}", ["Free", "Pro", "Enterprise"][n % 3]]
        for resolved, escalated, cost in ((130, 20, 0.28), (160, 70, 0.04)):
            cells += ["Yes" if n * 7 % 200 < resolved else "No"]
            cells += [
                "Y" if n * 37 % 200 < escalated else "N",
                round(cost * (0.5 + n % 11 / 10), 3),
            ]
        book.active.append(cells)
    book.active.append(["Total", None, 130, 20, 56, 160, 70, 8])
    book.active.append(["Exported on 12 March 2026"])
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("old", "new", "clicks"),
    [
        ("GPT-5", "GPT-5 mini", ["GPT-5", "N", "Looks right"]),
        ("v1", "v2", ["Yes: v1 is the baseline, and v2 the candidate", "N", "Looks right"]),
    ],
)
def test_one_sheet_with_both_runs_takes_three_clicks_at_most(visit, tmp_path, old, new, clicks):
    visitor = visit(width=1440, height=900).open()
    visitor.drop(side_by_side(tmp_path / "tickets.xlsx", old, new))
    for click in clicks:
        expect(visitor.main).not_to_contain_text("supports shipping")
        expect(visitor.main.get_by_text(click, exact=True).last).to_be_in_viewport()
        visitor.click(click)
    expect(visitor.verdict).to_have_text("Mixed: worse on Had to escalate?; better on Resolved")
    expect(visitor.main).to_contain_text("the same 200 items")
    expect(visitor.main).not_to_contain_text("Is this right?")
    assert {"10.0%", "35.0%", "65.0%", "80.0%"} <= {*visitor.chart("changes")}


def test_a_sheet_with_a_footer_and_unfamiliar_headers_takes_one_click(visit, tmp_path):
    before = sheet(tmp_path / "march.xlsx", 8, range(80))
    after = sheet(tmp_path / "april.xlsx", 24, range(80)[::-1])
    visitor = visit().open().load(before, after)
    expect(visitor.main).to_contain_text("Which is better here: Yes or No?")
    expect(visitor.main).not_to_contain_text("--")
    visitor.click("No")
    expect(visitor.verdict).to_have_text("The candidate is worse by 20.0 points")
    expect(visitor.main).to_contain_text("the same 80 items")
    expect(visitor.main).not_to_contain_text("Which is better here")


def test_grades_in_words_are_given_their_numbers(visit, tmp_path):
    for name, good in (("old", 10), ("new", 30)):
        lines = (f"q{n},{'good' if n < good else 'bad'}" for n in range(40))
        (tmp_path / f"{name}.csv").write_text("\n".join(["id,quality", *lines]))
    visitor = visit().open().drop(tmp_path / "old.csv")
    expect(visitor.page.get_by_role("alert").first).to_contain_text("holds grades in words")
    expect(visitor.main).not_to_contain_text("--")
    visitor.page.get_by_label("The number for “good”").fill("1")
    visitor.page.get_by_label("The number for “bad”").fill("0")
    visitor.click("Use these numbers").drop(tmp_path / "new.csv")
    expect(visitor.verdict).to_have_text("The candidate is better by 50.0 points")
