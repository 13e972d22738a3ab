"""Marks, corrected grades and the decision: what they change, and what they outlast."""

import datetime
import json
from dataclasses import replace
from functools import partial

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from evalstats import InputError
from evalstats.analysis.gate import GateStatus
from evalstats.contamination import CorpusFile
from evalstats.literal import visible
from evalstats.report.exhibits.item_list import items_csv
from evalstats.report.text import annotations, narrative
from evalstats.report.writers.files import MEDIA
from evalstats.review.annotations import Grade, gradable_scores
from evalstats.review.gate import gate
from evalstats.workspace import reading, runs
from evalstats.workspace.marking import annotate
from evalstats.workspace.saved import save_review
from evalstats.workspace.workspace import Workspace
from tests.report.files import exported
from tests.synthetic import HOSTILE, flips, review_of, tables
from tests.workspace.support import decide, save_and_open, upload

FRAMES = [
    frame.assign(level=["easy", "hard"] * 34)
    for frame in tables({"law": flips(fixed=2, broken=16, passing=20), "sums": flips(passing=30)})
]
BROKEN = [f"q{number}" for number in range(2, 18)]


def space_of(frames=FRAMES):
    space = Workspace()
    for side, (frame, name) in enumerate(zip(frames, ("old", "new"), strict=True)):
        space = runs.load_runs(space, side, upload(frame, name))
    return space


SPACE = space_of()


def marked(space, item, side=1, task="law", **changes):
    return annotate(space, space.chosen[side], (task, item), partial(replace, **changes))


def regraded(space, items, side=1, given=0.0, right=1.0):
    for item in items:
        space = marked(space, item, side, grades=(Grade("score", 0, given, right),))
    return space


def starred(space):
    review = space.review
    numbers = [number for number, marked in review.marks.items() if marked.starred]
    return set(review.items.loc[review.items["number"].isin(numbers), "text"])


def numbers(comparison):
    return [(row.verdict, row.difference, row.pvalue, row.interval) for row in comparison.findings]


CORRECTED = regraded(SPACE, BROKEN[:14])


def test_corrected_grades_give_what_a_corrected_file_gives():
    before, after = FRAMES
    in_law = after["task"] == "law"
    files = [
        before.assign(score=before["score"].mask(in_law & (before["item"] == "q0"), 1)),
        after.assign(score=after["score"].mask(in_law & after["item"].isin(BROKEN[:14]), 1)),
    ]
    regrading = regraded(CORRECTED, ["q0"], side=0).review.regrading
    assert regrading.count == regrading.counts["law", "score"] == 15
    assert numbers(regrading.corrected) == numbers(review_of(files).decision)
    assert numbers(regrading.as_scored) == numbers(SPACE.review.decision)


def test_both_verdicts_leave_out_the_same_flagged_items():
    frames = [
        frame.assign(input=[" ".join(f"w{n}x{m}" for m in range(12)) for n in frame.index])
        for frame in FRAMES
    ]
    training = (CorpusFile("train.txt", frames[0]["input"][17].encode()),)
    space = regraded(space_of(frames).with_screening(training=training).run_scan(), ["q2"])
    for in_use in (False, True):
        regrading = space.with_choices(exclude_flagged=True, use_corrected=in_use).review.regrading
        both = (regrading.as_scored, regrading.corrected)
        assert [(result.rows[0].items, result.rows[0].worsened) for result in both] == [
            (37, 15),
            (37, 14),
        ]


def test_one_repeat_is_corrected_under_the_runs_own_names():
    before, after = (pd.concat(frame.assign(repeat=n) for n in (1, 2)) for frame in FRAMES)
    space = space_of([before, after.rename(columns={"score": "accuracy"})])
    review = space.review
    line = review.items[review.items["outcome"] == "broken"].iloc[0]
    row = review.comparison.rows[line["row"]]
    _, second = gradable_scores(review.candidate, 1, review.comparison, row, line["number"])
    assert (second.key, second.repeat, second.metric) == (("law", "q2"), "2", "accuracy")
    grade = Grade(second.metric, second.attempt, second.given, 1)
    corrected = marked(space, "q2", grades=(grade,)).review.regrading.corrected
    assert corrected.rows[0].difference == pytest.approx((2 - 16 + 0.5) / 38)


def test_the_gate_keeps_to_the_scores_as_given_until_told_and_every_export_says_which():
    for space, status, phrase in [
        (CORRECTED, GateStatus.FAILED, "scores as given, without 14 corrected grades"),
        (CORRECTED.with_choices(use_corrected=True), GateStatus.PASSED, "use 14 corrected grades"),
    ]:
        review = save_and_open(space).review
        assert gate(review).status is status
        texts = {name: exported(review, name) for name in MEDIA if name != "pptx"}
        texts["html without texts"] = exported(review, "html", texts=False)
        for name, text in (texts | {"list": items_csv(review, review.items)}).items():
            assert phrase.encode() in text, name


def test_the_command_gives_the_decision_and_both_verdicts(command, tmp_path):
    path = tmp_path / "review.evalstats"
    path.write_bytes(save_review(decide(CORRECTED)))
    assert command("compare", path).out.startswith("Decision: Hold (A reviewer, ")
    data = json.loads(command("compare", path, "--json", "--seed", "5").out)
    regrading = data["regrading"]
    assert (regrading["count"], regrading["in_use"], regrading["favours"]) == (
        14,
        False,
        "candidate",
    )
    assert [regrading[key]["rows"][0]["worsened"] for key in ("as_scored", "corrected")] == [16, 2]
    assert data["sign_off"]["changed_since"] == ["settings"]


