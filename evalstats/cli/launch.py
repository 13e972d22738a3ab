"""`evalstats app`."""

import runpy
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from evalstats.cli import flags
from evalstats.cli.flags import Changes, flag, with_options
from evalstats.errors import InputError
from evalstats.readers.options import ReadOptions


@with_options(reading=ReadOptions)
def app(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[RUN]...",
            help="Runs to open on, the baseline first; or a saved review.",
            show_default=False,
        ),
    ] = None,
    runs: flags.RunPair = None,
    *,
    reading: Changes,
    criteria: Annotated[
        Path | None, flag("--criteria", "FILE", "Check the runs against these release criteria.")
    ] = None,
    train: flags.Train = None,
    workers: flags.Workers = 1,
    port: Annotated[
        int | None,
        flag("--port", "N", "The port; by default the first free one from 8501.", min=1, max=65535),
    ] = None,
    no_browser: Annotated[bool, flag("--no-browser", None, "Do not open a browser.")] = False,
    store: Annotated[
        Path | None,
        flag("--store", "FOLDER", "Keep reviews here, also when serving others.", file_okay=False),
    ] = None,
    no_store: Annotated[bool, flag("--no-store", None, "Keep no reviews on disk.")] = False,
) -> None:
    """Open the app in a browser."""
    if store and no_store:
        raise InputError("--store and --no-store contradict each other. Give one of them.")
    if not paths and (runs or reading):
        raise InputError("--runs and --column say how to read files. Give the files too.")
    from evalstats.ui import opening, storage

    if store or no_store:
        storage.keep_in(store and store.absolute())
    if paths or train or criteria:
        _open_on(paths or [], runs, reading, criteria, train or [], workers)
    options = [] if port is None else [f"--server.port={port}"]
    if no_browser:
        options.append("--server.headless=true")
    sys.argv[1:] = ["run", str(opening.ROOT / "app.py"), *options]
    runpy.run_module("streamlit", run_name="__main__")  # In this process, which holds the runs.


def _open_on(
    paths: list[Path],
    names: tuple[str, str] | None,
    reading: Changes,
    criteria: Path | None,
    train: list[Path],
    workers: int,
) -> None:
    """Read and scan first, so that a mistake is reported where the command was typed."""
    from evalstats.cli import loading
    from evalstats.contamination import corpus_files
    from evalstats.ui import opening
    from evalstats.workspace.checks import with_training
    from evalstats.workspace.criteria import open_criteria
    from evalstats.workspace.criteria_file import read_criteria
    from evalstats.workspace.runs import choose_run, load_runs
    from evalstats.workspace.workspace import Workspace

    stated = read_criteria(criteria) if criteria else None
    options = loading.read_options(stated, paths, reading)
    names = names or loading.pair_named(options)
    space = (
        loading.saved_review(paths, replace(options, runs=names or ()))
        if paths
        else Workspace()
        if stated
        else opening.first_workspace()
    )
    if space is None and len(paths) > 2:
        loading.check_names_differ(names)
        space = loading.load_many(paths, options, "series")
        for side, name in enumerate(names or ()):
            space = choose_run(space, side, loading.find_run(space, name))
    elif space is None:
        for_each = loading.options_for_pair(paths, [options] * 2, names)
        uploads = loading.read_paths(paths, for_each, "never" if paths[1:] else "series")
        space = Workspace()
        for side, upload in enumerate(uploads):
            space = load_runs(space, side, upload)
    if stated:
        space = open_criteria(space, replace(stated, read_options=options))
    if train:
        space = with_training(space, corpus_files(train)).with_screening(workers=workers)
    with loading.scan_progress() as report:
        space = space.run_scan(report)
    opening.open_on(space)
