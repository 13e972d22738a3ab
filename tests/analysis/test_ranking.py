import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from statsmodels.stats.multitest import multipletests

from evalstats import InputError, Run, Settings, compare, rank, read_runs
from evalstats.report.text.study import ranking_findings
from tests.analysis.many_runs import codes, frame_of, note, passes, priced, run_of

QUICK = Settings(resamples=100)


def runs_at(rates, items=300, seed=0):
    scores = passes(np.random.default_rng(seed), [*rates.values()], items)
    return [run_of(name, values) for name, values in zip(rates, scores, strict=True)]


def by_name(ranking):
    return {run.name: run for run in ranking.runs}


def test_livebench_gives_its_published_scores_and_ranges(real):
    expected = {
        "claude-3-5-sonnet-20240620": (60.763, 1, 2),
        "gpt-4o-2024-08-06": (57.717, 1, 3),
        "gpt-4o-2024-05-13": (55.647, 2, 3),
        "gpt-4-0613": (47.228, 4, 5),
        "gpt-4o-mini-2024-07-18": (44.938, 4, 5),
    }
    runs = read_runs(real / "table" / "livebench_13012025.parquet")
    five = rank([run for run in runs if run.name in expected], "gpt-4-0613")
    ranks = {run.name: (round(run.score, 3), run.rank_low, run.rank_high) for run in five.runs}
    assert [*ranks.items()] == [*expected.items()]
    worse = five.to_dict()["runs"][-1]["against_baseline"]["worse_rows"]
    assert worse == ["olympiad", "plot_unscrambling"]
    every = rank(runs)
    assert (len(every.runs), len(every.set_aside), every.items) == (73, 20, 1000)
    assert all(name in note(every, "runs_set_aside") for name in every.set_aside)


@pytest.mark.parametrize("weights", ["tasks", "items", {"a": 3}])
def test_scores_are_those_of_the_overall_row(weights):
    rng = np.random.default_rng(0)

    def run(name):
        rates = frame_of({"a": rng.random(40) < 0.5, "b": rng.random(90) < 0.7}, metric="right")
        marks = frame_of({"a": rng.integers(1, 6, 30)}, metric="tone")
        return Run.from_frame(pd.concat([rates.astype({"score": float}), marks]), name)

    runs, chosen = [run(name) for name in "xyz"], Settings(weights=weights, resamples=100)
    ranked, overall = by_name(rank(runs, "x", chosen)), compare(*runs[:2], chosen).overall
    assert ranked["x"].score == pytest.approx(overall.baseline.mean)
    assert ranked["y"].score == pytest.approx(overall.candidate.mean)
    assert ranked["y"].against_baseline.primary.interval == overall.interval


def test_all_candidates_rows_are_one_holm_family():
    rng = np.random.default_rng(5)
    rates = [0.7, *np.linspace(0.58, 0.68, 8)]
    tasks = {task: passes(rng, rates, 150) for task in "ab"}
    runs = [run_of(f"r{n}", {task: scores[n] for task, scores in tasks.items()}) for n in range(9)]
    pairs = [compare(runs[0], run, QUICK).findings for run in runs[1:]]
    expected = multipletests([finding.pvalue for pair in pairs for finding in pair], method="holm")[
        0
    ]
    ranking = rank(runs, "r0")
    against = [by_name(ranking)[run.name].against_baseline for run in runs[1:]]
    is_worse = [
        change.verdict == "worse" for one in against for change in (*one.rows.values(), one.overall)
    ]
    assert is_worse == expected.tolist()
    assert 0 < sum(is_worse) < sum(finding.verdict == "worse" for pair in pairs for finding in pair)
    assert "8 candidates" in note(ranking, "firmer_alone")


