"""The result of a comparison. `two_runs.py` adds the displays of the public one."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from evalstats.analysis.collapses import Collapse, find_collapses
from evalstats.analysis.confusion import ConfusionChange
from evalstats.analysis.findings import Results, Row
from evalstats.analysis.headline import headline
from evalstats.analysis.serialise import (
    SCHEMA,
    change_json,
    collapse_json,
    confusion_json,
    overall_json,
    resource_json,
    row_json,
    suite_json,
)
from evalstats.analysis.suite import Suite
from evalstats.model.vocabulary.computed import OF_LABELS


@dataclass(frozen=True, kw_only=True)
class Comparison(Results):
    """A candidate against a baseline. `to_dict` is the form that scripts can rely on."""

    unsliced: "Comparison | None" = field(default=None, repr=False)
    """When the rows are slices, the comparison by task that they were cut from."""

    @property
    def by_task(self) -> "Comparison":
        """The comparison that a release is decided on."""
        return self.unsliced or self

    @property
    def headline(self) -> str:
        """The verdict in one sentence, regressions first."""
        return headline(self)

    @cached_property
    def suite(self) -> Suite | None:
        """The tasks' weighted 0–100 score with its three intervals; None without bounds."""
        return self.unsliced.suite if self.unsliced else Suite.of(self)

    @cached_property
    def collapses(self) -> tuple[Collapse, ...]:
        """Confirmed falls of one class's recall, or of pass@k, that no row shows."""
        return self.unsliced.collapses if self.unsliced else find_collapses(self)

    @cached_property
    def confusion(self) -> ConfusionChange | None:
        """Which labels each run gave to each class, in the tasks where a result is about them."""
        if self.unsliced:
            return self.unsliced.confusion
        results: list[Row | Collapse] = [*self.rows, *self.collapses]
        tasks = {own.task for own in results if own.computed and own.computed.name in OF_LABELS}
        return ConfusionChange.of(self.alignment, tasks)

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON values: unrounded, in each metric's own units, None where undefined."""
        return {
            "schema": SCHEMA,
            "baseline": self.baseline,
            "candidate": self.candidate,
            "verdict": self.verdict,
            "decision": self.by_task.verdict,
            "headline": self.headline,
            "notes": [note.to_dict() for note in self.notes],
            "assumptions": [assumption.to_dict() for assumption in self.assumptions],
            "settings": self.settings.to_dict(),
            "overall": self.overall and overall_json(self.overall, self.settings),
            "rows": [row_json(row) for row in self.rows],
            "resources": [resource_json(resource) for resource in self.resources],
            "collapses": [collapse_json(collapse) for collapse in self.collapses],
            "confusion": self.confusion and confusion_json(self.confusion),
            "also_changed": [change_json(own) for own in self.also_changed],
            "suite": self.suite and suite_json(self.suite),
            "only_in_baseline": [*self.only_in_baseline],
            "only_in_candidate": [*self.only_in_candidate],
        }
