"""The bars and the benchmark table say what the numbers say, and hide nothing."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from pptx.enum.dml import MSO_FILL
from scipy import stats

from evalstats import Run, Settings, rank
from evalstats.analysis.scoreboard import roll_up_columns
from evalstats.report.charts import palette
from evalstats.report.charts.palette import GOOD, GRID, PAPER
from evalstats.report.charts.pictures import lay_out, picture
from evalstats.report.charts.sheet import SLIDE
from evalstats.report.exhibits.launch import ranking_launch, review_launch
from evalstats.review import Display, Review
from evalstats.ui.opening import sample
from tests.report.colour_vision import VISIONS, distances
from tests.report.files import (
    Picture,
    benchmark_in,
    charts_in,
    error_bars,
    exported,
    slides_of,
    text_of,
)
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


def launch_slides(result, **options):
    """The slides between the answer and the forest plot: the bars, then the table."""
    return slides_of(exported(result, "pptx", **options))[1:-2]


def cells(result, **options):
    return benchmark_in(launch_slides(result, **options))


def title_of(review):
    return launch_slides(review)[0].shapes.title.text


def downloaded(chart, size="document"):
    """What the SVG button under a chart gives."""
    return Picture(picture(chart, size).svg())


def heights(launch):
    """Each row's bars, unrounded, which no file holds."""
    groups = (group for panel in launch.bars.panels for group in panel.groups)
    return [[bar.value for bar in group.bars] for group in groups]


def test_livebench_by_category_has_its_tasks_means_and_the_rankings_answer(real):
    table = pd.read_parquet(real / "table" / "livebench_13012025.parquet")
    table = table[table["model"].isin(FIVE)].drop(columns="tstamp")
    ranking = rank([Run.from_frame(rows, name) for name, rows in table.groupby("model")])
    display = Display(roll_up="category")
    *categories, overall = heights(ranking_launch(ranking, display))
    means = table.groupby(["model", "category", "task"])["score"].mean()
    expected = 100 * means.groupby(["category", "model"]).mean().unstack()[FIVE]
    shown = cells(ranking, display=display)
    np.testing.assert_allclose(categories, expected)
    assert shown["Math"] == ["55.3*", "50.6_", "48.4", "34.5", "38.2"]
    assert overall == pytest.approx([run.score for run in ranking.runs])
    marked = [cell[-1] in "*_" for cell in shown["Overall"]]
    assert marked == [run.may_be_best for run in ranking.runs]
    by_task = ranking_launch(ranking, Display())
    assert len([*filter(None, by_task.benchmark.headings)]) == len(heights(by_task)) - 1 == 6
    assert picture(by_task.bars, "document").height <= 1000 * 9 / 16


@pytest.mark.parametrize(
    ("weights", "maths"), [("tasks", ["32.5", "72.5*"]), ("items", ["37.5", "70.8*"])]
)
def test_a_roll_up_weighs_its_tasks_as_the_overall_row_does(weights, maths):
    review = by_area(settings=Settings(weights=weights))
    shown = cells(review)
    assert shown["Maths"] == maths
    assert shown["Case law"] == ["75.0_", "76.0*"]
    overall = review.decision.overall
    assert heights(review_launch(review))[-1] == pytest.approx(
        [overall.baseline.mean, overall.candidate.mean]
    )


def test_a_pair_and_its_ranking_give_a_group_the_stratified_interval():
    review = by_area()
    ranking = rank([review.baseline, review.candidate])
    pair, ranked = (
        charts_in(launch_slides(result, display=review.display))[0] for result in (review, ranking)
    )
    error = 50 * np.hypot(*(stats.sem(TASKS[task][1]) for task in ("algebra", "geometry")))
    for series in (pair.series[1], ranked.series[0]):
        low, high = error_bars(series)[1]
        assert (low + high) / 2 == pytest.approx(72.5)
        assert 1 < (high - low) / 2 / (1.96 * error) < 1.2  # The padding only widens it.


def test_only_a_column_that_gathers_whole_tasks_can_roll_them_up():
    frame = tables(TASKS)[0]
    frame = frame.assign(area=frame["task"].map(AREAS), half=frame.index % 2 == 0, same="x")
    assert roll_up_columns(Run.from_frame(frame, "run")) == ["area"]


def test_bold_follows_the_verdicts_and_the_direction():
    tasks = {"up": flips(fixed=20, passing=30), "noise": flips(fixed=3, broken=2, passing=45)}
    assert cells(review_of(tables(tasks)))["up"] == ["60.0", "100.0*"]
    rows = cells(review_of(tables(tasks), settings=Settings(lower_is_better=["score"])))
    assert rows["up (lower is better)"] == ["60.0*", "100.0"]
    assert rows["noise (lower is better)"] == ["94.0*", "96.0_"]


@pytest.mark.parametrize(
    ("scores", "title"),
    [
        (flips(fixed=8, passing=20, failing=12), "new scores 20.0 points above old"),
        (flips(broken=8, passing=20, failing=12), "new scores 20.0 points below old"),
        (flips(fixed=3, broken=2, passing=35), "new and old are too close to call"),
        (flips(fixed=1, broken=1, passing=2_000), "new and old score about the same"),
    ],
)
def test_a_title_claims_no_more_than_the_verdict(scores, title):
    assert title_of(review_of(tables({"maths": scores}))) == title


