"""Finding the items in a sheet: under labels, beside strays and summaries, between blanks."""

import json
import random
from statistics import mean

import pytest
from hypothesis import given, strategies as st

from evalstats.errors import InputError
from evalstats.readers.grids import read_grids
from evalstats.readers.grids.header import cell_name
from evalstats.readers.io.source import Source
from tests.readers.reading import as_bytes, codes, jsonl, read, read_one, values, xlsx

SCORES = st.lists(st.sampled_from([0, 0.5, 1]), min_size=8, max_size=30)
LABELS = {"Model": "oct-bot", "Dataset": "v3", "Tester": "QA team", "Run": "nightly"}
LABELS |= {"Temperature": "0.2", "Datum": "3 Mai", "Build:": "main"}


def csv(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def sheet(rows):
    return xlsx({"Sheet": rows})


def grid(content):
    (only,) = read_grids(Source.from_bytes("run", as_bytes(content)))
    return only


@given(
    labels=st.lists(st.sampled_from([*LABELS]), min_size=1, max_size=6, unique=True),
    pairs_a_row=st.integers(1, 3),
    names=st.tuples(
        st.sampled_from(["id", "Case ref", "Fall"]),
        st.sampled_from(["question", "Customer wrote"]),
        st.sampled_from(["score", "Grade", "f1"]),
        st.sampled_from(["Team", "Bereich"]),
    ),
    order=st.permutations(range(4)),
    scores=SCORES,
    write=st.sampled_from([csv, sheet]),
)
def test_labels_and_values_above_a_table_are_not_its_header(
    labels, pairs_a_row, names, order, scores, write
):
    cells = [cell for label in labels for cell in (label, LABELS[label])]
    above = [cells[n : n + 2 * pairs_a_row] for n in range(0, len(cells), 2 * pairs_a_row)]
    rows = [names, *((f"C-{n}", f"Why {n}?", s, "ab"[n % 2] * 3) for n, s in enumerate(scores))]
    result = grid(write([*above, *([row[column] for column in order] for row in rows)]))
    assert result.headers == tuple(names[column] for column in order)
    assert len(result.cells) == len(scores)


@pytest.mark.parametrize("first", [("alpha", "ERROR"), ("q1", "unclear"), ("warm-up", "n/a")])
def test_a_first_item_without_a_score_is_not_the_header(first):
    rows = [("item", "Grade"), first, *((f"q{n}", n % 2) for n in range(2, 9))]
    assert grid(csv(rows)).headers == ("item", "Grade")


def test_a_rare_category_or_a_section_does_not_make_a_header():
    rows = [("text", "ann", "bob"), ("hello", "mixed", "unsure"), *[("bye", "good", "bad")] * 6]
    assert grid(csv(rows)).headers == rows[0]
    rows = [("Ref", "Grade"), ("q1", 1), ("Part two", "harder"), ("q2", 0), ("q3", 1)]
    assert grid(csv(rows)).headers == rows[0]


@given(
    scores=SCORES,
    place=st.tuples(st.integers(200, 1_048_576), st.integers(1, 16_384))
    | st.tuples(st.integers(1, 199), st.integers(30, 16_384)),
    value=st.sampled_from(["x", 7, "see the other tab"]),
)
def test_a_stray_cell_is_named_and_changes_no_score(scores, place, value):
    sheets = {"Notes": [], "Run": [["item", "score"], *enumerate(scores)]}
    run = read_one(xlsx(sheets, lambda book: book["Run"].cell(*place, value)), "run.xlsx")
    assert values(run) == scores
    assert f"cell {cell_name(*place)} of run.xlsx, sheet 'Run'" in run.notes[-1].text


def test_cells_are_named_as_in_a_spreadsheet():
    assert [cell_name(7, column) for column in (1, 26, 27, 16_384)] == ["A7", "Z7", "AA7", "XFD7"]


def test_a_stray_in_an_exported_sheet_is_named():
    run = read_one("item,score\na,1\nb,0\n" + ",\n" * 500 + ",7\n")
    assert (values(run), "cell B504" in run.notes[-1].text) == ([1, 0], True)
    padding = "," * 16_382
    with pytest.raises(InputError, match="cell XFD3 holds a value far from the table"):
        read(f"item,score{padding}\na,1{padding}\nb,0{padding}x\n")


def test_rows_that_go_on_after_a_long_gap_are_items():
    rows = [("item", "score"), *enumerate([1] * 9), *[()] * 300, *enumerate([0] * 4, 9)]
    assert values(read_one(sheet(rows), "run.xlsx")) == [1] * 9 + [0] * 4


@given(
    header=st.sampled_from(["score", "passed", "Accuracy"]),
    middle=st.lists(st.sampled_from([0, 1, None]), max_size=30),
    blank=st.sampled_from(["", '""', " "]),
    end=st.sampled_from(["\n", "\r\n", "\n\n", "\r\r\n"]),
)
def test_a_blank_in_a_lone_column_is_unscored_however_lines_are_spaced(header, middle, blank, end):
    scores = [1, 0, *middle, 1]
    lines = [header, *(blank if score is None else str(score) for score in scores)]
    assert values(read_one(end.join(lines) + end + "\n")) == scores


@pytest.mark.parametrize(
    ("content", "scores"),
    [
        ('score\n""\n1\n""\n0\n""\n1\n""\n1\n""\n', [None, 1, None, 0, None, 1, None, 1, None]),
        ("score\n" + "1\n\n" * 5, [1] * 5),
        ("score\n\n" + "1\n" * 5, [1] * 5),
        (sheet([["score"], [1], [], [0]]), [1, None, 0]),
    ],
    ids=["stated blanks", "spaced under the header", "header set off", "sheet"],
)
def test_spacing_is_told_from_blanks(content, scores):
    assert values(read_one(content)) == scores


@given(
    name=st.sampled_from(["Summary", "Tabelle2", "by team"]),
    kind=st.sampled_from(["groups", "counts", "metrics"]),
    key=st.sampled_from(["item", "video ref"]),
    metric=st.sampled_from(["accuracy", "Klarheit", "score"]),
    scores=SCORES,
    first=st.booleans(),
)
def test_items_outrank_a_sheet_that_sums_them_up(name, kind, key, metric, scores, first):
    teams = ["north", "south"]
    items = [[key, "team", metric], *([f"v{n}", teams[n % 2], s] for n, s in enumerate(scores))]
    summary = {
        "groups": [["team", metric], *([t, mean(scores[n::2])] for n, t in enumerate(teams))],
        "counts": [["model", "n_samples", metric], ["bot", len(scores), mean(scores)]],
        "metrics": [["measure", "value"], [metric, mean(scores)]],
    }[kind]
    sheets = [(name, summary), ("Data", items)]
    run = read_one(xlsx(dict(sheets if first else sheets[::-1])), "run.xlsx")
    assert values(run, metric) == scores
    assert f"sheet {name!r} (a summary of the items)" in run.notes[-1].text


def test_a_summary_is_read_when_no_items_are_scored_or_it_is_chosen():
    totals = [["passed", "total"], [3, 4]]
    questions = [["question"], *([f"Why {n}?"] for n in range(4))]
    assert read_one(xlsx({"Summary": totals, "Questions": questions})).layout == "totals"
    book = xlsx({"Summary": totals, "Data": [["item", "score"], *enumerate([1, 1, 1, 0])]})
    assert read_one(book, sheet="Summary").layout == "totals"


def test_a_small_sheet_of_items_is_no_summary_and_its_faults_still_count():
    sheets = {"qa": [["item", "score"], *enumerate([1] * 9)], "summary": [["item", "score"]]}
    sheets["summary"] += [["a", 1], ["b", 0]]
    run = read_one(xlsx(sheets))
    assert (len(run.records), "files_left_out" in codes(run)) == (11, False)
    sheets["summary"].append(["c", "o,5"])
    with pytest.raises(InputError, match="sheet 'summary', row 4"):
        read(xlsx(sheets))


@given(
    key=st.sampled_from(["details", "traces", "per_example", "Einzelwerte"]),
    block=st.sampled_from(["summary", "metrics", "kennzahlen"]),
    text=st.sampled_from(["output", "response", "rewritten"]),
    shape=st.sampled_from(["lines", "array", "results", "keyed"]),
    count=st.integers(2, 4),
    size=st.integers(6, 20),
)
def test_items_outrank_the_summary_that_holds_them(key, block, text, shape, count, size):
    rng = random.Random(size)
    runs = {f"v{n}": [round(rng.random(), 3) for _ in range(size)] for n in range(count)}
    groups = {
        name: {
            "variant": name,
            block: {"avg_gleu": round(mean(scores), 4), "n": size},
            key: [{"index": n, text: f"Text {n}", "gleu": s} for n, s in enumerate(scores)],
        }
        for name, scores in runs.items()
    }
    listed = [*groups.values()]
    documents = {"array": listed, "results": {"results": listed}, "keyed": groups}
    content = jsonl(*listed) if shape == "lines" else json.dumps(documents[shape])
    assert {run.name: values(run, "gleu") for run in read(content, "run.json")} == runs


def test_items_outrank_their_scores_repeated_as_lists():
    sides = {"old": [0.5, 1, 0], "new": [1, 1, 0.5]}
    cases = [
        {"query": f"Why {n}?", "judge": {"winner": "B"}}
        | {side: {"recall": scores[n]} for side, scores in sides.items()}
        for n in range(3)
    ]
    raw = {side: {"score": scores, "retries": 0} for side, scores in sides.items()}
    runs = read(json.dumps({"cases": cases, "raw": raw}), "run.json")
    assert {run.name: values(run, "recall") for run in runs} == sides


def test_an_items_own_list_is_not_opened():
    documents = [{"doc_id": f"d{n}", "score": n / 10} for n in range(9)]
    records = [{"uid": f"u{n}", "correct": n % 2, "retrieved": documents} for n in range(3)]
    assert values(read_one(jsonl(*records), "run.jsonl"), "correct") == [0, 1, 0]


def test_an_item_with_the_mean_of_its_attempts_stays_one_item():
    attempts = [{"ok": n < 3} for n in range(8)]
    records = [{"task_id": f"t{n}", "pass_rate": 3 / 8, "attempts": attempts} for n in range(3)]
    assert values(read_one(jsonl(*records), "run.jsonl"), "pass_rate") == [3 / 8] * 3


def test_scores_for_the_same_ids_are_no_summary_whatever_the_sheet_is_called():
    details = [["id", "question", "tone"], *([n, f"Why {n}?", 1] for n in range(4))]
    book = xlsx({"Overall": [["id", "score"], *enumerate([1, 0, 1, 1])], "Details": details})
    assert {metric for run in read(book) for metric in run.metrics} == {"score", "tone"}
