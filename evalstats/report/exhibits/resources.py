"""Latency, cost and tokens, in their own units and as a percentage."""

from dataclasses import replace

from evalstats.analysis.findings import Resource
from evalstats.analysis.resources import clear_changes, percentage, resource_name
from evalstats.analysis.verdict import CHANGES
from evalstats.model.notes import listed
from evalstats.report.exhibit import INK, MUTED, Axis, Cell, Column, Exhibit, Line, Mark
from evalstats.report.exhibits import framing
from evalstats.report.text import words
from evalstats.review import Review


def resources_exhibit(review: Review) -> Exhibit | None:
    if not (resources := review.comparison.resources):
        return None
    level = words.level(review.settings.confidence)
    clear = [*clear_changes(resources, "worse"), *clear_changes(resources, "better")]
    return Exhibit(
        (
            f"Per item: {listed(clear)}"
            if clear
            else (f"No clear change in {listed([resource_name(own.metric) for own in resources])}")
        ),
        framing.subtitle(review),
        [
            Column("Resource", "left"),
            Column("Run", "left"),
            Column("Average"),
            Column("Median", part="interval"),
            Column("95th percentile", hint="One attempt in twenty takes more.", part="interval"),
            Column("Change in average"),
            Column("Verdict", "left", widest=100),
        ],
        [line for own in resources for line in _lines(own, review.run_names)],
        [
            f"Lines are {level} intervals for the change in the average, over all compared tasks."
            " One attempt in twenty is above the 95th percentile. Resources have no part in the"
            " quality verdict unless chosen as metrics."
            + (
                " Where no unit is shown, it is the file’s own."
                if any(not own.scale.unit for own in resources)
                else ""
            )
        ],
        Axis(
            5,
            "Change as a share of the baseline",
            suffix="%",
            reverse=True,
            directions=("takes more", "takes less"),
        ),
    )


def _lines(resource: Resource, runs: tuple[str, str]) -> list[Line]:
    look, scale = words.VERDICTS[resource.verdict], resource.scale
    name = resource_name(resource.metric)
    if "token" in name.casefold() and resource.verdict in CHANGES:
        # Outputs that are cut off or empty take fewer tokens too.
        label = "More" if resource.difference > 0 else "Fewer"
        look = replace(look, label=label, colour=INK)
    before, after = (
        [
            Cell(run, MUTED),
            *(Cell(scale.score(value)) for value in (usage.mean, usage.median, usage.p95)),
        ]
        for run, usage in zip(runs, (resource.baseline, resource.candidate), strict=True)
    )
    change, marks = scale.change(resource.difference), []
    if resource.relative is not None:
        change += f" ({percentage(resource.relative, signed=True)})"
        factor, interval = 100 / abs(resource.baseline.mean), resource.interval
        ends = (factor * interval.low, factor * interval.high) if interval else None
        marks = [Mark(100 * resource.relative, ends, look.mark_colour, look.symbol, look.strong)]
    return [
        Line([Cell(name[:1].upper() + name[1:], bold=look.strong), *before, Cell(""), Cell("")]),
        Line(
            [
                Cell(""),
                *after,
                Cell(change, bold=look.strong),
                Cell(look.label, look.colour, look.strong),
            ],
            marks,
            continues=True,
        ),
    ]
