"""Tables of published scores: telling them from tables of items, and finding their cells.

Benchmarks run down the table and models across it, or the other way, or each row holds one score.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evalstats.model.assumption import Answer, Assumption
from evalstats.model.run import DEFAULT_TASK, MAX_ROWS, Run
from evalstats.model.vocabulary.cells import TOTAL_LABEL, shape_of
from evalstats.model.vocabulary.columns import NAMES, plain, words
from evalstats.model.vocabulary.metrics import meaning_of
from evalstats.model.vocabulary.published import (
    BENCHMARKS,
    CATEGORIES,
    DIFFERENCES,
    MAYBE_BENCHMARKS,
    MODEL_SIZES,
    NO_SCORES,
    REMARKS,
    SETTINGS,
    SHOTS,
    UNCERTAINTY,
)
from evalstats.model.vocabulary.runs import names_a_model
from evalstats.readers.grids.grid import Grid
from evalstats.readers.grids.markup import FOOTNOTE_MARK
from evalstats.readers.grids.numbers import FRACTION
from evalstats.readers.tables.published_cells import SCORE, Entry, is_gap, published_runs
from evalstats.readers.tables.rows import TOTAL
from evalstats.readers.tables.table import Table

_ITEM_ROLES = {"item", "input", "prompt", "output", "expected", "repeat", "transcript", "cluster"}
_MOST_UNSTATED = 100
"""More rows than this are items, unless a header or a count says otherwise."""
_MOST_CELLS = 100 * MAX_ROWS


@dataclass(frozen=True)
class _Layout:
    """The position of each kind of column."""

    run: int | None
    benchmark: int | None
    scores: Sequence[int]
    uncertainty: Mapping[int, tuple[str, str]]
    """For each such column, its kind and the `plain` header that it is about, or "" for all."""
    labels: Sequence[int]
    """The other columns of text: categories and settings."""

    @classmethod
    def of(cls, table: Table) -> Self:
        grid, uncertainty = table.grid, _uncertainty_columns(table)
        rest = [c for c in table.names if c not in (*uncertainty, *table.set_aside)]
        numeric = [c for c in rest if _holds_scores(grid, c) and plain(grid.labels[c]) not in SHOTS]
        texts = [c for c in rest if c not in numeric and not all(map(is_gap, grid.profile(c).head))]
        scores = table.chosen("score") or [
            column
            for column in numeric
            if grid.headers[column] in table.options.runs or _may_head_scores(grid.headers[column])
        ]
        models = (c for c in texts if grid.profile(c).head.map(names_a_model).mean() > 0.5)
        run = table.roles.get("run", next(models, None))
        texts = [column for column in texts if column != run]
        names = (column for column in texts if not grid.profile(column).holds_texts)
        fullest = sorted(names, key=lambda column: -grid.profile(column).distinct)
        candidates = [
            *table.chosen("benchmark"),
            *table.chosen("task"),
            *(c for c in fullest if _names_benchmarks(grid.headers[c])),
            *(c for c in fullest if plain(grid.headers[c]) in MAYBE_BENCHMARKS),
            *(texts[:1] if run is None and grid.is_markup else ()),
        ]
        benchmark = next((c for c in candidates if c != run), None)
        labels = [column for column in texts if column != benchmark]
        return cls(run, benchmark, [c for c in scores if c != benchmark], uncertainty, labels)


def read_published(table: Table) -> list[Run]:
    """The runs of a table in which each cell sums up a benchmark; none for any other table."""
    grid, stated = table.grid, table.options.headers_for("benchmark")
    roles = {role for role, column in table.roles.items() if not _numbers_the_rows(grid, column)}
    has_items = not _ITEM_ROLES.isdisjoint(roles)
    if stated == () or (has_items and not stated) or grid.cells.size > _MOST_CELLS:
        return []
    layout = _Layout.of(table)
    if not layout.scores or (layout.run is None and layout.benchmark is None):
        return []
    header = "" if layout.benchmark is None else grid.headers[layout.benchmark]
    is_named = bool(stated) or _names_benchmarks(header)
    if not stated and sum(grid.profile(column).holds_texts for column in table.names) > 1:
        return []  # Questions and answers, under other headers than the usual ones.
    if not stated and not _sums_up(table, layout, is_named=is_named):
        return []
    assumptions = []
    if not (is_named or layout.uncertainty or layout.benchmark is None):
        names = grid.cells[layout.benchmark].drop_duplicates()
        are_ids = len(names) > 2 * names.map(shape_of).nunique()
        if are_ids or len(names) > _MOST_UNSTATED:
            return []
        assumptions = [_guess(grid.labels[layout.benchmark])]
    _check_names(table, layout)
    table, remarks = _without_asides(table, layout)
    entries = [*_entries(table, layout)]
    used = dict.fromkeys(layout.scores, "score")
    used |= {c: "total" if k == "total" else "stderr" for c, (k, _) in layout.uncertainty.items()}
    keys = {"run": layout.run, "benchmark": layout.benchmark}
    table = replace(table, roles={role: c for role, c in keys.items() if c is not None})
    reading = table.reading("published", np.arange(len(table.grid.cells)), used.items())
    # The columns of scores are runs or benchmarks, and none is a metric of its own.
    reading = replace(reading, roles=tuple(role for role in reading.roles if role.role != "score"))
    return [
        replace(run, reading=reading, assumptions=(*assumptions, *run.assumptions))
        for run in published_runs(table, entries, remarks)
    ]


def _check_names(table: Table, layout: _Layout) -> None:
    """Refuse scores that their header does not tell apart, as when it is one row of two."""
    grid = table.grid
    remedy = (
        "Give each column of scores a name of its own. If the header has two rows, join them in"
        " one, such as 'Model A accuracy'."
    )
    if unnamed := [c for c in table.names if c and not grid.headers[c] and _holds_scores(grid, c)]:
        raise grid.unclear(f"{grid.labels[unnamed[0]]} has scores but no header. {remedy}")
    header, count = Counter(grid.headers[column] for column in layout.scores).most_common(1)[0]
    if count > 1:
        raise grid.unclear(f"{count} columns of scores are headed {header!r}. {remedy}")


def _numbers_the_rows(grid: Grid, column: int) -> bool:
    return grid.headers[column] in ("#", "№") and grid.profile(column).head.str.isdigit().all()


def _names_benchmarks(header: str) -> bool:
    return not BENCHMARKS.isdisjoint(words(header)[:1]) and "id" not in words(header)


def _holds_scores(grid: Grid, column: int) -> bool:
    cells = [cell for cell in grid.profile(column).head if not is_gap(cell)]
    return 2 * sum(SCORE.fullmatch(cell.strip()) is not None for cell in cells) >= len(cells) > 0


def _may_head_scores(header: str) -> bool:
    is_derived = re.match(TOTAL_LABEL, header, re.IGNORECASE) or DIFFERENCES & {*words(header)}
    return bool(header) and not (
        is_derived or plain(header) in NO_SCORES or MODEL_SIZES.search(header)
    )


def _uncertainty_columns(table: Table) -> dict[int, tuple[str, str]]:
    columns = {c: (role, "") for role in ("total", "stderr") for c in table.chosen(role)}
    for kind, pattern in UNCERTAINTY.items():
        for column, header in enumerate(table.grid.headers):
            match = re.fullmatch(rf"(?:(.*?)[ _(.-]+)??(?:{pattern})\)?", header[:200], re.I)
            if not match or table.options.headers_for(kind) is not None:
                continue
            about = plain(match[1] or "")
            others = (other for other in table.grid.headers if other != header)
            if not about or any(plain(other).startswith(about) for other in others):
                columns.setdefault(column, (kind, about))
    return columns


def _sums_up(table: Table, layout: _Layout, *, is_named: bool) -> bool:
    """Whether the rows are distinct, and their scores neither passes nor counts of passes."""
    grid = table.grid
    keys = [c for c in (layout.run, layout.benchmark) if c is not None]
    keys += [c for c in layout.labels if plain(grid.headers[c]) in SETTINGS or grid.is_markup]
    # Under a header such as Benchmark, a few repeated rows are slips. Elsewhere they are items.
    slips = (len(grid.cells) + 1) // 4 if is_named or layout.uncertainty else 0
    if grid.cells[keys].duplicated().sum() > slips:
        return False
    for column in layout.scores:
        are_counts = grid.cells[column].str.fullmatch(r"\s*(\d+([.,]\d{3})*|\d+\.0)?\s*").all()
        header = grid.headers[column]
        if {*(words(header) if are_counts else [plain(header)])} & {*NAMES["passed"]}:
            return False
    cells = grid.cells[layout.scores].stack().str.strip()
    are_counts = not is_named and cells.str.fullmatch(FRACTION).any()
    are_passes = cells.str.fullmatch(r"([01](\.0*)?)?").all()
    return not (are_counts or are_passes or table.options.headers_for("passed"))


def _guess(header: str) -> Assumption:
    def answer(label: str, column: str) -> Answer:
        choices = {"columns": [["benchmark", column]]}
        return Answer(label, ("--column", f"benchmark={column}"), choices)

    return Assumption(
        code="summaries",
        subject=header,
        status="doubted",
        text=f"Each row of “{header}” is taken to sum up a whole benchmark.",
        question="Is each row a whole benchmark, or a single item?",
        answers=(answer("A whole benchmark", header), answer("A single item", "")),
    )


def _without_asides(table: Table, layout: _Layout) -> tuple[Table, list[str]]:
    """The table without its averages, sizes and footnotes; and the footnotes."""
    cells = table.grid.cells
    names = cells[layout.benchmark if layout.benchmark is not None else layout.run].str.strip()
    lone = cells[(cells != "").sum(axis=1) == 1].sum(axis=1).str.strip()
    footnotes = lone[[re.match(rf"({FOOTNOTE_MARK})(?!.*\*$)", n) is not None for n in lone]]
    has_text = cells[layout.scores].map(lambda cell: not is_gap(cell)).any(axis=1)
    has_score = cells[layout.scores].map(lambda c: bool(SCORE.fullmatch(c.strip()))).any(axis=1)
    sums = names.str.match(TOTAL_LABEL, case=False) & has_score
    asides = {
        "notes under the table": cells.index.isin(footnotes.index),
        "no benchmarks": has_text & (~has_score | names.map(lambda n: bool(MODEL_SIZES.search(n)))),
        TOTAL: sums & (sums.sum() < has_score.sum()),
    }
    for reason, mask in asides.items():
        table = table.without(table.grid.cells.index.isin(cells.index[mask]), reason)
    return table, [*table.grid.remarks, *footnotes]


def _entries(table: Table, layout: _Layout) -> Iterator[Entry]:
    """Each score's cell, with all that the table says about it."""
    grid, headers = table.grid, table.grid.labels
    categories = [c for c in layout.labels if plain(grid.headers[c]) in CATEGORIES][:1]
    is_long = layout.run is not None or all(_is_metric(headers[c]) for c in layout.scores)
    metric = next(
        (c for c in layout.labels if is_long and plain(headers[c]) in NAMES["metric"]), None
    )
    remarks = [c for c in layout.labels if plain(headers[c]) in REMARKS]
    settings = [c for c in layout.labels if c not in (*categories, *remarks, metric)]
    runs = {} if is_long else _run_columns({c: headers[c] for c in layout.scores})
    category = benchmark = ""
    for number, cells in zip(grid.cells.index, grid.cells.to_numpy(), strict=True):
        row = ["" if is_gap(cell) else " ".join(cell.split()) for cell in cells]
        if not any(row[column] for column in layout.scores):
            if sum(bool(cell.strip()) for cell in cells) == 1:  # A heading, and no row of gaps.
                category = "".join(row).strip("*_ ")
            continue
        category = next((row[c] for c in categories if row[c]), category)
        benchmark = DEFAULT_TASK if layout.benchmark is None else row[layout.benchmark] or benchmark
        setting = ", ".join(_setting(headers[c], row[c]) for c in settings if row[c])
        for column in layout.scores:
            run, measure = runs.get(column, (grid.name, headers[column]))
            task = benchmark
            if layout.benchmark is None and not _is_metric(measure):
                task, measure = measure, "score"
            elif plain(measure) in NAMES["score"]:
                measure = "score" if metric is None else row[metric] or "score"
            companions = {
                kind: (row[c], f"{grid.place(number)}, column {headers[c]!r}")
                for c, kind in _companions(layout, headers, column)
                if row[c]
            }
            yield Entry(
                run=run if layout.run is None else row[layout.run],
                task=task,
                metric=measure,
                category=category,
                setting=setting,
                text=row[column],
                note=" ".join(row[c] for c in remarks if row[c]),
                place=f"{grid.place(number)}, column {headers[column]!r}",
                companions=companions,
            )


