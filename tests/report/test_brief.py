"""What the brief says, and what the full report adds to it."""

import re
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup

from evalstats.ui.opening import sample
from evalstats.workspace.marking import draft_of, record_decision
from tests.conftest import ROOT, SAMPLE
from tests.report.files import exported
from tests.synthetic import flips, review_of, tables


def words(page):
    return " ".join(BeautifulSoup(page, "html.parser").body.get_text(" ").split())


def test_it_names_no_method_and_opens_the_report_which_repeats_none_of_it(command, tmp_path):
    criteria = ROOT / "sample_data" / "release.toml"
    files = ("--brief", tmp_path / "brief", "--html", tmp_path / "report")
    command("compare", *SAMPLE, "--criteria", criteria, *files)
    pages = [(tmp_path / name).read_text(encoding="utf-8") for name in ("brief", "report")]
    brief, report = map(words, pages)
    assert not any("<script" in page for page in pages)
    assert report.startswith(brief)
    for method in ("Wilson", "bootstrap", "Holm", "sign test", "Fisher", "p-value"):
        assert (method in brief, method in report) == (False, True), method
    assert report.count("hold after allowing for 8 comparisons") == 1
    for once in (
        "Not ready: Refund policy misses the bar",
        "on the same 1,347 items",
        "Refund answers are right Refund policy at least 85%",
        "about 170 more failures in Refund policy",
        "What changed",
        "22 of the 29 say",
        "Read with care: Account security",
        "3 items without a score in the candidate",
    ):
        assert (brief.count(once), report.count(once)) == (1, 1), once


@pytest.mark.parametrize("losses", [3, 40])
def test_of_many_rows_every_regression_is_shown_or_counted(losses):
    tasks = {f"steady{n}": flips(passing=30, failing=10) for n in range(57 - losses)}
    tasks |= {f"loss{n}": flips(broken=20, passing=20) for n in range(losses)}
    review = review_of(tables(tasks))
    brief, report = (words(exported(review, medium)) for medium in ("brief", "html"))
    shown = re.findall(r"(loss|steady)\d+ 40 ", brief)
    assert f"{57 - len(shown)} more rows are in the full report" in brief
    if losses == 3:
        assert shown.count("loss") == 3
        assert "None of them is confirmed worse" in brief
    else:
        named, more = re.search(r"worse, and not shown: (.*?) and (\d+) more", brief).groups()
        assert shown.count("loss") + named.count("loss") + int(more) == 40
    assert len({*re.findall(r"(\w+) 40 \S+ \S+ \S+ \S+ \S+ (?:Worse|Unclear|No )", report)}) == 57


def test_advice_to_decide_goes_once_a_decision_is_recorded_until_the_evidence_changes():
    space = sample()
    decided = record_decision(space, replace(draft_of(space), ships=True, name="Ana")).review
    for medium in ("brief", "markdown"):
        assert b"Next:" in exported(space.review, medium)
        assert b"Next:" not in exported(decided, medium)
        assert b"Decision: Ship" in exported(decided, medium)
        assert b"Next:" in exported(decided.with_settings(confidence=0.99), medium)
