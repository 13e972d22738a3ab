"""How far a graded row's items moved."""

import numpy as np

from evalstats.analysis.examples import item_gains
from evalstats.analysis.findings import Row
from evalstats.analysis.scale import UNIT
from evalstats.report.exhibit import BAD, GOOD, GREY, Cell, Column, Exhibit, Line
from evalstats.report.exhibits import framing
from evalstats.report.render.layout import round_ticks
from evalstats.review import Review
from evalstats.stats.checks import Floats

_MOST_SIZES = 5


def movement_exhibit(review: Review, row: Row) -> Exhibit | None:
    """None for a row whose counts of fixed and broken items already tell all."""
    if row.design != "paired" or row.counts_are_independent or not (row.improved or row.worsened):
        return None
    points = row.scale.bounds == UNIT
    gains = item_gains(row) * (100 if points else 1)
    labels, size = _sizes(np.abs(gains).round(9))
    unit = " points" if points else ""
    groups = [
        *(
            (f"Worse by {label}{unit}", (gains < 0) & (size == n), BAD)
            for n, label in [*enumerate(labels)][::-1]
        ),
        ("Same score", gains == 0, GREY),
        *(
            (f"Better by {label}{unit}", (gains > 0) & (size == n), GOOD)
            for n, label in enumerate(labels)
        ),
    ]
    counts = [int(members.sum()) for _, members, _ in groups]
    return Exhibit(
        f"{review.name_of(row)}: {row.worsened:,} got worse and {row.improved:,} better, of"
        f" {row.items:,} items",
        framing.subtitle(review),
        [Column("With the candidate", "left", widest=260), Column("Items", "left")],
        [
            Line([Cell(label), Cell(f"{count:,}", colour, bar=count / max(counts))])
            for (label, _, colour), count in zip(groups, counts, strict=True)
        ],
        [f"Changes are on the {row.scale.range} scale."] if row.scale.bounds and not points else [],
    )


def _sizes(sizes: Floats) -> tuple[list[str], np.ndarray]:
    """Names for a few sizes or ranges of size, and which of them each change has."""
    distinct = np.unique(sizes[sizes > 0])
    if len(distinct) <= _MOST_SIZES:
        return [f"{size:,.4g}" for size in distinct], np.searchsorted(distinct, sizes)
    tops = round_ticks(0, float(distinct[-1]), _MOST_SIZES)[1:]
    labels = [
        f"over {low:,g}, up to {high:,g}" if low else f"up to {high:,g}"
        for low, high in zip([0, *tops], tops, strict=False)
    ]
    return labels, np.searchsorted(np.round(tops, 9), sizes).clip(max=len(tops) - 1)