@pytest.mark.parametrize(
    ("space", "warning"),
    [
        (lambda: CORRECTED, "Only the candidate’s failures"),
        # Failing the baseline on a broken item helps the candidate just as much.
        (lambda: regraded(SPACE, ["q2"], 0, 1.0, 0.0), "Only the candidate’s failures"),
        (lambda: runs.swap_runs(CORRECTED), "Only the baseline’s failures"),
        (lambda: regraded(regraded(SPACE, BROKEN), ["q0"], 0, right=0.0), "Mostly the candidate’s"),
        (lambda: regraded(CORRECTED, ["q0", "q1"], 0, right=0.0), ""),
    ],
)
def test_uneven_rereading_is_warned_of(space, warning):
    warnings = [line for line in narrative.findings(space().review) if "favours" in line]
    assert [line[: len(warning)] for line in warnings] == ([warning] if warning else [])


def test_marks_outlast_slices_swaps_saving_and_another_reading():
    frames = [frame.rename(columns={"task": "area", "item": "ref"}) for frame in FRAMES]
    space = space_of([frame.assign(id=[f"r{n}" for n in frame.index]) for frame in frames])
    task = space.chosen[1].records["task"][0]
    space = marked(space, "r3", task=task, starred=True, grades=(Grade("score", 0, 0.0, 1.0),))
    for step in (
        lambda space: space.with_settings(by="level"),
        runs.swap_runs,
        lambda space: reading.with_task_column(space, "level"),
        save_and_open,
    ):
        space = step(space)
        assert starred(space) == {FRAMES[0]["input"][3]}
        assert space.review.regrading.count == 1


def test_marks_belong_to_their_run_and_their_loss_is_told():
    space = regraded(marked(SPACE, "q3", starred=True), ["q0"], side=0)
    assert starred(runs.load_runs(space, 1, upload(FRAMES[1], "new"))) == starred(space)
    other = runs.load_runs(space, 1, upload(FRAMES[1].assign(output="newer"), "newer"))
    assert (starred(other), other.review.regrading.count) == (set(), 1)
    assert "your marks on 1 item of new" in other.notice


def test_a_correction_does_not_pass_to_a_score_that_it_was_not_about():
    assert regraded(SPACE, ["q2"], given=0.5).review.regrading is None


def test_a_star_recomputes_nothing_and_taking_it_back_leaves_nothing():
    space = marked(CORRECTED, "q30", starred=True)
    assert space.review.regrading.corrected is CORRECTED.review.regrading.corrected
    assert space.review.decision is CORRECTED.review.decision
    assert marked(space, "q30", starred=False).annotations == CORRECTED.annotations


DECIDED = decide(
    CORRECTED.with_settings(margin=0.02, weights={"law": 2}),
    ships=True,
    accepted=(("law", "score"),),
    name="A reviewer",
    note=HOSTILE,
    date=datetime.date(2026, 3, 4),
)


@pytest.mark.parametrize(
    ("step", "changed"),
    [
        (save_and_open, []),
        (lambda space: runs.swap_runs(runs.swap_runs(space)), []),
        (lambda space: space.with_settings(by="level"), []),
        (lambda space: space.with_display(title="Hold"), []),
        (lambda space: runs.rename_run(space, space.chosen[1], "v2"), []),
        (lambda space: regraded(space, ["q17"]), []),
        (runs.swap_runs, ["runs"]),
        (
            lambda space: runs.load_runs(space, 1, upload(FRAMES[1].assign(output="x"), "new")),
            ["runs"],
        ),
        (lambda space: space.with_settings(confidence=0.9), ["settings"]),
        (lambda space: space.with_choices(use_corrected=True), ["grades"]),
    ],
)
def test_a_decision_is_marked_when_its_evidence_changes(step, changed):
    review = step(DECIDED).review
    assert review.sign_off.basis.differences(review.basis) == changed
    assert ("other evidence" in annotations.decision_view(review).heading) == bool(changed)


def test_a_decision_needs_a_name_and_cannot_pass_over_a_regression():
    with pytest.raises(InputError, match="no name"):
        decide(SPACE, name=" ")
    with pytest.raises(InputError, match="Choose whether to ship"):
        decide(SPACE, ships=None)
    with pytest.raises(InputError, match="names no regression"):
        replace(DECIDED.sign_off, accepted=())
    view = annotations.decision_view(decide(SPACE, ships=True).review)
    assert view.warning == "It does not mention the regression in law."


def test_the_decision_heads_the_reports_and_the_starred_lead_the_examples():
    review = marked(DECIDED, "q9", starred=True, tags=("cut",), comment="a private remark").review
    heading = "Decision: Ship, accepting the loss in law"
    assert exported(review, "markdown").startswith(f"## {heading}\n\nA reviewer, 4 March".encode())
    page = BeautifulSoup(exported(review, "html"), "html.parser")
    assert page.body.get_text().strip().startswith(heading)
    assert page.select_one(".es-note").get_text() == visible(HOSTILE)
    assert not page.select("script")
    first, *others = page.select("article")
    assert "item q9 ★" in first.get_text()
    assert "a private remark" in first.get_text()
    assert [bool(example.find_parent("details")) for example in (first, *others)] == [False] + [
        True
    ] * 15
    for content in (exported(review, "html", texts=False), exported(review, "markdown")):
        assert b"private remark" not in content
