import pandas as pd
import pytest

from evalstats import InputError
from evalstats.contamination import CorpusFile
from evalstats.readers.io.source import Source
from evalstats.report.exhibits.catalogue import review_exhibits
from evalstats.ui.opening import sample
from evalstats.workspace.checks import with_more_ratings
from evalstats.workspace.ratings import RatingFile
from evalstats.workspace.runs import choose_run, load_runs, rename_run, replace_uploads, swap_runs
from tests.synthetic import flips, tables
from tests.workspace.support import upload

BEFORE, AFTER = tables({"maths": flips(fixed=20, passing=20), "law": flips(broken=2, passing=20)})
TRAINING = (CorpusFile("train.txt", "\n".join(BEFORE["input"][:20]).encode()),)


def several(*names):
    return upload(pd.concat(BEFORE.assign(model=name) for name in names), "all")


@pytest.fixture
def space():
    return load_runs(load_runs(sample(), 0, upload(BEFORE, "v1")), 1, upload(AFTER, "v2"))


def names(space):
    return [run and run.name for run in space.chosen]


def test_a_first_upload_is_never_compared_with_the_sample(space):
    half = load_runs(sample(), 1, upload(AFTER, "v2"))
    assert (half.ready, names(half)) == (False, [None, "v2"])
    review = space.review
    assert (review.synthetic, review.scan, review.ratings, space.needs_scan) == (
        False,
        None,
        None,
        False,
    )


def test_of_many_runs_none_is_chosen_unasked():
    space = load_runs(sample(), 0, several("x", "y", "z"))
    assert names(space) == [None, None]
    space = choose_run(choose_run(space, 0, space.runs[2]), 1, space.runs[0])
    assert (space.review.baseline.name, space.review.candidate.name) == ("z", "x")
    assert names(choose_run(space, 0, space.runs[0])) == ["x", "z"]


def test_a_guess_at_which_of_two_is_the_baseline_is_announced(space):
    assert "Swap them" in load_runs(space, 1, several("x", "y")).notice
    evident = load_runs(space, 1, several("new", "old"))
    assert (names(evident), evident.notice) == (
        ["old", "new"],
        "Loaded new and old in place of v1 and v2.",
    )


def test_after_a_swap_each_drop_zone_still_replaces_its_own_run(space):
    other_way = swap_runs(space)
    assert other_way.review.decision.overall.difference == -space.review.decision.overall.difference
    assert names(load_runs(other_way, 1, upload(AFTER, "v3"))) == ["v2", "v3"]


def test_a_new_candidate_keeps_the_evals_settings_and_drops_what_was_said_of_the_old(space):
    space = space.with_settings(must_pass=["law"], lower_is_better=["score"], unscored="exclude")
    for run, name in zip(space.chosen, ("Production", "Tuned"), strict=True):
        space = rename_run(space, run, name)
    review = load_runs(space.with_display(title="v2 wins"), 1, upload(AFTER, "v3")).review
    assert (review.settings.must_pass, review.settings.lower_is_better) == (("law",), ("score",))
    assert (review.settings.unscored, review.display.title, review.run_names) == (
        None,
        "",
        ("Production", "v3"),
    )


def test_settings_that_do_not_fit_new_runs_are_reset_with_a_notice(space):
    space = space.with_settings(
        must_pass=["law"], confidence=0.9, margin=0.1, lower_is_better=["score"]
    )
    for side, frame in enumerate((BEFORE, AFTER)):
        space = load_runs(space, side, upload(frame[frame["task"] == "maths"], f"only-{side}"))
    assert (space.review.settings.must_pass, space.review.settings.confidence) == ((), 0.9)
    assert (space.review.settings.margin, space.review.settings.lower_is_better) == (
        0.1,
        ("score",),
    )
    assert space.reset == "These choices were reset: must-pass for law."


def test_a_choice_that_breaks_the_comparison_is_refused(space):
    with pytest.raises(InputError, match="whole 0–1 range"):
        space.with_settings(margin=5)


def test_reading_again_keeps_the_pair_and_the_title(space):
    space = space.with_display(title="Mine")
    again = replace_uploads(space, {1: upload(AFTER, "v2", columns={"output": None})})
    assert "output" not in again.review.candidate.records
    assert (names(again), again.review.display.title) == (["v1", "v2"], "Mine")


def test_new_runs_are_screened_afresh(space):
    space = space.with_screening(training=TRAINING).run_scan()
    assert space.review.leaks.flagged.sum() == 20
    space = load_runs(space, 1, upload(AFTER, "v3"))
    assert (space.needs_scan, space.review.scan) == (True, None)
    assert space.run_scan().review.leaks.flagged.sum() == 20


def test_a_scan_of_another_eval_says_nothing_about_the_review(space):
    other = Source.from_bytes(
        "other.csv", b"question\nHow far is it from one end of the lake to the other?\n"
    )
    space = space.with_screening(training=TRAINING, eval_files=(other,)).run_scan()
    assert (space.scan.status, space.review.scan) == ("low", None)


def test_the_samples_training_text_is_not_used_on_a_users_eval():
    questions = Source.from_bytes("own.csv", BEFORE.to_csv().encode())
    assert sample().with_screening(eval_files=(questions,)).run_scan().scan is None


