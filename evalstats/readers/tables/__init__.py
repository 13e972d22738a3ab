"""Tables as people and tools save them: items, totals or side-by-side judgements."""

from dataclasses import replace

from evalstats.errors import InputError
from evalstats.model.run import Run
from evalstats.readers.grids.fields import USUALLY_PACKED, unpacked
from evalstats.readers.grids.grid import Grid
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.readers.tables.answers import with_answer_columns
from evalstats.readers.tables.items import ITEM_ROLES, read_items, with_conversations_read
from evalstats.readers.tables.judgements import JUDGEMENT_ROLES, read_judgements, with_winner
from evalstats.readers.tables.published import read_published
from evalstats.readers.tables.table import Table
from evalstats.readers.tables.tool_tables import find_schema, read_tool_table
from evalstats.readers.tables.totals import TOTALS_ROLES, holds_totals, read_totals
from evalstats.readers.tables.wide import answer_views, wide_views, with_runs_in_cells
from evalstats.readers.unclear import NoScoresError


def read_table(source: Source, grid: Grid, options: ReadOptions) -> list[Run]:
    """The runs in one of a file's tables. One that names no model has the grid's name."""
    return [with_conversations_read(run, grid.name) for run in _read(source, grid, options)]


def _read(source: Source, grid: Grid, options: ReadOptions) -> list[Run]:
    if grid.cells.empty:
        raise (NoScoresError if grid.sheet or not grid.headers else InputError)(
            f"{grid.name}: there are no rows of results under a header. Export the results again."
        )
    grid = unpacked(grid, USUALLY_PACKED)
    if schema := find_schema(grid, options):
        return read_tool_table(source, grid, schema, options)
    names = dict(enumerate(grid.labels))
    items = Table.of(grid, options, ITEM_ROLES, names)
    shared_lines = f"{grid.name} ({source.input_file.sha256[:12]})"
    if judged := with_winner(Table.of(grid, options, JUDGEMENT_ROLES, names), items):
        return [replace(run, shared_lines=shared_lines) for run in read_judgements(judged)]
    if published := read_published(items):
        return published
    if not (views := answer_views(items) or wide_views(items)):
        return _read_scores(with_runs_in_cells(items))
    runs = []
    for view in views:
        table = Table.of(grid, view.options, ITEM_ROLES[1:], view.names)
        (run,) = _read_scores(replace(table, notes=view.notes))
        # The stand-in items of totals are in no order, so they must never pair.
        lines = shared_lines if run.layout == "items" else None
        runs.append(replace(run, name=view.run, shared_lines=lines))
    return runs


def _read_scores(items: Table) -> list[Run]:
    items = with_answer_columns(items)
    totals = Table.of(items.grid, items.options, TOTALS_ROLES, items.names)
    if "run" in items.roles:
        totals = totals.with_role("run", items.roles["run"], "it names the runs")
    return read_totals(totals) if holds_totals(totals, items) else read_items(items)
