"""From a command line to the workspace that the app would hold, with progress on a terminal."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from itertools import islice
from multiprocessing.pool import ThreadPool
from pathlib import Path, PurePath, PurePosixPath
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from evalstats import contamination, workspace
from evalstats.analysis.column_table import runs_within
from evalstats.cli.flags import Changes
from evalstats.errors import InputError
from evalstats.literal import one_line
from evalstats.model.notes import listed
from evalstats.model.run import Run, runs_by_name
from evalstats.model.stamp import with_distinct_names
from evalstats.model.vocabulary.known import require_known
from evalstats.model.vocabulary.runs import RUN_PAIRS
from evalstats.readers.files import is_plain_text, sources_at
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.readers.read import sources_for
from evalstats.readers.series import Apart
from evalstats.readers.texts import references_among
from evalstats.workspace.criteria_file import Criteria
from evalstats.workspace.screening import Screening, open_scan
from evalstats.workspace.upload import OnProgress, Upload
from evalstats.workspace.workspace import Workspace

if TYPE_CHECKING:
    from evalstats.contamination.parallel import SearchProgress

_READERS_AT_ONCE = 2
"""Arrow works without the GIL, so a pair reads faster. More would multiply the memory."""


def saved_review(paths: Sequence[Path], *options: ReadOptions) -> Workspace | None:
    """The review that a lone path holds, if it holds one. It takes no options for reading."""
    if len(paths) != 1 or not paths[0].is_file():
        return None
    if not workspace.saved.is_saved_review(source := Source.from_path(paths[0])):
        return None
    if any(given != ReadOptions() for given in options):
        raise InputError(
            f"{paths[0]} is a saved review, whose runs are already read and chosen. Leave out"
            " --runs and the flags for reading tables, or give the runs' own files."
        )
    return workspace.saved.open_review(source)


def read_paths(
    paths: Sequence[Path],
    options: Sequence[ReadOptions],
    apart: Apart = "never",
    folders: Sequence[str] = (),
) -> list[Upload]:
    """An upload for each path, read with its options. `folders` go before their files' names."""
    # Arrow's own allocator hands memory back so soon that large files spend long on page faults.
    pa.set_memory_pool(pa.system_memory_pool())
    with progress_bar() as report, ThreadPool(_READERS_AT_ONCE) as pool:
        reads = [
            pool.apply_async(_read_path, (path, given, report, apart, folder))
            for path, given, folder in zip(
                paths, options, folders or [""] * len(paths), strict=True
            )
        ]
        uploads = [read.get() for read in reads]
    pool.join()
    return uploads


def options_for_pair(
    paths: Sequence[Path], options: Sequence[ReadOptions], names: tuple[str, str] | None
) -> list[ReadOptions]:
    """The options for one path that holds both runs, or for the path of each, with `--runs`."""
    if len(paths) > 2:
        raise InputError(
            f"Give a baseline and a candidate, not {len(paths)} paths. A run of several files goes"
            " in one folder."
        )
    if len(paths) == 1:
        check_names_differ(names)
        return [replace(options[0], runs=names or ())]
    return [replace(options[side], runs=(names or ())[side : side + 1]) for side in (0, 1)]


def pair_named(options: ReadOptions) -> tuple[str, str] | None:
    """The baseline and the candidate, if a criteria file names them."""
    return (options.runs[0], options.runs[1]) if len(options.runs) == 2 else None


def check_names_differ(names: tuple[str, str] | None) -> None:
    """Refuse `--runs` with one name for both roles."""
    if names and names[0] == names[1]:
        raise InputError(f"--runs names {names[0]!r} twice. Name the baseline, then the candidate.")


def load_pair(
    paths: Sequence[Path], options: Sequence[ReadOptions], names: tuple[str, str] | None
) -> Workspace:
    """A workspace with a baseline and a candidate. Which is which is never guessed."""
    options = options_for_pair(paths, options, names)
    if (space := saved_review(paths, *options)) is None:
        uploads = read_paths(paths, options)
        if len(uploads) == len(uploads[0].runs) == 1 and (pair := _pair_within(uploads[0].runs[0])):
            uploads = read_paths(paths, [replace(options[0], runs=pair)])
        return Workspace(uploads=tuple(uploads), chosen=_pair_in(paths, uploads))
    if not space.ready:
        raise InputError(
            f"{paths[0]} was saved before two runs were chosen. Choose them in `evalstats app`, and"
            " save it again."
        )
    return space


