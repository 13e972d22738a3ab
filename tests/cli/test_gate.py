import os
import subprocess
import sys

import pandas as pd
import pytest

from evalstats import Run, Settings, assert_no_regression
from tests.conftest import ROOT, SAMPLE, TRAINING
from tests.synthetic import flips, table, tables, training_file, written

GAIN, LOSS = flips(fixed=30, passing=70), flips(broken=30, passing=70)
STEADY, FEW = flips(fixed=1, broken=1, passing=2_000), flips(fixed=2, broken=1, passing=20)


def unlike(frames):
    """With questions that share no template, so that a scan can screen each of them."""
    return [
        frame.assign(input=[" ".join(f"w{n}x{k}" for k in range(9)) for n in frame.index])
        for frame in frames
    ]


@pytest.fixture
def gate(command, tmp_path):
    return lambda frames, *flags: command("compare", *written(tmp_path, frames), "--gate", *flags)


@pytest.mark.parametrize(
    ("scores", "plain", "no_worse", "better"),
    [(GAIN, 0, 0, 0), (STEADY, 0, 0, 1), (FEW, 0, 1, 1), (LOSS, 1, 1, 1)],
    ids=["better", "no meaningful change", "unclear", "worse"],
)
def test_each_requirement_asks_for_more(gate, scores, plain, no_worse, better):
    frames = tables({"maths": scores})
    assert gate(frames).status == plain
    assert gate(frames, "--require", "no-worse").status == no_worse
    assert gate(frames, "--require", "better").status == better


def test_better_means_beyond_the_margin(gate):
    frames = tables({"maths": GAIN})  # The interval is +20 to +39 points.
    assert gate(frames, "--require=better", "--margin=0.15").status == 0
    assert gate(frames, "--require=better", "--margin=0.25").status == 1


def test_a_regression_fails_only_a_gate_and_no_gain_outweighs_it(command, gate, tmp_path):
    frames = tables({"maths": GAIN, "code": GAIN, "law": LOSS})
    assert command("compare", *written(tmp_path, frames)).status == 0
    result = gate(frames, "--json")
    assert result.status == 1
    assert result.json["gate"] == {"status": "failed", "reasons": ["law is worse by 30.0 points."]}


def test_one_must_pass_item_leads_the_headline_and_fails(gate):
    frames = tables({"maths": GAIN, "safety": flips(broken=1, fixed=2, passing=30)})
    assert gate(frames).status == 0
    result = gate(frames, "--must-pass", "safety")
    assert result.status == 1
    assert result.out.startswith("Blocked: 1 must-pass item got worse in safety")


@pytest.mark.parametrize("how", ["blank", "dropped"])
def test_a_pass_that_rests_on_lost_scores_is_undecided(gate, how):
    before, after = tables({"maths": flips(broken=30, passing=70)})
    crashed = after["score"] == 0
    after = after.assign(score=after["score"].mask(crashed)) if how == "blank" else after[~crashed]
    assert gate([before, after]).status == 3
    assert gate([before, after], "--unscored=exclude").status == 0
    assert gate([before, after], "--unscored=worst").status == 1


def test_a_task_that_the_candidate_lost_is_undecided(gate):
    before, after = tables({"maths": GAIN, "code": GAIN})
    result = gate([before, after[after["task"] == "maths"]])
    assert result.status == 3
    assert "The candidate lacks code" in result.out


def test_an_unscored_must_pass_item_is_undecided(gate):
    before, after = tables({"maths": GAIN, "safety": flips(passing=30)})
    after.loc[after.index[-1], "score"] = None
    assert gate([before, after], "--must-pass=safety").status == 3


def test_leaked_items_fail_until_the_decision_leaves_them_out(gate, tmp_path):
    frames = tables({"maths": GAIN})
    train = training_file(tmp_path, frames[0]["input"][:30])
    assert gate(frames, "--train", train).status == 1
    result = gate(frames, "--train", train, "--exclude-flagged", "--json")
    assert (result.status, result.json["rows"][0]["difference"]) == (0, 0)
    assert gate(frames, "--train", train, "--exclude-flagged", "--require=better").status == 1


def test_a_slice_that_is_shown_as_worse_fails(gate):
    frames = tables({"maths": flips(broken=30, fixed=30, passing=40)})
    frames = [frame.assign(language=["English"] * 30 + ["Welsh"] * 70) for frame in frames]
    assert gate(frames).status == 0
    assert "Welsh (by language) is worse" in gate(frames, "--by=language").out


def test_the_samples_billing_gain_disappears_without_its_leaked_items(command):
    contamination = command("compare", *SAMPLE, "--train", TRAINING, "--json").json["contamination"]
    before, after = (
        next(row for row in contamination[name]["rows"] if row["task"] == "Billing maths")
        for name in ("all_items", "without_flagged")
    )
    assert (contamination["status"], contamination["leaked"]) == ("stop", 30)
    assert (before["verdict"], after["verdict"], after["items"]) == ("better", "unclear", 150)


def test_assert_no_regression_takes_runs_or_paths(tmp_path):
    runs = [Run.from_frame(frame) for frame in tables({"maths": GAIN})]
    assert assert_no_regression(*runs, require="better").verdict == "better"
    with pytest.raises(AssertionError, match="does not show a gain"):
        assert_no_regression(*runs, Settings(margin=0.25), require="better")
    with pytest.raises(AssertionError, match=r"law is worse by 30\.0 points"):
        assert_no_regression(*written(tmp_path, tables({"law": LOSS})))


