"""From the paths on a command line to runs and scans, with progress on a terminal."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from multiprocessing.pool import ThreadPool
from pathlib import Path

from evalstats.cli.terminal import progress_bar
from evalstats.errors import InputError
from evalstats.model.notes import listed
from evalstats.model.run import Run, runs_by_name
from evalstats.readers.files import is_plain_text
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.readers.read import sources_for
from evalstats.readers.series import Apart
from evalstats.readers.texts import references_among
from evalstats.readers.unclear import suggestion
from evalstats.workspace.reading_rules import OnProgress
from evalstats.workspace.runs import added, choosing
from evalstats.workspace.saved import is_saved_review, open_review
from evalstats.workspace.upload import Upload
from evalstats.workspace.workspace import Workspace


def read(path: Path, options: ReadOptions, apart: Apart = "never") -> Upload:
    with progress_bar() as report:
        return _upload(path, options, report, apart)


def _upload(path: Path, options: ReadOptions, progress: OnProgress, apart: Apart) -> Upload:
    sources = sources_for(path, options)
    try:
        return Upload.read(sources, options, progress, apart)
    except InputError as error:
        if references_among(sources, options) or not all(map(is_plain_text, sources)):
            raise
        hint = "If each line is one output, give the right texts with --reference."
        raise InputError(f"{error} {hint}") from error


def saved_review(paths: Sequence[Path]) -> Workspace | None:
    """The review that a lone path holds, if it holds one."""
    if (
        len(paths) == 1
        and paths[0].is_file()
        and is_saved_review(source := Source.from_path(paths[0]))
    ):
        return open_review(source)
    return None


def read_each(
    paths: Sequence[Path],
    options: Sequence[ReadOptions],
    names: Sequence[str] | None,
    apart: Apart = "never",
) -> list[Upload]:
    """Read one path that holds both runs, or a path for each."""
    if len(paths) > 2:
        raise InputError(
            f"Give a baseline and a candidate, not {len(paths)} paths. A run of several files goes"
            " in one folder."
        )
    if names and len(paths) == 1 and names[0] == names[1]:
        raise _named_twice(names[0])
    wanted = [names or ()] if len(paths) == 1 else [names[:1], names[1:]] if names else [(), ()]
    with progress_bar() as report, ThreadPool(len(paths)) as pool:  # Arrow works without the GIL.
        reads = [
            pool.apply_async(_upload, (path, replace(own, runs=tuple(runs)), report, apart))
            for path, own, runs in zip(paths, options, wanted, strict=False)
        ]
        uploads = [own.get() for own in reads]
    pool.join()
    return uploads


def many_runs(
    paths: Sequence[Path], options: ReadOptions, names: Sequence[str] | None
) -> Workspace:
    """The runs of every path. Only two that are named take the roles."""
    space = reduce(added, (read(path, options, "series") for path in paths), Workspace())
    runs = runs_by_name(space.runs) | {space.name_of(run): run for run in space.runs}
    if names and names[0] == names[1]:
        raise _named_twice(names[0])
    for side, name in enumerate(names or ()):
        if name not in runs:
            raise InputError(f"No run is called {name!r}. {suggestion(name, runs)}")
        space = choosing(space, side, runs[name])
    return space


def _named_twice(name: str) -> InputError:
    return InputError(f"--runs names {name!r} twice. Name the baseline, then the candidate.")


def two_runs(paths: Sequence[Path], uploads: Sequence[Upload]) -> tuple[Run, Run]:
    """The baseline and the candidate. Which is which is never guessed."""
    if len(uploads) == 1 and (pair := uploads[0].evident_pair):
        return pair
    for path, upload in zip(paths, uploads, strict=True):
        if len(upload.runs) > 1:
            known = runs_by_name(upload.runs)
            names = [run.shown_name if run.shown_name in known else run.name for run in upload.runs]
            raise InputError(
                f"{path} holds {len(names)} runs: {listed(names, most=8)}. Choose two with --runs"
                " BASELINE CANDIDATE."
            )
    if len(uploads) == 1:
        raise InputError(
            f"{paths[0]} holds one run, {uploads[0].runs[0].shown_name}. Give the candidate's file"
            " too, or name two score columns with --runs BASELINE CANDIDATE."
        )
    return uploads[0].runs[0], uploads[1].runs[0]
