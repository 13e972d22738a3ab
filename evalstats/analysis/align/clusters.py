"""Which column groups related items, such as the turns of one conversation, into clusters."""

from dataclasses import replace

import numpy as np

from evalstats.analysis.align.pairing import Pairing
from evalstats.analysis.columns import item_attributes, label_columns
from evalstats.errors import InputError
from evalstats.model.notes import Note
from evalstats.model.settings import Settings
from evalstats.model.vocabulary.columns import names_related_items
from evalstats.stats.checks import Integers

FEWEST_CLUSTERS = 10
"""With fewer groups, a column is rather a category, and as clusters could confirm little."""


def with_clusters(pairing: Pairing, settings: Settings) -> tuple[Pairing, list[Note]]:
    """Set the cluster column: the user's, else the files', else one named like a cluster."""
    if column := settings.cluster:
        if not any(column in (*run.records, *run.metrics) for run in pairing.runs):
            raise InputError(f"No run has a column “{column}” of related items. Choose another.")
        return replace(pairing, cluster_column=column), []
    if any("cluster" in run.records for run in pairing.runs):
        return replace(pairing, cluster_column="cluster"), []
    columns = (name for run in pairing.runs for name in (*run.records, *run.metrics))
    if not any(map(names_related_items, columns)):
        return pairing, []
    counts = {
        column: len(np.unique(groups))
        for column in filter(names_related_items, grouping_columns(pairing, settings))
        if (groups := groups_in(pairing, column)) is not None
    }
    # Of sessions and their conversations, the wider group holds all that is related.
    usable = {column: count for column, count in counts.items() if count >= FEWEST_CLUSTERS}
    if not (column := min(usable, key=usable.__getitem__, default=None)):
        return pairing, []
    text = f"Items with the same “{column}” are related, and count as one piece of evidence."
    return replace(pairing, cluster_column=column), [Note("clusters", text)]


def grouping_columns(pairing: Pairing, settings: Settings) -> list[str]:
    """The candidates for a cluster column: those that describe items, less any ruled out."""
    labels = {column for run in pairing.runs for column in label_columns(run)}
    chosen = {*settings.ignored, *settings.named_metrics}
    return sorted({*labels, *item_attributes(*pairing.runs, any_metric=True)} - chosen)


def groups_in(pairing: Pairing, column: str) -> Integers | None:
    """Each item's group in a column, if there are several and some hold several items.

    None too where the runs group the items differently: that column tells how a run went.
    """
    groups = replace(pairing, cluster_column=column).clusters
    assert groups is not None
    sizes = np.bincount(groups)
    if (sizes > 1).any() and (sizes > 0).sum() > 1 and _runs_agree(pairing, column):
        return groups
    return None


def _runs_agree(pairing: Pairing, column: str) -> bool:
    """Whether both runs make the same groups. Each may name them afresh, as with session ids."""
    (before, _), (after, names) = (pairing.labels(column, [side]) for side in (0, 1))
    in_both = (before >= 0) & (after >= 0)
    labellings = (before, after, before * len(names) + after)
    return len({len(np.unique(labels[in_both])) for labels in labellings}) == 1
