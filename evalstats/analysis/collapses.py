"""Losses that the deciding mean can hide: of one class, or of pass@k."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.align.computed.answers import Classes, classes_of
from evalstats.analysis.align.computed.repeats import is_source, of_attempts
from evalstats.analysis.align.computed.rows import recall_rows
from evalstats.analysis.family import Family
from evalstats.analysis.findings import Row
from evalstats.analysis.scale import UNIT, Scale
from evalstats.analysis.scores import Computed, Observed, RowScores
from evalstats.analysis.verdict import adjust_family
from evalstats.model.run import DEFAULT_TASK
from evalstats.model.vocabulary.computed import meaning


@dataclass(frozen=True, kw_only=True)
class Collapse:
    """A rate that is confirmed to have fallen, though it is none of the comparison's rows."""

    task: str
    metric: str
    computed: Computed
    baseline: float
    candidate: float
    adjusted_p: float

    @property
    def text(self) -> str:
        label, rate = self.computed.label, Scale(UNIT).score
        subject = f"Recall of “{label}”" if label else f"{self.metric} ({meaning(self.metric)})"
        place = "" if self.task == DEFAULT_TASK else f" in {self.task}"
        return f"{subject} fell from {rate(self.baseline)} to {rate(self.candidate)}{place}."


def find_collapses(rows: Sequence[Row], alignment: Alignment) -> tuple[Collapse, ...]:
    """Test each class's recall and pass@k, and return the confirmed falls, largest first.

    They are a family of their own, so that no row's verdict changes.
    """
    shown = {(row.task, row.computed) for row in rows}
    hidden = [
        row
        for row in (*_pass_at_k(rows), *_recalls(alignment))
        if (row.task, row.computed) not in shown and not row.is_empty
    ]
    if not hidden:
        return ()
    family = Family.of(hidden, replace(alignment.settings, margin=None))
    collapses = [
        Collapse(
            task=row.task,
            metric=row.metric,
            computed=row.computed,
            baseline=row.samples[0].mean,
            candidate=row.samples[1].mean,
            adjusted_p=result.adjusted_p,
        )
        for row, result in zip(
            family.rows, adjust_family(family.hypotheses, family.settings), strict=True
        )
        if row.computed and result.verdict == "worse"
    ]
    return tuple(sorted(collapses, key=lambda fall: fall.candidate - fall.baseline))


def _pass_at_k(rows: Sequence[Row]) -> Iterator[RowScores]:
    """At the most attempts that both runs usually made, where the mean's loss is not yet told."""
    for row in rows:
        scores = row.aligned
        if row.repeated and row.as_given != "worse" and is_source(scores) and not scores.is_empty:
            pairs = zip(scores.sides, scores.compared, strict=True)
            k = int(min(np.median(side.repeats[own]) for side, own in pairs))
            if k > 1:
                yield of_attempts(f"pass@{k}", scores)


def _recalls(alignment: Alignment) -> Iterator[RowScores]:
    if (classes := classes_of(alignment.pairing)) is None:
        return
    by_task = defaultdict(list)
    for row in alignment.rows:
        if row.task in classes.named_tasks and not (
            row.is_one_class or (row.computed and row.computed.source)
        ):
            by_task[row.task].append(row)
    for rows in by_task.values():
        before, after = (_matches(classes, rows, side) for side in (0, 1))
        first = rows[0]
        matches = RowScores(
            first.task, "", Scale(UNIT), (before, after), first.items, first.cluster
        )
        if len(recalls := [*recall_rows(matches, classes, classes.pairing.runs)]) > 1:
            yield from recalls


def _matches(classes: Classes, rows: Sequence[RowScores], side: int) -> Observed:
    """Whether each of a run's attempts at a task gave the true label."""
    observed = rows[0].sides[side]
    attempted = observed.position >= 0
    item, position = observed.item[attempted], observed.position[attempted]
    record = classes.pairing.runs[side].scores["record"].to_numpy()[position]
    # The file's own grader may accept a wording that is none of the labels, such as "Fraud."
    unlisted = ~np.isin(classes.predicted[side][record], classes.of_items[rows[0].items])
    passed = np.zeros(observed.size, dtype=bool)
    for row in rows:
        passed |= row.pass_fail and row.scale.share(row.sides[side].means) == 1
    score = np.where(unlisted & passed[item], np.nan, classes.matches(side)[record])
    return Observed(observed.size, item, score, position)
