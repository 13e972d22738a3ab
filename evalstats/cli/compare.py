"""`evalstats compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from evalstats.cli import flags
from evalstats.cli.flags import flag, pairs
from evalstats.errors import InputError

if TYPE_CHECKING:
    from evalstats.readers.options import ReadOptions
    from evalstats.review import Review
    from evalstats.workspace.workspace import Workspace

Names = list[str] | None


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
    html: flags.Html = None,
    csv: flags.Csv = None,
    markdown: Annotated[
        Path | None, flag("--markdown", "FILE", "Write a report for a pull request.")
    ] = None,
    svg: Annotated[Path | None, flag("--svg", "FILE", "Write the chart of changes.")] = None,
    save: Annotated[
        Path | None, flag("--save", "FILE", "Write a review that the app reopens.")
    ] = None,
    no_texts: Annotated[
        bool,
        flag("--no-texts", None, "Leave prompts, outputs and training text out of the report."),
    ] = False,
    gate: Annotated[
        bool, flag("--gate", None, "Exit with 1 on a regression, or 3 if gaps leave it open.")
    ] = False,
    require: Annotated[
        Literal["better", "no-worse"] | None,
        flag("--require", None, "Gate, and ask for this evidence too."),
    ] = None,
    strict: Annotated[
        bool, flag("--strict", None, "Gate, and exit with 3 if a verdict rests on an assumption.")
    ] = False,
    must_pass: Annotated[
        Names, flag("--must-pass", "TASK", "Any item that gets worse here blocks the release.")
    ] = None,
    metric: Annotated[Names, flag("--metric", "NAME", "A metric to decide on.")] = None,
    compute: flags.Compute = None,
    reference: flags.References = None,
    lower_is_better: Annotated[
        Names, flag("--lower-is-better", "NAME", "A metric that should fall.")
    ] = None,
    higher_is_better: Annotated[
        Names, flag("--higher-is-better", "NAME", "A metric that should rise.")
    ] = None,
    bounds: Annotated[
        Names, flag("--bounds", "METRIC=LOW:HIGH", "A metric's range, or METRIC=none.")
    ] = None,
    margin: Annotated[
        Names,
        flag("--margin", "[METRIC=]X", "The smallest change that matters, in the metric's units."),
    ] = None,
    by: Annotated[
        str | None, flag("--by", "COLUMN", "Explore by this column in place of the task.")
    ] = None,
    confidence: Annotated[
        float | None, flag("--confidence", "X", "The intervals' level; 0.95 by default.")
    ] = None,
    correction: Annotated[
        Literal["holm", "bonferroni", "none"] | None,
        flag("--correction", None, "The allowance for many rows; holm by default."),
    ] = None,
    weights: Annotated[
        Literal["tasks", "items"] | None,
        flag("--weights", None, "What counts equally in the overall row; tasks by default."),
    ] = None,
    weight: Annotated[
        Names, flag("--weight", "TASK=X", "A task's own weight; the others have 1.")
    ] = None,
    design_fixed: Annotated[
        bool,
        flag(
            "--design-fixed",
            None,
            "Confirm that weights, metrics and exclusions were chosen beforehand.",
        ),
    ] = False,
    unscored: Annotated[
        Literal["exclude", "worst"] | None,
        flag("--unscored", None, "What to do with unscored and missing items."),
    ] = None,
    bootstrap: Annotated[
        Literal["percentile", "bca"] | None,
        flag("--bootstrap", None, "The bootstrap's method; percentile by default."),
    ] = None,
    resamples: Annotated[
        int | None, flag("--resamples", "N", "The bootstrap's size; 10,000 by default.")
    ] = None,
    seed: Annotated[int | None, flag("--seed", "N", "The bootstrap's seed.")] = None,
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
    same_task: Annotated[
        Names, flag("--same-task", "BASELINE=CANDIDATE", "Two names for one task.")
    ] = None,
    same_metric: Annotated[
        Names, flag("--same-metric", "BASELINE=CANDIDATE", "Two names for one metric.")
    ] = None,
    column: flags.ColumnFlag = None,
    baseline_column: Annotated[
        Names, flag("--baseline-column", "ROLE=NAME", "As --column, for the baseline only.")
    ] = None,
    candidate_column: Annotated[
        Names, flag("--candidate-column", "ROLE=NAME", "As --column, for the candidate only.")
    ] = None,
    total: flags.Total = None,
    decimal: flags.Decimal = None,
    sheet: flags.Worksheet = None,
    header_row: flags.HeaderRow = None,
    unscored_word: flags.UnscoredWords = None,
) -> None:
    """Tell whether the candidate is better, and where it got worse."""
    from evalstats.cli import loading, review_output
    from evalstats.review import Policy

    if weight and weights:
        raise InputError("--weights and --weight both set the overall row's weights. Give one.")
    if len(paths) == 1 and (baseline_column or candidate_column):
        raise InputError("One file is read in one way for both runs. Use --column.")
    settings: dict[str, Any] = {
        "metrics": metric,
        "compute": compute,
        "lower_is_better": lower_is_better,
        "higher_is_better": higher_is_better,
        "bounds": (
            bounds
            and dict(pairs("--bounds", bounds, "METRIC=LOW:HIGH or METRIC=none", _range, last=True))
        ),
        "margin": margin and _margins(margin),
        "confidence": confidence,
        "correction": correction,
        "weights": (
            weights or (weight and dict(pairs("--weight", weight, "TASK=NUMBER", float, last=True)))
        ),
        "unscored": unscored,
        "must_pass": must_pass,
        "task_names": same_task and _same("--same-task", same_task),
        "metric_names": same_metric and _same("--same-metric", same_metric),
        "bootstrap": bootstrap,
        "resamples": resamples,
        "seed": seed,
        "by": by or None,
    }
    options = [
        loading.read_options(
            [*(column or ()), *(own or ())],
            total=total,
            decimal=decimal,
            sheet=sheet,
            header_row=header_row,
            references=reference or (),
            unscored_words=unscored_word or (),
        )
        for own in (baseline_column, candidate_column)
    ]
    space = _loaded(paths, options, runs)
    if space.review is None:
        raise InputError(
            f"{paths[0]} was saved before two runs were chosen. Choose them in `evalstats app`, and"
            " save it again."
        )
    review = space.review.with_settings(
        **{name: value for name, value in settings.items() if value is not None}
    )
    review = _screened(review, train, workers, scan, exclude=exclude_flagged)
    review = review.with_settings(design_fixed=True) if design_fixed else review
    review = _rated(review, ratings) if ratings else review
    status = review_output.deliver(
        review.updated(policy=Policy(require, strict)) if gate or require or strict else review,
        {
            "html without texts" if no_texts else "html": html,
            "csv": csv,
            "markdown": markdown,
            "svg": svg,
            "save": save,
        },
        space=space,
        inputs=[
            *paths,
            *(train or ()),
            *(ratings or ()),
            *(reference or ()),
            *filter(None, [scan]),
        ],
        as_json=as_json,
    )
    raise typer.Exit(status)


def _loaded(
    paths: list[Path], options: list["ReadOptions"], names: tuple[str, str] | None
) -> "Workspace":
    from evalstats.cli import loading
    from evalstats.workspace.workspace import Workspace

    if saved := loading.saved_review(paths):
        if names or options[0] != loading.read_options(()):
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


def _margins(texts: list[str]) -> float | dict[str, float]:
    from evalstats.comparison.settings import EVERY_METRIC

    keyed = [text if "=" in text else f"{EVERY_METRIC}={text}" for text in texts]
    margins = dict(pairs("--margin", keyed, "a number or METRIC=NUMBER", float, last=True))
    return margins[EVERY_METRIC] if set(margins) == {EVERY_METRIC} else margins


def _range(text: str) -> tuple[float, float] | None:
    if text.lower() == "none":
        return None
    low, high = text.split(":")
    return float(low), float(high)


def _same(name: str, texts: list[str]) -> dict[str, str]:
    return {
        theirs: ours for ours, theirs in pairs(name, texts, "BASELINE_NAME=CANDIDATE_NAME", str)
    }
