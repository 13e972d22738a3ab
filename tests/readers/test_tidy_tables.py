"""A tidy table keeps all of its rows and its means, whatever its headers, words and order."""

import csv
import io
import json
import random
import statistics

import pytest

from tests.readers.reading import read_one, xlsx

TABLES = 200

ID_HEADERS = ["id", "ID", "item", "Case", "Ticket", "query_id", "Test ID", "#", "Name", "Ref"]
TASK_HEADERS = ["task", "Task", "dataset", "benchmark", "subset"]
QUESTION_HEADERS = ["question", "Input", "query", "prompt", "Customer message"]
SCORE_HEADERS = [
    *("score", "Score", "passed", "Pass", "Correct", "correct?", "accuracy", "Result", "Grade"),
    *("resolved", "Rating", "OK", "f1", "Helpfulness", "success", "Outcome", "Note (1-5)"),
]
TEXT_HEADERS = [
    *("Tier", "Status", "category", "Language", "Owner", "Type", "Notes", "Topic", "Region"),
    *("Channel", "Team", "Priority", "Source", "Kind", "Intent", "Comment", "Area", "Stage"),
]
WORDS = [
    *("billing", "refund", "gold", "basic", "open", "urgent", "en", "de", "email", "chat", "Paris"),
    # Each of these is also a header, a total or a metric somewhere.
    *("resolved", "safety", "summary", "total", "Total", "average", "mean", "count", "sum", "max"),
    *("model", "system", "question", "error", "input", "output", "reason", "order", "test", "task"),
    *("overall", "accuracy", "rate", "score", "reference", "target", "value", "cost", "latency"),
    *("note", "source", "tokens", "Men's", "ms", "items", "median", "winner", "new", "old", "both"),
]
QUESTIONS = [
    *("What is the total for order {}?", "Average these {} numbers", "Summary of ticket {}"),
    *("Note {}: where is my parcel", "Count to {}", "Total {}", "Réponds à la question {}"),
    *('Is "{}" prime, or not?', "Explain step {}.\nBe brief.", "# {} things to see"),
]
ID_STYLES = ["{}", "q{}", "T-{:04}", "case {}", "{:03}", "{}.1"]
SCALES = [
    {"1": 1, "0": 0},
    {"Yes": 1, "No": 0},
    {"Y": 1, "N": 0},
    {"pass": 1, "fail": 0},
    {"TRUE": 1, "FALSE": 0},
    {str(grade): grade for grade in range(1, 6)},
    {str(grade): grade for grade in range(11)},
    {str(part / 20): part / 20 for part in range(21)},
    {f"{part}%": part / 100 for part in range(0, 101, 5)},
]


def words_column(rng, rows):
    """Categories, scattered or in blocks, of which the last may be rare."""
    words = rng.sample(WORDS, rng.randint(1, 5))
    cells = rng.choices(words, k=rows)
    cells = sorted(cells, key=words.index) if rng.random() < 0.5 else cells
    rare = rng.choice([0, 0, 1, 2, min(8, rows // 2)])
    return cells[: rows - rare] + [rng.choice(WORDS)] * rare


def id_column(rng, rows):
    if rng.random() < 0.15 and rows <= len(WORDS):
        return rng.sample(WORDS, rows)
    style, start = rng.choice(ID_STYLES), rng.choice([0, 1, 1, 101])
    return [style.format(start + row) for row in range(rows)]


def tidy_table(seed):
    """Columns of cells by header, and the mean of each column of scores."""
    rng = random.Random(seed)
    rows = rng.choice([6, 12, 20, 40, 120])
    columns, means = {}, {}
    if rng.random() < 0.85:
        columns[rng.choice(ID_HEADERS)] = id_column(rng, rows)
    if rng.random() < 0.5:
        columns[rng.choice(TASK_HEADERS)] = words_column(rng, rows)
    if rng.random() < 0.5:
        questions = [rng.choice(QUESTIONS).format(row + 1) for row in range(rows)]
        columns[rng.choice(QUESTION_HEADERS)] = questions
    for header in rng.sample(TEXT_HEADERS, rng.randint(0, 3)):
        columns[header] = words_column(rng, rows)
    scored = {header.lower(): header for header in rng.sample(SCORE_HEADERS, rng.randint(1, 2))}
    for header in scored.values():
        scale = rng.choice(SCALES)
        columns[header] = rng.choices([*scale], k=rows)
        means[header] = statistics.mean(scale[cell] for cell in columns[header])
    order = rng.sample([*columns], len(columns)) if rng.random() < 0.5 else columns
    return {header: columns[header] for header in order}, means


def saved(columns, seed):
    """The table as a file's content and name."""
    headers, rows = [*columns], [*zip(*columns.values(), strict=True)]
    kind = ("csv", "csv", "tsv", "jsonl", "xlsx")[seed % 5]
    if kind == "xlsx":
        return xlsx({"Sheet1": [headers, *rows]}), "run.xlsx"
    if kind == "jsonl":
        records = (dict(zip(headers, row, strict=True)) for row in rows)
        return "\n".join(map(json.dumps, records)), "run.jsonl"
    stream = io.StringIO()
    csv.writer(stream, delimiter="," if kind == "csv" else "\t").writerows([headers, *rows])
    return stream.getvalue(), f"run.{kind}"


@pytest.mark.parametrize("seed", range(TABLES))
def test_a_tidy_table_keeps_its_rows_and_means(seed):
    columns, means = tidy_table(seed)
    run = read_one(*saved(columns, seed))
    assert run.reading.headers == tuple(columns)
    assert len(run.records.drop_duplicates(["task", "item"])) == len(next(iter(columns.values())))
    read = run.scores.groupby("metric")["score"].mean()
    by_header = {metric.column: read[name] for name, metric in run.metrics.items()}
    assert {header: by_header.get(header) for header in means} == pytest.approx(means)
