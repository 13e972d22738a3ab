"""Many runs in a workspace: how they open, are named, pooled and saved."""

import numpy as np
import pytest

from evalstats.readers.io.source import Source
from evalstats.ui.opening import ROOT, sample
from evalstats.workspace import reading, runs, studies
from evalstats.workspace.sample import with_more_runs
from evalstats.workspace.saved import open_review, save_review
from evalstats.workspace.workspace import Workspace
from tests.analysis.many_runs import codes, frame_of, night, passes
from tests.workspace.support import source

FALL = (0.8,) * 4 + (0.5,) * 3


def files(names, rates, **columns):
    scores = passes(np.random.default_rng(0), rates, 300)
    frames = [frame_of({"a": row[:150], "b": row[150:]}, **columns) for row in scores]
    return [
        Source.from_bytes(f"{name}.csv", frame.to_csv(index=False).encode())
        for name, frame in zip(names, frames, strict=True)
    ]


def dropped(sources, space=None, side=None):
    return reading.with_files(space or Workspace(), side, sources, None, lambda *_: None)


def models():
    return dropped(files("xyz", (0.5, 0.8, 0.3), cost_usd=0.002, latency_ms=900))


def nights():
    return dropped(files(map(night, range(len(FALL))), FALL, model="bot"))


def test_two_runs_open_no_study_and_a_third_opens_a_ranking():
    *two, third = files("xyz", (0.5, 0.8, 0.3))
    assert studies.opening_page(space := dropped(two)) is None
    assert studies.opening_page(space := dropped([third], space)) == "ranking"
    assert [run.name for run in studies.ranking(space).runs] == ["y", "x", "z"]


def test_a_ranking_follows_renaming_removing_and_the_baseline():
    space = models()
    x, _, z = space.runs
    space = runs.choose_run(runs.rename_run(runs.remove_runs(space, z), x, "production"), 0, x)
    ranking = studies.ranking(space)
    assert ([run.name for run in ranking.runs], ranking.baseline) == (
        ["y", "production"],
        "production",
    )


def test_two_folders_of_one_model_get_names_that_differ():
    first, second = files(["terse/results", "chatty/results"], (0.5, 0.8), model="Qwen3")
    ranking = studies.ranking(dropped([second], dropped([first])))
    assert [run.name for run in ranking.runs] == ["Qwen3 (chatty)", "Qwen3 (terse)"]


def test_one_models_nights_are_a_history_until_they_are_pooled():
    space = nights()
    assert studies.opening_page(space) == "history"
    assert "on 14 December" in studies.history(space).headline
    (run,) = (pooled := studies.pool_runs(space)).runs
    assert pooled.choices.settings.pool  # So no review asks again whether the days are repeats.
    assert (run.name, len(run.records)) == ("bot", 300 * len(FALL))


def test_a_night_added_later_joins_the_series():
    *earlier, last = files(map(night, range(len(FALL))), FALL, model="bot")
    history = studies.history(dropped([last], dropped(earlier)))
    assert history.to_dict()["rows"][0]["scores"] == pytest.approx(
        studies.history(nights()).to_dict()["rows"][0]["scores"]
    )


@pytest.mark.parametrize(
    ("make", "study", "choice"),
    [
        (models, studies.ranking, {"resource": "latency_ms"}),
        (nights, studies.history, {"order": "(given)"}),
    ],
)
def test_a_study_is_saved_with_the_review(make, study, choice):
    space = make()
    space = runs.rename_run(space, space.runs[1], "Mine")
    plain, space = study(space), space.with_choices(**choice)
    reopened = open_review(Source.from_bytes("saved", save_review(space)))
    assert study(reopened).to_dict() == study(space).to_dict() != plain.to_dict()


def test_the_sample_ranks_its_candidates_and_follows_its_nights():
    space = sample()
    for page in ("history", "ranking"):
        space = with_more_runs(space, ROOT / "sample_data", page)
    ranking, history = studies.ranking(space), studies.history(space)
    assert (len(sample().runs), len(ranking.runs), len(history.runs)) == (2, 5, 14)
    assert "too close to call" in ranking.headline
    assert history.headline.startswith("Refund policy fell")


def test_a_few_dated_releases_among_other_models_are_not_offered_for_pooling():
    releases = [f"gpt-{night(n)}" for n in range(3)]
    space = dropped(files([*releases, *"wxyz"], FALL))
    assert (studies.opening_page(space), studies.poolable_groups(space)) == ("ranking", [])


def test_a_ranking_leaves_out_the_leaks_that_the_review_does():
    space = with_more_runs(sample(), ROOT / "sample_data", "ranking")
    space = space.with_choices(exclude_flagged=True)
    ranking = studies.ranking(space)
    (candidate,) = (run for run in ranking.runs if run.name == "support-bot-v2")
    (maths,) = (key for key in candidate.against_baseline.rows if key[0] == "Billing maths")
    assert (ranking.items, candidate.against_baseline.rows[maths].verdict) == (1317, "unclear")
    assert "leaked_items" in codes(ranking)


def test_a_review_opened_from_a_ranking_says_why_its_scores_differ():
    scores = passes(np.random.default_rng(0), [0.5, 0.8, 0.3], 300)
    frames = [frame_of(run[:items]) for run, items in zip(scores, (300, 300, 270), strict=True)]
    space = dropped([*map(source, frames, "xyz")])
    ranking = studies.ranking(space)
    (notice,) = studies.open_pair(space, ranking, "x", "y").notices
    assert "all 300 items" in notice
    assert "the 270 that every run has" in notice
    assert not studies.open_pair(space, ranking, "x", "z").notices
