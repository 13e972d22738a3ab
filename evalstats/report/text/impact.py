"""A review's trade at the team's volume, as a few amounts or in one sentence."""

import math
from dataclasses import dataclass

from evalstats.analysis.evidence import Evidence
from evalstats.analysis.impact import Total
from evalstats.analysis.resources import resource_name
from evalstats.model.notes import listed
from evalstats.model.settings import filter_words
from evalstats.model.vocabulary.metrics import CURRENCIES
from evalstats.review import Review
from evalstats.review.advice import worst_row

_Part = tuple[str, str]
"""An amount, and the words that follow it."""
_MOST_METRICS = 3


@dataclass(frozen=True)
class AtVolume:
    """The change at the team's volume, in words."""

    heading: str
    parts: list[_Part]
    caveat: str = "That holds if real use is like the eval."


def impact_line(review: Review) -> str:
    """Return "At 10,000 tickets a week: about 520 more failures (160 to 870), and $2,450 saved."""
    if (volume := at_volume(review)) is None:
        return ""
    parts = [" ".join(part) for part in volume.parts]
    return f"{volume.heading}: {listed(parts, most=len(parts))}. {volume.caveat}"


def at_volume(review: Review) -> AtVolume | None:
    """Word the change in failures and in cost, if the team gave its volume."""
    if (impact := review.impact) is None or (volume := review.policy.parsed_volume) is None:
        return None
    decision, worst = review.decision, worst_row(review.decision)
    failures = {} if decision.checks.doubts else impact.failures
    largest = sorted(failures, key=lambda metric: -abs(failures[metric].difference or 0))
    largest = largest[:_MOST_METRICS]
    parts = [_failures(failures[metric], metric and f" on {metric}") for metric in largest]
    if worst and worst in impact.rows and len(impact.rows) > 1 and worst.metric not in largest:
        if worst.kind == "pass_fail":
            share = impact.rows[worst].total / (worst.difference or 1)
            in_all = " in all" if "" in failures else ""
            parts = [(amount, what + in_all) for amount, what in parts]
            losses = worst.evidence.times(-worst.scale.sign * share)
            parts.insert(0, _failures(losses, f" in {review.name_of(worst)}"))
        else:
            change = worst.scale.change(worst.difference or 0)
            parts.insert(0, (f"a change of {change}", f"in the average of {review.name_of(worst)}"))
    if not parts and (primary := decision.primary) and primary.difference is not None:
        score = "overall score, out of 100" if decision.overall else "average score"
        parts.append((f"a change of {primary.scale.change(primary.difference)}", f"in the {score}"))
    parts += [_money(total) for total in impact.resources if _is_money(total)]
    if not parts:
        return None
    count, name = volume
    weighting = decision.settings.weights
    spread = ""
    if len({row.task for row in impact.rows}) > 1:
        ways = {"tasks": "equally over the tasks", "items": "as the eval’s items are"}
        spread = f", spread {ways[weighting] if isinstance(weighting, str) else 'by your weights'}"
    where = decision.settings.where
    scope = f", if all were where {filter_words(where)}" if where else ""
    return AtVolume(f"At {count:,} {name or 'items'}{scope}{spread}", parts)


def _failures(change: Evidence, place: str = "") -> _Part:
    """Write a change in failures with its interval: "about 520 more failures (160 to 870)"."""
    count = change.difference or 0.0
    sign = 1 if count >= 0 else -1
    amount = f"about {_rough(count)} {'more' if sign > 0 else 'fewer'}"
    amount = amount if round(count) else "about as many"
    if change.interval is None:
        return amount, f"failures{place}"
    low, high = change.interval.low, change.interval.high
    if low < 0 < high:
        return amount, f"failures{place} (from {_rough(low)} fewer to {_rough(high)} more)"
    near, far = sorted([sign * low, sign * high])
    return amount, f"failures{place} ({_rough(near)} to {_rough(far)})"


def _is_money(total: Total) -> bool:
    return total.scale.unit in CURRENCIES or "cost" in total.metric.casefold()


def _money(total: Total) -> _Part:
    symbol, size = CURRENCIES.get(total.scale.unit, ""), abs(total.total)
    amount = f"{symbol}{_rough(size, 3) if size >= 10 else f'{size:.2f}'}"
    if symbol:
        return (f"{amount} more", "in cost") if total.total > 0 else (amount, "saved")
    return f"{amount} {'more' if total.total > 0 else 'less'}", f"in {resource_name(total.metric)}"


def _rough(number: float, digits: int = 2) -> str:
    """Write a size as a whole number with few significant digits, since it is an estimate."""
    size = abs(number)
    places = digits - 1 - math.floor(math.log10(size)) if size >= 1 else 0
    return f"{round(size, min(0, places)):,.0f}"
