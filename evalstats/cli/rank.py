"""`evalstats rank`."""

from pathlib import Path
from typing import Annotated

from evalstats.cli import flags
from evalstats.cli.flags import Changes, flag, with_options
from evalstats.model.settings import Settings
from evalstats.readers.options import ReadOptions


@with_options(settings=Settings, reading=ReadOptions)
def rank(
    paths: flags.ManyRuns,
    baseline: Annotated[
        str | None, flag("--baseline", "NAME", "The run that the others must not regress against.")
    ] = None,
    run: flags.RunNames = None,
    resource: Annotated[
        str | None, flag("--resource", "NAME", "What the frontier weighs; cost by default.")
    ] = None,
    as_json: flags.JsonFlag = False,
    html: flags.Html = None,
    csv: flags.Csv = None,
    markdown: flags.Markdown = None,
    svg: flags.Svg = None,
    pptx: flags.Pptx = None,
    *,
    settings: Changes,
    reading: Changes,
) -> None:
    """Tell which of many runs may be best, and what each costs."""
    from evalstats.analysis.rank import rank_runs
    from evalstats.cli import many_runs, output

    options, names = ReadOptions(**reading), run or []
    if names and baseline and baseline not in names:
        names.append(baseline)
    runs, chosen = many_runs.read(paths, options, "dated", names, settings)
    if len(runs) == 1:  # One model's folders, with no date between them, are what is to be ranked.
        runs, chosen = many_runs.read(paths, options, "always", names, settings)
    ranking = rank_runs(runs, many_runs.named(baseline, runs) if baseline else None, chosen)
    if resource:
        ranking = ranking.with_frontier(resource)
    files = {"html": html, "csv": csv, "markdown": markdown, "svg": svg, "pptx": pptx}
    output.deliver_study(
        ranking, files, inputs=[*paths, *map(Path, options.references)], as_json=as_json
    )