def test_the_headline_names_the_top_and_the_findings_the_saving_and_the_baseline():
    rng = np.random.default_rng(1)
    scores = passes(rng, [0.6, 0.8, 0.8, 0.5], 400)
    runs = [*map(priced, ["production", "A", "B", "C"], scores, [0.02, 0.02, 0.0116, 0.04])]
    ranking = rank(runs, "production")
    tops = ("A and B", "B and A")
    assert ranking.headline in [f"{top} are too close to call at the top" for top in tops]
    assert ranking_findings(ranking)[1:3] == [
        "B costs 42% less than A.",
        "No regression against production was found at the top.",
    ]
    frontier = {run.name for run in ranking.runs if run.on_frontier}
    assert frontier == {"B", ranking.runs[0].name}
    json.dumps(ranking.to_dict(), allow_nan=False)


def test_one_range_serves_all_runs():
    scores = {"low": [1.0] * 20, "also low": [1.0] * 20, "high": [5.0] * 20}
    runs = [run_of(name, {"a": values, "b": values}) for name, values in scores.items()]
    ranked = by_name(rank(runs, "low"))
    assert [ranked[name].score for name in scores] == [0, 0, 100]
    assert ranked["high"].against_baseline.primary.difference == 100


def test_lower_is_better_turns_the_order_round():
    runs = runs_at({"few": 0.1, "some": 0.4, "many": 0.7})
    ranking = rank(runs, settings=Settings(lower_is_better=["score"]))
    assert [run.name for run in ranking.runs] == ["few", "some", "many"]
    assert ranking.headline == "few is best"


def test_times_in_other_units_are_converted():
    def run(name, metric, time):
        frames = [frame_of([1.0, 0.0] * 10, metric="score"), frame_of([time] * 20, metric=metric)]
        return Run.from_frame(pd.concat(frames), name)

    runs = [run("a", "latency_ms", 500.0), run("b", "latency_s", 2.0), run("c", "latency_s", 1.5)]
    means = [ranked.resources["latency_s"].mean for ranked in rank(runs).runs]
    assert means == pytest.approx([0.5, 2, 1.5])


@pytest.mark.parametrize(
    ("odd", "reason"),
    [
        (lambda frame: frame.assign(item="x" + frame["item"]), "no item in common"),
        (lambda frame: frame[frame["task"] == "a"], "no results for b"),
        (lambda frame: frame[frame.index % 5 < 3], "80 of the 200 items"),
        (lambda frame: frame.assign(score=np.nan), "no item has a score"),
        (lambda frame: frame.assign(task="z" + frame["task"]), "no task in common"),
        (lambda frame: frame.assign(score=frame["score"] * 100), "different scales"),
    ],
)
def test_an_odd_run_is_named_and_the_rest_go_on(odd, reason):
    scores = passes(np.random.default_rng(2), [0.5, 0.6, 0.7, 0.9], 200)
    frames = [frame_of({"a": values[:100], "b": values[100:]}) for values in scores]
    runs = [Run.from_frame(frame, f"r{n}") for n, frame in enumerate(frames[:3])]
    ranking = rank([*runs, Run.from_frame(odd(frames[3]), "odd")])
    assert reason in ranking.set_aside["odd"]
    assert ranking.to_dict()["runs"][:3] == rank(runs).to_dict()["runs"]
    assert [run.name for run in ranking.unranked] == (["odd"] if "no results" in reason else [])


def test_crashes_on_hard_items_cannot_win():
    scores = passes(np.random.default_rng(3), [0.6, 0.6, 0.72], 400)
    hard = np.flatnonzero(scores[0] * scores[1])[:110]
    scores[2, hard] = np.nan
    runs = [run_of(name, values) for name, values in zip(["a", "b", "crashy"], scores, strict=True)]
    assert rank(runs, settings=Settings(unscored="exclude")).headline == "crashy is best"
    assert not by_name(rank(runs, settings=Settings(unscored="worst")))["crashy"].may_be_best
    ranking = rank(runs)
    assert ranking.headline.startswith("Unscored or missing items leave it open")
    assert (ranking.runs[0].rank_low, ranking.runs[0].rank_high, ranking.items) == (1, 3, 290)
    assert {"unscored", "depends_on_unscored"} <= codes(ranking)


