"""Tables that set several runs side by side: a column, or a group of columns, for each."""

import re
from dataclasses import dataclass, replace

from evalstats.model.vocabulary.columns import ANSWER_NAMES, NAMES, is_known, plain, words
from evalstats.readers.grids.grid import Grid
from evalstats.readers.grids.numbers import share_of_scores
from evalstats.readers.options import ReadOptions
from evalstats.readers.tables.answers import holds_classes
from evalstats.readers.tables.table import Table
from evalstats.readers.unclear import suggestion

_JOINS = r"[ _.:/(-]+"
_MODEL = re.compile(
    r"([\w.-]+/)?(meta-)?(gpt|claude|gemini|gemma|llama|mistral|mixtral|qwen|deepseek|grok|phi"
    r"|command|o[134])(?![a-z])",
    re.IGNORECASE,
)
_NOT_A_RUN = {"judge", "grader", "score", "rating", "eval", "grade", "correct", "verdict"}
_PAIRS = (("baseline", "candidate"), ("before", "after"), ("control", "treatment"), ("old", "new"))
_ANSWERS = (*NAMES["output"], "solution", "answer")
_SHARED_ROLES = ("task", "item", "repeat", "metric", "cluster", "total", "input", "expected")
_ANSWER = r"(y_)?(pred|preds|predicted|prediction|output|hyp|hypothesis|translation)([ _]label)?"
_MARKED = re.compile(rf"^{_ANSWER}[ _.:-]+|[ _.:-]+{_ANSWER}$", re.IGNORECASE)


@dataclass(frozen=True)
class View:
    """What one run sees of a wide table."""

    run: str
    names: dict[int, str]
    options: ReadOptions


def wide_views(table: Table) -> list[View]:
    """A view for each run that the user named, or that the headers leave no doubt about."""
    grid, named = table.grid, table.options.runs
    if "run" in table.roles:
        return []
    evident = [] if table.options.headers_for("score") else _evident_runs(table)
    fields = {run: _fields(grid, run) for run in named}
    if not any(_has_scores(grid, own) for own in fields.values()):
        fields = {run: _fields(grid, run) for run in evident}
    for run, own in fields.items():
        if not own:
            choices = evident or [label for label in grid.labels if not is_known(label)]
            raise grid.unclear(f"no column belongs to the run {run!r}. {suggestion(run, choices)}")
    if not fields:
        return []
    common = set.intersection(*(set(own.values()) for own in fields.values()))
    shared = _shared_columns(table, {c for run in (*fields, *evident) for c in _fields(grid, run)})
    views = []
    for run, own in fields.items():
        # "gpt-4" must not take "gpt-4 turbo" for a field of its own.
        alone = len(fields) == 1 and "score" in own.values()
        kept = {c: f for c, f in own.items() if is_known(f) or (f in common and not alone)}
        if not _has_scores(grid, kept or own) or not kept:
            raise grid.unclear(
                f"{run!r} has no scores like those of the other runs. Name columns of numbers "
                "or of pass and fail as the runs."
            )
        names = {c: n for c, n in shared.items() if n not in kept.values()} | kept
        views.append(View(run, names, _in_terms_of_fields(table, fields)))
    return views


def _fields(grid: Grid, run: str) -> dict[int, str]:
    """A run's columns, named as if the table held no other run."""
    name = re.escape(run)
    own = {}
    for column, label in enumerate(grid.labels):
        before = re.fullmatch(rf"{name}{_JOINS}(.+?)\)?", label, re.IGNORECASE)
        after = re.fullmatch(rf"(.+?){_JOINS}{name}\)?", label, re.IGNORECASE)
        if label == run or (run not in grid.labels and plain(label) == plain(run)):
            own[column] = "score"
        elif match := before or after:
            own[column] = "output" if plain(match[1]) in _ANSWERS else match[1]
    if len(own) == 1 and plain(*own.values()) in ("prompt", "model") and _has_scores(grid, own):
        return dict.fromkeys(own, "score")  # "Old prompt" names the run, and holds its scores.
    if len(scores := [column for column, field in own.items() if field == "score"]) > 1:
        return own
    if scores and plain(grid.labels[scores[0]]) == plain(run):
        others = {c: f for c, f in own.items() if c != scores[0] and plain(f) == "score"}
        if others:  # The bare name then heads the run's answers.
            own[scores[0]] = "output"
    return own


def _has_scores(grid: Grid, fields: dict[int, str]) -> bool:
    cells = (grid.cells[column] for column in fields)
    return any(
        share_of_scores(c) >= 0.5 or c.head().str.fullmatch(r"\d+ ?(/|of) ?\d+").any()
        for c in cells
    )


def _evident_runs(table: Table) -> list[str]:
    grid = table.grid
    # Objects of like shape might be metrics, unless each holds an answer of its own.
    parts = [label.rpartition(".") for label in grid.labels]
    answering = [parent for parent, _, leaf in parts if parent and plain(leaf) in _ANSWERS]
    answering = [
        run
        for run in dict.fromkeys(answering)
        if _has_scores(grid, {c: f for c, f in _fields(grid, run).items() if f != "output"})
    ]
    if len(answering) > 1:
        return answering
    if "score" in table.roles:
        return []
    for pair in _PAIRS:
        if all(_has_scores(grid, _fields(grid, run)) for run in pair):
            typed = {label.casefold(): label for label in grid.labels}
            return [typed.get(run, run) for run in pair]
    scored = [table.names[c] for c in table.spare if c > 0 or grid.headers[0]]
    scored = [name for name in scored if _has_scores(grid, {grid.labels.index(name): ""})]
    models = [name for name in scored if _MODEL.match(name) and _NOT_A_RUN.isdisjoint(words(name))]
    return scored if len(scored) > 1 and models == scored else []


def _shared_columns(table: Table, owned: set[int]) -> dict[int, str]:
    """The columns that describe the item. Other numbers belong to runs that were not named."""
    shared = {}
    for column, name in table.names.items():
        described = any(plain(name) in NAMES[role] for role in _SHARED_ROLES)
        has_role = column in table.roles.values() and column != table.roles.get("score")
        text = not _has_scores(table.grid, {column: name}) and plain(name) not in NAMES["score"]
        if column not in owned and (described or has_role or text):
            shared[column] = name
    return shared


def _in_terms_of_fields(table: Table, fields: dict[str, dict[int, str]]) -> ReadOptions:
    """A choice of one run's column holds for the like column of every run."""
    field_of = {table.grid.labels[c]: f for own in fields.values() for c, f in own.items()}
    columns = [(role, field_of.get(header, header)) for role, header in table.options.columns]
    return replace(table.options, columns=tuple(columns), runs=())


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
