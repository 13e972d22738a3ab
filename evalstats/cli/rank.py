"""`evalstats rank`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from evalstats.cli import flags
from evalstats.cli.flags import Changes, flag, with_options
from evalstats.model.settings import Settings
from evalstats.readers.options import ReadOptions


@with_options(*flags.USUAL_EXPORTS, "latex", settings=Settings, reading=ReadOptions)
def rank(
    paths: flags.ManyRuns,
    baseline: Annotated[
        str | None, flag("--baseline", "NAME", "The run that the others must not regress against.")
    ] = None,
    run: flags.RunNames = None,
    resource: Annotated[
        str | None, flag("--resource", "NAME", "What the frontier weighs; cost by default.")
    ] = None,
    criteria: flags.CriteriaFile = None,
    train: flags.Train = None,
    workers: flags.Workers = 1,
    scan: flags.SavedScan = None,
    exclude_flagged: flags.ExcludeFlagged = False,
    as_json: flags.JsonFlag = False,
    *,
    exports: flags.Exports,
    no_texts: flags.NoTexts = False,
    settings: Changes,
    reading: Changes,
) -> None:
    """Tell which of many runs may be best, and what each costs."""
    from evalstats.cli import loading, output
    from evalstats.report.reports import study_report
    from evalstats.workspace import studies
    from evalstats.workspace.criteria_file import read_criteria

    stated = read_criteria(criteria) if criteria else None
    options, names = loading.read_options(stated, paths, reading), run or []
    if names and baseline and baseline not in names:
        names.append(baseline)
    space = loading.load_side_by_side(paths, options, names)
    if baseline:
        space = replace(space, chosen=(loading.find_run(space, baseline), None))
    space = loading.apply_flags(space, {}, exclude_flagged=exclude_flagged)
    space = loading.apply_criteria(space, stated, settings)
    space = loading.apply_scan(space, train, workers, scan)
    is_gated = bool(criteria or space.choices.policy.criteria)
    ranking = studies.ranking(space, gated=is_gated)
    if resource:
        ranking = ranking.with_frontier(resource)
    status = output.deliver(
        study_report(ranking, space, ranking.gate if is_gated else None, texts=not no_texts),
        exports,
        inputs=[
            *paths,
            *map(Path, options.references),
            *(train or ()),
            *filter(None, [scan, criteria]),
        ],
        as_json=as_json,
        space=space,
    )
    raise typer.Exit(status)
