"""Checking a pair of runs against release criteria, `--require` and `--limit`: a line for each."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from evalstats.analysis.comparison import Comparison
from evalstats.analysis.measures import QUANTILES, Estimate, Measure, UnmeasuredError
from evalstats.analysis.resources import Resource, percentage, resource_name, rises_beyond
from evalstats.analysis.scale import PERCENT, UNIT, Scale
from evalstats.analysis.scores import RowKey
from evalstats.analysis.serialise import interval_json
from evalstats.errors import InputError
from evalstats.model.criteria import Bound, Criterion, Policy
from evalstats.model.notes import counted, listed
from evalstats.model.run import DEFAULT_TASK
from evalstats.model.settings import filter_words
from evalstats.stats.bootstrap import ENOUGH_ITEMS
from evalstats.stats.intervals import FEWEST_ITEMS, Interval, wilson_ci
from evalstats.stats.power import least_count, rounded_count

Outcome = Literal["met", "missed", "unproven", "unmeasured"]

RERUN = "Rerun what is missing, or choose what to do with it (--unscored)."
_SLIVER = 0.1
"""A run with under this share of an eval, and under `ENOUGH_ITEMS`, hardly took it."""
_ROUNDING = 1e-9
"""A value that equals its threshold on paper may miss it by this share."""
_FAR_ABOVE_ONE = 10
"""Out of 100. Under a baseline surely above this, a floor below 1 was meant as a share."""
_NO_SCALE = Scale(None)
_STATISTICS = {"mean": None, "median": "median", "p95": "95th percentile"}
_AS_TYPED, _CLOSE_CALL = 10, 6
"""Significant digits: of a threshold, and of a number that would round to its threshold."""


@dataclass(frozen=True, kw_only=True)
class Line:
    """One line of the checklist. Its numbers are in `scale`'s units, and on one axis.

    A change is candidate minus baseline, so a tolerated fall of 0.06 has a threshold of −0.06.
    """

    subject: str
    """What is measured: "Refund policy", "latency (95th percentile)"."""
    rule: str
    """The bar in words: "at least 85%", "loses at most 2 points"."""
    outcome: Outcome
    reason: str = ""
    """Unless it is met, a sentence that says why."""
    remedy: str = ""
    """For the command: it may name flags."""
    value: float | None = None
    interval: Interval | None = None
    """An end is infinite where too few attempts bound a percentile."""
    threshold: float | None = None
    sign: int = 1
    """1 where values above the threshold clear it, and −1 where those below do."""
    scale: Scale = _NO_SCALE
    is_change: bool = False
    items_to_settle: int | None = None
    """For an unproven line, roughly how many items in all would prove it at this value."""
    criterion: Criterion | None = None
    """None for `--require` and `--limit`."""
    metric: str | None = None
    """The one metric that it measures, as settings name it."""
    rows: tuple[RowKey, ...] = ()
    """The rows that it measures in full."""
    excused: tuple[RowKey, ...] = ()
    """Those of them that its tolerated loss judges in place of the plain rule."""

    @property
    def name(self) -> str:
        """The team's name for it, or else its subject."""
        return (self.criterion and self.criterion.name) or self.subject

    @property
    def label(self) -> str:
        """How a sentence calls it. A name such as "Refunds are right" must not read as a claim."""
        return self.subject if self.name == self.subject else f"The criterion “{self.name}”"

    def written(self, number: float) -> str:
        """Its value, its threshold or an end of its interval, with the unit."""
        write = Scale.change if self.is_change else Scale.score
        text = write(self.scale, number)
        if self.threshold in (None, number) or text != write(self.scale, self.threshold or 0):
            return text
        return write(replace(self.scale, digits=_CLOSE_CALL), number)

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "rule": self.rule,
            "outcome": self.outcome,
            "value": self.value,
            "interval": interval_json(self.interval),
            "threshold": self.threshold,
            "items_to_settle": self.items_to_settle,
            "reason": self.reason or None,
            "edited": bool(self.criterion and self.criterion.edited),
        }


def checklist(
    comparison: Comparison, policy: Policy, tasks: Mapping[str, str] | None = None
) -> tuple[Line, ...]:
    """A line for each criterion in order, and then for the requirement and each limit.

    `tasks` are the user's own names for tasks. Raises `InputError` for a criterion that could mean
    several numbers, or whose threshold is off its metric's scale.
    """
    measures: dict[tuple[object, ...], Measure] = {}
    lines = []
    for position, criterion in enumerate(policy.criteria):
        subject = subject_of(criterion, tasks or {}, is_overall=len(comparison.rows) > 1)
        try:
            if criterion.measure not in measures:
                measures[criterion.measure] = Measure.of(criterion, comparison.alignment)
            measure = measures[criterion.measure]
            line = _check(criterion, subject, measure, comparison)
            lines.append(replace(line, excused=_excused(line, measure, comparison)))
        except UnmeasuredError as absent:
            lines.append(_unmeasured(criterion, subject, str(absent)))
        except InputError as error:
            raise InputError(f"{policy.place_of(position)}: {error}") from error
    return (*lines, *_requirement(comparison, policy), *_limits(comparison, policy))


