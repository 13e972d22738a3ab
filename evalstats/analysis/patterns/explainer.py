"""The explanations of a comparison's rows, each worked out when first asked for."""

from dataclasses import dataclass, field
from functools import cached_property

from evalstats.analysis.attempts import AttemptPairs
from evalstats.analysis.columns import item_numbers
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.findings import Row
from evalstats.analysis.patterns.pattern import Explanation
from evalstats.analysis.patterns.search import find_patterns

ALPHA = 0.05
"""The chance that equal runs show any pattern, in any row."""
_CHARACTERS = 6_000_000
"""How much text is searched for phrases, over all the rows."""


@dataclass(frozen=True, eq=False)
class Explainer:
    comparison: Comparison
    _known: dict[tuple[str | None, str], Explanation] = field(default_factory=dict, repr=False)

    def of_row(self, row: Row) -> Explanation | None:
        """None unless the row is paired, and some of its items broke."""
        return self._explained(row.task, row.metric, [row]) if row.worsened else None

    def across_tasks(self) -> list[Explanation]:
        """One for each metric that several tasks share. A fault may be too thin to show in any."""
        return [
            self._explained(None, metric, rows)
            for metric, rows in self._shared_metrics.items()
            if any(row.worsened for row in rows)
        ]

    def of_regressions(self, most: int | None = None) -> list[Explanation]:
        """Those of the regressed rows, worst first; or across the tasks, if only the whole fell."""
        rows = [row for row in self._worst_first if row.blocks or row.verdict == "worse"]
        overall = self.comparison.overall
        if not rows and overall and overall.verdict == "worse":
            return self.across_tasks()[:most]
        return [found for row in rows[:most] if (found := self.of_row(row))]

    def everything(self) -> list[Explanation]:
        """The regressions', then any other that has something to say."""
        found = self.of_regressions() + [
            own for row in self._worst_first if (own := self.of_row(row)) and own.filters
        ]
        if not any(own.patterns for own in found):
            found += [own for own in self.across_tasks() if own.patterns]
        return list(dict.fromkeys(found))

    @cached_property
    def _worst_first(self) -> list[Row]:
        return sorted(self.comparison.rows, key=lambda row: (not row.blocks, row.relative_gain))

    @cached_property
    def _item_numbers(self) -> list[str]:
        return item_numbers(*self.comparison.runs)

    @cached_property
    def _paired(self) -> list[Row]:
        return [row for row in self.comparison.rows if row.worsened is not None]

    @cached_property
    def _shared_metrics(self) -> dict[str, list[Row]]:
        by_metric: dict[str, list[Row]] = {}
        for row in self._paired:
            by_metric.setdefault(row.metric, []).append(row)
        return {metric: rows for metric, rows in by_metric.items() if len(rows) > 1}

    def _explained(self, task: str | None, metric: str, rows: list[Row]) -> Explanation:
        if (task, metric) not in self._known:
            attempts = AttemptPairs.of(self.comparison.runs, [row.aligned for row in rows])
            broken = sum(row.worsened or 0 for row in rows)
            # The rows share one half, and the metrics across the tasks the other.
            families = 2 if self._shared_metrics else 1
            peers = len(self._shared_metrics if task is None else self._paired)
            share = len(attempts) / sum(row.items for row in self._paired)
            patterns, holds_expected = find_patterns(
                attempts,
                self._item_numbers,
                broken=broken,
                alpha=ALPHA / families / peers,
                characters=int(_CHARACTERS * share),
            )
            self._known[task, metric] = Explanation(
                task=task,
                metric=metric,
                broken=broken,
                patterns=patterns,
                holds_expected=holds_expected,
                has_outputs=attempts.outputs is not None,
            )
        return self._known[task, metric]
