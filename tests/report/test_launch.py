"""The bars and the benchmark table say what the numbers say, and hide nothing."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evalstats import Run, Settings, rank
from evalstats.analysis.scoreboard import roll_up_columns
from evalstats.report.charts import palette
from evalstats.report.charts.palette import GOOD, GRID, PAPER
from evalstats.report.charts.sheet import SLIDE
from evalstats.report.exhibits.launch import ranking_launch, review_launch
from evalstats.review import Display, Review
from evalstats.ui.opening import sample
from tests.report.colour_vision import VISIONS, distances
from tests.synthetic import flips, graded_runs, review_of, tables

FIVE = [
    "claude-3-5-sonnet-20240620",
    "gpt-4o-2024-08-06",
    "gpt-4o-2024-05-13",
    "gpt-4-0613",
    "gpt-4o-mini-2024-07-18",
]
TASKS = {
    "algebra": flips(fixed=30, passing=40, failing=30),
    "geometry": flips(fixed=10, passing=5, failing=5),
    "contracts": flips(broken=14, passing=36),
    "torts": flips(fixed=15, passing=25, failing=10),
}
AREAS = {"algebra": "maths", "geometry": "maths", "contracts": "case_law", "torts": "case_law"}


def by_area(**fields):
    frames = [frame.assign(area=frame["task"].map(AREAS)) for frame in tables(TASKS)]
    return review_of(frames, **fields).with_display(roll_up="area")


def cells(launch):
    """Each row's scores, with a star for bold."""
    return {
        row.name: [own.text + ("*" if own.bold else "") for own in row.entries]
        for row in launch.rows
    }


def written(drawing):
    return " ".join(text.text for text in drawing.texts)


def test_livebench_by_category_has_its_tasks_means_and_the_rankings_answer(real):
    table = pd.read_parquet(real / "table" / "livebench_13012025.parquet")
    table = table[table["model"].isin(FIVE)].drop(columns="tstamp")
    ranking = rank([Run.from_frame(own, name) for name, own in table.groupby("model")])
    launch = ranking_launch(ranking, Display(roll_up="category"))
    means = table.groupby(["model", "category", "task"])["score"].mean()
    expected = 100 * means.groupby(["category", "model"]).mean().unstack()[FIVE]
    values = [[own.value for own in row.entries] for row in launch.rows[:-1]]
    np.testing.assert_allclose(values, expected)
    assert cells(launch)["Math"] == ["55.3*", "50.6*", "48.4", "34.5", "38.2"]
    assert [(own.value, own.bold) for own in launch.rows[-1].entries] == [
        (pytest.approx(run.score), run.may_be_best) for run in ranking.runs
    ]


@pytest.mark.parametrize(
    ("weights", "maths"), [("tasks", ["32.5", "72.5*"]), ("items", ["37.5", "70.8*"])]
)
def test_a_roll_up_weighs_its_tasks_as_the_overall_row_does(weights, maths):
    review = by_area(settings=Settings(weights=weights))
    launch = review_launch(review)
    assert cells(launch)["Maths"] == maths
    assert cells(launch)["Case law"] == ["75.0*", "76.0*"]
    overall = review.decision.overall
    assert [own.value for own in launch.rows[-1].entries] == pytest.approx(
        [overall.baseline.mean, overall.candidate.mean]
    )


def test_a_pair_and_its_ranking_give_a_group_the_stratified_interval():
    review = by_area()
    ranking = rank([review.baseline, review.candidate])
    pair, ranked = review_launch(review), ranking_launch(ranking, review.display)
    error = 50 * np.hypot(*(stats.sem(TASKS[task][1]) for task in ("algebra", "geometry")))
    for entry in (pair.rows[1].entries[1], ranked.rows[1].entries[0]):
        low, high = entry.interval
        assert (low + high) / 2 == pytest.approx(72.5)
        assert 1 < (high - low) / 2 / (1.96 * error) < 1.2  # The padding only widens it.


def test_only_a_column_that_gathers_whole_tasks_can_roll_them_up():
    frame = tables(TASKS)[0]
    frame = frame.assign(area=frame["task"].map(AREAS), half=frame.index % 2 == 0, same="x")
    assert roll_up_columns(Run.from_frame(frame, "run")) == ["area"]


def test_bold_follows_the_verdicts_and_the_direction():
    tasks = {"up": flips(fixed=20, passing=30), "noise": flips(fixed=3, broken=2, passing=45)}
    assert cells(review_launch(review_of(tables(tasks))))["up"] == ["60.0", "100.0*"]
    rows = cells(
        review_launch(review_of(tables(tasks), settings=Settings(lower_is_better=["score"])))
    )
    assert rows["up (lower is better)"] == ["60.0*", "100.0"]
    assert rows["noise (lower is better)"] == ["94.0*", "96.0*"]