def load_many(
    paths: Sequence[Path], options: ReadOptions, apart: Apart, names: Sequence[str] = ()
) -> Workspace:
    """A workspace of the runs at the paths, none in a role, each with a name of its own.

    `names` help to read a lone table, whose runs may be columns.
    """
    if len(paths) == 1:
        options = replace(options, runs=tuple(names) or options.runs)
    folders = telling_folders([path.absolute() for path in paths])
    uploads = read_paths(paths, [options] * len(paths), apart, folders)
    runs = iter(with_distinct_names([run for upload in uploads for run in upload.runs]))
    named = (replace(upload, runs=(*islice(runs, len(upload.runs)),)) for upload in uploads)
    return reduce(workspace.runs.add_runs, named, Workspace())


def telling_folders(paths: Sequence[PurePath]) -> list[str]:
    """For files of one name, such as each night's results.csv, the folders that tell them apart.

    The paths are absolute. On two Windows drives they share no folder, so they are kept whole.
    """
    shared = set.intersection(*({*path.parents} for path in paths))
    names = Counter(path.name for path in paths)
    return [
        "/".join(part.strip(":\\") for part in path.parts[len(shared) : -1])
        if names[path.name] > 1
        else ""
        for path in paths
    ]


def load_side_by_side(
    paths: Sequence[Path], options: ReadOptions, names: Sequence[str]
) -> Workspace:
    """The runs to rank or audit, from their files or a saved review: those named, or else all."""
    if (space := saved_review(paths, options)) is None:
        space = load_many(paths, options, "dated", names)
        if len(space.runs) == 1:  # One model's folders, with no date between them.
            space = load_many(paths, options, "always", names)
        if len(space.runs) == len(paths) == 1 and (ways := runs_within(space.runs[0])):
            if len(ways) > 1:
                choices = "; or ".join(listed(names, most=4) for names in ways)
                raise InputError(
                    f"{paths[0]} was read as one run. Its runs may be {choices}. Say which column"
                    " names them with --column run=NAME."
                )
            space = load_many(paths, options, "always", ways[0])
    return select_runs(space, names)


def find_run(space: Workspace, name: str) -> Run:
    """The run of this name, or the only one from a file or folder of this name."""
    by_name = runs_by_name(space.runs) | {space.name_of(run): run for run in space.runs}
    from_file = [
        run
        for run in space.runs
        for path in (PurePosixPath(file.name) for file in run.reading.files[:1])
        if Path(name).name in (*path.parts, path.stem)
    ]
    if name not in by_name and len(from_file) == 1:
        return from_file[0]
    require_known([name], by_name, "run")
    return by_name[name]


def select_runs(space: Workspace, names: Sequence[str]) -> Workspace:
    """With only the runs of these names, in this order, and every choice; or all, without names."""
    if not names:
        return space
    runs = [*dict.fromkeys(find_run(space, name) for name in names)]
    baseline, candidate = (run if run in runs else None for run in space.chosen)
    return replace(
        space,
        uploads=tuple(Upload((run,)) for run in runs),
        chosen=(baseline, candidate),
        choices=replace(space.choices, ranked=()),
        names={run: space.name_of(run) for run in runs},
        synthetic=False,  # Or the sample's nightly runs would be left out, though named.
    )


def read_options(criteria: Criteria | None, paths: Sequence[Path], flags: Changes) -> ReadOptions:
    """How to read the runs: by the flags, and else as the criteria say. A saved review is read."""
    is_saved = (
        len(paths) == 1
        and paths[0].is_file()
        and workspace.saved.is_saved_review(Source.from_path(paths[0]))
    )
    if criteria is None or is_saved:
        return ReadOptions(**flags)
    return criteria.reading_with(flags)


def apply_criteria(space: Workspace, criteria: Criteria | None, flags: Changes) -> Workspace:
    """With a criteria file's policy and settings in place of saved ones, and then the flags'."""
    if criteria is None:
        return apply_flags(space, flags)
    choices = replace(space.choices, settings=criteria.settings_with(flags), policy=criteria.policy)
    return replace(space, choices=choices)


def apply_policy(space: Workspace, **given: Any) -> Workspace:
    """With the fields of `Policy` that flags gave. A limit adds to those that are there."""
    policy = space.choices.policy
    changes = {name: value for name, value in given.items() if value}
    changes["limits"] = {**policy.limits, **changes.get("limits", {})}
    return replace(space, choices=replace(space.choices, policy=replace(policy, **changes)))


