"""A team's sheet has topics and no tasks. A topic that collapsed is not lost in the average."""

import numpy as np
import pandas as pd
import pytest

from evalstats.report.exhibits.launch import review_launch
from evalstats.report.reports import ReviewReport
from evalstats.report.text import words
from evalstats.review import Review
from evalstats.review.gate import gate
from tests.workspace.support import upload

TOPICS = np.repeat(["Benefits", "Payroll", "Leave", "Expenses", "Travel"], 30)
BEFORE = np.r_[np.ones(30), np.tile([1, 1, 1, 0, 0], 24)]
AFTER = np.r_[np.tile([0, 0, 1], 10), np.tile([1, 1, 1, 1, 0], 20), BEFORE[-20:]]


def review_of(before=BEFORE, after=AFTER, **columns):
    sheets = (
        pd.DataFrame({"id": range(150), "Correct?": np.where(scores, "Y", "N"), **columns})
        for scores in (before, after)
    )
    baseline, candidate = (
        upload(sheet, name).runs[0] for sheet, name in zip(sheets, "ab", strict=True)
    )
    return Review(baseline=baseline, candidate=candidate)


def test_the_answer_names_the_topic_and_the_next_step_is_to_group_by_it():
    review = review_of(Topic=TOPICS, Shift=["day", "night"] * 75)
    summary = ReviewReport.of(review).summary("full")
    assert review.decision.primary.difference == pytest.approx(0)
    assert summary.headline == "The candidate is worse where “Topic” is Benefits"
    assert "is Benefits, Correct? went from 100.0% to 33.3%" in summary.findings[0]
    for picture in (ReviewReport.of(review).main_chart(), review_launch(review).bars):
        assert summary.findings[0] in " ".join([*picture.notes, picture.warnings])
    assert summary.next_step.startswith("Group by “Topic”")
    assert gate(review).status == gate(review_of()).status


def test_remarks_on_failures_are_neither_a_grouping_nor_clusters():
    broke = BEFORE > AFTER
    notes = np.where(broke, "quoted the old policy", "")
    notes[:3] = "check again"
    review = review_of(Notes=notes, Status=np.where(broke, "regressed", "fine"))
    assert review.group_loss is None
    assert [question.code for question in review.decision.assumptions] == []


def test_equal_runs_seldom_have_a_group_that_lost():
    random, alarms = np.random.default_rng(0), 0
    for _ in range(40):
        columns = {name: random.permutation(TOPICS) for name in ("Topic", "Desk", "Region")}
        alarms += review_of(*(random.random((2, 150)) < 0.6), **columns).group_loss is not None
    assert alarms <= 2


def test_slices_of_two_scores_say_what_their_total_is_and_explain_nothing_by_the_score():
    review = review_of(Topic=TOPICS, **{"Help (1-5)": np.tile([1, 2, 3, 4, 5], 30)})
    review = review.with_settings(by="Topic", metrics=["Correct?", "Help (1-5)"])
    assert words.overall_name(review.comparison) == "All items (average of 2 scores)"
    report = ReviewReport.of(review)
    names = [line.cells[0].text for line in report.main_chart().lines]
    assert "Benefits (Help (1-5))" in names
    assert not any("Correct? “N”" in text for text in report.summary("full").findings)
