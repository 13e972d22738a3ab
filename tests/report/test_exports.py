import csv
import html
import io
import re
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup

from evalstats.contamination import corpus_files
from evalstats.literal import visible
from evalstats.report.exhibits.contamination import flags_csv
from evalstats.report.exhibits.item_list import items_csv
from evalstats.report.export.catalogue import EXPORTS
from evalstats.ui.opening import sample
from evalstats.workspace.screening import Screening
from tests.synthetic import (
    FORMULA,
    HOSTILE,
    hostile_tables,
    many_rows,
    review_of,
    training_file,
    written,
)


def exported(name, review):
    return EXPORTS[name].make(review).decode("utf-8-sig")


def lines(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.fixture
def hostile(tmp_path):
    frames = hostile_tables()
    review = review_of(frames, names=(HOSTILE, "")).with_display(title=HOSTILE, source=HOSTILE)
    training = tuple(corpus_files(training_file(tmp_path, frames[0]["input"][:3])))
    return review.updated(scan=Screening(training=training).run([review.baseline]))


def test_the_report_has_every_part_and_needs_no_other_file():
    review = sample().review
    page = BeautifulSoup(exported("html", review), "html.parser")
    assert page.h2.text == review.decision.headline
    assert [heading.text for heading in page("h3")] == [
        *("Examples that got worse", "Contamination", "The suite as one score", "Judges"),
        *("Notes on the data", "Methods", "Settings", "Inputs"),
    ]
    assert review.candidate.reading.files[0].sha256 in page.text
    assert "Refund policy" in page.article.text
    assert not page("script")
    assert [tag.get("href") for tag in page.select("[href], [src]")] == ["data:,"]


def test_a_wider_audience_sees_no_prompt_output_or_training_text():
    review = sample().review
    leaked = next(item for item in review.scan.items if item.flag == "leaked")
    shown = BeautifulSoup(exported("html", review), "html.parser").select(".es-text")
    # A one-word answer, such as "Billing", can be a task's name too.
    quotes = [quote.text for quote in shown if " " in quote.text]
    secrets = [*quotes, leaked.passage.text, review.scan.shared[0].text]
    assert len(quotes) > 20
    files = [exported(name, review) for name in ("html without texts", "markdown", "csv", "svg")]
    assert not [secret for secret in secrets for file in files if secret in html.unescape(file)]


def test_the_csv_holds_the_numbers_unrounded():
    review = sample().review
    *rows, overall = lines(EXPORTS["csv"].make(review))
    for line, row in zip(rows, review.decision.rows, strict=True):
        assert (line["task"], line["verdict"]) == (row.task, row.verdict)
        assert (float(line["difference"]), float(line["interval_low"])) == (
            row.difference,
            row.interval.low,
        )
    assert float(overall["difference"]) == review.decision.overall.difference


@pytest.mark.parametrize("name", ["html", "markdown", "csv", "svg"])
def test_every_export_records_the_settings(name):
    review = sample().review.with_settings(
        confidence=0.9, seed=4242, bootstrap="bca", correction="bonferroni"
    )
    text = exported(name, review)
    assert all(word in text for word in ("90%", "4242", "BCa", "Bonferroni"))


def test_markdown_of_many_rows_fits_a_comment_and_keeps_every_regression():
    review = review_of(many_rows(300))
    text = exported("markdown", review)
    worse = sum(row.verdict == "worse" for row in review.decision.rows)
    assert len(text) < 65_536
    assert text.count("**Worse**") >= worse > 10


def test_text_stays_text_in_html_and_svg(hostile):
    page = BeautifulSoup(exported("html", hostile), "html.parser")
    assert not page.select("img, a, script")
    assert visible(HOSTILE) in page.article.text
    svg = ElementTree.fromstring(exported("svg", hostile))
    assert {element.tag.partition("}")[2] for element in svg.iter()} == {
        "svg",
        "rect",
        "path",
        "text",
    }
    assert "<img src=x onerror=alert(1)><b>bold</b>" in "".join(svg.itertext())


def test_text_stays_text_in_markdown(hostile):
    text = exported("markdown", hostile)
    assert "onerror" in text
    assert not re.search(r"(?<!\\)(<img|<b>|!\[|\$x)|\x1b|http://", text)


def test_no_cell_of_any_csv_is_a_formula(hostile):
    for data in (
        EXPORTS["csv"].make(hostile),
        items_csv(hostile, hostile.items),
        flags_csv(hostile.scan),
    ):
        cells = [cell for line in lines(data) for cell in line.values()]
        assert f"'{FORMULA}" in cells
        assert not [cell for cell in cells if cell.startswith("=")]


def test_text_stays_text_in_the_terminal(command, tmp_path):
    paths = written(tmp_path, hostile_tables())
    train = training_file(tmp_path, hostile_tables()[0]["input"][:3])
    for arguments in (
        ["compare", *paths, "--gate"],
        ["summary", paths[0]],
        ["contamination", paths[0], "--train", train],
    ):
        printed = command(*arguments).out
        assert visible(HOSTILE) in printed
        assert "\x1b" not in printed
    assert "\x1b" not in command("compare", *paths, "--must-pass=nothing").err
