"""A broken run is named whatever its score, and a sound one never."""

import json

import numpy as np
import pandas as pd
import pytest

from evalstats import Run
from evalstats.model.criteria import Criterion, Policy
from evalstats.report.reports import ReviewReport
from evalstats.report.writers.files import export
from evalstats.review import Review
from evalstats.review.gate import gate
from tests.analysis.planted import FAULTS, MODELS, planted, run_faults, solutions

WORDS = np.array(
    [
        "we",
        "add",
        "the",
        "two",
        "sums",
        "then",
        "take",
        "away",
        "what",
        "is",
        "left",
        "over",
        "from",
        "before",
    ]
)
RANDOM = np.random.default_rng(0)
SOUND = pd.DataFrame(
    {
        "item": [f"q{n}" for n in range(300)],
        "output": [
            f"{' '.join(RANDOM.choice(WORDS, RANDOM.integers(20, 90)))}." for _ in range(300)
        ],
        "score": np.arange(300) % 10 > 0,
    }
)
CUT = SOUND.assign(output=SOUND["output"].str[:200])


def codes(baseline, candidate):
    return [fault.trait.code for fault in run_faults(baseline, candidate)]


def test_a_cut_off_run_with_a_level_score_stops_the_advice_and_not_the_gate(command, tmp_path):
    paths = [tmp_path / name for name in ("old.csv", "new.csv")]
    for frame, path in zip((SOUND, CUT), paths, strict=True):
        frame.to_csv(path, index=False)
    result = command("compare", *paths, "--gate")
    count = (CUT["output"].str.len() == 200).sum()
    text = " ".join(result.out.split())
    assert f"{count} of its 300 attempts stop at exactly 200 characters" in text
    assert "Next: Do not ship yet. Fix what broke" in text
    data = json.loads(command("compare", *paths, "--gate", "--json").out)
    assert (data["gate"]["status"], data["run_faults"][0]["code"]) == ("passed", "cut_off")


def test_a_broken_run_that_meets_its_criteria_is_not_called_ready():
    review = Review(baseline=Run.from_frame(SOUND, "old"), candidate=Run.from_frame(CUT, "new"))
    review = review.with_choices(policy=Policy(criteria=(Criterion(at_least=0.5),)))
    assert gate(review).headline == "The run looks broken, though the criterion is met"
    for medium in ("html", "markdown"):
        assert b"stop at exactly 200 characters" in export(ReviewReport.of(review), medium)


def test_errors_count_though_unscored_and_in_a_later_repeat_and_are_not_also_empty_outputs():
    twice = pd.concat([SOUND.assign(repeat=0), SOUND.assign(repeat=1)], ignore_index=True)
    failed = twice.assign(error=None, score=twice["score"].astype(float))
    failed.loc[550:, ["output", "score", "error"]] = [None, np.nan, "Rate limit"]
    (fault,) = run_faults(twice, failed)
    assert (fault.trait.code, fault.counts) == ("error", (0, 50))


@pytest.mark.parametrize(
    ("baseline", "candidate"),
    [
        (CUT, CUT),
        (CUT, SOUND),
        (SOUND, SOUND.drop(columns="output")),
        (SOUND, SOUND.assign(output=SOUND["output"].str.rstrip("."))),
        (SOUND, SOUND.assign(output=SOUND["output"].mask(SOUND.index < 3))),
    ],
    ids=["as before", "mended", "not logged", "no full stop", "three mishaps"],
)
def test_what_is_no_new_fault_is_passed_over(baseline, candidate):
    assert codes(baseline, candidate) == []


def test_faults_in_real_solutions_are_named_and_another_model_is_no_fault(real):
    runs = solutions(real)
    baseline, candidate = runs[MODELS[1]], runs[MODELS[3]]
    assert codes(baseline, candidate) == codes(candidate, baseline) == []
    for fault, (code, _) in FAULTS.items():
        if code in ("cut_off", "empty", "looping"):
            assert codes(baseline, planted(candidate, fault, 0.1)[0]) == [code], fault