def test_scattered_gaps_in_many_runs_do_not_empty_the_eval():
    rng = np.random.default_rng(4)
    scores = passes(rng, np.linspace(0.4, 0.8, 40), 200)
    holed = np.where(rng.random(scores.shape) < 0.04, np.nan, scores)
    ranking = rank([run_of(f"r{n:02}", values) for n, values in enumerate(holed)])
    estimates = [run.score for run in sorted(ranking.runs, key=lambda run: run.name)]
    assert estimates == pytest.approx(scores.mean(axis=1), abs=0.02)
    assert (ranking.items, "gaps_filled" in codes(ranking)) == (200, True)


def test_identical_runs_tie():
    ranking = rank([run_of(name, [1.0, 0.0] * 30) for name in "abc"], "a")
    assert {(run.rank, run.rank_low, run.rank_high) for run in ranking.runs} == {(1, 1, 3)}
    assert ranking.headline == "All 3 runs score the same on every item"


def test_three_items_decide_nothing_and_clusters_count_once():
    assert len(rank([run_of("a", [1.0] * 3), run_of("b", [0.0] * 3)]).contenders) == 2
    scores = {"a": [1.0] * 40 + [0.0] * 60, "b": [0.0] * 100}
    assert len(rank([run_of(name, values) for name, values in scores.items()]).contenders) == 1
    clusters = np.arange(100) // 20
    grouped = [run_of(name, values, cluster=clusters) for name, values in scores.items()]
    assert len(rank(grouped).contenders) == 2


def test_runs_on_other_items_are_ranked_as_groups():
    frames = [frame_of([1.0] * passed + [0.0] * (200 - passed)) for passed in (100, 104, 160)]
    runs = [
        Run.from_frame(frame.assign(item=frame["item"] + name), name)
        for name, frame in zip("abc", frames, strict=True)
    ]
    ranking = rank(runs)
    assert [(run.score, run.rank_low) for run in ranking.runs] == [(0.8, 1), (0.52, 2), (0.5, 2)]
    assert "unpaired" in codes(ranking)


@settings(max_examples=10)
@given(st.permutations(range(4)), st.integers(0, 100))
def test_the_order_of_the_runs_does_not_matter(order, seed):
    runs = runs_at({"a": 0.5, "b": 0.55, "c": 0.6, "d": 0.7}, items=80, seed=seed)
    ranking = rank(runs, "a")
    assert rank([runs[n] for n in order], "a").to_dict()["runs"] == ranking.to_dict()["runs"]
    assert all(run.rank_low <= run.rank <= run.rank_high for run in ranking.runs)
    assert ranking.runs[0].may_be_best


def test_bad_arguments_say_what_to_do():
    runs = runs_at({"alpha": 0.5, "beta": 0.6})
    for arguments, message in [
        ((runs[:1],), "only one run, alpha"),
        ((runs, "alfa"), "no run “alfa”"),
        ((runs, None, Settings(must_pass=["x"])), "no task “x”"),
        ((["a.csv", "b.csv"],), "list of runs"),
    ]:
        with pytest.raises(InputError, match=message):
            rank(*arguments)


def test_a_saving_over_the_top_scorer_is_named_though_two_cheap_runs_tie():
    scores = np.array([1.0, 0.0] * 100)
    runs = [
        priced(name, np.r_[1.0, extra, scores], cost)
        for name, extra, cost in (("big", 1, 0.04), ("a", 0, 0.01), ("b", 0, 0.01))
    ]
    assert "a costs 75% less than big." in ranking_findings(rank(runs))


def test_a_dear_run_does_not_widen_a_cheap_runs_cost():
    ranking = rank(
        [priced(name, [1.0, 0.0] * 200, cost) for name, cost in (("a", 0.001), ("b", 1))]
    )
    interval = by_name(ranking)["a"].resources["cost_usd"].interval
    half = 1.96 * np.linspace(0.0005, 0.0015, 400).std() / 20
    assert (0.001 - interval.low, interval.high - 0.001) == pytest.approx((half, half), rel=0.1)
