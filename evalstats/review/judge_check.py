"""Carry people's labels over to the compared items, to correct the judge that scored them."""

from dataclasses import dataclass, replace

from evalstats import agreement
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.examples import item_changes, item_clusters
from evalstats.analysis.scale import Scale
from evalstats.errors import InputError
from evalstats.model.notes import counted, listed
from evalstats.model.ratings import RaterChoices, Ratings
from evalstats.model.run import Run
from evalstats.review.choices import distinct_names
from evalstats.stats.intervals import FEWEST_ITEMS, excludes_zero
from evalstats.stats.judge_correction import CorrectedChange, corrected_change


@dataclass(frozen=True)
class JudgeCheck:
    """The change over the tasks that people labelled, as judged and as corrected."""

    metric: str
    tasks: tuple[str, ...]
    scale: Scale
    change: CorrectedChange
    caveats: tuple[str, ...]

    @property
    def finds_loss(self) -> bool:
        """Whether people's labels show that the candidate is worse."""
        corrected = self.change.corrected
        return excludes_zero(corrected) and self.scale.sign * corrected.estimate < 0

    @property
    def doubts_gain(self) -> bool:
        """Whether the judge found a gain that people's labels do not bear out."""
        judged = self.change.judged
        return self.scale.sign * judged.estimate > 0 and self.change.outcome in (
            "unconfirmed",
            "reversed",
        )


def rated_runs(comparison: Comparison) -> tuple[Run, Run]:
    """The whole runs as they are compared, under names that ratings can tell apart."""
    before, after = comparison.runs
    first, second = distinct_names(before, after, shown=False)
    return replace(before, name=first), replace(after, name=second)


def check_judge(
    comparison: Comparison, metric: str, ratings: Ratings, choices: RaterChoices
) -> JudgeCheck | None:
    """None unless the ratings are of both runs. Raises `InputError` where labels do not fit."""
    names = [run.name for run in rated_runs(comparison)]
    if not set(names) <= set(ratings.runs):
        return None
    labelled = agreement.choices.labelled_changes(ratings, choices, *names)
    rows = [
        row
        for row in comparison.rows
        if row.metric == metric
        and row.design == "paired"
        and any(task == row.task for task, _ in labelled)
    ]
    if len({row.scale for row in rows}) > 1:
        raise InputError(
            f"The labels cover {listed([row.task for row in rows])}, which are scored on"
            " different scales. Label one task at a time."
        )
    judged = {
        (row.task, item): change
        for row in rows
        for item, change in item_changes(comparison, row).items()
    }
    usable = {key: change for key, change in labelled.items() if key in judged}
    if len(usable) < FEWEST_ITEMS:
        raise InputError(
            f"The correction needs people’s labels for both outputs of at least {FEWEST_ITEMS}"
            f" compared items, and has {len(usable)}. Check that the tasks and item ids match"
            " the runs’."
        )
    scale = rows[0].scale
    if scale.span is not None and max(map(abs, usable.values())) > scale.span:
        raise InputError(
            f"People’s labels do not fit the judge’s {scale.range} scale. Label on that scale."
        )
    confidence = comparison.settings.confidence
    clusters = {
        (row.task, item): cluster
        for row in rows
        for item, cluster in item_clusters(comparison, row).items()
    }
    change = corrected_change(
        judged, usable, confidence, metric_range=rows[0].max_change, clusters=clusters
    )
    if change is None:
        raise InputError(
            f"The correction needs people’s labels from at least {FEWEST_ITEMS} separate clusters"
            " of related items. Label a random sample of all the items."
        )
    unused = counted(len(labelled) - len(usable), "labelled item")
    caveats = [
        change.caveat,
        len(usable) < len(labelled) and f"Left out: {unused} that the runs are not compared on.",
    ]
    tasks = tuple(row.task for row in rows)
    return JudgeCheck(
        metric, tasks, scale, change, tuple(text for text in caveats if isinstance(text, str))
    )
