import json

import numpy as np
import pytest

from evalstats import Run, Settings, history, read_runs
from evalstats.analysis.order import Order, looks_like_series
from tests.analysis.many_runs import codes, frame_of, night, nightly, note, passes, run_of


def series(rates, items=500, seed=0):
    return passes(np.random.default_rng(seed), rates, items)


def steps(track):
    return [(step.end, step.verdict, step.lasts) for step in track.steps]


def test_pythia_is_a_trend_in_step_order(real):
    result = history(read_runs(real / "series" / "pythia-410m"))
    numbers = [int(moment.label.removeprefix("step ")) for moment in result.moments]
    assert (len(numbers), numbers[:4], numbers) == (27, [0, 1, 2, 4], sorted(numbers))
    rows = {row.task: row for row in result.rows}
    assert (rows["piqa"].items, round(rows["piqa"].scores[-1], 6)) == (1838, 0.667573)
    assert rows["lambada_openai"].scores[0] == 0  # Its count comes from the other files.
    assert rows["lambada_openai"].trend.before == 0  # The fitted line starts below that.
    for track in (result.overall, *map(rows.get, ("piqa", "sciq", "arc_easy", "lambada_openai"))):
        assert (track.trend.verdict, track.steps) == ("better", ())


def test_a_published_mean_is_followed_by_its_standard_error(real):
    runs = read_runs(real / "series" / "pythia-410m")
    (perplexity,) = history(runs, Settings(metrics="ppl", lower_is_better="ppl")).rows
    assert (perplexity.items, perplexity.losses, perplexity.trend.verdict) == (0, [], "better")


def test_the_headline_says_what_fell_and_when():
    tasks = {"Refunds": series([0.8] * 7 + [0.68] * 5), "Billing": series([0.7] * 12, seed=1)}
    runs = [
        run_of(
            night(n), {task: scores[n] for task, scores in tasks.items()}, commit=f"4f2a{n:x}c0123"
        )
        for n in range(12)
    ]
    result = history(runs[::-1])
    size = 100 * (tasks["Refunds"][:7].mean() - tasks["Refunds"][7:].mean())
    assert result.headline == (
        f"Refunds fell {size:.1f} points on 17 December (commit 4f2a7c0) and has not recovered"
    )
    billing, refunds = json.loads(json.dumps(result.to_dict(), allow_nan=False))["rows"]
    assert refunds["scores"] == pytest.approx(tasks["Refunds"].mean(axis=1))
    assert [refunds["steps"][0][key] for key in ("run", "earliest", "latest")] == [night(7)] * 3
    assert billing["steps"] == []


@pytest.mark.parametrize(
    ("rates", "expected", "trend"),
    [
        ([0.7] * 10, [], None),
        ([0.7] * 9 + [0.5], [(9, "worse", True)], None),
        ([0.7] * 4 + [0.5] * 2 + [0.7] * 4, [(4, "worse", False), (6, "better", True)], None),
        ([0.8] * 4 + [0.5] * 3 + [0.65] * 5, [(4, "worse", True), (7, "better", True)], None),
        ([0.8] * 5 + [0.65] * 5 + [0.5] * 5, [(5, "worse", True), (10, "worse", True)], None),
        (np.linspace(0.7, 0.58, 15), [], "worse"),
        ([*np.linspace(0.4, 0.8, 19), 0.6], [(19, "worse", True)], "better"),
        ([0.7, 0.5], [(1, "worse", True)], None),
    ],
    ids=["steady", "last", "dip", "partly back", "two steps", "slide", "rise and crash", "pair"],
)
def test_shapes(rates, expected, trend):
    (track,) = history(nightly(series(rates))).rows
    assert (steps(track), track.trend and track.trend.verdict) == (expected, trend)


def test_a_step_under_the_margin_is_none_and_lower_may_be_better():
    runs = nightly(series([0.7] * 5 + [0.6] * 5))
    assert steps(history(runs, Settings(margin=0.15)).rows[0]) == []
    lower = Settings(lower_is_better=["score"])
    assert steps(history(runs, lower).rows[0]) == [(5, "better", True)]


def test_items_that_change_once_for_good_are_not_counted_every_night():
    scores = np.tile([1.0] * 300 + [0.0] * 200, (12, 1))
    scores[6:, :20], scores[6:, -12:] = 0, 1  # The sign test gives 0.22.
    assert steps(history(nightly(scores)).rows[0]) == []


def test_adding_hard_items_is_marked_and_is_no_regression():
    scores = series([0.8] * 10, items=100)
    runs = [
        run_of(night(n), [*values, *[0.0] * (200 * (n >= 3))]) for n, values in enumerate(scores)
    ]
    result = history(runs)
    assert result.rows[0].scores == pytest.approx(scores.mean(axis=1))
    assert result.to_dict()["eval_changes"] == [{"run": night(3), "added": 200, "removed": 0}]
    assert (steps(result.rows[0]), result.doubts) == ([], [])