@pytest.mark.parametrize(
    "edits",
    [{"roll_up": "area"}, {"roll_up": "", "hidden": (("contracts", "score"),)}],
    ids=["rolled up", "hidden"],
)
@pytest.mark.parametrize("margin", [None, 0.5])
def test_no_choice_takes_a_regression_off_a_picture(edits, margin):
    review = by_area(settings=Settings(margin=margin)).with_display(**edits)
    assert all("worse on contracts" in text_of(slide) for slide in launch_slides(review))
    retitled = review.with_display(titles={title_of(review): "Our best yet"})
    assert "contracts" not in cells(retitled)
    pictures = [downloaded(chart).words for chart in review_launch(retitled).charts]
    for text in [*pictures, *map(text_of, launch_slides(retitled))]:
        assert text.startswith("Our best yet")
        assert "new is confirmed worse on contracts (−28.0)" in text


def test_a_title_of_ones_own_goes_when_the_finding_changes():
    review = by_area()
    review = review.with_display(titles={title_of(review): "Our best yet"})
    swapped = Review(baseline=review.candidate, candidate=review.baseline, choices=review.choices)
    assert title_of(swapped).startswith("old scores")


def test_leaks_and_open_assumptions_stay_in_the_plain_footnote():
    bars, benchmark = map(text_of, launch_slides(sample().review))
    assert "Includes 30 leaked items" in bars
    assert "Includes 30 leaked items" in benchmark
    assert "Wilson" not in bars
    assert "Wilson" in text_of(launch_slides(sample().review.with_display(method=True))[0])
    frames = tables({"maths": flips(fixed=20, passing=20)})
    guessed = review_of([frame.assign(metric="escalated") for frame in frames])
    assert "Assumed:" in text_of(launch_slides(guessed)[0])


def test_leaving_out_better_runs_is_said():
    ranking = rank(graded_runs(4, 2), "run 3")
    display = Display(runs=("run 3", "run 2"), colours={"run 2": "#123456"})
    bars, benchmark = launch_slides(ranking, display=display)
    (chart,) = charts_in([bars])
    assert [series.name for series in chart.series] == ["run 3", "run 2"]
    assert str(chart.series[1].format.fill.fore_color.rgb) == "123456"
    (table,) = (shape.table for shape in benchmark.shapes if shape.has_table)
    highlighted = [cell.text for cell in table.rows[0].cells if cell.fill.type == MSO_FILL.SOLID]
    assert highlighted == ["run 2"]
    assert "2 other runs are not shown, 2 of them with a better score" in text_of(bars)
    scores = {run.name: run.score for run in ranking.runs}
    overall = heights(ranking_launch(ranking, display))[-1]
    assert overall == pytest.approx([scores["run 3"], scores["run 2"]])


def test_bars_start_at_zero_and_only_like_scales_share_an_axis():
    launch = review_launch(sample().review)
    drawn = [np.ptp(area.ys) for area in lay_out(launch.bars, SLIDE).areas if area.colour == GOOD]
    _, *drawn = drawn  # The first is the legend's.
    tone, *others = (candidate for _, candidate in heights(launch))
    shares = [tone / 5, *np.divide(others, 100)]
    assert np.divide(drawn, shares) == pytest.approx(drawn[0] / shares[0])


def test_no_rule_shows_through_a_bars_label():
    bars = downloaded(ranking_launch(rank(graded_runs(8, 3)), Display()).bars)
    rules = [ys[0] for colour, _, ys in bars.polygons if colour == GRID]
    labels = [text for text in bars.texts if text.anchor == "middle" and text.text[0].isdigit()]
    middles = [(text.x, text.y - 4) for text in labels]  # SVG places a text by its baseline.
    crossed = [(x, y) for x, y in middles if any(abs(y - rule) < 4 for rule in rules)]
    assert crossed
    for x, y in crossed:
        behind = [
            colour
            for colour, xs, ys in bars.polygons
            if min(xs) < x < max(xs) and min(ys) < y < max(ys)
        ]
        assert behind[-1:] == [PAPER]


@pytest.mark.parametrize(("runs", "tasks"), [*product((2, 8), (1, 20))])
def test_every_score_is_on_each_picture_and_a_slide_is_16_by_9(runs, tasks):
    ranking = rank(graded_runs(runs, tasks))
    scores = sorted(cell.rstrip("*_") for row in cells(ranking).values() for cell in row)
    assert len(scores) == runs * (tasks + (tasks > 1))
    for chart in ranking_launch(ranking, Display()).charts:
        slide = downloaded(chart, "slide")
        assert sorted(text.text for text in slide.texts if text.text in scores) == scores
        assert slide.width * 9 == slide.height * 16


@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize("vision", VISIONS)
def test_the_runs_colours_stay_apart_in_colour_blindness(vision, dark):
    colours = [PAPER, GOOD, palette.BASELINE, *palette.OTHER_RUNS]
    apart = distances([palette.on_ground(colour, dark=dark) for colour in colours], vision)
    assert apart[np.triu_indices(len(colours), 1)].min() > 15
