"""Reading a table by its tool's schema. The user's own choices of columns come first."""

import re
from dataclasses import dataclass, replace

import pandas as pd

from evalstats.model.metric import Metric
from evalstats.model.notes import Note, listed
from evalstats.model.run import TEXTS, Run
from evalstats.readers.grids.fields import with_columns
from evalstats.readers.grids.grid import Grid
from evalstats.readers.harnesses.builder import StatedFigure, mismatches
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.readers.tables.items import ITEM_ROLES, read_items
from evalstats.readers.tables.table import Table
from evalstats.readers.tables.tool_schemas import TOOL_SCHEMAS, ToolSchema

_DIRECTIONS = {"maximize": {"higher_is_better": True}, "minimize": {"higher_is_better": False}}
_DESCRIBES_THE_ITEM = re.compile(r"(inputs?|outputs?|expected|metadata|metrics|modelParameters)\.")


@dataclass(frozen=True, eq=False)
class _SchemaColumns:
    """What a schema makes of a grid's columns, which are known by position."""

    grid: Grid
    names: dict[int, str]
    """Those in view, each under the name by which any table's reader will know it."""
    roles: dict[str, int]
    metrics: dict[int, Metric]
    worded: dict[int, str]
    """Those that would be metrics, by these names, but hold categories."""


def find_schema(grid: Grid, options: ReadOptions) -> ToolSchema | None:
    """The schema that the headers fit, unless the user asks for a table of another shape."""
    columns_are_runs = bool(options.runs) and set(options.runs) <= set(grid.labels)
    if columns_are_runs or any(h and role not in ITEM_ROLES for role, h in options.columns):
        return None
    fitting = (s for s in TOOL_SCHEMAS if all(_columns_matching(grid, p) for p in s.signature))
    return next(fitting, None)


def read_tool_table(
    source: Source, grid: Grid, schema: ToolSchema, options: ReadOptions
) -> list[Run]:
    """The runs in a tool's table."""
    columns = _columns(
        schema.reshape(grid).with_words(dict.fromkeys(schema.unscored_words)), schema
    )
    columns, options = _with_choices(columns, options)
    means = schema.means(source)
    stated = [
        StatedFigure(metric.name, mean, "pooled")
        for column, metric in columns.metrics.items()
        if isinstance(mean := means.get(columns.grid.labels[column]), float)
    ]
    runs = []
    for run in read_items(Table.of(columns.grid, options, ITEM_ROLES, columns.names)):
        metrics = dict(run.metrics) | {m.name: m for m in columns.metrics.values()}
        metrics = {name: metrics[name] for name in run.metrics}
        # Whether a metric is pass/fail depends on its bounds, so it is worked out again.
        described = Run.build(run.name, run.records, run.scores, metrics.values()).metrics
        notes = (*run.notes, *_worded_note(columns, run), *mismatches(run, stated))
        reading = replace(run.reading, format=schema.format)
        runs.append(replace(run, metrics=described, notes=notes, reading=reading))
    return runs


def _columns(grid: Grid, schema: ToolSchema) -> _SchemaColumns:
    grid, roles, parts = _with_roles(grid, schema)
    directions = _columns_matching(grid, schema.directions)
    blank = {column for column in grid.cells if grid.profile(column).is_blank}
    hidden = {*parts, *blank, *directions, *_columns_matching(grid, schema.ignored)} - set(
        roles.values()
    )
    names = {column: label for column, label in enumerate(grid.labels) if column not in hidden}
    reasons = {c: name for c, name in _columns_matching(grid, schema.reasons).items() if c in names}
    free = set(names) - {*roles.values(), *reasons}
    said = {name: _DIRECTIONS.get(grid.cells[c].max(), {}) for c, name in directions.items()}
    graded: dict[int, Metric] = {}
    for scores in schema.scores:
        for column, name in _columns_matching(grid, scores.pattern).items():
            if column in free and column not in graded:
                graded[column] = Metric.named(name, **said.get(name, {}), **scores.known)
    for header, unit in schema.resources.items():
        resource = Metric(
            name=header, unit=unit, resource=True, unbounded=True, higher_is_better=False
        )
        graded |= {column: resource for column in _columns_matching(grid, header) if column in free}
    metrics: dict[int, Metric] = {}
    worded: dict[int, str] = {}
    for column, metric in graded.items():
        del names[column]
        if not grid.profile(column).holds_scores:
            names[column], worded[column] = grid.labels[column], metric.name
        elif metric.resource or all(metric.name != other.name for other in metrics.values()):
            # A grade called "error" or "latency" must not be taken for the tool's own column.
            clash = metric.name in (*grid.labels[:column], *grid.labels[column + 1 :])
            names[column] = grid.labels[column] if clash else metric.name
            metrics[column] = replace(metric, name=names[column])
    names |= {column: f"{name} reason" for column, name in reasons.items()}
    return _SchemaColumns(grid, dict(sorted(names.items())), roles, metrics, worded)


