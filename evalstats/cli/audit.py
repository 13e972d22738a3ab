"""`evalstats audit`."""

from dataclasses import replace
from pathlib import Path

from evalstats.cli import flags
from evalstats.cli.flags import Changes, with_options
from evalstats.model.settings import Settings
from evalstats.readers.options import ReadOptions


@with_options("html", "csv", settings=Settings, reading=ReadOptions)
def audit(
    paths: flags.ManyRuns,
    run: flags.RunNames = None,
    as_json: flags.JsonFlag = False,
    *,
    exports: flags.Exports,
    no_texts: flags.NoTexts = False,
    settings: Changes,
    reading: Changes,
) -> None:
    """List the questions that may have a wrong answer key, or that no run passes."""
    from evalstats.cli import loading, output
    from evalstats.report.reports import AuditReport
    from evalstats.workspace import studies

    space = loading.load_side_by_side(paths, ReadOptions(**reading), run or [])
    space = loading.apply_flags(space, settings)
    output.deliver(
        replace(AuditReport.of(studies.audit(space), space), texts=not no_texts),
        exports,
        inputs=[*paths, *map(Path, reading.get("references", ()))],
        as_json=as_json,
        space=space,
    )
