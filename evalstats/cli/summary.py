"""`evalstats summary`."""

from pathlib import Path
from typing import Annotated

import typer

from evalstats.cli import flags


def summary(
    run: Annotated[Path, typer.Argument(help="A file, a folder or a zip.")],
    as_json: flags.JsonFlag = False,
    compute: flags.Compute = None,
    reference: flags.References = None,
    column: flags.ColumnFlag = None,
    names: Annotated[list[str] | None, flags.flag("--run", "NAME", "Take only this run.")] = None,
    total: flags.Total = None,
    decimal: flags.Decimal = None,
    sheet: flags.Worksheet = None,
    header_row: flags.HeaderRow = None,
    unscored_word: flags.UnscoredWords = None,
    score_word: flags.ScoreWords = None,
    unscored_when: flags.UnscoredWhen = None,
    ignore: flags.Ignore = None,
) -> None:
    """Show each run's score on every task and metric."""
    from evalstats.analysis.summary import summary_dict
    from evalstats.cli import loading, terminal
    from evalstats.model.settings import Settings
    from evalstats.report.exhibits.run import summary_exhibit

    options = loading.read_options(
        column,
        runs=names or (),
        total=total,
        decimal=decimal,
        sheet=sheet,
        header_row=header_row,
        references=reference or (),
        unscored_words=unscored_word or (),
        score_words=score_word,
    )
    runs = loading.read(run, options).runs
    marks = flags.unscored_marks(unscored_when)
    settings = Settings(compute=compute or (), ignored=ignore or (), unscored_when=marks)
    with terminal.printing():
        if as_json:
            terminal.print_json(summary_dict(runs, settings))
        else:
            for own in runs:
                terminal.print_exhibit(summary_exhibit(own, settings))
