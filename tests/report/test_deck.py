"""The deck, read back as PowerPoint would."""

import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from evalstats.literal import one_line
from evalstats.report.exhibits.launch import review_launch
from evalstats.review.sign_off import SignOff
from evalstats.ui.opening import sample
from tests.conftest import SAMPLE
from tests.report.files import benchmark_in, charts_in, error_bars, exported, slides_of, text_of
from tests.synthetic import FORMULA, HOSTILE, flips, hostile_tables, review_of, tables


def test_the_deck_has_the_verdict_native_bars_and_table_the_forest_plot_and_methods():
    review = sample().review
    verdict, bars, benchmark, forest, methods = slides_of(exported(review, "pptx"))
    assert verdict.shapes.title.text.startswith("Mixed: worse on Refund policy")
    scores = [*benchmark_in([benchmark]).values()][1:]
    groups = review_launch(review).bars.panels[1].groups

    stars, percentages = charts_in([bars])
    assert [
        (chart.value_axis.minimum_scale, chart.value_axis.maximum_scale)
        for chart in (stars, percentages)
    ] == [(0, 5), (0, 100)]
    for place, series in enumerate(percentages.series):
        assert (series.name, [f"{value:.1f}" for value in series.values]) == (
            review.run_names[place],
            [row[place].rstrip("*_") for row in scores],
        )
        intervals = [group.bars[place].interval for group in groups]
        np.testing.assert_allclose(error_bars(series), intervals, atol=1e-3)

    assert benchmark_in([benchmark])["Refund policy"] == ["89.9*", "78.4"]
    assert "[−17.2, −5.7]" in text_of(forest)
    assert "Holm" in text_of(methods)
    assert all("30 leaked" in text_of(slide) for slide in (verdict, bars, benchmark, forest))


def test_names_stay_text_and_no_prompt_or_output_is_quoted():
    frames = [
        frame.assign(input="MARKER " + frame["input"], output="MARKER")
        for frame in hostile_tables()
    ]
    data = exported(review_of(frames, names=(HOSTILE, FORMULA)), "pptx")
    slides = slides_of(data)
    assert one_line(HOSTILE) in text_of(slides[0])
    (chart,) = charts_in(slides)
    sheet = openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active
    named = [cell for line in sheet for cell in line if cell.value == FORMULA]
    assert [cell.data_type for cell in named] == ["s", "s"]
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        assert not any(b"MARKER" in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize(
    ("frames", "values"),
    [
        (tables({"a": flips(fixed=9), "b": ([1, 1], [None, None])}), [(0, 100), (100, None)]),
        (
            [pd.DataFrame({"item": range(6), "score": np.arange(6) - n}) for n in (0, 4)],
            [(2.5, -1.5)],
        ),
        (
            [pd.DataFrame({"item": range(6), "score": [-n * 1e-5] * 6}) for n in (123.4, 1.234)],
            [(-1.23e-3, -1.23e-5)],
        ),
        ([pd.DataFrame({"item": range(6), "score": [s] * 6}) for s in (-1e-7, 1e-3)], [(0, 0.1)]),
        ([pd.DataFrame({"score": [score]}) for score in (0, 1)], [(0, 100)]),
    ],
    ids=["no scores", "negative", "tiny", "a hair under zero", "one item"],
)
def test_odd_scores_reach_the_chart(frames, values):
    (chart,) = charts_in(slides_of(exported(review_of(frames), "pptx")))
    assert [series.values for series in chart.series] == values


@pytest.mark.parametrize(
    ("name", "inputs", "charts"),
    [
        ("compare", SAMPLE, 2),
        ("rank", SAMPLE, 2),
        ("history", [SAMPLE[0].with_name("nightly.csv.gz")], 0),
    ],
)
def test_each_command_writes_a_deck_that_opens_with_its_answer(
    command, tmp_path, name, inputs, charts
):
    headline = command(name, *inputs, "--json", "--pptx", tmp_path / "deck.pptx").json["headline"]
    slides = slides_of((tmp_path / "deck.pptx").read_bytes())
    assert [slide.shapes.title.text for slide in (slides[0], slides[-1])] == [headline, "Methods"]
    assert len(charts_in(slides)) == charts


def test_a_recorded_decision_heads_the_deck_and_says_when_the_evidence_has_changed():
    review = review_of(tables({"maths": flips(fixed=20, passing=20)}))
    made = SignOff(
        course="hold",
        note="Too slow.",
        name="Support team",
        date=datetime.date(2026, 3, 2),
        basis=review.basis,
        run_names=review.run_names,
        headline=review.decision.headline,
    )
    review = review.updated(sign_off=made)
    first, changed = (
        text_of(slides_of(exported(variant, "pptx"))[0])
        for variant in (review, review.with_settings(confidence=0.99))
    )
    assert "Decision: Hold Support team, 2 March 2026 Too slow." in first
    assert "Decision made on other evidence: Hold" in changed