def without_baseline(lines: Sequence[Line]) -> list[Line]:
    """The checklist of a run that was set beside itself, in which no change is measured."""
    return [
        replace(
            line,
            outcome="unmeasured",
            value=None,
            interval=None,
            items_to_settle=None,
            reason=f"{line.label}: not measured. No run is the baseline.",
            remedy="Name one (--baseline).",
        )
        if line.is_change
        else line
        for line in lines
    ]


def _unmeasured(criterion: Criterion, subject: str, why: str) -> Line:
    """The line of a criterion that these runs cannot answer."""
    line = Line(
        subject=subject,
        rule=rule_of(criterion, _NO_SCALE),
        outcome="unmeasured",
        is_change=criterion.is_on_change,
        criterion=criterion,
    )
    return replace(line, reason=f"{line.label}: not measured. {why}")


def tolerated_rows(lines: Sequence[Line]) -> tuple[set[RowKey], set[RowKey]]:
    """The rows that a tolerated loss judges in place of the plain rule; and all that one covers."""
    covered = {key for line in lines if _tolerates_loss(line) for key in line.rows}
    return {key for line in lines for key in line.excused}, covered


def _tolerates_loss(line: Line) -> bool:
    rule = line.criterion and (line.criterion.bound, line.criterion.statistic)
    return rule == ("loses_at_most", "mean")


def _excused(line: Line, measure: Measure, comparison: Comparison) -> tuple[RowKey, ...]:
    """A loss tolerated in a metric excuses each task that stays within it, so no mean hides one.

    One tolerated in the overall row excuses no task.
    """
    if not (line.criterion and line.rows and _tolerates_loss(line)) or measure.is_overall:
        return ()
    if len(line.rows) == 1:
        return line.rows
    by_value = replace(line.criterion, proof=False)
    tasks = {row.key: replace(measure, rows=[row]) for row in measure.rows if not row.is_empty}
    lines = {key: _check(by_value, line.subject, task, comparison) for key, task in tasks.items()}
    return tuple(key for key in lines if lines[key].outcome == "met")


def is_sliver(items: int, of_items: int) -> bool:
    """Whether these are so few of an eval's items that no loss could have been confirmed."""
    return items < min(ENOUGH_ITEMS, _SLIVER * of_items)


def _check(criterion: Criterion, subject: str, measure: Measure, comparison: Comparison) -> Line:
    """Judge a measure, and hold back an outcome that its gaps or a guess could change."""
    policy = measure.settings.unscored
    if policy == "worst":
        measure = next(iter(measure.with_gaps_filled), measure)
    if measure.is_empty:
        raise UnmeasuredError("A run has no scores for it.")
    _check_threshold(criterion, measure)
    line = _judge(criterion, subject, measure)

    if line.outcome == "unproven":
        return line

    def is_changed_by(other: Measure) -> bool:
        return _judge(criterion, subject, other).outcome != line.outcome

    if policy is None and any(map(is_changed_by, measure.with_gaps_filled)):
        reason = f"{line.label}: the outcome depends on unscored or missing items."
        return replace(line, outcome="unmeasured", reason=reason, remedy=RERUN)
    metrics = {row.metric for row in measure.rows}
    guesses = {
        guess.subject: guess
        for guess in comparison.assumptions
        if guess.code == "direction" and guess.subject in metrics
    }
    # An unfamiliar column may be no score at all, and then only dilutes the overall row.
    familiar = [row for row in measure.rows if row.metric not in guesses]
    for name, guess in guesses.items():
        if is_changed_by(measure.with_reversed(name)) or (
            familiar and is_changed_by(replace(measure, rows=familiar))
        ):
            reason = f"{line.label}: the outcome depends on whether a higher “{name}” is better."
            return replace(line, outcome="unmeasured", reason=reason, remedy=guess.remedy)
    return line


