"""promptfoo's CSV export: a row for each test, and a column or a block of them for each run."""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from evalstats.errors import InputError
from evalstats.model.run import Run
from evalstats.readers.grids import read_grids
from evalstats.readers.grids.grid import Grid
from evalstats.readers.harnesses.builder import RunBuilder
from evalstats.readers.harnesses.promptfoo import (
    SCORE,
    SUCCESS,
    named_score,
    question,
)
from evalstats.readers.harnesses.promptfoo_names import numbered_apart, shown_titles
from evalstats.readers.harnesses.questions import distinct_items
from evalstats.readers.harnesses.recognition import FieldError, file_by_file, located
from evalstats.readers.harnesses.values import categories, number, text
from evalstats.readers.io.json_text import parse_json
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

_BLOCK_HEADER = re.compile(r'[,;\t]"?Status"?[,;\t]"?Score"?[,;\t]"?Named Scores')
_VERDICT_CELL = re.compile(r'(?:^|[,;\t])"?\[(?:PASS|FAIL)\]\s', re.MULTILINE)
_SCORE_HEADER = re.compile(r'(?:^|[,;\t])"?score"?\s*(?:[,;\t]|$)', re.IGNORECASE)
_VERDICT = re.compile(r"\[(PASS|FAIL|ERROR)\](?: \((-?\d+\.\d+)((?:, [^\n]*?: -?[\d.]+)*)\))?")
_IN_BLOCK = re.compile(r"Status|Score|Named Scores|Metric: .*|Grader Reason|Comment")
_ESCAPED_FORMULA = re.compile(r"^'(?=\s*[-+=@])")
_STATUSES = {"PASS": 1.0, "FAIL": 0.0, "ERROR": math.nan}


@dataclass(frozen=True)
class _TestCells:
    """One run's cells for one test."""

    status: str
    score: float
    named: dict[str, float]
    output: str
    reason: str


def _claims(source: Source) -> bool:
    head = source.head
    if head.lstrip("[ \t\r\n").startswith("{") or "\0" in head:
        return False
    if _BLOCK_HEADER.search(head):
        return True
    # Logs hold such verdicts too, and so may the outputs in a table that has scores of its own.
    is_table = source.name.lower().endswith((".csv", ".tsv"))
    has_scores = _SCORE_HEADER.search(head.partition("\n")[0])
    return is_table and not has_scores and bool(_VERDICT_CELL.search(head))


def _read(source: Source, options: ReadOptions) -> list[Run]:
    grid = read_grids(source, options)[0]
    rows = {
        grid.place(line): [_ESCAPED_FORMULA.sub("", cell) for cell in cells]
        for line, cells in zip(grid.cells.index, grid.cells.to_numpy().tolist(), strict=True)
    }
    blocks = _blocks(grid)
    if not blocks:
        raise InputError(f"{source.name}: it holds no results. Export an eval that has finished.")
    # Red-team exports end with each test's history, which is not part of the question.
    stop = blocks[0].start if len(blocks[0]) > 1 else len(grid.headers)
    shared = [n for n in range(stop) if not any(n in block for block in blocks)]
    variables = {place: {grid.headers[n]: row[n] for n in shared} for place, row in rows.items()}
    questions = {
        place: question(given, given.pop("Description", "")) for place, given in variables.items()
    }
    items = distinct_items(questions.values())
    titles = [_run_name(grid.headers[block.start]) for block in blocks]
    runs = []
    for block, name, shown in zip(
        blocks, numbered_apart(titles), shown_titles(titles), strict=True
    ):
        fields = {grid.headers[n]: "input" for n in shared} | {grid.headers[block.start]: "output"}
        builder = RunBuilder("promptfoo-csv", [source], fields)
        builder.alias(name, shown)
        for place, row in rows.items():
            cells = {grid.headers[n]: row[n] for n in block[1:]}
            with located(source, f"{place}, column {block.start + 1}"):
                result = (
                    _from_block(row[block.start], cells) if cells else _from_cell(row[block.start])
                )
            if result is None:
                builder.left_out(source, place, "this run did not take the test")
                continue
            asked = questions[place]
            _add(builder, result, categories(variables[place]), asked[1], items[asked])
            builder.used(source)
        if builder.count:
            run = builder.build(name, has_ids=False, shared_lines=source.input_file.sha256)
            account = (*run.reading.account, *grid.left_out)
            runs.append(replace(run, reading=replace(run.reading, account=account)))
    return runs


def _blocks(grid: Grid) -> list[range]:
    """Each run's columns. Their headers repeat from run to run, so they go by position."""
    headers: Sequence[str] = grid.headers
    starts = [
        n for n in range(len(headers)) if tuple(headers[n + 1 : n + 3]) == ("Status", "Score")
    ]
    if not starts:
        graded = (n for n, cells in grid.cells.items() if cells.map(_VERDICT.match).notna().any())
        return [range(n, n + 1) for n in graded]
    blocks = []
    for start in starts:
        stop = start + 1
        while stop < len(headers) and stop not in starts and _IN_BLOCK.fullmatch(headers[stop]):
            stop += 1
        blocks.append(range(start, stop))
    return blocks


def _run_name(header: str) -> str:
    """The earliest files give the whole prompt, as JSON."""
    with suppress(ValueError, LookupError, TypeError):
        return text(parse_json(header, "a header")["display"])
    return header


def _from_block(output: str, cells: dict[str, str]) -> _TestCells | None:
    status = cells["Status"].strip().upper()
    if not status:
        return None
    if status not in _STATUSES:
        raise FieldError(f"the status {cells['Status'][:60]!r} is not PASS, FAIL or ERROR")
    named = json.loads(cells.get("Named Scores") or "{}")
    # A spreadsheet may have saved the score with a decimal comma. It never has thousands.
    score = number(cells["Score"].strip().replace(",", ".") or None)
    scores = {name: number(value) for name, value in named.items()}
    return _TestCells(status, score, scores, output, cells.get("Grader Reason", ""))


def _from_cell(cell: str) -> _TestCells | None:
    """Older files put the verdict, the scores, the output and the reason in one cell."""
    if not cell.strip():
        return None
    if not (verdict := _VERDICT.match(cell)):
        raise FieldError("the cell does not begin with [PASS], [FAIL] or [ERROR]")
    status, rest = verdict[1], cell[verdict.end() :].strip()
    pairs = re.findall(r", (.*?): (-?[\d.]+)(?=, |$)", verdict[3] or "")
    output, *reasons = re.split(r"(?:^|\n\n)(?:Pass|Fail) Reason: ", rest, maxsplit=1)
    if status == "FAIL" and "\n---\n" in output:
        reason, _, output = output.partition("\n---\n")
        reasons = reasons or [reason]
    named = {name: number(value) for name, value in pairs}
    return _TestCells(status, number(verdict[2]), named, output, "".join(reasons))


def _add(
    builder: RunBuilder,
    result: _TestCells,
    labels: dict[str, str],
    answer: str,
    item: dict[str, str],
) -> None:
    failed = result.status == "ERROR"
    record = builder.add(
        labels,
        expected=answer,
        output=None if failed else result.output,
        error=(result.output or result.reason or "The provider failed.") if failed else None,
        **item,
    )
    builder.score(record, SUCCESS, _STATUSES[result.status], result.reason)
    builder.score(record, SCORE, math.nan if failed else result.score, result.reason)
    for name, score in result.named.items():
        builder.score(record, named_score(name), math.nan if failed else score)


PROMPTFOO_CSV = file_by_file("promptfoo-csv", _claims, _read)
