"""A step adds to what is there, says what it replaced, and can be undone."""

import io

import pandas as pd
import pytest

from evalstats import InputError, ReadOptions
from evalstats.agreement.labelling_form import labelling_form
from evalstats.contamination import CorpusFile
from evalstats.model.assumption import Answer
from evalstats.readers.io.source import Source
from evalstats.review.gate import gate
from evalstats.review.judge_check import rated_runs
from evalstats.ui import opening
from evalstats.workspace import checks, reading, runs
from evalstats.workspace.ratings import RatingFile
from evalstats.workspace.session import push_step
from evalstats.workspace.upload import Upload
from evalstats.workspace.workspace import Workspace
from tests.readers.reading import run_from_counts
from tests.synthetic import flips, tables, written
from tests.workspace.support import source, upload

BEFORE, AFTER = tables({"maths": flips(fixed=20, passing=20), "law": flips(fixed=2, passing=20)})
LEAK = CorpusFile("leak.txt", "\n".join(BEFORE["input"][:20]).encode())


def loaded(*frames, space=None, name="v"):
    space = space or Workspace()
    for side, frame in enumerate(frames):
        space = reading.with_files(space, side, [source(frame, f"{name}{side + 1}")])
    return space


def names(space):
    return [run and run.name for run in space.chosen]


@pytest.fixture
def space():
    return loaded(BEFORE, AFTER)


def test_a_second_training_file_does_not_hide_the_leak_in_the_first(space):
    for file in (LEAK, CorpusFile("clean.txt", b"Nothing here was ever asked of anyone.")):
        space = checks.with_training(space, [file]).run_scan()
    assert space.review.leaks.flagged.sum() == 20
    assert [concern.code for concern in gate(space.review).reasons] == ["leak"]
    clean = checks.without_training(space, [LEAK]).run_scan()
    assert clean.review.leaks.flagged.sum() == 0


def test_training_files_of_one_name_are_both_kept(space):
    for file in (LEAK, CorpusFile("leak.txt", b"Other text."), LEAK):
        space = checks.with_training(space, [file])
    assert [file.name for file in space.screening.training] == ["leak.txt", "leak (2).txt"]


def test_peoples_ratings_and_then_the_judges_are_joined_by_item():
    people = pd.DataFrame({"item": range(10), "human": ["yes", "no"] * 5})
    judge = pd.DataFrame({"item": range(10), "judge": ["no", "yes"] + ["yes", "no"] * 4})[::-1]
    space = Workspace()
    for frame, name in ((people, "people"), (judge, "judge")):
        space = checks.with_more_ratings(space, [RatingFile(source(frame, name))])
    # They agree on 8 of 10, and would on half by chance.
    assert space.agreement.coefficients["cohen_kappa"].value == pytest.approx(0.6)
    assert checks.without_ratings(space, space.rating_inputs[:1]).ratings.raters == ("judge",)


def test_a_new_candidate_leaves_the_baseline_of_a_swapped_file_of_two():
    both = pd.concat([BEFORE.assign(model="x"), AFTER.assign(model="y")])
    space = runs.load_runs(runs.swap_runs(loaded(both)).without_notices(), 1, upload(AFTER, "z"))
    assert names(space) == ["y", "z"]
    assert space.notice == "x is no longer the candidate, and can be chosen again."


def test_a_form_loads_after_flagged_items_are_left_out(space):
    form = pd.read_csv(io.BytesIO(labelling_form(*rated_runs(space.review.decision), "score")))
    filled = RatingFile(source(form.assign(**{"Label A": 1, "Label B": 1}), "form"))
    space = checks.with_training(space, [LEAK]).run_scan()
    space = space.with_choices(exclude_flagged=True)
    assert checks.with_more_ratings(space, [filled]).review.judge_check.change.labelled == 62 - 20


def scores(ids, *, name="score"):
    return [
        pd.DataFrame({"id": ids, name: frame["score"][: len(ids)]}) for frame in (BEFORE, AFTER)
    ]


NUMBERED = scores([f"q{number}" for number in range(40)])
NAMED = scores([f"{number * 7919:x}-{number}z" for number in range(40)])
UNRELATED = {
    "other questions": ((BEFORE, AFTER), tables({"tone": flips(fixed=20, passing=20)})),
    "other questions in tasks of one name": (
        (BEFORE, AFTER),
        [frame.assign(input=frame["input"].str.upper()) for frame in (BEFORE, AFTER)],
    ),
    "other columns": ((BEFORE, AFTER), NUMBERED),
    "other ids": (NAMED, NUMBERED),
    "ids that only count": (NUMBERED, [frame[::-1] for frame in NUMBERED]),
}


@pytest.mark.parametrize("kind", UNRELATED)
def test_a_direction_never_carries_to_another_evals_score(kind):
    first, second = UNRELATED[kind]
    space = loaded(*first).with_settings(lower_is_better=["score"])
    assert space.review.decision.verdict == "worse"
    space = loaded(*second, space=space, name="other")
    assert space.review.decision.verdict == "better"
    assert space.reset == "These choices were reset: “Lower is better” for score."


