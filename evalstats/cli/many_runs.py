"""What `evalstats rank` and `evalstats history` read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os.path import commonpath
from pathlib import Path, PurePosixPath
from typing import Any

from evalstats.cli import terminal
from evalstats.model.run import Run, runs_by_name
from evalstats.model.settings import Settings
from evalstats.model.stamp import named_apart, renamed
from evalstats.model.vocabulary.known import require_known
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.readers.read import read_sources, sources_for
from evalstats.readers.series import Apart
from evalstats.workspace.saved import is_saved_review, open_review


def read(
    paths: Sequence[Path],
    options: ReadOptions,
    apart: Apart,
    names: Sequence[str],
    changes: Mapping[str, Any],
) -> tuple[list[Run], Settings]:
    """The runs at the paths, or those named, and the settings: a saved review's, with changes."""
    first, settings = paths[0], Settings()
    if len(paths) == 1 and first.is_file() and is_saved_review(source := Source.from_path(first)):
        space = open_review(source)
        runs = [renamed(run, space.name_of(run)) for run in space.runs]
        settings = replace(space.choices.settings, by=None)
    else:
        # One table's runs may be columns, which only the reader can take apart.
        options = replace(options, runs=tuple(names)) if len(paths) == 1 else options
        runs = named_apart(_read_paths(paths, options, apart))
    return [named(name, runs) for name in names] or runs, replace(settings, **changes)


def named(name: str, runs: Sequence[Run]) -> Run:
    """The run of this name, or the only one from a file of this name."""
    by_name = runs_by_name(runs)
    from_file = [
        run
        for run in runs
        for file in run.reading.files[:1]
        if Path(name).name in (PurePosixPath(file.name).name, PurePosixPath(file.name).stem)
    ]
    if name not in by_name and len(from_file) == 1:
        return from_file[0]
    require_known([name], by_name, "run")
    return by_name[name]


def _read_paths(paths: Sequence[Path], options: ReadOptions, apart: Apart) -> list[Run]:
    """Files of one name, such as each night's results.csv, keep the folders that differ."""
    root = Path(commonpath([path.absolute().parent for path in paths]))
    runs = []
    with terminal.progress_bar() as report:
        for path in paths:
            sources = sources_for(path, options)
            if sum(other.name == path.name for other in paths) > 1:
                folder = path.absolute().parent.relative_to(root)
                sources = [
                    own
                    if own.name in options.references
                    else replace(own, name=(folder / own.name).as_posix())
                    for own in sources
                ]
            runs += read_sources(sources, options, progress=report, apart=apart)
    return runs
