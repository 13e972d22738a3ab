"""One place takes any files. Each gets a role that is shown, and can be changed at no cost."""

import gzip
import io
import json
import zipfile

import pandas as pd
import pytest

from evalstats import InputError, ReadOptions
from evalstats.agreement.labelling_form import labelling_form
from evalstats.readers.files import sources_at
from evalstats.readers.grids.markup import pasted_source
from evalstats.review.judge_check import rated_runs
from evalstats.ui.opening import sample
from evalstats.workspace.drop import Drop
from evalstats.workspace.saved import save_review
from evalstats.workspace.upload import Upload
from evalstats.workspace.workspace import Workspace
from tests.conftest import TRAINING
from tests.synthetic import flips, tables
from tests.workspace.support import decide

BEFORE, AFTER = tables({"maths": flips(fixed=20, passing=20), "law": flips(fixed=2, passing=20)})
OTHER = tables({"poetry": flips(broken=9, passing=9)})
BAR = b'[[criteria]]\ntask = "law"\nat_least = 0.5\n'


def csv(frame, **columns):
    return frame.assign(**columns).to_csv(index=False).encode()


def dropped(space, files, options=None, **stated):
    drop = Drop(space, files, {f"{name}.csv": role for name, role in stated.items()}, options)
    loaded = drop.load()
    return loaded, drop.roles_in(loaded)


def one_by_one(space, **frames):
    for name, frame in frames.items():
        space, _ = dropped(space, {f"{name}.csv": csv(frame)})
    return space


def names(space):
    return [run and run.name for run in space.chosen]


@pytest.fixture
def pair():
    return one_by_one(sample(), heron=BEFORE, osprey=AFTER)


@pytest.mark.parametrize(
    ("baseline", "candidate"),
    [("old", "new"), ("bot live", "bot Jan build"), ("prompt v9", "a prompt v10")],
)
def test_two_files_are_the_pair_in_the_order_that_their_names_say(baseline, candidate):
    files = {f"{candidate}.csv": csv(AFTER), f"{baseline}.csv": csv(BEFORE)}
    space, roles = dropped(sample(), files)
    assert roles == {f"{baseline}.csv": "baseline", f"{candidate}.csv": "candidate"}
    assert space.review.decision.primary.difference > 0


def test_the_order_of_two_runs_is_never_guessed(pair):
    files = {"plover.csv": csv(AFTER), "wren.csv": csv(BEFORE)}
    space, roles = dropped(pair, files)
    assert (names(space), {*roles.values()}) == ([None, None], {"results"})
    space, _ = dropped(pair, files, wren="baseline")
    assert names(space) == ["wren", "plover"]
    assert space.notice == "Loaded wren and plover in place of heron and osprey."


def test_two_results_of_one_model_are_compared_unless_the_user_gives_them_one_role(pair):
    files = {"one.csv": csv(BEFORE, model="wren"), "two.csv": csv(AFTER, model="wren")}
    assert [len(run.records) for run in dropped(pair, files)[0].runs] == [len(BEFORE)] * 2
    space, _ = dropped(pair, files, one="candidate", two="candidate")
    assert (names(space), len(space.chosen[1].records)) == (["heron", "wren"], 2 * len(BEFORE))


def test_three_prompts_of_one_model_are_three_runs_and_one_can_be_the_baseline():
    files = {f"{name}.csv": csv(AFTER, model="wren", output=name) for name in "xyz"}
    assert len(dropped(sample(), files)[0].runs) == 3
    assert dropped(sample(), files, y="baseline")[1] == {
        "x.csv": "more",
        "y.csv": "baseline",
        "z.csv": "more",
    }


def test_a_placed_run_keeps_its_role_beside_a_file_of_two_more():
    both = pd.concat(AFTER.assign(model=name) for name in ("plover", "wren"))
    space, _ = dropped(sample(), {"heron.csv": csv(BEFORE), "two.csv": csv(both)}, heron="baseline")
    assert (names(space), len(space.runs)) == (["heron", None], 3)


def test_two_files_of_one_name_are_both_loaded():
    files = [("results.csv", csv(BEFORE)), ("results.csv", csv(AFTER))]
    assert {run.name for run in Drop.of(sample(), files).load().runs} == {"results", "results (2)"}


def test_a_file_for_each_task_is_one_run():
    files = {f"{task}.csv": csv(rows) for task, rows in BEFORE.groupby("task")}
    space, roles = dropped(sample(), files)
    assert (space.chosen[0].tasks, {*roles.values()}) == (("law", "maths"), {"baseline"})


def test_placing_one_of_two_files_gives_the_other_the_other_role():
    space, _ = dropped(sample(), {"old.csv": csv(BEFORE), "new.csv": csv(AFTER)}, new="baseline")
    assert names(space) == ["new", "old"]


@pytest.mark.parametrize(
    ("later", "chosen"),
    [
        ({"plover": AFTER}, ["heron", "plover"]),
        ({"heron": AFTER}, ["heron", "osprey"]),
        ({"baseline fixed": BEFORE}, ["baseline fixed", "osprey"]),
    ],
)
def test_single_files_on_a_pair_replace_the_run_that_they_stand_for(pair, later, chosen):
    space = one_by_one(pair, **later)
    assert (names(space), len(space.runs)) == (chosen, 2)
    assert "in place of" in space.notice


