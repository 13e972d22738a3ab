import numpy as np
import pytest

from evalstats.analysis.examples import Attempt, examples, item_table, search_items
from tests.analysis.support import compared, table, tasks


def items_of(before, after, **settings):
    result = compared(before, after, **settings)
    return item_table(result)


def test_each_item_has_one_outcome_and_regressions_come_first():
    items = items_of([0, 1, 1, 0, 1, [1, 0], 1], [1, 0, 1, 0, None, [0, 1]])
    assert items[["item", "outcome", "flaky"]].to_numpy().tolist() == [
        ["q1", "broken", False],
        ["q0", "fixed", False],
        ["q2", "both_passing", False],
        ["q3", "both_failing", False],
        ["q5", "unchanged", True],
        ["q4", "unscored", False],
        ["q6", "unmatched", False],
    ]


def test_outcomes_follow_the_direction():
    items = items_of([0, 1, 1, 0], [1, 0, 1, 0], lower_is_better="score")
    assert items["outcome"].tolist() == ["broken", "fixed", "both_failing", "both_passing"]
    assert items["item"].tolist() == ["q0", "q1", "q2", "q3"]


def test_changes_rank_by_their_share_of_the_range():
    items = items_of(tasks(f1=[0.9, 0.5], stars=[5, 5]), tasks(f1=[0.3, 0.4], stars=[3, 1]))
    assert items["change"].tolist() == pytest.approx([-4, -0.6, -2, -0.1])


def test_the_outcomes_add_up_to_the_counts_of_the_row():
    before, after = np.random.default_rng(0).integers(2, size=(2, 60, 3)).tolist()
    result = compared(before, after)
    outcomes = item_table(result)["outcome"].value_counts()
    assert (outcomes["fixed"], outcomes["broken"]) == (
        result.rows[0].improved,
        result.rows[0].worsened,
    )


@pytest.fixture
def result():
    before = tasks(a=[1, 1], b=[1, 1]).assign(input=["2+2", "3+3", "Capital (FR)?", None])
    after = table(
        [1, 1, 1, 0, None],
        task=list("aabbb"),
        item=["q0", "q1", "q1", "q0", "q0"],
        repeat=[1, 1, 1, 10, 9],
        output=["4", "6", "Rome", "Lyon", None],
        error=[None] * 4 + ["timeout"],
        reason=[None] * 3 + ["Wrong city", None],
    )
    return compared(before.assign(expected=["4", "6", "Paris", "Rome"]), after)


def test_an_example_holds_every_attempt_in_order(result):
    worst = item_table(result).iloc[0]
    (example,) = examples(result, worst.to_frame().T)
    assert (example.item, example.input, example.expected) == ("q0", "Capital (FR)?", "Paris")
    assert [attempt.score for attempt in example.baseline] == [1]
    assert example.candidate == (
        Attempt("9", None, None, None, None, "timeout"),
        Attempt("10", 0, None, "Lyon", "Wrong city", None),
    )


@pytest.mark.parametrize(
    ("query", "texts"),
    [("(fr", ["Capital (FR)?"]), ("WRONG", ["Capital (FR)?"]), ("2+2", ["2+2"]), (".*", [])],
)
def test_search_is_literal_and_covers_both_runs(result, query, texts):
    items = item_table(result)
    assert items["text"][search_items(result, query)[items["number"]]].tolist() == texts
