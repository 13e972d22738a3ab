import numpy as np
import pytest

from evalstats import rank
from evalstats.report.charts.pictures import lay_out_to_fit
from evalstats.report.charts.sheet import SCREEN
from evalstats.report.exhibits.ranking import ranks_exhibit
from tests.analysis.many_runs import passes, priced, run_of
from tests.report.files import markdown_tables, picture_titled


def ranking_of(costs, prefix="support-bot-"):
    """Dearer runs score more, and the middle one is the baseline."""
    scores = passes(np.random.default_rng(0), [0.3, 0.6, 0.9], 400)
    runs = [
        priced(prefix + name, {"Refund policy": passed[:200], "Billing": passed[200:]}, cost)
        for name, passed, cost in zip("abc", scores, costs, strict=True)
    ]
    return rank(runs, prefix + "b")


def texts(drawing):
    return {text.text: text for text in drawing.texts}


@pytest.mark.parametrize("prefix", ["support-bot-", "meta-llama/Llama-3.1-405B-Instruct-Turbo-"])
def test_the_verdict_stays_on_the_page_with_the_plot_beside_it(prefix):
    drawing = lay_out_to_fit(ranks_exhibit(ranking_of([1.5, 2.5, 3.5], prefix)), SCREEN)
    shown = texts(drawing)
    assert drawing.width == SCREEN.width
    assert shown["Score"].x < drawing.points[-1].x < shown["Could rank"].x < shown["Verdict"].x
    assert shown["Could rank"].x - shown["Score"].x > 250


def test_a_clear_winner_is_not_said_to_maybe_be_best():
    rows = markdown_tables(ranking_of([1.5, 2.5, 3.5]))[0].rows
    assert [row[4] for row in rows] == ["1, the best", "2", "3"]


@pytest.mark.parametrize(
    ("costs", "logarithmic"), [([0.001, 0.01, 0.1], True), ([0.01, 0.02, 0.03], False)]
)
def test_costs_stand_over_their_ticks_and_wide_ones_on_a_log_scale(costs, logarithmic):
    ranking = ranking_of(costs)
    frontier = picture_titled("Nothing beats", ranking.to_html().encode())
    _, *xs = (mark.x for mark in frontier.marks)  # The first is the legend's.
    ticks = [frontier[f"${cost}"].x for cost in costs]
    assert sorted(xs) == ticks
    assert ticks[1] - ticks[0] == pytest.approx(ticks[2] - ticks[1], abs=0.11)  # SVG is to 0.1 px.
    assert ("Cost per item, on a logarithmic scale" in frontier.words) == logarithmic

    figure = ranking.figure("frontier")
    assert figure.data[0].x == pytest.approx(costs[::-1])
    assert figure.data[0].y == tuple(run.score for run in ranking.runs)
    assert (figure.layout.xaxis.type == "log") == logarithmic


def test_a_gain_on_one_task_is_not_called_better_as_a_whole():
    old, new = np.tile([1.0, 0.0], 100), np.tile([1.0, 0.0], 100)
    new[:40] = 1
    noise = np.tile([1.0, 0.0], 10)
    runs = [run_of("old", {"a": old, "b": noise}), run_of("new", {"a": new, "b": 1 - noise})]
    assert markdown_tables(rank(runs, "old"))[0].rows[0][-1] == "Better on a"


def test_the_figure_of_a_ranking_has_each_runs_score_and_interval_by_name():
    ranking = ranking_of([1.5, 2.5, 3.5])
    (trace,) = ranking.figure().data
    assert [*zip(trace.y, trace.x, strict=True)] == [(run.name, run.score) for run in ranking.runs]
    highs = np.add(trace.x, trace.error_x.array)
    assert highs == pytest.approx([run.interval.high for run in ranking.runs])