def test_the_files_of_another_eval_make_a_new_pair_one_by_one(pair):
    space = one_by_one(pair, kite=OTHER[0], lark=OTHER[1])
    assert (names(space), len(space.runs)) == (["kite", "lark"], 2)


def test_a_sheet_with_other_scores_starts_afresh_unless_it_is_made_the_candidate(pair):
    files = {"sheet.csv": csv(AFTER.rename(columns={"score": "terse"}), chatty=1)}
    assert [run.name for run in dropped(pair, files)[0].runs] == ["sheet"]
    assert names(dropped(pair, files, sheet="candidate")[0]) == ["heron", "sheet"]


def test_a_candidate_can_come_first_and_a_file_again_changes_nothing():
    space = one_by_one(sample(), candidate=AFTER, heron=BEFORE)
    assert names(space) == ["heron", "candidate"]
    assert not one_by_one(space, heron=BEFORE).differs_from(space)


def test_runs_join_a_ranking_of_their_eval_and_replace_one_of_another():
    space, roles = dropped(sample(), {f"{name}.csv": csv(BEFORE) for name in "xyz"})
    assert (names(space), {*roles.values()}) == ([None, None], {"more"})
    assert len(one_by_one(space, wren=AFTER).runs) == 4
    assert [run.name for run in one_by_one(space, kite=OTHER[0]).runs] == ["kite"]


def test_another_role_gives_back_what_the_first_one_replaced(pair):
    decided = decide(pair)
    ratings = pd.DataFrame({"item": range(20), "judge": [0, 1] * 10, "human": [0, 1, 1, 1] * 5})
    drop = Drop(decided, {"ratings.csv": csv(ratings)})
    assert drop.load().runs != pair.runs
    space = drop.with_role("ratings.csv", "ratings").load()
    assert (space.runs, space.sign_off) == (pair.runs, decided.sign_off)
    assert space.ratings.raters == ("judge", "human")


def test_runs_criteria_and_training_text_come_in_one_drop():
    files = {"old.csv": csv(BEFORE), "new.csv": csv(AFTER), "bar.toml": BAR}
    drop = Drop(sample(), files | {"training.jsonl": TRAINING.read_bytes()})
    assert drop.roles_in(drop.load()) == {
        "bar.toml": "criteria",
        "new.csv": "candidate",
        "old.csv": "baseline",
        "training.jsonl": "unused",
    }
    space = drop.with_role("training.jsonl", "training").load()
    assert (names(space), space.needs_scan) == (["old", "new"], True)
    assert [line.outcome for line in space.review.checklist] == ["met"]


def test_our_own_formats_are_known_by_their_content(pair):
    files = {
        "review": save_review(pair),
        "scan": json.dumps(sample().scan.to_dict()).encode(),
        "ratings": labelling_form(*rated_runs(pair.review.decision), "score"),
    }
    assert Drop(pair, files).roles == {name: name for name in files}


def test_compressed_and_zipped_files_show_their_roles():
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("inner/results.csv", csv(AFTER))
    files = {"old.csv.gz": gzip.compress(csv(BEFORE)), "new.zip": zipped.getvalue()}
    assert dropped(sample(), files)[1] == {"new.zip": "candidate", "old.csv.gz": "baseline"}


def test_help_with_one_unreadable_file_leaves_the_other_as_it_was_read():
    files = {"old.csv": csv(BEFORE), "new.csv": csv(AFTER.replace({"score": {1: "top", 0: "meh"}}))}
    with pytest.raises(InputError, match=r"new\.csv"):
        dropped(sample(), files)
    space, _ = dropped(sample(), files, ReadOptions(score_words={"top": 1, "meh": 0}))
    assert [row.improved for row in space.review.decision.rows] == [2, 20]


def test_a_table_pasted_again_replaces_itself():
    space = Workspace()
    for score in (50, 60):
        text = pasted_source(f"Benchmark\tx\ty\tz\nMaths\t{score}\t61\t70\nLaw\t81\t80\t9")
        space, _ = dropped(space, {text.name: text.read()})
    assert [run.name for run in space.runs] == ["x", "y", "z"]


def test_the_two_files_of_one_real_run_stay_one_run(real):
    folders = [path for path in real.rglob("*") if path.is_dir() and len([*path.iterdir()]) == 2]
    checked = 0
    for folder in (path for path in folders if all(map(type(path).is_file, path.iterdir()))):
        try:
            whole = Upload.read(sources_at(folder)).runs
        except InputError:
            continue
        if len(whole) == 1 and "repeats" not in [note.code for note in whole[0].notes]:
            space, _ = dropped(sample(), {f.name: f.read_bytes() for f in folder.iterdir()})
            assert [len(run.scores) for run in space.runs] == [len(whole[0].scores)], folder
            checked += 1
    assert checked
