"""`evalstats summary`."""

from pathlib import Path
from typing import Annotated

import typer

from evalstats.cli import flags
from evalstats.cli.flags import Changes, Texts, flag, with_options
from evalstats.model.settings import Settings
from evalstats.readers.options import ReadOptions


@with_options(settings=Settings, reading=ReadOptions)
def summary(
    run: Annotated[Path, typer.Argument(help="A file, a folder or a zip.")],
    as_json: flags.JsonFlag = False,
    names: Annotated[Texts, flag("--run", "NAME", "Take only this run.")] = None,
    *,
    settings: Changes,
    reading: Changes,
) -> None:
    """Show each run's score on every task and metric."""
    from evalstats.cli import loading, output
    from evalstats.report.reports import RunsReport

    runs = loading.read_paths([run], [ReadOptions(**reading, runs=names or ())])[0].runs
    output.deliver(RunsReport(runs, Settings(**settings)), {}, inputs=[run], as_json=as_json)
