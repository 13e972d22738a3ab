"""pass@k and pass^k."""

from itertools import combinations
from statistics import mean

import pytest
from hypothesis import given, strategies as st

from evalstats import InputError
from tests.analysis.support import codes, compared, table
from tests.synthetic import written

ATTEMPTS = st.lists(st.lists(st.integers(0, 1), min_size=3, max_size=6), min_size=2, max_size=5)


@given(ATTEMPTS, st.integers(1, 3))
def test_they_are_the_mean_over_every_choice_of_k_attempts(items, k):
    rows = compared(items, items, metrics=[f"pass@{k}", f"pass^{k}"], resamples=100).rows
    wanted = [
        mean(mean(map(pick, combinations(attempts, k))) for attempts in items)
        for pick in (max, min)
    ]
    assert [row.candidate.mean for row in rows] == pytest.approx(wanted)


def test_the_published_tau_bench_values(command, real):
    names = ["pass@4", "pass^1", "pass^2", "pass^3", "pass^4"]
    flags = [f"--compute={name}" for name in names]
    (run,) = command("summary", real / "tau-bench", *flags, "--json").json["runs"]
    means = {row["metric"]: round(row["mean"], 3) for row in run["rows"]}
    assert [means[name] for name in names] == [0.72, 0.420, 0.273, 0.220, 0.200]


def test_an_item_with_too_few_repeats_is_unscored():
    result = compared([[1, 0, 0]] * 3, [[1, 0, 0], [0, 0, 0], [1, 1]], compute=["pass@3"])
    row = result.rows[0]
    assert (row.metric, row.candidate.mean, row.candidate.unscored) == ("pass@3", 0.5, 1)
    assert "too_few_repeats" in codes(result)


def test_k_above_the_repeats_keeps_the_rest_and_leaves_a_gate_undecided(command, tmp_path):
    paths = written(tmp_path, [table([[1, 0]] * 9)] * 2)
    outcome = command("compare", *paths, "--compute=pass@5", "--gate", "--json")
    assert [row["metric"] for row in outcome.json["rows"]] == ["score"]
    assert (outcome.status, "the most that any has is 2" in outcome.err) == (3, True)
    assert command("compare", *paths, "--metric=pass@5").status == 2


@pytest.mark.parametrize("name", ["pass@0", "pass@k", "rouge"])
def test_an_unknown_metric_is_refused(name):
    with pytest.raises(InputError, match="Cannot compute"):
        compared([0, 1], [0, 1], compute=[name])


def test_a_collapse_of_pass_at_k_under_a_steady_mean():
    varied, narrow = [[1, 0, 0, 0]] * 40, [[1] * 4] * 10 + [[0] * 4] * 30
    result = compared(varied, narrow)
    (collapse,) = result.collapses
    assert (result.rows[0].difference, collapse.baseline, collapse.candidate) == (0, 1, 0.25)
    assert collapse.metric == "pass@4"
    assert compared(narrow, varied).collapses == ()
    assert compared(varied, narrow, compute=["pass@4"]).collapses == ()
