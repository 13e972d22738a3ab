"""`evalstats compare`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from evalstats.cli import flags
from evalstats.cli.flags import Changes, Texts, flag, with_options
from evalstats.errors import InputError
from evalstats.model.options import Flag, options_of, split_pair
from evalstats.model.settings import Settings
from evalstats.readers.options import ReadOptions

if TYPE_CHECKING:
    from evalstats.review import Review
    from evalstats.workspace.workspace import Workspace


@with_options(settings=Settings, reading=ReadOptions)
def compare(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="BASELINE [CANDIDATE]",
            help="Each a file, folder or zip; or one file with both runs; or a saved review.",
        ),
    ],
    runs: flags.RunPair = None,
    as_json: flags.JsonFlag = False,
    explain: Annotated[
        bool, flag("--explain", None, "Say what the examples that got worse have in common.")
    ] = False,
    html: flags.Html = None,
    csv: flags.Csv = None,
    markdown: flags.Markdown = None,
    svg: flags.Svg = None,
    pptx: flags.Pptx = None,
    save: Annotated[
        Path | None, flag("--save", "FILE", "Write a review that the app reopens.")
    ] = None,
    no_texts: Annotated[
        bool,
        flag("--no-texts", None, "Leave prompts, outputs and training text out of the report."),
    ] = False,
    gate: Annotated[
        bool, flag("--gate", None, "Exit with 1 on a regression, or 3 if the data leave it open.")
    ] = False,
    require: Annotated[
        Literal["better", "no-worse"] | None,
        flag("--require", None, "Gate, and ask for this evidence too."),
    ] = None,
    strict: Annotated[
        bool, flag("--strict", None, "Gate, and exit with 3 if a verdict rests on an assumption.")
    ] = False,
    limit: Annotated[
        Texts, flag("--limit", "METRIC=+20%", "Gate, and fail on a confirmed rise beyond this.")
    ] = None,
    *,
    settings: Changes,
    train: flags.Train = None,
    workers: flags.Workers = 1,
    scan: Annotated[
        Path | None, flag("--scan", "FILE", "The saved JSON of a contamination scan.")
    ] = None,
    exclude_flagged: Annotated[
        bool, flag("--exclude-flagged", None, "Decide without the items found in training text.")
    ] = False,
    ratings: Annotated[
        list[Path] | None,
        flag("--ratings", "FILE", "People's labels, to check and correct the judge."),
    ] = None,
    reading: Changes,
    baseline_column: Annotated[
        Texts, flag("--baseline-column", "ROLE=NAME", "As --column, for the baseline only.")
    ] = None,
    candidate_column: Annotated[
        Texts, flag("--candidate-column", "ROLE=NAME", "As --column, for the candidate only.")
    ] = None,
) -> None:
    """Tell whether the candidate is better, and where it got worse."""
    from evalstats.analysis.gate import Policy
    from evalstats.cli import output

    if len(paths) == 1 and (baseline_column or candidate_column):
        raise InputError("One file is read in one way for both runs. Use --column.")
    limits = _LIMIT.value_of(limit or ())
    policy = Policy(require, strict, limits)
    (column,) = options_of(ReadOptions)["columns"].flags
    common = ReadOptions(**reading)
    options = [
        replace(common, columns=(*common.columns, *column.value_of(extra or ())))
        for extra in (baseline_column, candidate_column)
    ]
    space = _loaded(paths, options, runs)
    if space.review is None:
        raise InputError(
            f"{paths[0]} was saved before two runs were chosen. Choose them in `evalstats app`, and"
            " save it again."
        )
    review = space.review.with_settings(**settings)
    review = _screened(review, train, workers, scan, exclude=exclude_flagged)
    review = review.with_settings(design_fixed=True) if "design_fixed" in settings else review
    review = _rated(review, ratings) if ratings else review
    status = output.deliver(
        review.updated(policy=policy) if gate or policy != Policy() else review,
        {
            "html without texts" if no_texts else "html": html,
            "csv": csv,
            "markdown": markdown,
            "svg": svg,
            "pptx": pptx,
            "save": save,
        },
        space=space,
        inputs=[
            *paths,
            *(train or ()),
            *(ratings or ()),
            *map(Path, options[0].references),
            *filter(None, [scan]),
        ],
        as_json=as_json,
        explain=explain,
        texts=not no_texts,
    )
    raise typer.Exit(status)


def _loaded(
    paths: list[Path], options: list[ReadOptions], names: tuple[str, str] | None
) -> "Workspace":
    from evalstats.cli import loading
    from evalstats.workspace.workspace import Workspace

    if saved := loading.saved_review(paths):
        if names or options[0] != ReadOptions():
            raise InputError(
                f"{paths[0]} is a saved review, whose runs are already read and chosen. Leave out"
                " --runs and the flags for reading tables, or give the runs' own files."
            )
        return saved
    uploads = loading.read_each(paths, options, names)
    return Workspace(uploads=tuple(uploads), chosen=loading.two_runs(paths, uploads))


def _screened(
    review: "Review", train: list[Path] | None, workers: int, scan: Path | None, *, exclude: bool
) -> "Review":
    if train and scan:
        raise InputError("--train makes a scan and --scan opens one. Give one of them.")
    if train or scan:
        from evalstats.cli.contamination import scanned
        from evalstats.contamination import corpus_files
        from evalstats.readers.io.source import Source
        from evalstats.workspace.screening import Screening, open_scan

        if scan:
            review = review.updated(scan=open_scan(Source.from_path(scan)))
            if not review.is_screened:
                raise InputError(
                    f"{scan} screened none of these runs' questions. Scan the same eval."
                )
        else:
            screening = Screening(training=tuple(corpus_files(train or ())), workers=workers)
            review = review.updated(
                scan=scanned(screening, review.baseline, review.candidate), screened_columns=()
            )
    if exclude and review.scan is None:
        raise InputError("--exclude-flagged needs a scan. Give --train PATH or --scan FILE too.")
    return review.updated(exclude_flagged=True) if exclude else review


def _rated(review: "Review", paths: list[Path]) -> "Review":
    from evalstats.readers.files import sources_at
    from evalstats.workspace.ratings import with_ratings

    review = with_ratings(review, [source for path in paths for source in sources_at(path)])
    if review.judge_check is None:
        raise InputError(
            f"{paths[0]} does not rate the outputs of both runs. Add a run column with their names,"
            " or use `evalstats agreement`."
        )
    return review


def _rise(text: str) -> float:
    if not text.endswith("%"):
        raise ValueError(text)
    return float(text.removesuffix("%")) / 100


_LIMIT = Flag("--limit METRIC=+PERCENT%", lambda text: split_pair(text, _rise))
