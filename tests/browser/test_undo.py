"""One press of Undo takes back any one step, whatever is open on the page."""

from functools import partial
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from evalstats.workspace.store import Store
from tests.browser import driving
from tests.synthetic import flips, tables

pytestmark = pytest.mark.browser


@pytest.fixture
def folder(tmp_path):
    """Four runs, training text with one of their questions, and ratings."""
    before, after = tables({"refunds": flips(broken=20, passing=30), "law": flips(fixed=20)})
    for name, frame in {"heron": before, "osprey": after, "plover": after, "wren": before}.items():
        questions = "What would you say to the customer of " + frame["task"] + " " + frame["item"]
        columns = {"input": questions, "output": name, "tier": ["free", "paid"] * 35}
        frame.assign(**columns).to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "training.txt").write_text(questions[0])
    (tmp_path / "more.txt").write_text(questions[1])
    ratings = (f"{item},{item % 2},{item % 3 % 2}" for item in range(20))
    (tmp_path / "ratings.csv").write_text("\n".join(["item,judge,human", *ratings]))
    return tmp_path


def test_undo_takes_back_every_kind_of_step_with_each_panel_open(visit, folder):
    store = Store(folder / "store")
    runs = [folder / f"{name}.csv" for name in ("heron", "osprey", "plover")]
    start = (*runs, "--runs", "heron", "osprey", "--train", folder / "training.txt")
    with driving.app(*start, "--store", store.folder) as address:
        visitor = visit(address, height=1_600).open()
        page, undo = visitor.page, visitor.sidebar.get_by_role("button", name="Undo")

        def revision():
            """A checksum of everything that is loaded, chosen and marked."""
            (review,) = parse_qs(urlsplit(page.url).query)["review"]
            return store.find(review).header.revision

        def check(action, *arguments):
            before = revision()
            action(*arguments)
            assert revision() != before, arguments
            undo.click()
            expect(visitor.main).to_contain_text("The last step was undone.")
            expect(undo).to_have_count(0)  # So neither the step nor a widget recorded another.
            visitor.settle()
            assert revision() == before, arguments

        def keep(action, *arguments):
            """Take a step for good: a reload empties Undo."""
            action(*arguments)
            page.reload()
            expect(visitor.main.locator("h2").first).to_be_visible()
            visitor.settle()

        def regrade():
            visitor.click("Check the grade")
            page.get_by_test_id("stPopoverBody").get_by_text("Pass", exact=True).last.click()
            visitor.settle().page.keyboard.press("Escape")

        click, choose, drop, type_in = visitor.click, visitor.choose, visitor.drop, visitor.type
        swap = (click, "Swap")
        click("Record the decision").click("Hold")
        keep(type_in, "Your name", "A reviewer")  # The draft keeps its form open.
        for panel in ("Rename or remove a run", "Settings", "Launch pictures"):
            click(panel)
        click("Title, colours, rows and footnote")
        check(*swap)
        check(type_in, "Title of these pictures", "Our best yet")
        click("Edit the charts")
        for step in (
            swap,
            (type_in, "Your name for it", "Plover 2"),
            (click, "Remove it"),
            (choose, "Candidate", "plover"),
            (choose, "Confidence", "90%"),
            (choose, "Must-pass tasks", "law"),
            (type_in, "Title", "Hold the launch"),
            (choose, "Columns to hide", "Items"),
            (click, "Dark"),
            (click, "Decide without the 1 flagged item"),
            (click, "Ship"),
            (click, "Record"),
        ):
            check(*step)
        click("Group or filter")
        check(choose, "Group by", "tier")
        click("Export")
        check(*swap)

        for title, steps in {
            "Examples": [(click, "☆ Star"), (type_in, "Comment", "Odd"), (regrade,)],
            "Contamination": [(partial(drop, zone="Training text"), folder / "more.txt")],
            "Suite": [(click, "Items equally")],
            "Sample size": [],
            "Judges": [(partial(drop, zone="Ratings"), folder / "ratings.csv")],
            "Data": [(choose, "Use tier as", "Task")],
            "Ranking": [(choose, "Check for regressions against", "plover")],
            "History": [(choose, "Order by", "Name"), (drop, folder / "wren.csv")],
        }.items():
            visitor.go(title)
            for step in (swap, *steps):
                check(*step)