@pytest.mark.parametrize(
    ("scores", "title"),
    [
        (flips(fixed=8, passing=20, failing=12), "new scores 20.0 points above old"),
        (flips(broken=8, passing=20, failing=12), "new scores 20.0 points below old"),
        (flips(fixed=3, broken=2, passing=35), "new and old cannot be told apart"),
        (flips(fixed=1, broken=1, passing=2_000), "new and old score about the same"),
    ],
)
def test_a_title_claims_no_more_than_the_verdict(scores, title):
    assert review_launch(review_of(tables({"maths": scores}))).title == title


@pytest.mark.parametrize(
    "edits",
    [{"roll_up": "area"}, {"roll_up": "", "hidden": (("contracts", "score"),)}],
    ids=["rolled up", "hidden"],
)
@pytest.mark.parametrize("margin", [None, 0.5])
def test_no_choice_takes_a_regression_off_a_picture(edits, margin):
    review = by_area(settings=Settings(margin=margin)).with_display(**edits)
    usual = review_launch(review)
    assert "worse on contracts" in f"{usual.title} {usual.warnings}"
    launch = review_launch(review.with_display(titles={usual.title: "Our best yet"}))
    assert "contracts" not in cells(launch)
    for draw in (bars, benchmark):
        text = written(draw(launch, SLIDE))
        assert text.startswith("Our best yet")
        assert "new is confirmed worse on contracts (−28.0)" in text


def test_a_title_of_ones_own_goes_when_the_finding_changes():
    review = by_area()
    review = review.with_display(titles={review_launch(review).title: "Our best yet"})
    swapped = Review(baseline=review.candidate, candidate=review.baseline, choices=review.choices)
    assert review_launch(swapped).title.startswith("old scores")


def test_leaks_and_open_assumptions_stay_in_the_plain_footnote():
    launch = review_launch(sample().review)
    assert "Includes 30 leaked items" in launch.warnings
    assert "Wilson" not in launch.notes["bars"]
    assert "Wilson" in review_launch(sample().review.with_display(method=True)).notes["bars"]
    frames = tables({"maths": flips(fixed=20, passing=20)})
    guessed = review_of([frame.assign(metric="escalated") for frame in frames])
    assert "Assumed:" in review_launch(guessed).warnings


def test_leaving_out_better_runs_is_said():
    ranking = rank(graded_runs(4, 2), "run 3")
    launch = ranking_launch(ranking, Display(runs=("run 3", "run 2"), colours={"run 2": "#123456"}))
    assert [(run.name, run.featured) for run in launch.series] == [
        ("run 3", False),
        ("run 2", True),
    ]
    assert launch.series[1].colour == "#123456"
    assert "2 other runs are not shown, 2 of them with a better score" in launch.warnings
    scores = {run.name: run.score for run in ranking.runs}
    assert [own.value for own in launch.rows[-1].entries] == pytest.approx(
        [scores["run 3"], scores["run 2"]]
    )


def test_bars_start_at_zero_and_only_like_scales_share_an_axis():
    launch = review_launch(sample().review)
    drawing = bars(launch, SLIDE)
    heights = [
        max(area.ys) - min(area.ys)
        for area in drawing.areas
        if area.colour == GOOD and max(area.ys) - min(area.ys) > 11  # Not the legend's.
    ]
    shares = [row.entries[1].value / (5 if "1–5" in row.name else 100) for row in launch.rows]
    assert np.divide(heights, shares) == pytest.approx(heights[0] / shares[0])


def test_no_rule_shows_through_a_bars_label():
    drawing = bars(ranking_launch(rank(graded_runs(8, 3)), Display()), SLIDE)
    rules = [area.ys[0] for area in drawing.areas if area.colour == GRID]
    labels = [text for text in drawing.texts if text.anchor == "middle" and text.text[0].isdigit()]
    crossed = [text for text in labels if any(abs(text.y - y) < text.size / 3 for y in rules)]
    assert crossed
    for text in crossed:
        behind = [
            area.colour
            for area in drawing.areas
            if min(area.xs) < text.x < max(area.xs) and min(area.ys) < text.y < max(area.ys)
        ]
        assert behind[-1:] == [PAPER]


@pytest.mark.parametrize(("runs", "tasks"), [*product((2, 8), (1, 20))])
def test_every_score_is_on_each_picture_and_a_slide_is_16_by_9(runs, tasks):
    launch = ranking_launch(rank(graded_runs(runs, tasks)), Display())
    scores = sorted(own.text for row in launch.rows for own in row.entries)
    assert len(scores) == runs * (tasks + (tasks > 1))
    for draw in (bars, benchmark):
        slide = sized(partial(draw, launch), "slide")
        assert sorted(own.text for own in slide.texts if own.text in scores) == scores
        assert slide.width * 9 == slide.height * 16


@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize("vision", VISIONS)
def test_the_runs_colours_stay_apart_in_colour_blindness(vision, dark):
    colours = [PAPER, GOOD, palette.BASELINE, *palette.OTHER_RUNS]
    apart = distances([palette.on_ground(own, dark=dark) for own in colours], vision)
    assert apart[np.triu_indices(len(colours), 1)].min() > 15