@pytest.mark.parametrize("lacking", [4, 9])
def test_a_run_that_lacks_a_task_leaves_a_gap(lacking):
    tasks = {"a": series([0.7] * 10), "b": series([0.6] * 10, seed=1)}
    runs = nightly(tasks)
    runs[lacking] = run_of(night(lacking), {"a": tasks["a"][lacking]})
    result = history(runs)
    assert [n for n, score in enumerate(result.rows[1].scores) if score is None] == [lacking]
    assert night(lacking) in note(result, "missing_tasks")
    assert bool(result.doubts) == (lacking == 9)


def test_a_run_of_other_items_is_set_aside():
    runs = nightly(series([0.7] * 8))
    runs[3] = run_of(night(3), [1.0] * 50, item=[f"other {n}" for n in range(50)])
    result = history(runs)
    assert ([*result.set_aside], result.rows[0].items, len(result.runs)) == ([night(3)], 500, 7)


def test_unscored_items_that_could_hide_a_fall_leave_a_doubt():
    scores = series([0.7] * 10)
    scores[7:, :150] = np.nan
    result = history(nightly(scores))
    assert (steps(result.rows[0]), "depends_on_unscored" in codes(result)) == ([], True)
    worst = history(nightly(scores), Settings(unscored="worst"))
    assert steps(worst.rows[0]) == [(7, "worse", True)]


def test_broken_items_are_told_from_flaky_ones():
    scores = np.ones((10, 100))
    scores[6:, :30], scores[::2, 30:35], scores[9, 35] = 0, 0, 0
    result = history(nightly(scores))
    assert {(item.item, item.broke_at) for item in result.broken} == {
        (f"q{n}", 6) for n in range(30)
    }
    assert {item.item for item in result.flaky} == {f"q{n}" for n in range(30, 35)}


def test_items_of_a_fall_lead_the_broken_and_one_lucky_night_breaks_nothing():
    quiet, fallen = np.ones((10, 100)), np.ones((10, 100))
    quiet[1:, 0], quiet[4:, 1], fallen[3:, 0], fallen[6:, 1:31] = 0, 0, 0, 0
    result = history(nightly({"account": quiet, "refunds": fallen}))
    expected = [("refunds", 6)] * 30 + [("refunds", 3), ("account", 4)]
    assert [(item.task, item.broke_at) for item in result.broken] == expected


def test_identical_runs_and_few_runs_are_noted():
    result = history(nightly(np.tile([1.0, 0.0], (4, 20))))
    assert {"identical_runs", "few_runs"} <= codes(result)
    assert result.headline == "No change is confirmed over 4 runs"


@pytest.mark.parametrize(
    ("names", "is_series"),
    [
        (["step2", "step10", "step1k"], True),
        (["v1.9", "v1.10", "v2"], False),
        (["night-9", "night-10", "night-11"], True),
        (["llama-7b", "llama-13b", "llama-70b"], False),
        (["run_20251231", "run_20260101", "run_20260102"], True),
        (["30/11/2025", "01/12/2025", "02/12/2025"], True),
        (["gpt-2024-05-13", "claude-20240620", "gpt-2024-08-06"], False),
    ],
)
def test_order_from_names(names, is_series):
    runs = [run_of(name, [1.0, 0.0]) for name in (names[1], names[2], names[0])]
    assert [run.name for run in Order.of(runs).runs] == names
    assert looks_like_series(runs) == is_series


def test_a_column_orders_runs_and_one_without_a_value_is_named():
    dates = {"b": "2025-01-02", "c": "2025-01-10", "a": "2024-12-30", "odd": None}
    result = history([run_of(name, [1.0, 0.0], date=date) for name, date in dates.items()])
    assert [moment.label for moment in result.moments] == [
        "30 Dec 2024",
        "2 Jan 2025",
        "10 Jan 2025",
    ]
    assert "no date" in result.set_aside["odd"]
    assert "the date in the column “date”" in result.assumptions[0].text


def test_without_an_order_runs_stand_as_given_and_that_is_a_question():
    names = ["tango", "alpha", "kilo"]
    runs = map(Run.from_frame, map(frame_of, series([0.7, 0.7, 0.4])), names)
    result = history([*runs])
    assert (result.to_dict()["runs"], "no_order" in codes(result)) == (names, True)
    assert result.assumptions[0].matters


def test_an_unknown_order_is_a_question_even_where_it_hides_the_step():
    names = ["alpha", "bravo", "kilo", "lima", "mike", "oscar", "tango", "zulu"]
    result = history([*map(run_of, names, series([0.7, 0.5] * 4))])
    assert (steps(result.rows[0]), result.assumptions[0].matters) == ([], True)


def test_two_nights_of_one_commit_stay_apart_whichever_column_comes_first(command, tmp_path):
    nights = {"2025-12-01": "aa11", "2025-12-02": "aa11", "2025-12-03": "b2", "2025-12-04": "c3"}
    lines = [
        f"bot, {commit}, {date}, q{n}, {n % 2}\n"
        for date, commit in nights.items()
        for n in range(9)
    ]
    (path := tmp_path / "runs.csv").write_text(
        "model, commit, date, item, score\n" + "".join(lines)
    )
    assert command("history", path, "--json").json["runs"] == [f"bot ({date})" for date in nights]
