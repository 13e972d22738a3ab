"""`evalstats history`."""

from pathlib import Path
from typing import Annotated

import typer

from evalstats.cli import flags
from evalstats.cli.flags import Changes, flag, with_options
from evalstats.model.settings import Settings
from evalstats.readers.options import ReadOptions


@with_options(*flags.USUAL_EXPORTS, settings=Settings, reading=ReadOptions)
def history(
    paths: flags.ManyRuns,
    order: Annotated[
        str | None, flag("--order", "COLUMN", "What puts the runs in order; or (name), or (given).")
    ] = None,
    run: flags.RunNames = None,
    gate: Annotated[
        bool, flag("--gate", None, "Exit with 1 while a fall stands, or 3 if gaps could hide one.")
    ] = False,
    strict: Annotated[
        bool, flag("--strict", None, "Gate, and exit with 3 if the result rests on an assumption.")
    ] = False,
    criteria: flags.CriteriaFile = None,
    as_json: flags.JsonFlag = False,
    *,
    exports: flags.Exports,
    no_texts: flags.NoTexts = False,
    settings: Changes,
    reading: Changes,
) -> None:
    """Tell when a series of runs changed, and whether it has recovered."""
    from evalstats.cli import loading, output
    from evalstats.report.reports import study_report
    from evalstats.workspace import studies
    from evalstats.workspace.criteria_file import read_criteria

    stated = read_criteria(criteria) if criteria else None
    options, names = loading.read_options(stated, paths, reading), run or []
    saved = loading.saved_review(paths, options)
    space = loading.select_runs(saved or loading.load_many(paths, options, "always", names), names)
    space = loading.apply_policy(loading.apply_criteria(space, stated, settings), strict=strict)
    # Every run that the command line gives is followed, so that a gate never misses the newest.
    runs = studies.series(space) if saved and not names else tuple(space.runs)
    result = studies.history(space, runs, order)
    answer = result.gate() if gate or strict or criteria or space.choices.policy.criteria else None
    status = output.deliver(
        study_report(result, space, answer, texts=not no_texts),
        exports,
        inputs=[*paths, *map(Path, options.references), *filter(None, [criteria])],
        as_json=as_json,
        space=space.with_notice(studies.not_followed(space, runs)),
    )
    raise typer.Exit(status)