def apply_flags(space: Workspace, settings: Mapping[str, Any], **choices: Any) -> Workspace:
    """With the settings and the other `Choices` that were given, in place of any saved ones."""
    given = {name: value for name, value in choices.items() if value}
    changed = space.choices.with_changes(**given).with_settings(**settings)
    if "design_fixed" in settings:  # It vouches for the design as the other flags leave it.
        changed = changed.with_settings(design_fixed=True)
    return replace(space, choices=changed)


def apply_scan(
    space: Workspace, train: Sequence[Path] | None, workers: int, scan: Path | None
) -> Workspace:
    """With a scan of this training text, or this saved scan, in place of any that it had."""
    excludes = space.choices.exclude_flagged
    if train and scan:
        raise InputError("--train makes a scan and --scan opens one. Give one of them.")
    if train:
        screening = Screening(training=tuple(contamination.corpus_files(train)), workers=workers)
        with scan_progress() as report:
            space = replace(space, screening=screening, scan=None).run_scan(report)
    elif scan:
        space = space.with_scan(open_scan(Source.from_path(scan)))
        if not space.scan_applies:
            raise InputError(f"{scan} screened none of these runs' questions. Scan the same eval.")
    if excludes and not space.scan_applies:
        raise InputError("--exclude-flagged needs a scan. Give --train PATH or --scan FILE too.")
    return space


def apply_ratings(space: Workspace, paths: Sequence[Path] | None) -> Workspace:
    """With these labels of both runs' outputs, in place of any ratings that it had."""
    if not paths:
        return space
    files = [workspace.ratings.RatingFile(source) for path in paths for source in sources_at(path)]
    if ratings := workspace.ratings.read_together(files, space.review):
        space = workspace.checks.with_other_ratings(
            replace(space, ratings=None, rating_inputs=()), ratings
        )
    if not (ratings and space.review and space.review.judge_check):
        raise InputError(
            f"{paths[0]} does not rate the outputs of both runs. Add a run column with their names,"
            " or use `evalstats agreement`."
        )
    return space


@contextmanager
def scan_progress() -> Iterator[Callable[["SearchProgress"], None]]:
    """A function that shows a scan's progress, if there is a terminal to show it on."""
    with progress_bar() as report:
        if report is None:
            yield lambda _: None
        else:
            from evalstats.report.text import words

            yield lambda now: report(*words.scan_progress(now))


def _read_path(
    path: Path, options: ReadOptions, progress: OnProgress, apart: Apart, folder: str
) -> Upload:
    sources = [
        source
        if source.name in options.references or not folder
        else replace(source, name=f"{folder}/{source.name}")
        for source in sources_for(path, options)
    ]
    try:
        return Upload.read(sources, options, progress, apart)
    except InputError as error:
        if references_among(sources, options) or not all(map(is_plain_text, sources)):
            raise
        hint = "If each line is one output, give the right texts with --reference."
        raise InputError(f"{error} {hint}") from error


def _pair_within(run: Run) -> tuple[str, ...]:
    """The baseline and the candidate that a lone table holds, if their names say which is which."""
    for names in runs_within(run):
        as_typed = {name.casefold(): name for name in names}
        for pair in (pair for pair in RUN_PAIRS if {*pair} == as_typed.keys()):
            return tuple(as_typed[name] for name in pair)
    return ()


def _pair_in(paths: Sequence[Path], uploads: Sequence[Upload]) -> tuple[Run, Run]:
    """The baseline and the candidate, if the files or the order of the paths say which is which."""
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
    if len(uploads) == 1 and (ways := runs_within(uploads[0].runs[0])):
        raise InputError(
            f"{paths[0]} was read as one run, and may hold {listed(ways[0], most=8)}. Choose two"
            " with --runs BASELINE CANDIDATE, or give the candidate's file too."
        )
    if len(uploads) == 1:
        raise InputError(
            f"{paths[0]} holds one run, {uploads[0].runs[0].shown_name}. Give the candidate's file"
            " too, or name two score columns with --runs BASELINE CANDIDATE."
        )
    return uploads[0].runs[0], uploads[1].runs[0]


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None] | None]:
    """A function to tell the share done and what is going on; None when nobody is watching."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = (BarColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda share, text: bar.update(task, completed=share, description=one_line(text))
