"""`evalstats contamination`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalstats.cli import flags
from evalstats.cli.flags import flag
from evalstats.errors import InputError

if TYPE_CHECKING:
    pass


def contamination(
    paths: Annotated[
        list[Path], typer.Argument(metavar="EVAL", help="A run, or a table of texts.")
    ],
    train: flags.Train = None,
    field: Annotated[
        list[str] | None, flag("--field", "NAME", "The field with the text, on both sides.")
    ] = None,
    train_field: Annotated[
        list[str] | None, flag("--train-field", "NAME", "The training text's field, if it differs.")
    ] = None,
    n: Annotated[int, flag("-n", "N", "The words in an n-gram; 5 by default.")] = 5,
    reworded: Annotated[
        bool, flag("--reworded", None, "Look for reworded copies too; downloads a 23 MB model.")
    ] = False,
    model: Annotated[
        str | None, flag("--model", "NAME_OR_FOLDER", "Look for them with this ONNX model.")
    ] = None,
    as_json: flags.JsonFlag = False,
    csv: Annotated[Path | None, flag("--csv", "FILE", "Write each item's flag.")] = None,
    workers: flags.Workers = 1,
    scheduler: Annotated[
        str | None, flag("--scheduler", "ADDRESS", "Scan on this Dask cluster.")
    ] = None,
) -> None:
    """Find the eval items that occur in training text."""
    from evalstats.cli import loading, output
    from evalstats.contamination import corpus_files
    from evalstats.contamination.results import DEFAULT_MODEL
    from evalstats.readers.files import sources_at
    from evalstats.report.reports import ScanReport
    from evalstats.workspace.screening import Screening

    if not train:
        raise InputError("There is no training text to screen against. Give it with --train PATH.")
    # A shell expands `--train shards/*` into further arguments.
    evaluation, *more_training = paths
    screening = Screening(
        training=tuple(corpus_files([*train, *more_training])),
        eval_files=tuple(sources_at(evaluation)),
        n=n,
        eval_fields=tuple(field or ()),
        training_fields=tuple(train_field or field or ()),
        workers=workers,
        scheduler=scheduler,
    )
    with loading.scan_progress() as report:
        result, failure = screening.run(progress=report), None
    if reworded or model:
        try:
            with loading.scan_progress() as report:
                result = screening.find_rewordings(result, model or DEFAULT_MODEL, report)
        except InputError as error:  # The scan may have taken hours, so it is given regardless.
            failure = error
    output.deliver(ScanReport(result), {"csv": csv}, inputs=[*paths, *train], as_json=as_json)
    if failure:
        raise InputError(f"{failure} The scan for copied wording is complete.") from failure