def test_display_choices_recompute_nothing(monkeypatch):
    review = sample().review.with_settings(by="channel")
    results = (review.comparison, review.leaks, review.items, review.agreement, review.judge_check)
    monkeypatch.delattr("evalstats.analysis.decide.Family")
    shown = review.with_display(title="New", size="slide", hidden=(("phone", "score"),))
    again = (shown.comparison, shown.leaks, shown.items, shown.agreement, shown.judge_check)
    assert all(old is new for old, new in zip(results, again, strict=True))


def test_each_edit_of_the_design_withholds_the_guarantee_until_it_is_confirmed(space):
    def withheld(review):
        note = review.decision.suite.guarantee.withheld
        return note and note.code

    edited = space.review.with_settings(weights="items")
    confirmed = edited.with_settings(design_fixed=True)
    assert [*map(withheld, (space.review, edited, confirmed))] == [None, "design_edited", None]
    assert withheld(confirmed.with_settings(confidence=0.9)) is None
    assert withheld(confirmed.with_settings(weights={"law": 3})) == "design_edited"
    screened = space.with_screening(training=TRAINING).run_scan().review
    assert withheld(screened.with_choices(exclude_flagged=True)) == "design_edited"


def test_runs_of_one_name_are_told_apart_by_their_files(space):
    for side, (frame, file) in enumerate(((BEFORE, "short-prompt"), (AFTER, "long-prompt"))):
        space = load_runs(space, side, upload(frame.assign(model="m"), file))
    assert space.review.run_names == ("m (short-prompt.csv)", "m (long-prompt.csv)")


@pytest.mark.parametrize("by_hand", [True, False])
def test_a_swap_keeps_every_choice_though_the_runs_names_for_things_differ(by_hand):
    after = AFTER.rename(columns={"score": "unsafe"}).replace({"law": "legal"})
    space = load_runs(
        load_runs(sample(), 0, upload(BEFORE.rename(columns={"score": "flagged"}), "v1")),
        1,
        upload(after, "v2"),
    )
    space = space.with_settings(
        task_names={"legal": "law"},
        metric_names={"unsafe": "flagged"} if by_hand else {},
        lower_is_better=["flagged"],
        must_pass=["law"],
        margin={"law/flagged": 0.2},
        weights={"law": 3},
    )
    other_way = swap_runs(space)
    legal = other_way.review.decision.rows[0]
    assert (legal.task, legal.higher_is_better, legal.must_pass, legal.margin) == (
        "legal",
        False,
        True,
        0.2,
    )
    assert swap_runs(other_way).review.settings == space.review.settings


def test_regrouping_both_runs_keeps_the_direction_and_the_margin(space):
    frames = [frame.assign(item=range(62), topic=["a", "b"] * 31) for frame in (BEFORE, AFTER)]
    for side, frame in enumerate(frames):
        space = load_runs(space, side, upload(frame, f"v{side}"))
    space = space.with_settings(lower_is_better=["score"], margin=0.05, must_pass=["law"])
    space = replace_uploads(
        space,
        {
            side: upload(frame, f"v{side}", columns={"task": "topic"})
            for side, frame in enumerate(frames)
        },
    )
    assert [(row.task, row.higher_is_better, row.margin) for row in space.review.decision.rows] == [
        ("a", False, 0.05),
        ("b", False, 0.05),
    ]
    assert "were reset" in space.reset


def test_slices_and_exclusions_keep_the_margin_and_the_warnings():
    frames = [
        frame.assign(topic=["a", "b"] * 31).rename(columns={"score": name})
        for frame, name in ((BEFORE, "accuracy"), (AFTER, "f1"))
    ]
    space = load_runs(load_runs(sample(), 0, upload(frames[0], "v1")), 1, upload(frames[1], "v2"))
    review = space.with_screening(training=TRAINING).run_scan().review.with_settings(margin=0.3)
    review = review.with_settings(by="topic").with_choices(exclude_flagged=True)
    assert {row.margin for row in review.comparison.rows} == {0.3}
    for comparison in (review.decision, review.comparison):
        assert [note.code for note in comparison.notes].count("metric_renamed") == 1


def test_no_slice_hides_a_blocked_release():
    review = (
        sample().review.with_settings(must_pass=["Account security"]).with_settings(by="channel")
    )
    assert review_exhibits(review)["changes"].title.startswith("Blocked: 1 must-pass item")


def test_ratings_stay_through_a_swap_and_go_with_their_runs(space):
    lines = "".join(f"maths,q{n},{run},1\n" for n in range(9) for run in ("v1", "v2"))
    file = RatingFile(Source.from_bytes("r.csv", f"task,item,run,human\n{lines}".encode()))
    space = with_more_ratings(space, [file])
    assert choose_run(space, 0, space.chosen[1]).review.judge_check.change.labelled == 9
    replaced = load_runs(space, 1, upload(AFTER.assign(score=1), "v2"))
    assert (replaced.review.ratings, "ratings were of other runs" in replaced.notice) == (
        None,
        True,
    )


def test_a_pair_replaces_runs_of_the_same_names():
    space = load_runs(
        load_runs(sample(), 0, upload(BEFORE, "baseline")), 1, upload(AFTER, "candidate")
    )
    pair = several("baseline", "candidate")
    assert load_runs(space, 0, pair).chosen == pair.runs
