"""One small table, saved and typed in the ways that people do, always reads the same."""

import gzip
import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from evalstats import read_runs
from evalstats.errors import InputError
from evalstats.readers.unclear import UnclearTableError
from tests.readers.reading import codes, jsonl, ods, read, read_one, scores, values, xlsx, zipped

ROWS = [["007", 0.5], ["1.10", 1], ["NA", 0], ["café", 0.857]]
EXPECTED = [tuple(row) for row in ROWS]
HEADER = "item,score\n"
BODY = "007,0.5\n1.10,1\nNA,0\ncafé,0.857\n"
CLEAN = HEADER + BODY
RECORDS = [{"item": item, "score": score} for item, score in ROWS]
FRAME = pd.DataFrame(RECORDS)

SPELLINGS = {
    "clean": CLEAN,
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": "item;score\n007;0,5\n1.10;1\nNA;0\ncafé;0,857\n",
    "stated separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces and quotes": 'item, score\n"007", "0.5"\n 1.10 , 1\nNA, 0\ncafé, 0.857\n',
    "title": "Results, March\nModel:,x\n\n" + CLEAN,
    "empty rows and columns": "".join(f",,,\n\n,{line},\n" for line in CLEAN.splitlines()),
    "other case": "Item ID,SCORE\n" + BODY,
    "units row": HEADER + ",(0-1)\n" + BODY,
    "totals row": CLEAN + "Total,2.357\nAverage:,0.589\n",
    "footnote": CLEAN + "\nScored on 3 March\n",
    "header again": CLEAN.replace("NA,", HEADER + "NA,"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "percentages and words": "item,score\n007,50%\n1.10,Pass\nNA,FALSE\ncafé,85.7 %\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped({"a/run.csv": CLEAN, "__MACOSX/a/._run.csv": b"\0\5"}),
    "json lines": jsonl(*RECORDS),
    "json lines in utf-16": jsonl(*RECORDS).encode("utf-16"),
    "json array": json.dumps(RECORDS, indent=2),
    "json under a key": json.dumps({"version": 2, "results": RECORDS}, indent=2),
    "json by id": json.dumps({item: {"score": score} for item, score in ROWS}),
    "json by column": FRAME.to_json(),
    "json lists": json.dumps(FRAME.to_dict("list")),
    "json split": FRAME.to_json(orient="split"),
    "json nested": jsonl(*({"item": item, "result": {"score": score}} for item, score in ROWS)),
    "parquet": FRAME.to_parquet(),
    "excel": xlsx(
        {"Notes": [["Run on Monday"]], "Data": [["Title"], [], ["item", "score"], *ROWS]}
    ),
    "opendocument": ods([["item", "score"], *ROWS]),
}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_reads_like_the_clean_file(kind):
    run = read_one(SPELLINGS[kind], "run")
    assert scores(run) == EXPECTED
    assert list(run.metrics) == ["score"]


def test_every_row_is_used_or_left_out_for_a_reason():
    text = "Title\n\n" + CLEAN + "Total,2\n\nSee the notes\n"
    account = read_one(text).reading.account
    assert {tally.left_out: tally.places for tally in account} == {
        None: ("row 4", "row 5", "row 6", "row 7"),
        "above the header": ("row 1",),
        "empty": ("row 2", "row 9"),
        "the header": ("row 3",),
        "a total or average": ("row 8",),
        "a note under the table": ("row 10",),
    }
    assert sum(tally.count for tally in account) == text.count("\n")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["yes", "NO", "True", "fail", "✓", "", "NaN"], [1, 0, 1, 0, 1, None, None]),
        (["1,234.5", "2,000", "$0.25", "−1", "1e-3"], [1234.5, 2000, 0.25, -1, 0.001]),
        (["1.234,5", "0,5", "1,250", "1 200"], [1234.5, 0.5, 1.25, 1200]),
        (["1.234", "2"], [1.234, 2]),
    ],
)
def test_numbers_as_typed(cells, expected):
    text = "item;score\n" + "".join(f"q{n};{cell}\n" for n, cell in enumerate(cells))
    assert values(read_one(text)) == expected


def test_a_comma_before_three_digits_needs_a_choice():
    text = "item;score\na;1,234\nb;2\n"
    with pytest.raises(UnclearTableError, match=r"row 2.*'1,234'.*decimal mark"):
        read(text)
    assert values(read_one(text, decimal=",")) == [1.234, 2]
    assert values(read_one(text, decimal=".")) == [1234, 2]


def test_one_column_of_decimal_commas_is_not_two_columns():
    assert values(read_one("score\n0,5\n0,25\n1\n")) == [0.5, 0.25, 1]


def test_unfamiliar_headers_under_a_title():
    run = read_one("Ergebnisse;;\n;;\nNr;Frage;Note\n1;Wer?;0,5\n2;Was?;1\n")
    assert list(run.metrics) == ["Note"]
    assert values(run) == [0.5, 1]


def test_a_header_of_numbers_is_taken_only_when_chosen():
    text = "Frage,1000,2000\na,1,0\nb,1,1\n"
    with pytest.raises(UnclearTableError, match="no column names"):
        read(text)
    assert list(read_one(text, header_row=1).metrics) == ["1000", "2000"]


