"""What spreadsheets and zips hold as people save them: hidden sheets, durations, formulas."""

import io
from datetime import time, timedelta

import pytest
import xlsxwriter

from evalstats.errors import InputError
from evalstats.readers.io.source import Source
from evalstats.readers.ratings.read import read_ratings
from tests.readers.reading import read, read_one, values, xlsx, zipped


def table(*scores):
    return [["id", "score"], *([f"q{n}", score] for n, score in enumerate(scores))]


def hiding(name, state="hidden"):
    return lambda book: setattr(book[name], "sheet_state", state)


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_no_run_unless_it_is_named(state):
    sheets = {"old": table(1, 0, 1), "new": table(1, 1, 1), "scratch": table(0, 0, 0)}
    book = xlsx(sheets, hiding("scratch", state))
    runs = read(book, "run.xlsx")
    assert [run.name for run in runs] == ["old", "new"]
    assert "sheet 'scratch' (a hidden sheet)" in runs[0].notes[-1].text
    assert values(read_one(book, "run.xlsx", sheet="scratch")) == [0, 0, 0]
    assert [run.name for run in read(book, "run.xlsx", runs=["scratch", "new"])] == [
        "scratch",
        "new",
    ]


def test_hidden_results_are_read_when_no_others_show():
    book = xlsx({"About": [["See the charts."]], "data": table(1, 0, 1)}, hiding("data"))
    assert values(read_one(book, "run.xlsx")) == [1, 0, 1]


def test_a_hidden_sheet_holds_no_ratings():
    def rated(*items):
        return [["item", "judge", "human"], *([item, n % 2, 1] for n, item in enumerate(items))]

    book = xlsx({"now": rated(*"abcd"), "draft": rated(*"efgh")}, hiding("draft"))
    assert len(read_ratings(Source.from_bytes("ratings.xlsx", book)).keys) == 4


@pytest.mark.parametrize(
    ("header", "name", "cells"),
    [
        ("Wait", "Wait (s)", [timedelta(seconds=83), None, timedelta(seconds=2.5)]),
        ("Time", "Time (s)", [time(0, 1, 23), None, time(0, 0, 2, 500_000)]),
        ("Duration (h:mm:ss)", "Duration (s)", ["0:01:23", None, "0:00:02.5"]),
    ],
)
def test_durations_are_seconds(header, name, cells):
    rows = [[*row, cell] for row, cell in zip(table(1, 0, 1), [header, *cells], strict=True)]
    run = read_one(xlsx({"Sheet": rows}), "run.xlsx")
    assert (run.metrics[name].resource, run.metrics[name].unit) == (True, "s")
    assert [value for value in values(run, name) if value is not None] == [83, 2.5]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Time", ["14:32:05", "09:10:00", "11:00:00"]),
        ("Start time", ["00:10:00", "00:10:05", "00:11:00"]),
        ("expected", ["0:01:23", "0:00:10", "0:05:00"]),
    ],
)
def test_times_of_day_and_answers_are_no_durations(header, cells):
    rows = [[*row, cell] for row, cell in zip(table(1, 0, 1), [header, *cells], strict=True)]
    assert list(read_one(xlsx({"Sheet": rows}), "run.xlsx").metrics) == ["score"]


def by_openpyxl(sheets):
    return xlsx(sheets)


def by_xlsxwriter(sheets, formula_values=()):
    stream, saved = io.BytesIO(), iter(formula_values)
    with xlsxwriter.Workbook(stream) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                for column, cell in enumerate(row):
                    if str(cell).startswith("="):
                        sheet.write_formula(number, column, cell, value=next(saved, 0))
                    else:
                        sheet.write(number, column, cell)
    return stream.getvalue()


FORMULAS = table("=1+0", "=1-1", "=1*1")


@pytest.mark.parametrize("write", [by_openpyxl, by_xlsxwriter])
def test_formulas_without_saved_values_are_no_scores(write):
    with pytest.raises(InputError, match=r"run.xlsx: the formulas from B2 down .* save it"):
        read(write({"Sheet": FORMULAS}), "run.xlsx")
    beside = [[*row, cell] for row, cell in zip(FORMULAS, ["rating", 4, 5, 3], strict=True)]
    with pytest.raises(InputError, match="formulas from B2 down"):
        read(write({"Sheet": beside}), "run.xlsx")
    chosen = read_one(write({"Sheet": beside}), "run.xlsx", columns={"score": "rating"})
    assert (list(chosen.metrics), values(chosen)) == (["rating"], [4, 5, 3])


@pytest.mark.parametrize("write", [by_openpyxl, by_xlsxwriter])
def test_a_summary_of_such_formulas_does_no_harm(write):
    summary = [["measure", "value"], ["mean", "=AVERAGE(A1:A3)"], ["best", "=MAX(A1:A3)"]]
    book = write({"Items": table(1, 0, 1, 1), "Summary": summary})
    assert values(read_one(book, "run.xlsx")) == [1, 0, 1, 1]


def test_formulas_with_saved_values_are_read():
    book = by_xlsxwriter({"Sheet": FORMULAS}, formula_values=[1, 0, 1])
    assert values(read_one(book, "run.xlsx")) == [1, 0, 1]


def test_a_zip_with_backslashes_keeps_its_folders():
    files = {"old/results.csv": "id,score\na,1\nb,0\n", "new/results.csv": "id,score\na,1\nb,1\n"}
    files |= {"new/": "", ".cache/results.csv": "id,score\na,0\nb,0\n"}
    windows = {name.replace("/", "\\"): content for name, content in files.items()}
    plain, slanted = (
        [(run.name, values(run)) for run in read(zipped(members), "runs.zip")]
        for members in (files, windows)
    )
    assert slanted == plain
    assert [scores for _, scores in slanted] == [[1, 1], [1, 0]]
