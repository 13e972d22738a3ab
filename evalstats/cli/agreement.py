"""`evalstats agreement`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from evalstats.cli import flags
from evalstats.cli.flags import Changes, flag, with_options
from evalstats.model.options import Flag, split_pair
from evalstats.readers.options import ReadOptions

_COLUMN = Flag("--column ROLE=NAME", split_pair)
_RELABEL = Flag("--relabel OLD=NEW", split_pair)


@with_options("html", "csv", reading=ReadOptions)
def agreement(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="Ratings, long or wide. Several files are joined by item."
        ),
    ],
    raters: Annotated[
        list[str] | None, flag("--raters", "NAME", "A rater to include; by default all.")
    ] = None,
    people: Annotated[
        list[str] | None, flag("--people", "NAME", "A rater who is a person; '' for nobody.")
    ] = None,
    truth: Annotated[str | None, flag("--truth", "NAME", "The column of right answers.")] = None,
    level: Annotated[
        Literal["nominal", "ordinal", "interval", "ratio"] | None,
        flag("--level", None, "How labels relate; by default guessed."),
    ] = None,
    relabel: Annotated[
        list[str] | None, flag("--relabel", "OLD=NEW", "Read one label as another. OLD= drops it.")
    ] = None,
    order: Annotated[
        list[str] | None, flag("--order", "LABEL", "Each label in turn, from lowest to highest.")
    ] = None,
    column: Annotated[
        list[str] | None, flag("--column", "ROLE=NAME", "Give a column a role, such as rater=who.")
    ] = None,
    *,
    reading: Changes,
    confidence: Annotated[
        float,
        flag("--confidence", "X", "The intervals' level; 0.95 by default.", min=0.5, max=0.9999),
    ] = 0.95,
    resamples: Annotated[
        int,
        flag("--resamples", "N", "The bootstrap's size; 2,000 by default.", min=100, max=200_000),
    ] = 2000,
    as_json: flags.JsonFlag = False,
    exports: flags.Exports,
) -> None:
    """Measure how well judges and people agree."""
    from evalstats.agreement.reliability import measure_agreement
    from evalstats.cli import output
    from evalstats.model.ratings import RaterChoices
    from evalstats.readers.ratings.read import read_ratings
    from evalstats.report.reports import AgreementReport

    ratings = read_ratings(
        *files,
        columns=_COLUMN.value_of(column or ()),
        options=ReadOptions(**reading),
    )
    choices = RaterChoices(
        raters=tuple(raters) if raters else None,
        people=tuple(filter(None, people)) if people else None,
        truth=truth,
        level=level,
        relabel=tuple((old, new or None) for old, new in _RELABEL.value_of(relabel or ()).items()),
        order=tuple(order or ()),
    )
    result = measure_agreement(ratings, choices, confidence=confidence, resamples=resamples)
    report = AgreementReport(result, ratings)
    output.deliver(report, exports, inputs=files, as_json=as_json)
