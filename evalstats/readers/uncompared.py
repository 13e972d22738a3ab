"""The note on a harness's metrics that have no score for each item."""

from collections.abc import Iterable

from evalstats.model.metric import Metric
from evalstats.model.notes import Note, listed


def uncompared_notes(metrics: Iterable[Metric]) -> list[Note]:
    aside = sorted(metric.name for metric in metrics if not metric.item_mean)
    words = "which cannot be worked out by averaging the items."
    text = f"Not compared: {listed(aside, most=5)}, {words}"
    return [Note("no_item_mean", text)] if aside else []