def _with_roles(grid: Grid, schema: ToolSchema) -> tuple[Grid, dict[str, int], list[int]]:
    """Each role's column, and the fields that were joined into new columns to make texts."""
    roles, parts = {}, []
    for role, patterns in schema.roles.items():
        # An id is of no use unless every row has one.
        filled = pd.Series.all if role == "item" else pd.Series.any
        matches = (
            [c for c in _columns_matching(grid, p) if filled(grid.cells[c] != "")]
            for p in patterns.split()
        )
        if not (matched := next(filter(None, matches), None)):
            continue
        roles[role] = matched[0]
        if len(matched) > 1 and role in TEXTS:
            roles[role] = len(grid.labels)
            grid = with_columns(grid, {f"{role} (all fields)": _join_fields(grid, matched)})
            parts += matched if role != "input" else []  # The input's fields may be sliced by.
    return grid, roles, parts


def _join_fields(grid: Grid, columns: list[int]) -> pd.Series:
    """A line for each field that is filled, in an order that is the same in every file."""
    lines = pd.Series("", index=grid.cells.index, dtype="str")
    for column in sorted(columns, key=grid.labels.__getitem__):
        name, cells = grid.labels[column].partition(".")[2], grid.cells[column]
        lines += ((f"{name}: " if name else "") + cells + "\n").where(cells != "", "")
    return lines.str.removesuffix("\n")


def _with_choices(
    columns: _SchemaColumns, options: ReadOptions
) -> tuple[_SchemaColumns, ReadOptions]:
    """The user's choices, and the schema's for each role and column that those leave open."""
    grid, metrics = columns.grid, columns.metrics
    by_name = {name: column for column, name in columns.names.items()}
    pairs = [pair for pair in options.columns if not pair[1]]
    chosen = {
        (role, by_name[header] if header in by_name else grid.find(header))
        for role, header in options.columns
        if header
    }
    taken = {column for _, column in chosen}
    of_schema = list(columns.roles.items())
    if scores := {column for role, column in chosen if role == "score"}:
        metrics = {c: replace(m, default=m.resource or c in scores) for c, m in metrics.items()}
    elif not _may_hold_other_scores(columns):
        of_schema += [("score", column) for column in metrics]
    of_schema = [
        (role, c) for role, c in of_schema if options.headers_for(role) is None and c not in taken
    ]
    pairs += [(role, grid.labels[column]) for role, column in (*sorted(chosen), *of_schema)]
    names = {column: grid.labels[column] for column in taken} | columns.names
    return (
        replace(columns, names=dict(sorted(names.items())), metrics=metrics),
        replace(options, columns=tuple(pairs)),
    )


def _may_hold_other_scores(columns: _SchemaColumns) -> bool:
    """Whether the schema names no grade, or the team added numbers that need the usual guesses."""
    grid = columns.grid
    return all(metric.resource for metric in columns.metrics.values()) or any(
        grid.profile(column).holds_scores
        for column in set(columns.names) - {*columns.metrics, *columns.roles.values()}
        if grid.headers[column] and not _DESCRIBES_THE_ITEM.match(grid.headers[column])
    )


def _columns_matching(grid: Grid, pattern: str) -> dict[int, str]:
    """The columns whose headers match, each with the name that the pattern's groups make."""
    matches = enumerate(re.fullmatch(pattern, label) for label in grid.labels)
    return {
        column: "/".join(dict.fromkeys(filter(None, match.groups()))) or match[0]
        for column, match in matches
        if match
    }


def _worded_note(columns: _SchemaColumns, run: Run) -> list[Note]:
    """Name the grades that are words of no known worth, unless a number restates them."""
    used = {header for header, _ in run.reading.columns}
    headers = [
        repr(header)
        for column, name in columns.worded.items()
        if name not in run.metrics and (header := columns.grid.labels[column]) not in used
    ]
    text = f"Not compared, because they hold words and not scores: {listed(headers)}."
    return [Note("column_left_out", text)] if headers else []
