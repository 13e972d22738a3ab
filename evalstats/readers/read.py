"""The way from files to runs: sort them by format, read them, merge them, choose among them."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from evalstats.errors import InputError
from evalstats.model.notes import Note, listed
from evalstats.model.run import Reading, Run, Tally, runs_by_name
from evalstats.model.vocabulary.columns import SUMMARY_WORDS, plain, words
from evalstats.readers.files import ClassifiedFiles, sources_at
from evalstats.readers.grids import Grid, read_grids
from evalstats.readers.grids.header import STRAY
from evalstats.readers.harnesses.format import Format
from evalstats.readers.io.source import ReadProgress, Source
from evalstats.readers.merge import Part, merge_parts
from evalstats.readers.one_item_files import read_one_item_files
from evalstats.readers.options import ReadOptions
from evalstats.readers.series import Apart
from evalstats.readers.summaries import summaries_among
from evalstats.readers.tables import read_table
from evalstats.readers.texts import read_texts, references_among
from evalstats.readers.unclear import NoScoresError, UnclearTableError, suggestion


def read_runs(path: str | os.PathLike[str], options: ReadOptions | None = None) -> list[Run]:
    """Read the runs in a file, a folder or a zip, recognising each file by its content."""
    return read_sources(sources_for(path, options or ReadOptions()), options)


def sources_for(path: str | os.PathLike[str], options: ReadOptions) -> list[Source]:
    """The files at a path, and the references that the options name."""
    return [*sources_at(path), *(Source.from_path(file, name=file) for file in options.references)]


def read_sources(
    sources: Sequence[Source],
    options: ReadOptions | None = None,
    *,
    progress: Callable[[float, str], None] | None = None,
    apart: Apart = "never",
) -> list[Run]:
    """Read the runs in some files. `progress` is told the share done and the file being read."""
    options = options or ReadOptions()
    if references := references_among(sources, options):
        texts, unfit = read_texts(sources, references)
        runs = _choose_runs(merge_parts(texts, keep_apart=options.runs), options.runs, sources)
        return [_with_left_out(run, [], unfit) for run in runs]
    classified = ClassifiedFiles()
    classified.add(sources, alone=len(sources) == 1)
    meter = ReadProgress(classified.size, progress)
    parts: list[Part] = []
    for format, claimed in classified.claimed.items():
        parts += _harness_parts(format, [meter.watch(source) for source in claimed], options)
    unusable: dict[str, UnclearTableError] = {}
    summaries: list[Tally] = []
    stacked, tables = read_one_item_files(classified.tables, options)
    parts += stacked
    for source in tables:
        parts += _table_parts(meter.watch(source), options, unusable, summaries)
    if not parts:
        raise _nothing_usable(sources, classified.left_out, list(unusable.values()))
    parts, ungraded = _without_ungraded(parts, options)
    parts, asides = _without_asides(parts, options)
    unread = summaries + ungraded + asides
    for name, error in unusable.items():
        # A sheet of remarks or a file of settings is not worth a note; a whole table is.
        pile = unread if len(error.headers) > 1 and len(error.preview) > 2 else classified.left_out
        pile.append(Tally(name, 1, "no scores found"))
    runs = _choose_runs(
        merge_parts(parts, keep_apart=options.runs, apart=apart), options.runs, sources
    )
    meter.finish()
    return [_with_left_out(run, classified.left_out, unread) for run in runs]


def _path(source: Source) -> PurePosixPath:
    return PurePosixPath(source.name).parent / source.stem


def _harness_parts(format: Format, sources: list[Source], options: ReadOptions) -> Iterator[Part]:
    for run in format.read(sources, options):
        reading = run.reading
        names = [file.name for file in reading.files] or [tally.file for tally in reading.account]
        by_name = {source.name: source for source in sources}
        files = [by_name[name] for name in dict.fromkeys(names) if name in by_name] or sources
        reading = replace(
            reading,
            format=format.name if reading.format == Reading().format else reading.format,
            files=reading.files or tuple(source.input_file for source in files),
        )
        # A companion file can serve many runs; the largest file is the run's own.
        main = by_name.get(run.name) or max(files, key=lambda source: source.size)
        yield Part(replace(run, reading=reading), _path(main), run.name not in ("", main.name))


def _table_parts(
    source: Source,
    options: ReadOptions,
    unusable: dict[str, UnclearTableError],
    left_out: list[Tally],
) -> list[Part]:
    try:
        grids = read_grids(source, options, with_hidden=True)
    except NoScoresError as error:
        unusable[source.name] = error
        return []
    grids = [grid.with_words(options.words) for grid in grids]
    if {grid.sheet for grid in grids} >= set(options.runs) and options.runs:
        grids = [grid for grid in grids if grid.sheet in options.runs]
    summaries = [grid for grid in summaries_among(grids) if grid.sheet not in options.runs]
    others = [grid for grid in grids if grid not in summaries]
    scored = _read_tables(source, [grid for grid in others if not grid.hidden], options, unusable)
    hidden = [grid for grid in others if grid.hidden]
    if not scored:  # A sheet of charts or remarks may stand in front of the data.
        scored, hidden = _read_tables(source, hidden, options, unusable), []
    if not any(run.layout != "totals" for _, runs in scored for run in runs):
        scored, summaries = scored + _read_tables(source, summaries, options, unusable), []
    left_out += [Tally(grid.name, 1, "a hidden sheet") for grid in hidden]
    left_out += [Tally(grid.name, 1, "a summary of the items") for grid in summaries]
    parts = []
    for grid, runs in scored:
        is_run = grid.sheet in options.runs
        sheet = grid.sheet if grid.sheet and (len(scored) > 1 or is_run) else ""
        path = _path(source) / sheet.replace("/", "∕")
        for run in runs:
            named = run.name != grid.name and not (is_run and len(runs) == 1)
            reading = replace(run.reading, files=(source.input_file,))
            notes = (*run.notes, *_stray_notes(grid))
            parts.append(Part(replace(run, reading=reading, notes=notes), path, named))
    return parts


def _read_tables(
    source: Source, grids: list[Grid], options: ReadOptions, unusable: dict[str, UnclearTableError]
) -> list[tuple[Grid, list[Run]]]:
    """The tables that hold scores, each with its runs. The others are added to `unusable`."""
    scored = []
    for grid in grids:
        try:
            runs = read_table(source, grid, options)
        except NoScoresError as error:
            unusable[grid.name] = (
                _formula_error(grid, NoScoresError) if grid.uncalculated else error
            )
            continue
        if grid.uncalculated and not options.headers_for("score"):
            raise _formula_error(grid, UnclearTableError)  # They may be the score that matters.
        scored.append((grid, runs))
    return scored


def _formula_error(grid: Grid, kind: type[UnclearTableError]) -> UnclearTableError:
    return grid.unclear(
        f"the formulas from {grid.uncalculated} down have no saved values. Open the file in a "
        "spreadsheet program and save it. If they are no scores, choose the score column.",
        kind=kind,
    )


def _stray_notes(grid: Grid) -> list[Note]:
    places = [place for tally in grid.left_out if tally.left_out == STRAY for place in tally.places]
    text = f"Left out {listed(places)} of {grid.name}, far from the table."
    return [Note("rows_left_out", text)] if places else []


def _without_ungraded(parts: list[Part], options: ReadOptions) -> tuple[list[Part], list[Tally]]:
    """Beside a table or a harness that scores items, bare answers are only what it graded."""
    graded = [part for part in parts if part.run.metrics and part.run.layout != "totals"]
    if not any(part.run.has_ids or part.run.texts is not None for part in graded):
        return parts, []
    bare = [
        part
        for part in parts
        if part.run.reading.headers and not part.run.metrics and part.name not in options.runs
    ]
    files = dict.fromkeys(part.run.reading.account[0].file for part in bare)
    kept = [part for part in parts if part not in bare]
    return kept, [Tally(file, 1, "no scores found") for file in files]


def _without_asides(parts: list[Part], options: ReadOptions) -> tuple[list[Part], list[Tally]]:
    """Beside results for each item, other tables of numbers are settings or summaries."""

    def has_items(run: Run) -> bool:
        told = run.has_ids or run.texts is not None or run.shared_lines is not None
        return run.layout != "totals" and (told or not run.reading.headers)

    def is_aside(part: Part) -> bool:
        run = part.run
        if has_items(run) or not run.reading.headers:
            return False
        scored = (
            run.layout == "items" and "score" in run.metrics and len(run.tasks) < len(run.records)
        )
        wanted = not part.named and part.name in options.runs
        return not (scored or wanted or is_rival(part))

    def is_rival(part: Part) -> bool:
        """Whether it is a column of published scores, in a table of other runs on these tasks."""
        measured = [other for other in parts if has_items(other.run)]
        tasks = {plain(task) for other in measured for task in other.run.tasks}
        return (
            part.run.format == "published"
            and part.name in part.run.reading.headers
            and SUMMARY_WORDS.isdisjoint(words(part.path.name))
            and not any(other.name in part.run.reading.headers for other in measured)
            and not tasks.isdisjoint(map(plain, part.run.tasks))
        )

    if not any(has_items(part.run) for part in parts):
        return parts, []
    files = dict.fromkeys(part.run.reading.account[0].file for part in parts if is_aside(part))
    asides = [Tally(file, 1, "no results for single items") for file in files]
    return [part for part in parts if not is_aside(part)], asides


def _nothing_usable(
    sources: Sequence[Source], left_out: list[Tally], errors: list[UnclearTableError]
) -> InputError:
    if errors:
        return max(errors, key=lambda error: len(error.headers) * len(error.preview))
    held = f" It holds {listed([tally.file for tally in left_out])}." if left_out else ""
    return InputError(
        f"{_origin(sources)}: no results were found.{held} "
        "Load a table with a score column, or the files that an evaluation harness wrote."
    )


def _origin(sources: Sequence[Source]) -> str:
    roots = dict.fromkeys(source.name.partition("/")[0] for source in sources)
    return listed(list(roots)) or "The upload"


def _choose_runs(runs: list[Run], names: Sequence[str], sources: Sequence[Source]) -> list[Run]:
    by_name = {run.name: run for run in runs}
    known = runs_by_name(runs)
    for name in names:
        if name not in known:
            problem = f"{_origin(sources)}: there is no run {name!r}."
            headers = runs[0].reading.headers
            if len(runs) == 1 and headers and len(runs[0].metrics) > 1:
                hint = suggestion(name, [*by_name, *runs[0].metrics])
                raise UnclearTableError(f"{problem} {hint}", headers)
            raise InputError(f"{problem} {suggestion(name, by_name)}")
    return [known[name] for name in names] or runs


def _with_left_out(run: Run, irrelevant: list[Tally], unread: list[Tally]) -> Run:
    """Add the files and sheets that no run used. Those that held data also get a note."""
    account = (*run.reading.account, *unread, *irrelevant)
    text = f"Not read: {listed([f'{tally.file} ({tally.left_out})' for tally in unread])}."
    notes = (*run.notes, Note("files_left_out", text)) if unread else run.notes
    return replace(run, notes=notes, reading=replace(run.reading, account=account))