def test_a_direction_carries_neither_to_typed_counts_nor_to_runs_without_roles(space):
    space = space.with_settings(lower_is_better=["score"])
    counts = [run_from_counts(n, {"all": (k, 500)}) for n, k in (("old", 412), ("new", 440))]
    assert runs.load_runs(space, 0, Upload(tuple(counts))).review.decision.verdict == "better"
    for run in space.runs:
        space = runs.remove_runs(space, run)
    assert runs.add_runs(space, upload(NAMED[0], "other")).choices.settings.lower_is_better == ()


@pytest.mark.parametrize("frames", [(BEFORE, AFTER), NAMED])
def test_a_direction_stays_through_new_runs_of_the_same_eval(frames):
    space = loaded(*frames).with_settings(lower_is_better=["score"])
    space = loaded(*(frame[::-1] for frame in frames), space=space, name="next")
    assert (space.review.decision.verdict, space.reset) == ("worse", "")


def test_a_direction_stays_while_the_baseline_does():
    space = loaded(*NUMBERED, space=loaded(BEFORE, AFTER), name="w")
    space = runs.load_runs(space, 0, upload(NUMBERED[0][::-1], "base"))
    space = runs.load_runs(
        space.with_settings(lower_is_better=["score"]), 1, upload(NUMBERED[1][1:], "x")
    )
    assert space.choices.settings.lower_is_better == ("score",)


def test_a_corrected_header_row_is_reused_for_a_file_like_it_and_for_no_other():
    def with_preamble(frame, name):
        text = f"item,score,note\n{frame.to_csv(index=False)}"
        return [Source.from_bytes(f"{name}.csv", text.encode())]

    first, second = (frame.assign(remark="x") for frame in scores(range(40), name="accuracy"))
    space = reading.with_files(
        Workspace(), 0, with_preamble(first, "v1"), ReadOptions(header_row=2)
    )
    space = reading.with_files(space, 1, with_preamble(second, "v2"))
    assert space.notice == "v2.csv was read with your corrections to a file like it."
    assert [(row.metric, row.difference) for row in space.review.decision.rows] == [
        ("accuracy", 0.5)
    ]
    assert reading.with_files(space, 1, [source(AFTER, "v3")]).uploads[-1].options == ReadOptions()


def test_an_answer_adds_to_how_both_files_are_read_and_to_how_they_are_decided():
    frames = [frame.assign(topic=["a", "b"] * 20, errors=frame["score"]) for frame in NUMBERED]
    space = loaded(*frames).with_settings(higher_is_better=["score"], confidence=0.9)
    space = space.with_display(title="Mine")
    for choices in (
        {"columns": [["task", "topic"]]},
        {"columns": [["score", "score"]], "lower_is_better": ["score"]},
    ):
        space = reading.apply_answer(space, Answer("Yes", (), choices))
    assert [(row.task, row.metric, row.verdict) for row in space.review.decision.rows] == [
        ("a", "score", "worse"),
        ("b", "score", "worse"),
    ]
    assert (space.review.settings.confidence, space.review.display.title) == (0.9, "Mine")
    assert (space.notice, space.reset) == ("", "")


def test_runs_can_be_added_named_and_removed_without_disturbing_the_pair(space):
    more = runs.add_runs(space, upload(AFTER, "v3"))
    assert (more.review.decision, len(more.runs)) == (space.review.decision, 3)
    assert runs.add_runs(more, upload(AFTER, "v3")).notice == "Already loaded: v3."
    with pytest.raises(InputError, match="Another run is called v1"):
        runs.rename_run(more, more.runs[2], "v1")
    more = runs.choose_run(runs.rename_run(more, more.runs[2], "Tuned"), 1, more.runs[2])
    assert more.review.run_names == ("v1", "Tuned")
    assert names(runs.remove_runs(more, more.runs[0])) == [None, "v3"]
    assert runs.remove_runs(more, *more.runs[1:]).runs == more.runs[:1]


def test_the_app_opens_on_any_number_of_paths(command, monkeypatch, tmp_path, no_server):
    monkeypatch.setattr(opening, "open_on", (opened := []).append)
    paths = written(tmp_path, [BEFORE, AFTER, AFTER], ("mon", "tue", "wed"))
    command("app", *paths)
    command("app", *paths, "--runs", "wed", "mon")
    assert [*map(names, opened)] == [[None, None], ["wed", "mon"]]
    assert "no run “thu”" in command("app", *paths, "--runs", "mon", "thu").err


def test_the_way_back_holds_many_choices_but_few_replaced_files(space):
    def walk(step, steps):
        past, now = (), space
        for number in range(steps):
            after = step(now, number)
            past, now = push_step(past, now, after), after
        return past

    past = walk(lambda now, n: now.with_display(title=f"{n}"), 60)
    assert [earlier.choices.display.title for earlier in past] == [f"{n}" for n in range(9, 59)]
    past = walk(lambda now, n: runs.load_runs(now, 1, upload(AFTER, f"try{n}")), 5)
    assert [earlier.chosen[1].name for earlier in past] == ["try1", "try2", "try3"]