def _companions(layout: _Layout, headers: Sequence[str], column: int) -> Iterator[tuple[int, str]]:
    """A score's counts and errors. Where such a header recurs, each is about the score before."""
    bare = Counter(kind for kind, about in layout.uncertainty.values() if not about)
    names = [plain(headers[c]) for c in layout.scores]
    for other, (kind, about) in layout.uncertainty.items():
        name = plain(headers[column])
        before = max((c for c in layout.scores if c < other), default=None)
        if about:
            applies = name == about or (about not in names and name.startswith(about))
        else:
            applies = bare[kind] == 1 or before == column
        if applies:
            yield other, kind


def _is_metric(header: str) -> bool:
    """Whether a header is the plain name of a measure, and not of a model or a benchmark."""
    familiar = all(meaning_of(word).purpose != "unknown" for word in words(header)[:1])
    is_measure = familiar and meaning_of(header).purpose != "unknown"
    return is_measure or plain(header) in (*NAMES["score"], "result", "mean")


def _run_columns(headers: Mapping[int, str]) -> dict[int, tuple[str, str]]:
    """Each column's run and metric: "v2 accuracy" is v2's, if every header ends in a metric."""
    splits = {c: re.fullmatch(r"(.+?)[ _(]+([^ _()]+)\)?", header) for c, header in headers.items()}
    named = {
        c: (split[1], split[2]) for c, split in splits.items() if split and _is_metric(split[2])
    }
    return named if len(named) == len(headers) else {c: (h, "score") for c, h in headers.items()}


def _setting(header: str, cell: str) -> str:
    return f"{cell}-shot" if plain(header) in SHOTS and cell[-1].isdigit() else cell
