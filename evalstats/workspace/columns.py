"""The steps that say what a column is for: its use, its direction, and its words' numbers."""

from collections.abc import Mapping
from dataclasses import replace

from evalstats.analysis.column_table import ColumnTable
from evalstats.errors import InputError
from evalstats.model.settings import Settings
from evalstats.workspace.reading import read_again
from evalstats.workspace.upload import OnProgress, Upload
from evalstats.workspace.workspace import Workspace

SCORE_USES = ("main", "guard", "score")


def with_use(
    space: Workspace,
    table: ColumnTable,
    name: str,
    use: str,
    *,
    higher_is_better: bool | None = None,
    numbers: Mapping[str, float] | None = None,
    progress: OnProgress = None,
) -> Workspace:
    """With a column used in this way, in every file that has it.

    Args:
        use: A role of `ColumnTable.with_role`; or "main" for a score that leads the verdict, or
            "guard" for one that only must not slip.
    """
    role, before = "score" if use in SCORE_USES else use, space.choices.settings
    details = {"higher_is_better": higher_is_better, "numbers": numbers}

    def choices_for(upload: Upload) -> tuple[ReadOptions, Settings]:
        return _as_in(upload, table, space).with_role(upload.options, before, name, role, **details)

    read = read_again(space, lambda upload: choices_for(upload)[0], progress)
    settings = choices_for(space.uploads[0])[1]
    settings = replace(settings, primary=_main_scores(table, settings, name, use))
    return _with_settings(read, space, settings)


def _main_scores(table: ColumnTable, settings: Settings, name: str, use: str) -> list[str]:
    if use == "main":
        return [*dict.fromkeys([*settings.primary, name])]
    if use != "guard":
        return [*settings.primary]
    scores = [column.name for column in table.columns if column.role == "score"]
    for names in (settings.primary, scores):
        if others := [other for other in names if other != name]:
            return others
    raise InputError(f"“{name}” is the only score. First make another column the main score.")


def _as_in(upload: Upload, table: ColumnTable, space: Workspace) -> ColumnTable:
    """The table with only this upload's headers, and its runs with the baseline first."""
    runs = dict.fromkeys(run for run in (*space.chosen, *upload.runs) if run in upload.runs)
    columns = (
        replace(column, headers=tuple(h for h in column.headers if h in upload.headers))
        for column in table.columns
    )
    return ColumnTable(tuple(filter(None, runs)), tuple(columns))