def _check_threshold(criterion: Criterion, measure: Measure) -> None:
    """Refuse a threshold that every run would meet, or none could, for being off the scale."""
    scale = measure.scale
    if scale.bounds is None or scale.span is None or criterion.is_relative:
        return
    is_share = criterion.bound == "at_least" and 0 < criterion.amount < 1
    if is_share and scale.bounds == PERCENT and measure.baseline.end(-1) > _FAR_ABOVE_ONE:
        raise InputError(
            f"at_least is {criterion.amount:g}, but this score runs from 0 to 100. A threshold is"
            f" in the metric’s own units: write {100 * criterion.amount:g}."
        )
    low, high = (0, scale.span) if criterion.is_on_change else scale.bounds
    if not low <= criterion.amount <= high:
        is_percent = scale.bounds == UNIT and 0 < criterion.amount <= 100
        remedy = f"write {criterion.amount / 100:g}" if is_percent else "give one within it"
        raise InputError(
            f"{criterion.bound} is {criterion.amount:g}, which is off the {scale.range} scale of"
            f" this score. A threshold is in the metric’s own units: {remedy}."
        )


def _judge(criterion: Criterion, subject: str, measure: Measure) -> Line:
    """Set a measure's value and interval against the criterion's threshold."""
    sign, threshold, estimate = _terms(criterion, measure)
    slack = _ROUNDING * max(abs(threshold), abs(estimate.value))

    def clears(number: float) -> bool:
        return sign * (number - threshold) >= -slack

    if criterion.proof and clears(estimate.end(-sign)):
        exact = measure.with_exact_end(estimate, -sign, of_change=criterion.is_on_change)
        # Otherwise the interval stays the one that the rest of the review shows.
        estimate = estimate if clears(exact.end(-sign)) else exact
    outcome: Outcome = "missed"
    if clears(estimate.value):
        outcome = "met" if clears(estimate.end(-sign)) or not criterion.proof else "unproven"
    line = Line(
        subject=subject,
        rule=rule_of(criterion, measure.scale),
        outcome=outcome,
        value=estimate.value,
        interval=estimate.interval,
        threshold=threshold,
        sign=sign,
        scale=measure.scale,
        is_change=criterion.is_on_change,
        criterion=criterion,
        metric=None if measure.is_overall else measure.rows[0].asked_as,
        rows=() if criterion.where else tuple(row.key for row in measure.rows),
    )
    result = line.written(estimate.value)
    if line.is_change:
        result = f"a change of {result}{' points' if line.scale.bounds in (UNIT, PERCENT) else ''}"
    if outcome == "missed":
        return replace(line, reason=f"{line.label}: {result} misses the bar ({line.rule}).")
    if outcome == "unproven":
        needed = _items_to_settle(line, measure, estimate)
        more = f" About {needed:,} would, at this score." if needed else ""
        reason = (
            f"{line.label}: {result} clears the bar ({line.rule}), but"
            f" {counted(measure.items, 'item')} cannot rule out chance.{more}"
        )
        return replace(line, reason=reason, items_to_settle=needed)
    return line


def _terms(criterion: Criterion, measure: Measure) -> tuple[int, float, Estimate]:
    """The side of the threshold that is good enough, the threshold, and what is set against it."""
    if not criterion.is_on_change:
        return 1 if criterion.bound == "at_least" else -1, criterion.amount, measure.candidate
    sign = measure.scale.sign
    change = criterion.amount * (sign if criterion.bound == "gains_at_least" else -sign)
    if criterion.is_relative:
        return sign, change * abs(measure.baseline.value), measure.change_beyond(change)
    return sign, change, measure.change


def _items_to_settle(line: Line, measure: Measure, estimate: Estimate) -> int | None:
    """How many items in all would prove a line, if its value held. None if no number would."""
    assert line.threshold is not None
    threshold, sign, confidence = line.threshold, line.sign, measure.settings.confidence
    room = sign * (estimate.value - threshold)
    reach = sign * (estimate.value - estimate.end(-sign))
    if room <= _ROUNDING * max(abs(threshold), reach if math.isfinite(reach) else 0):
        return None
    if not line.is_change and (measure.is_pass_rate or measure.statistic != "mean"):
        # Both are a rate that must be shown to exceed another.
        rate, bar = (estimate.value, threshold) if sign > 0 else (1 - estimate.value, 1 - threshold)
        if level := QUANTILES.get(measure.statistic):
            rate = measure.share_within(*sorted([threshold, sign * math.inf]))
            bar = 1 - level if sign > 0 else level
        if rate <= bar:
            return None
        needed: float = least_count(
            lambda count: bool(
                (rates := wilson_ci(rate * count, count, confidence)) and rates.low >= bar
            )
        )
    elif math.isfinite(reach):
        needed = measure.items * (reach / room) ** 2
    else:
        return None
    return rounded_count(max(needed, FEWEST_ITEMS), measure.items)


def subject_of(criterion: Criterion, tasks: Mapping[str, str], *, is_overall: bool) -> str:
    """Name what a criterion measures. `tasks` are the user's own names for tasks."""
    task = (
        criterion.task
        and criterion.task != DEFAULT_TASK
        and tasks.get(criterion.task, criterion.task)
    )
    metric = criterion.metric and resource_name(criterion.metric)
    subject = task or metric or ("Overall score" if is_overall else "Score")
    if details := [*filter(None, [metric if task else None, _STATISTICS[criterion.statistic]])]:
        subject += f" ({', '.join(details)})"
    return subject + (f" where {filter_words(criterion.where)}" if criterion.where else "")


