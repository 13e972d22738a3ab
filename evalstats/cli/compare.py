"""`evalstats compare`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from evalstats.cli import flags
from evalstats.cli.flags import Changes, Texts, flag, with_options
from evalstats.errors import InputError
from evalstats.model.options import Flag, options_of, split_pair
from evalstats.model.settings import Settings
from evalstats.readers.options import ReadOptions


@with_options(*flags.USUAL_EXPORTS, "explorer", settings=Settings, reading=ReadOptions)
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
    *,
    exports: flags.Exports,
    save: Annotated[
        Path | None, flag("--save", "FILE", "Write a review that the app reopens.")
    ] = None,
    no_texts: flags.NoTexts = False,
    gate: Annotated[
        bool, flag("--gate", None, "Exit with 1 on a regression, or 3 if the data leave it open.")
    ] = False,
    criteria: flags.CriteriaFile = None,
    save_criteria: Annotated[
        Path | None,
        flag(
            "--save-criteria", "FILE", "Write the criteria and these flags, for the next release."
        ),
    ] = None,
    volume: Annotated[
        str | None,
        flag("--volume", '"N [NAME]"', 'State the change at this volume: "10000 tickets a week".'),
    ] = None,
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
    settings: Changes,
    train: flags.Train = None,
    workers: flags.Workers = 1,
    scan: flags.SavedScan = None,
    exclude_flagged: flags.ExcludeFlagged = False,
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
    from evalstats.cli import loading, output
    from evalstats.report.reports import ReviewReport
    from evalstats.workspace.criteria_file import read_criteria

    if len(paths) == 1 and (baseline_column or candidate_column):
        raise InputError("One file is read in one way for both runs. Use --column.")
    limits = _LIMIT.value_of(limit or ())
    stated = read_criteria(criteria) if criteria else None
    (column,) = options_of(ReadOptions)["columns"].flags
    common = loading.read_options(stated, paths, reading)
    options = [
        replace(common, columns=(*common.columns, *column.value_of(extra or ())))
        for extra in (baseline_column, candidate_column)
    ]
    space = loading.load_pair(paths, options, runs or loading.pair_named(common))
    space = loading.apply_flags(space, {}, exclude_flagged=exclude_flagged)
    space = loading.apply_criteria(space, stated, settings)
    space = loading.apply_policy(
        space, require=require, strict=strict, limits=limits, volume=volume
    )
    space = loading.apply_ratings(loading.apply_scan(space, train, workers, scan), ratings)
    review = space.review
    assert review is not None
    is_gated = bool(gate or criteria or require or strict or limits or review.policy.criteria)
    review = review.updated(gated=is_gated)
    status = output.deliver(
        ReviewReport.of(review, texts=not no_texts, explain=explain),
        exports | {"save": save, "criteria": save_criteria},
        space=space,
        inputs=[
            *paths,
            *(train or ()),
            *(ratings or ()),
            *map(Path, options[0].references),
            *filter(None, [scan, criteria]),
        ],
        as_json=as_json,
    )
    raise typer.Exit(status if is_gated else 0)


def _rise(text: str) -> float:
    if not text.endswith("%"):
        raise ValueError(text)
    return float(text.removesuffix("%")) / 100


_LIMIT = Flag("--limit METRIC=+PERCENT%", lambda text: split_pair(text, _rise))
