"""The step that says what a column is for: its use, its direction, and its words' numbers."""

from collections.abc import Mapping
from dataclasses import replace

from evalstats.analysis.column_table import ColumnTable
from evalstats.errors import InputError
from evalstats.model.settings import Settings
from evalstats.readers.options import ReadOptions
from evalstats.workspace.reading import read_again, uploads_with
from evalstats.workspace.runs import replace_uploads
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

    `use` is a role of `ColumnTable.with_role`; or "main" for a score that leads the verdict, or
    "guard" for one that only must not slip.
    """
    role, before = "score" if use in SCORE_USES else use, space.choices.settings

    def choices_for(upload: Upload) -> tuple[ReadOptions, Settings]:
        return _as_in(upload, table, space).with_role(
            upload.options, before, name, role, higher_is_better=higher_is_better, numbers=numbers
        )

    settings = choices_for(space.uploads[0])[1]
    settings = replace(settings, primary=_main_scores(table, settings, name, use))
    uploads = {
        space.uploads.index(old): read_again(old, options, progress)
        for header in table[name].headers
        for old in uploads_with(space, {header})
        if header == _as_in(old, table, space)[name].headers[0]
        if (options := choices_for(old)[0]) != old.options
    }
    if not uploads:
        return space.with_choices(settings=settings)
    # The settings come first, since the old ones may not fit the new reading.
    choices, about = space.choices.with_changes(settings=settings), space.screened_runs[:2]
    start = replace(space, choices=choices, choices_about=tuple(about or space.runs[:1]))
    return replace_uploads(start, uploads)


def _main_scores(table: ColumnTable, settings: Settings, name: str, use: str) -> list[str]:
    if use == "main":
        return [*dict.fromkeys([*settings.primary, name])]
    scores = [column.name for column in table.columns if column.role == "score"]
    if (use == "guard" and not scores) or (use in ("guard", "ignored") and scores == [name]):
        raise InputError(f"“{name}” is the only score. First make another column a score.")
    if use != "guard":
        return [*settings.primary]
    main, others = (
        [other for other in names if other != name] for names in (settings.primary, scores)
    )
    return main or others


def _as_in(upload: Upload, table: ColumnTable, space: Workspace) -> ColumnTable:
    """The table with only this upload's headers, and its runs with the baseline first."""
    runs = dict.fromkeys(run for run in (*space.chosen, *upload.runs) if run and run in upload.runs)
    columns = (
        replace(column, headers=tuple(h for h in column.headers if h in upload.headers))
        for column in table.columns
    )
    return ColumnTable(tuple(runs), tuple(columns))