def rule_of(criterion: Criterion, scale: Scale) -> str:
    """Write a criterion's bar, with its threshold unrounded: "loses at most 2 points"."""
    scale = replace(scale, digits=_AS_TYPED)
    amount = (scale.amount if criterion.is_on_change else scale.score)(criterion.amount)
    if criterion.is_relative:
        amount = f"{100 * criterion.amount:g}% of the baseline"
    return f"{verb_of(criterion.bound, scale)} {amount}{'' if criterion.proof else ', by value'}"


def verb_of(bound: Bound, scale: Scale) -> str:
    """Write a kind of bar. Where lower is better, a loss is a rise."""
    words = bound.replace("_", " ")
    if scale.higher_is_better:
        return words
    return words.replace("gains", "falls by").replace("loses", "rises by")


def _requirement(comparison: Comparison, policy: Policy) -> Iterator[Line]:
    """Positive evidence of a gain, or against a loss, where the policy asks for it."""
    require, primary = policy.require, comparison.primary
    if require is None:
        return
    if primary is None:
        raise InputError(
            "A requirement is judged on the overall row or the only row, and this comparison has "
            "several rows but no overall one. Choose one metric, or give the metrics bounds."
        )
    size, is_gain = primary.scale.amount(primary.margin), require == "better"
    is_clear = is_gain or primary.meets("better")
    line = Line(
        subject="Overall score" if comparison.overall else "Score",
        rule=f"is shown to be {'better by more than' if is_gain else 'no worse than by'} {size}",
        outcome="met",
        value=primary.difference,
        interval=primary.interval if is_clear else primary.evidence.cautious,
        threshold=primary.scale.sign * (primary.margin if is_gain else -primary.margin),
        sign=primary.scale.sign,
        scale=primary.scale,
        is_change=True,
    )
    checks = comparison.checks.all
    if any(check.assumption.decisive and require in check.requirements for check in checks):
        reason = "Whether the requirement is met depends on a question about the data."
        yield replace(line, outcome="unmeasured", reason=reason)
    elif not primary.meets(require):
        aim = "show a gain" if is_gain else "rule out a loss"
        reason = f"The evidence does not {aim} of more than {size}, as required."
        yield replace(line, outcome="missed", reason=reason)
    elif comparison.settings.unscored is None and not primary.meets(require, at_worst=True):
        reason = "The requirement is met only if unscored and missing items are left out."
        yield replace(line, outcome="unmeasured", reason=reason, remedy=RERUN)
    else:
        yield line


def _limits(comparison: Comparison, policy: Policy) -> Iterator[Line]:
    """A limit is missed only where its resource is confirmed to have risen past it."""
    metrics = (metric for run in comparison.runs for metric in run.metrics.values())
    measured = {metric.name for metric in metrics if metric.resource}
    for asked, share in policy.limits.items():
        names = {name for name in measured if asked.casefold() == resource_name(name).casefold()}
        names = {asked} & measured or names
        if not names:
            known = f"Choose from {listed(sorted(measured))}." if measured else "Leave it out."
            raise InputError(f"Neither run measured “{asked}” as a time or a cost. {known}")
        rule = f"is not confirmed to rise by over {100 * share:g}%"
        compared = [resource for resource in comparison.resources if resource.metric in names]
        yield from (_limit(comparison, resource, share, rule) for resource in compared)
        if not compared:
            reason = f"The limit on {asked} cannot be checked, since a run did not measure it."
            yield Line(subject=asked, rule=rule, outcome="unmeasured", reason=reason)


def _limit(comparison: Comparison, resource: Resource, share: float, rule: str) -> Line:
    scores = next(row for row in comparison.alignment.resources if row.metric == resource.metric)
    line = Line(
        subject=resource_name(resource.metric),
        rule=rule,
        outcome="met",
        value=resource.difference,
        interval=resource.interval,
        threshold=share * abs(resource.baseline.mean),
        sign=-1,
        scale=resource.scale,
        metric=resource.metric,
        is_change=True,
    )
    if rises_beyond(scores, share, comparison.settings):
        rise = percentage(resource.relative) if resource.relative else "from nothing"
        reason = f"The {line.subject} rose {rise}, past the limit of {100 * share:g}%."
        return replace(line, outcome="missed", reason=reason)
    if is_sliver(resource.items, len(scores.items)):
        items = counted(resource.items, "item")
        reason = f"The limit on {line.subject} cannot be checked on the {items} that measured it."
        return replace(line, outcome="unmeasured", reason=reason)
    return line