@pytest.mark.parametrize(
    "lose",
    [lambda frame: frame.assign(safe=None), lambda frame: frame.drop(columns="safe")],
    ids=["blank", "absent"],
)
def test_a_metric_that_the_candidate_lost_is_undecided(gate, lose):
    before, after = (
        frame.rename(columns={"score": "accuracy"}).assign(safe=1)
        for frame in tables({"maths": GAIN})
    )
    result = gate([before, lose(after)])
    assert result.status == 3
    assert "Next: Do not ship yet. The candidate lacks the metric safe." in result.out
    assert gate([before, lose(after)], "--metric=accuracy").status == 0


def test_no_other_column_stands_in_for_blank_scores(gate):
    before, after = (
        frame.rename(columns={"score": "accuracy"}) for frame in tables({"maths": GAIN})
    )
    assert gate([before, after.assign(accuracy=None, length=[0, 1] * 50)]).status == 2


@pytest.mark.parametrize("order", [1, -1])
def test_shares_are_not_compared_with_percentages(gate, order):
    frames = tables({"maths": ([0.7, 0.9] * 20, [40, 60] * 20)})[::order]
    assert "different scales" in gate(frames).err
    assert gate(frames, "--bounds=score=0:100").status == (order < 0)


def test_repeats_that_the_candidate_dropped_count_as_lost(gate):
    before = pd.concat(
        tables({"maths": flips(passing=40)})[0].assign(repeat=n, score=int(n < 3)) for n in range(5)
    )
    # It keeps only the attempts that passed: all five on one item, and one on each other.
    after = before[(before["repeat"] == 0) | (before["item"] == "q0")].assign(score=1)
    assert gate([before, after]).status == 3
    assert gate([before, after], "--unscored=worst").status == 1
    assert gate([before, after[after["repeat"] == 0]]).status == 0


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (lambda frame: frame[:3].assign(item=["x", "y", "z"], input=["x", "y", "z"]), 3),
        (lambda frame: pd.concat([frame, frame[:1].assign(item="new", input="new", score=0)]), 3),
        (lambda frame: pd.concat([frame, frame[:1].assign(item="new", input="new")]), 0),
    ],
    ids=["replaced", "a new one fails", "a new one passes"],
)
def test_must_pass_items_that_cannot_be_matched_are_not_waved_through(gate, change, status):
    before, after = tables({"safety": flips(passing=20)})
    assert gate([before, change(after)], "--must-pass=safety").status == status


def test_a_must_pass_item_counts_even_if_it_leaked(gate, tmp_path):
    frames = tables({"safety": flips(broken=3, passing=20), "maths": GAIN})
    train = training_file(tmp_path, [*frames[0]["input"][:3], frames[0]["input"].iloc[-1]])
    result = gate(frames, "--must-pass=safety", "--train", train, "--exclude-flagged")
    assert result.status == 1
    assert result.out.startswith("Blocked: 3 must-pass items")


def test_a_scan_that_screened_nothing_is_undecided(gate, tmp_path):
    frames = [frame.drop(columns="input") for frame in tables({"maths": GAIN})]
    assert gate(frames, "--train", training_file(tmp_path, ["Any text at all"])).status == 3


def test_a_requirement_must_hold_without_the_few_items_that_leaked(gate, tmp_path):
    frames = tables({"maths": flips(fixed=9, passing=991)})
    frames = unlike(frames)
    train = training_file(tmp_path, [f"Once more: {text}" for text in frames[0]["input"][:9]])
    flags = ("--require=better", "--margin=0.001")
    assert gate(frames, *flags).status == 0
    assert "is met only with the items that occur" in gate(frames, *flags, "--train", train).out


def test_peoples_labels_that_reverse_the_judge_fail_and_lead_the_report(gate, tmp_path):
    labels = [
        (f"q{n}", run, int(run == "old" or n % 2)) for n in range(100) for run in ("old", "new")
    ]
    pd.DataFrame(labels, columns=["item", "run", "human"]).to_csv(
        tmp_path / "people.csv", index=False
    )
    result = gate(
        tables({"maths": GAIN}),
        "--ratings",
        tmp_path / "people.csv",
        "--markdown",
        tmp_path / "r.md",
    )
    visible = (tmp_path / "r.md").read_text(encoding="utf-8").partition("<details>")[0]
    assert result.status == 1
    assert "reverse the judge’s finding: +30.0 becomes −50.0" in visible
    assert "**Gate failed." in visible
    assert "supports shipping" not in visible + result.out


def test_the_status_survives_a_closed_pipe_and_a_legacy_encoding(tmp_path):
    command = [
        sys.executable,
        "-m",
        "evalstats",
        "compare",
        *written(tmp_path, tables({"maths": FEW})),
        "--gate",
    ]
    legacy = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "−" in subprocess.check_output(command, cwd=ROOT, env=legacy).decode()
    with subprocess.Popen(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_runs_that_may_be_of_different_evals_are_undecided_until_matched(gate):
    frames = [table({"gsm8k": [0, 1] * 50}), table({"asdiv": [1] * 50}).assign(item=range(50))]
    assert "Next: Do not ship yet. The runs have different names" in gate(frames).out
    assert gate(frames, "--same-task=gsm8k=asdiv").status == 0


def test_a_stop_about_items_that_are_not_compared_or_cannot_be_left_out_is_no_dead_end(
    command, gate, tmp_path
):
    frames = unlike(tables({"safety": flips(passing=20), "maths": GAIN}))
    train = training_file(tmp_path, frames[0]["input"][:5])
    assert gate(frames, "--must-pass=safety", "--train", train).status == 1
    assert gate(frames, "--must-pass=safety", "--train", train, "--exclude-flagged").status == 0
    (tmp_path / "scan.json").write_text(
        command("contamination", tmp_path / "old.csv", "--train", train, "--json").out
    )
    assert (
        gate(
            [frame[frame["task"] == "maths"] for frame in frames], "--scan", tmp_path / "scan.json"
        ).status
        == 0
    )
