"""Tables with the right answers in one column, and a column of bare answers for each run."""

import re
from dataclasses import replace

from evalstats.model.vocabulary.columns import ANSWER_NAMES, NAMES, plain
from evalstats.readers.formats.numbers import share_of_scores
from evalstats.readers.tables.answers import holds_classes
from evalstats.readers.tables.table import Table
from evalstats.readers.tables.wide import View

_ANSWER = r"(y_)?(pred|preds|predicted|prediction|output|hyp|hypothesis|translation)([ _]label)?"
_MARKED = re.compile(rf"^{_ANSWER}[ _.:-]+|[ _.:-]+{_ANSWER}$", re.IGNORECASE)


def answer_views(table: Table) -> list[View]:
    """A view for each such column, unless a run has scores of its own."""
    truths = (*NAMES["expected"], *ANSWER_NAMES["expected"])
    named = (column for column in table.spare if plain(table.names[column]) in truths)
    truth = table.roles.get("expected", next(named, None))
    if truth is None or table.roles.keys() & {"run", "score", "metric", "output"}:
        return []
    spare = [column for column in table.spare if column != truth]
    runs = {_run(table, c): c for c in spare if _holds_answers(table, truth, c)}
    rest = [column for column in spare if column not in runs.values()]
    scored = [plain(table.names[c]) for c in rest if share_of_scores(table.grid.cells[c]) >= 0.5]
    if len(runs) < 2 or any(plain(run) in name for run in runs for name in scored):
        return []
    shared = {c: name for c, name in table.names.items() if c not in runs.values()}
    options = replace(table.options, runs=())
    return [
        View(run, shared | {truth: "expected", column: "output"}, options)
        for run, column in runs.items()
    ]


def _run(table: Table, column: int) -> str:
    header = table.names[column]
    return header if header in table.options.runs else _MARKED.sub("", header) or header


def _holds_answers(table: Table, truth: int, column: int) -> bool:
    """Unless its header says so, a column of numbers or of pass and fail holds scores."""
    header = table.names[column]
    classes = holds_classes(replace(table, roles={"expected": truth, "output": column}))
    if share_of_scores(table.grid.cells[column]) >= 0.5:
        return classes and bool(_MARKED.search(header))
    return classes or bool(_MARKED.search(header)) or header in table.options.runs
