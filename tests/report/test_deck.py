"""The deck, read back as PowerPoint would."""

import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pptx import Presentation

from evalstats.literal import one_line
from evalstats.report.exhibits.launch import review_launch
from evalstats.report.export.catalogue import EXPORTS
from evalstats.review.sign_off import SignOff
from evalstats.ui.opening import sample
from tests.conftest import SAMPLE
from tests.synthetic import FORMULA, HOSTILE, flips, hostile_tables, review_of, tables


def slides_of(data):
    deck = Presentation(io.BytesIO(data))
    for slide in deck.slides:
        ids = slide.element.xpath("//p:cNvPr/@id")
        assert len(set(ids)) == len(ids)  # Or PowerPoint offers to repair the file.
        for shape in slide.shapes:
            assert 0 <= shape.left <= shape.left + shape.width <= deck.slide_width
            assert 0 <= shape.top <= shape.top + shape.height <= deck.slide_height
    return [*deck.slides]


def text_of(slide):
    return " ".join(slide.element.xpath("//a:t/text()"))


def charts_in(slides):
    return [shape.chart for slide in slides for shape in slide.shapes if shape.has_chart]


def test_the_deck_has_the_verdict_native_bars_and_table_the_forest_plot_and_methods():
    review = sample().review
    verdict, bars, benchmark, forest, methods = slides_of(EXPORTS["pptx"].make(review))
    assert verdict.shapes.title.text.startswith("Mixed: worse on Refund policy")
    rows = review_launch(review).rows

    stars, percentages = charts_in([bars])
    assert [
        (own.value_axis.minimum_scale, own.value_axis.maximum_scale) for own in (stars, percentages)
    ] == [(0, 5), (0, 100)]
    for place, series in enumerate(percentages.series):
        entries = [row.entries[place] for row in rows[1:]]
        assert (series.name, [f"{own:.1f}" for own in series.values]) == (
            review.run_names[place],
            [own.text for own in entries],
        )
        minus, plus = (
            np.array(series._element.xpath(f"c:errBars/c:{side}//c:v/text()"), float)
            for side in ("minus", "plus")
        )
        ends = np.transpose([series.values - minus, series.values + plus])
        np.testing.assert_allclose(ends, [own.interval for own in entries], atol=1e-3)

    (table,) = (shape.table for shape in benchmark.shapes if shape.has_table)
    (refunds,) = (line for line in table.rows if line.cells[0].text.startswith("Refund policy"))
    runs = [cell.text_frame.paragraphs[0].runs[0] for cell in [*refunds.cells][1:]]
    assert [(run.text, run.font.bold) for run in runs] == [("89.9", True), ("78.4", False)]
    assert "[−17.2, −5.7]" in text_of(forest)
    assert "Holm" in text_of(methods)
    assert all("30 leaked" in text_of(slide) for slide in (verdict, bars, benchmark, forest))


def test_names_stay_text_and_no_prompt_or_output_is_quoted():
    frames = [
        frame.assign(input="MARKER " + frame["input"], output="MARKER")
        for frame in hostile_tables()
    ]
    data = EXPORTS["pptx"].make(review_of(frames, names=(HOSTILE, FORMULA)))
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
        ([pd.DataFrame({"score": [score]}) for score in (0, 1)], [(0, 100)]),
    ],
    ids=["no scores", "negative", "one item"],
)
def test_odd_scores_reach_the_chart(frames, values):
    (chart,) = charts_in(slides_of(EXPORTS["pptx"].make(review_of(frames))))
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
    assert [own.shapes.title.text for own in (slides[0], slides[-1])] == [headline, "Methods"]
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
        text_of(slides_of(EXPORTS["pptx"].make(own))[0])
        for own in (review, review.with_settings(confidence=0.99))
    )
    assert "Decision: Hold Support team, 2 March 2026 Too slow." in first
    assert "Decision made on other evidence: Hold" in changed
