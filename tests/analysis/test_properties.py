"""What must hold for any two runs."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import example, given, settings, strategies as st

from tests.analysis.random_runs import random_runs
from tests.analysis.support import compared, ends
from tests.conftest import ROOT

OPPOSITE = {"better": "worse", "leans_better": "leans_worse"}
OPPOSITE |= {second: first for first, second in OPPOSITE.items()}


few = settings(max_examples=20)
seeds = st.integers(0, 10**6)


def assert_mirrored(interval, other):
    assert (interval is None) == (other is None)
    if interval:
        assert ends(other) == pytest.approx((-interval.high, -interval.low), abs=1e-9)


@example(67)  # A task of one cluster, which another task shares.
@example(104)  # Clusters of unequal size.
@few
@given(seeds)
def test_swapping_the_runs_negates_every_change(seed):
    runs = random_runs(seed, gaps=False)
    forward, backward = compared(*runs), compared(*runs[::-1])
    assert backward.verdict == OPPOSITE.get(forward.verdict, forward.verdict)
    for finding, swapped in zip(forward.findings, backward.findings, strict=True):
        assert (swapped.baseline, swapped.candidate) == (finding.candidate, finding.baseline)
        assert swapped.difference == pytest.approx(-finding.difference)
        assert swapped.adjusted_p == pytest.approx(finding.adjusted_p)
        assert swapped.verdict == OPPOSITE.get(finding.verdict, finding.verdict)
        assert_mirrored(finding.interval, swapped.interval)
        assert_mirrored(finding.bootstrap, swapped.bootstrap)
    assert_mirrored(forward.suite.rerun.interval, backward.suite.rerun.interval)
    assert_mirrored(forward.suite.guarantee.interval, backward.suite.guarantee.interval)


@few
@given(seeds, st.sampled_from([None, "worst"]))
def test_the_order_of_lines_changes_no_bit(seed, unscored):
    runs = random_runs(seed)
    shuffled = [run.sample(frac=1, random_state=side) for side, run in enumerate(runs)]
    first, second = (compared(*pair, unscored=unscored) for pair in (runs, shuffled))
    assert first.to_dict() == second.to_dict()
    for finding, same in zip(first.findings, second.findings, strict=True):
        assert finding.plan(0.05) == same.plan(0.05)


@few
@given(seeds)
def test_a_row_does_not_depend_on_the_others(seed):
    runs = random_runs(seed)
    row = compared(*runs).rows[-1]
    (alone,) = compared(*(run[run["task"] == row.task] for run in runs)).rows
    for name in ("baseline", "candidate", "interval", "bootstrap", "pvalue", "sign_p", "fisher_p"):
        assert getattr(alone, name) == getattr(row, name)


@few
@given(seeds, st.sampled_from(["percentile", "bca"]))
def test_json_is_strict_and_coherent(seed, bootstrap):
    result = compared(*random_runs(seed), bootstrap=bootstrap)
    data = result.to_dict()
    assert json.loads(json.dumps(data, allow_nan=False)) == data
    for finding in result.findings:
        assert 0 <= finding.pvalue <= finding.adjusted_p <= 1
        assert all(
            interval.low < interval.high
            for interval in (finding.interval, finding.bootstrap)
            if interval
        )


def test_the_hash_seed_changes_nothing():
    script = (
        "from tests.analysis.random_runs import random_runs;"
        "from tests.analysis.support import compared;"
        "print([compared(*random_runs(seed)).to_dict() for seed in range(5)])"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert b"verdict" in first
    assert first == second
