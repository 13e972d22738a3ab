"""Every candidate against one baseline, with all their rows as one family."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from evalstats.analysis.family import Family, RowTest
from evalstats.analysis.joining import RowKey, aligned, keys_in
from evalstats.analysis.scale import OVERALL, Scale
from evalstats.analysis.verdict import Hypothesis, TestResult, Verdict, adjust_family, conclude
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.stats.intervals import Interval


@dataclass(frozen=True, kw_only=True)
class Change:
    """A candidate's change in one row, on all the items that it shares with the baseline."""

    scale: Scale
    difference: float | None
    interval: Interval | None
    verdict: Verdict
    alone: Verdict
    """The verdict in this pair's own review, which allows for no other candidate."""
    hinges_on_gaps: bool
    blocks: bool
    """Whether this is a must-pass task in which something got worse."""


@dataclass(frozen=True, kw_only=True)
class AgainstBaseline:
    verdict: Verdict
    alone: Verdict
    rows: Mapping[RowKey, Change]
    """By task and metric, as the baseline names them."""
    overall: Change | None

    @property
    def whole(self) -> Change | None:
        """The overall row, or the only one."""
        return self.overall or (next(iter(self.rows.values())) if len(self.rows) == 1 else None)

    @property
    def worse_rows(self) -> list[RowKey]:
        return [key for key, own in self.rows.items() if own.verdict == "worse" or own.blocks]

    @property
    def regresses(self) -> bool:
        return bool(self.worse_rows) or self.verdict in ("worse", "mixed")

    @property
    def is_open(self) -> bool:
        """Whether unscored items, or the allowance for other candidates, may hide a regression."""
        changes = filter(None, [*self.rows.values(), self.overall])
        return any(own.hinges_on_gaps or own.alone == "worse" for own in changes)


@dataclass(frozen=True)
class _Tested:
    """All that is kept of a pair, so that memory does not grow with items times runs."""

    keys: list[RowKey]
    scales: list[Scale]
    blocks: list[bool]
    outcomes: list[RowTest]


def against_baseline(
    baseline: Run, candidates: Sequence[Run], settings: Settings, scales: Mapping[RowKey, Scale]
) -> Iterator[AgainstBaseline]:
    """`scales` replace each pair's own, so that a metric has one range in all of them."""
    pairs = [_pair(baseline, candidate, settings, scales) for candidate in candidates]
    alone = [outcome for pair in pairs for outcome in pair.outcomes]
    rulings = adjust_family([own.ruling.hypothesis for own in alone], settings)
    at_worst = adjust_family([own.at_worst.hypothesis for own in alone], settings)
    together = map(_together, alone, rulings, at_worst)
    for pair in pairs:
        outcomes = [*islice(together, len(pair.outcomes))]
        changes = [*map(_change, pair.scales, outcomes, pair.outcomes, pair.blocks)]
        has_overall = len(changes) > len(pair.keys)
        overall: Hypothesis | None = outcomes[-1].ruling.hypothesis if has_overall else None
        yield AgainstBaseline(
            verdict=conclude([own.verdict for own in changes], overall),
            alone=conclude([own.alone for own in changes], overall),
            rows=dict(zip(pair.keys, changes, strict=False)),
            overall=changes[-1] if has_overall else None,
        )


def _pair(
    baseline: Run, candidate: Run, settings: Settings, scales: Mapping[RowKey, Scale]
) -> _Tested:
    pair = aligned(baseline, candidate, settings)
    names = keys_in(pair, baseline)
    keys = [names[row.key] for row in pair.rows]
    rows = [
        replace(row, scale=replace(scales.get(key, row.scale), unit=row.scale.unit))
        for key, row in zip(keys, pair.rows, strict=True)
    ]
    family = Family.of(rows, pair.settings)
    blocks = [
        row.task in settings.must_pass
        and (
            bool((row.scale.sign * row.changes < 0).any())
            if row.design == "paired"
            else own.gain < 0
        )
        for row, own in zip(family.rows, family.hypotheses, strict=True)
    ]
    return _Tested(keys, [*(row.scale for row in rows), OVERALL], [*blocks, False], family.outcomes)


def _together(alone: RowTest, ruling: TestResult, at_worst: TestResult) -> RowTest:
    """A complete row keeps its verdict, whatever other rows' gaps do to the correction."""
    is_complete = alone.at_worst.hypothesis == alone.ruling.hypothesis
    return RowTest(ruling, ruling if is_complete else at_worst, alone.alpha)


def _change(scale: Scale, outcome: RowTest, alone: RowTest, blocks: bool) -> Change:
    evidence = outcome.ruling.hypothesis.evidence
    return Change(
        scale=scale,
        difference=evidence.difference,
        interval=evidence.interval,
        verdict="unclear" if outcome.withheld else outcome.ruling.verdict,
        alone="unclear" if alone.withheld else alone.ruling.verdict,
        hinges_on_gaps=outcome.hinges_on_gaps,
        blocks=blocks,
    )
