import csv
import gzip
import hashlib
import html
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from bs4 import BeautifulSoup

from evalstats import rank
from evalstats.contamination import corpus_files
from evalstats.literal import visible
from evalstats.report.exhibits.item_list import items_csv
from evalstats.report.reports import ScanReport
from evalstats.report.writers.files import export
from evalstats.ui.opening import sample
from evalstats.workspace.screening import Screening
from tests.conftest import SAMPLE, TRAINING
from tests.report.files import Picture, exported, markdown_tables, markdown_text, slides_of, text_of
from tests.synthetic import (
    FORMULA,
    HOSTILE,
    flips,
    hostile_tables,
    many_rows,
    review_of,
    tables,
    training_file,
    written,
)


def file_text(medium, review, **options):
    return exported(review, medium, **options).decode("utf-8-sig")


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
    page = BeautifulSoup(file_text("html", review), "html.parser")
    assert page.h2.text == review.decision.headline
    assert [heading.text for heading in page("h3")] == [
        "What changed",
        "Worth knowing",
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
    shown = BeautifulSoup(file_text("html", review), "html.parser").select(".es-text")
    # A one-word answer, such as "Billing", can be a task's name too.
    quotes = [quote.text for quote in shown if " " in quote.text]
    secrets = [*quotes, leaked.passage.text, review.scan.shared[0].text]
    assert len(quotes) > 20
    files = [file_text(name, review) for name in ("markdown", "csv", "svg")]
    files.append(file_text("html", review, texts=False))
    assert not [secret for secret in secrets for file in files if secret in html.unescape(file)]


def test_the_csv_holds_the_numbers_unrounded():
    review = sample().review
    *rows, overall = lines(exported(review, "csv"))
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
    content = file_text(name, review)
    assert all(word in content for word in ("90%", "4242", "BCa", "Bonferroni"))


def test_markdown_of_many_rows_fits_a_comment_and_keeps_every_regression():
    review = review_of(many_rows(300))
    content = file_text("markdown", review)
    worse = sum(row.verdict == "worse" for row in review.decision.rows)
    assert len(content) < 65_536
    assert content.count("**Worse**") >= worse > 10


def test_a_long_table_of_a_ranking_keeps_every_regression_and_counts_the_rest():
    tasks = {f"task {n:02}": flips(passing=30) for n in range(70)}
    review = review_of(tables(tasks | {"task 69": flips(broken=30)}))
    by_task = markdown_tables(rank([review.baseline, review.candidate], "old"))[1]
    assert [row[0] for row in by_task.rows[-3:]] == ["task 59", "task 69", "Overall"]
    assert by_task.note.startswith("9 more lines are in the HTML report. None is a confirmed")


def test_a_group_named_like_a_column_keeps_its_names_in_the_terminal(command, tmp_path):
    frames = tables({"all": flips(broken=20, passing=20)})
    paths = written(tmp_path, [frame.assign(Change=["east", "west"] * 20) for frame in frames])
    counts = command("compare", *paths, "--by", "Change").out.partition("Items that moved")[2]
    assert re.search(r"east +0 +10 ", counts)


def test_without_texts_the_terminal_shows_no_shared_wording(command):
    shared = sample().review.scan.shared[0].text
    arguments = ("compare", *SAMPLE, "--train", TRAINING)
    assert shared in command(*arguments).out
    assert shared not in command(*arguments, "--no-texts").out


@pytest.mark.parametrize(
    "arguments",
    [["compare", *SAMPLE], ["rank", *SAMPLE], ["history", SAMPLE[0].with_name("nightly.csv.gz")]],
    ids=lambda arguments: arguments[0],
)
def test_every_command_gives_its_answer_and_its_inputs_in_each_medium(command, tmp_path, arguments):
    paths = {medium: tmp_path / medium for medium in ("html", "markdown", "svg")}
    flags = [part for medium, path in paths.items() for part in (f"--{medium}", path)]
    headline = command(*arguments, *flags).out.splitlines()[0]
    page, comment, chart = (path.read_text("utf-8") for path in paths.values())
    assert BeautifulSoup(page, "html.parser").h2.text == headline
    assert comment.startswith(f"## {headline}\n")
    assert ElementTree.fromstring(chart).get("aria-label") == headline
    content = arguments[-1].read_bytes()
    content = gzip.decompress(content) if arguments[-1].suffix == ".gz" else content
    checksum = hashlib.sha256(content).hexdigest()
    assert checksum in page
    assert checksum in comment


@pytest.mark.parametrize(
    ("sign", "start", "step", "cell", "sentence"),
    [
        (1, 1.5, 1, "[>0, +1.40]", "between just above 0 and +1.40"),
        (-1, 4.5, 1, "[−1.40, <0]", "between −1.40 and just below 0"),
        (1, 200, 77.7, "[>0, +109]", "between just above 0 and +109"),
    ],
    ids=["gain", "loss", "no range"],
)
def test_an_interval_cut_at_zero_reads_as_short_of_it(
    command, tmp_path, sign, start, step, cell, sentence
):
    before = start + np.arange(9) % 2 / 2
    frames = tables({"tone": (before, before + sign * step * np.array([0.1] * 8 + [3]))})
    review = review_of(frames)
    texts = {
        "terminal": command("compare", *written(tmp_path, frames)).out,
        "markdown": markdown_text(review),
        "html": BeautifulSoup(file_text("html", review), "html.parser").text,
        "pptx": " ".join(map(text_of, slides_of(exported(review, "pptx")))),
    }
    for text in texts.values():
        assert cell in text
        assert sentence in text
        assert not re.search(r"e[-−]\d{3}", text)
    (line,) = lines(exported(review, "csv"))
    assert float(line["interval_low" if sign > 0 else "interval_high"]) == sign * 1e-300


def test_every_picture_of_a_ranking_says_once_that_it_has_leaked_items(command, tmp_path):
    paths = {medium: tmp_path / medium for medium in ("markdown", "svg", "pptx")}
    flags = [part for medium, path in paths.items() for part in (f"--{medium}", path)]
    command("rank", *SAMPLE, "--train", TRAINING, *flags)
    *slides, _ = slides_of(paths["pptx"].read_bytes())
    summary = paths["markdown"].read_text("utf-8").partition("<details>")[0]
    for text in (summary, Picture(paths["svg"].read_bytes()).words, *map(text_of, slides)):
        assert text.count("found in the training text") == 1


def test_text_stays_text_in_html_and_svg(hostile):
    page = BeautifulSoup(file_text("html", hostile), "html.parser")
    assert not page.select("img, a, script")
    assert visible(HOSTILE) in page.article.text
    svg = ElementTree.fromstring(file_text("svg", hostile))
    assert {element.tag.partition("}")[2] for element in svg.iter()} == {
        "svg",
        "rect",
        "path",
        "text",
    }
    assert "<img src=x onerror=alert(1)><b>bold</b>" in "".join(svg.itertext())


def test_text_stays_text_in_markdown(hostile):
    content = file_text("markdown", hostile)
    assert "onerror" in content
    assert not re.search(r"(?<!\\)(<img|<b>|!\[|\$x)|\x1b|http://", content)


def test_no_cell_of_any_csv_is_a_formula(hostile):
    for data in (
        exported(hostile, "csv"),
        items_csv(hostile, hostile.items),
        export(ScanReport(hostile.scan), "csv"),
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
