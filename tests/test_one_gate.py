"""Every pair of runs among the traps gets one answer, by whichever way it is asked."""

import json
import shutil
from contextlib import nullcontext
from itertools import pairwise

import pytest

from evalstats import Settings, assert_no_regression, read_runs
from evalstats.review import Review
from evalstats.review.advice import next_step
from evalstats.review.choices import Choices
from tests.conftest import ROOT

PASSED, FAILED, REFUSED, UNDECIDED = range(4)
STATUSES = {"passed": PASSED, "failed": FAILED, "undecided": UNDECIDED}
HOLDING_BACK = ("Do not", "Before shipping", "Answer", "Hold", "Rerun", "Check what")
AS_GIVEN = ("--order", "(given)")


def trap_pairs():
    """Each trap's two runs and its must-pass tasks. Other flags are left to the traps' tests."""
    for family in ("gates", "tables", "tools"):
        folder = ROOT / "tests" / "data" / "traps" / family
        for trap in json.loads((folder / "expected.json").read_text("utf-8")):
            name, baseline, candidate, *flags = [*trap["args"], ""]
            if name == "compare" and trap["trap"] != "dated-runs-pooled":  # Which holds nine runs.
                paths = [folder / trap["trap"] / path for path in (baseline, candidate)]
                must_pass = [task for flag, task in pairwise(flags) if flag == "--must-pass"]
                yield pytest.param(paths, must_pass, id=trap["trap"])


def copies(paths, folder):
    """A series with a copy of each file or folder, in a folder of its own."""
    for night, path in enumerate(paths):
        copy = folder / f"night{night}" / f"night{night}{path.suffix}"
        copy.parent.mkdir()
        (shutil.copytree if path.is_dir() else shutil.copy)(path, copy)
        yield copy


@pytest.mark.parametrize(("paths", "must_pass"), [*trap_pairs()])
def test_a_pair_gets_one_answer_everywhere(command, tmp_path, paths, must_pass):
    flags = [f"--must-pass={task}" for task in must_pass]
    compared = command("compare", *paths, *flags, "--gate", "--json")
    ranked = command("rank", *paths, *flags, "--baseline", paths[0], "--json")
    followed = command("history", *paths, *flags, *AS_GIVEN, "--gate", "--json")
    assert followed.status == compared.status, followed.err
    if compared.status == REFUSED:
        assert ranked.status == REFUSED
        return

    if ranked.status == REFUSED:  # A run with hardly any scores cannot be ranked.
        assert compared.status == UNDECIDED, ranked.err
    else:
        (against,) = filter(None, (run["against_baseline"] for run in ranked.json["runs"]))
        assert STATUSES[against["gate"]["status"]] == compared.status
        assert [against[key] for key in ("verdict", "withheld")] == [
            compared.json[key] for key in ("verdict", "withheld")
        ]

    series = copies([*[paths[0]] * 6, *[paths[1]] * 2], tmp_path)
    nightly = command("history", *series, *flags, *AS_GIVEN, "--gate", "--json")
    assert nightly.status != REFUSED, nightly.err
    assert (nightly.status == PASSED) == (compared.status == PASSED), nightly.json["headline"]

    (baseline,), (candidate,) = map(read_runs, paths)
    settings = Settings(must_pass=must_pass)
    advice = next_step(
        Review(baseline=baseline, candidate=candidate, choices=Choices(settings=settings))
    )
    assert advice.startswith(HOLDING_BACK) or compared.status == PASSED, advice

    words = {FAILED: "Gate failed", UNDECIDED: "Gate cannot decide"}.get(compared.status)
    with pytest.raises(AssertionError, match=words) if words else nullcontext():
        assert_no_regression(*paths, settings)