def test_an_item_may_be_called_sum():
    run = read_one("item,score\nadd,1\nsum,0\nmean,1\nmax,1\n")
    assert [item for item, _ in scores(run)] == ["add", "sum", "mean", "max"]


def test_subtotals_between_tasks_are_left_out_with_a_note():
    run = read_one("task,item,score\na,1,1\na,2,1\na,Total,2\nb,1,0\nb,2,1\nTotal,,3\n")
    assert values(run) == [1, 1, 0, 1]
    assert codes(run) == ["rows_left_out"]


def test_an_unlabelled_last_row_goes_only_if_it_sums_up_the_others():
    text = "input,score\na,1\nb,0\nc,1\n"
    assert values(read_one(text + ",0.67\n")) == [1, 0, 1]
    assert values(read_one(text + ",1\n")) == [1, 0, 1, 1]


def test_a_merged_cell_covers_its_rows():
    rows = [["task", "item", "score"], ["math", 1, True], [None, 2, False], ["code", 1, True]]
    run = read_one(xlsx({"S": rows}, lambda book: book["S"].merge_cells("A2:A3")))
    assert run.records["task"].tolist() == ["math", "math", "code"]
    assert scores(run) == [("1", 1), ("2", 0), ("1", 1)]


def test_so_does_one_in_opendocument():
    """LibreOffice 7.4 saved this synthetic table, on a second sheet and below two empty rows."""
    (run,) = read_runs(Path(__file__).parents[1] / "data" / "merged.ods")
    assert run.records["task"].tolist() == ["math", "math", "math", "code", "code"]


def test_half_an_emoji_is_replaced():
    run = read_one(jsonl({"output": "\ud83d 😀 \\ud83d", "score": 1}), "run.jsonl")
    assert run.records["output"].tolist() == ["\ufffd 😀 \\ud83d"]


@settings(max_examples=25)
@given(
    st.lists(st.text('ab ,;"\n\t|é\u2028', min_size=1), min_size=2, max_size=5),
    st.sampled_from(",;\t"),
)
def test_any_text_survives_a_csv_file(outputs, separator):
    frame = pd.DataFrame({"item": range(len(outputs)), "output": outputs, "score": 1})
    run = read_one(frame.to_csv(index=False, sep=separator))
    assert run.records["output"].tolist() == outputs


BAD = {
    "empty": ("", "the file is empty"),
    "header only": (HEADER, "no rows of results"),
    "no header": ("q1,1\nq2,0\n", "row 1.*no column names"),
    "binary": (bytes(range(256)) * 4, "not a table"),
    "word": (HEADER + "a,1\nb,n/a\n", "row 3.*'n/a' is not a number"),
    "word among metrics": ("item,f1\na,1\nb,0\nc,oops\n", "row 4.*'oops'"),
    "wide digits": (HEADER + "a,1\nb,１\n", "row 3.*not a number"),
    "infinity": (HEADER + "a,inf\n", "row 2.*not a finite"),
    "json infinity": ('{"score": 1}\n\n{"score": Infinity}\n', "line 3.*not a finite"),
    "some percentages": (HEADER + "a,50%\nb,85\n", "row 3.*no % sign"),
    "blank id": (HEADER + "a,1\n,0\nc,1\n", "row 3.*id.*blank"),
    "two score columns": ("item,score,score\na,1,0\n", "2 columns are called 'score'"),
    "extra cell": ("item,input,score\na,x,1\nb,y, z,0\n", "row 3.*4 cells"),
    "cut in a row": ("item,input,score\na,x,1\nb,y", "row 3.*cut short"),
    "cut in a cell": ('item,score,output\na,1,"x\ny', "line 2.*quotation mark"),
    "stray quotes": ('item,score,output\na,1,"x\nb,0,y\nc,1,"z\n', "line 2.*quotation mark"),
    "cut json lines": (jsonl(*RECORDS)[:-6], "line 4.*cut short"),
    "cut json": (json.dumps(RECORDS, indent=1)[:-9], "line.*(cut short|not valid)"),
    "not an object": ('{"score": 1}\n{"score": 1}\n3\n', "line 3.*not an object"),
    "cut parquet": (SPELLINGS["parquet"][:-20], "damaged or cut short"),
    "cut excel": (SPELLINGS["excel"][:-200], "damaged or cut short"),
    "zip with a hole": (SPELLINGS["zip"][:40] + SPELLINGS["zip"][50:], "damaged or cut short"),
    "labels, not scores": ("id,label,prediction\n1,1,0\n", "no column holds scores"),
    "cut gzip": (SPELLINGS["gzip"][:-10], "damaged or cut short"),
    "useless zip": (zipped({"a.png": b"\0\1\2"}), "no results were found.*a.png"),
}


@pytest.mark.parametrize("kind", BAD)
def test_bad_input_names_the_file_and_the_cause(kind):
    content, message = BAD[kind]
    with pytest.raises(InputError, match=f"^results.*{message}"):
        read(content, "results")
