import pytest

from tests.analysis.support import compared, flipped_tasks, flips, tasks

WIN, LOSS = {"fixed": 20, "passing": 30}, {"broken": 15, "passing": 35}
NOISE, SLIP = {"fixed": 4, "broken": 4, "passing": 42}, {"broken": 6, "passing": 44}


@pytest.mark.parametrize(
    ("outcomes", "headline"),
    [
        (WIN, "The candidate is better by 40.0 points"),
        (LOSS, "The candidate is worse by 30.0 points"),
        ({"passing": 20}, "No item changed"),
        ({"broken": 9, "passing": 991}, "The candidate is worse by 0.9 points"),
        # 1.96·√(8 + 2) ÷ 52 = 0.119
        (NOISE, "No regression found; a drop of up to 11.9 points remains possible"),
        (
            {"fixed": 1, "broken": 1, "passing": 998},
            "No meaningful change: any difference is within 1.0 points",
        ),
        (
            {"broken": 9, "passing": 791, "failing": 200},
            "The score is 0.9 points worse: a real change, but too small to matter",
        ),
        (
            {"fixed": 9, "passing": 791, "failing": 200},
            "The score is 0.9 points better: a real change, but too small to matter",
        ),
    ],
)
def test_one_row(outcomes, headline):
    assert compared(*flips(**outcomes)).headline == headline


@pytest.mark.parametrize(
    ("outcomes", "verdict", "headline"),
    [
        ({"a": WIN, "b": LOSS}, "mixed", "Mixed: worse on b; better on a"),
        ({"a": WIN, "b": NOISE}, "better", "The candidate is better overall"),
        (
            {"a": LOSS, "b": {"broken": 30, "passing": 20}},
            "worse",
            "The candidate is worse overall and on b and a",
        ),
        (
            {"a": WIN, "b": {"broken": 3, "passing": 2}},
            "mixed",
            "Mixed: the overall score fell by 10.0 points, though better on a",
        ),
        (
            {"a": LOSS, "b": {"fixed": 2, "passing": 3}},
            "mixed",
            "Mixed: worse on a, though the overall score rose by 5.0 points",
        ),
        (
            {"a": SLIP, "b": {"fixed": 8, "broken": 4, "passing": 38}},
            "unclear",
            "No regression confirmed, but a leans worse",
        ),
    ],
)
def test_several_rows_name_regressions_first(outcomes, verdict, headline):
    result = compared(*flipped_tasks(**outcomes))
    assert (result.verdict, result.headline) == (verdict, headline)


def test_a_must_pass_failure_leads_even_a_win():
    runs = flipped_tasks(maths=WIN, safety={"broken": 1, "passing": 49})
    lead = "Blocked: 1 must-pass item got worse in safety"
    assert compared(*runs, must_pass="safety").headline == lead
    runs = flipped_tasks(law=LOSS, safety={"broken": 1, "passing": 49})
    assert compared(*runs, must_pass="safety").headline == f"{lead}, and law got worse too"


def test_gaps_and_tiny_rows_give_no_reassurance():
    assert "depends on unscored" in compared([1] * 20, [1] * 10 + [None] * 10).headline
    assert compared([0.5, 0.2], [0.4, 0.3]).headline.startswith("Too little data")
    crashed = compared(tasks(a=[1, 0], b=[1, 0]), tasks(a=[1, 0], b=[None, None]))
    assert crashed.headline == "No verdict yet: a run has no scores for b"
