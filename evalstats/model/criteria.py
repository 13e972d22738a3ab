"""Release criteria: the bar that a team says once, and that every gate checks.

The names of these fields are keys in users' criteria files and saved reviews. Rename none.
"""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, get_args

from evalstats.errors import InputError
from evalstats.model.notes import listed

Requirement = Literal["better", "no-worse"]
Statistic = Literal["mean", "median", "p95"]
Bound = Literal["at_least", "at_most", "loses_at_most", "gains_at_least"]

_VOLUME = re.compile(
    r"(\d{1,3}(?:[,. ]\d{3}){1,4}|\d{1,15})(?: +(?!\d|(?i:k|m|thousand|[mb]illion)\b)(.+))?"
)
"""No "10k" or "2 million", which would pass for 10 or 2."""
_PERCENTAGE = re.compile(r"\+?(\d+(\.\d*)?|\.\d+) ?%")
_LARGEST_AMOUNT, _LARGEST_SHARE = 1e60, 1e6
"""Of a bound in a metric's units, and as a share of the baseline. Scores are multiplied by that."""


@dataclass(frozen=True, kw_only=True)
class Criterion:
    """One bound on the candidate's score, or on its change from the baseline.

    `task`, `metric` and `where` say what is measured. With neither of the first two, that is the
    only row, or else the overall row as a share from 0 to 1. Exactly one bound is given, in the
    metric's own units. A bound on the change may be a percentage of the baseline, as in "20%".

    Examples:
        >>> Criterion(metric="cost", loses_at_most="20%").amount
        0.2
    """

    name: str = ""
    task: str | None = None
    metric: str | None = None
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each column, the values of which an item must have one."""
    statistic: Statistic = "mean"
    at_least: float | None = None
    at_most: float | None = None
    loses_at_most: float | str | None = None
    gains_at_least: float | str | None = None
    proof: bool = True
    """Whether the whole interval must clear the bound, and not only the value."""
    edited: bool = False
    """Whether it was written or changed after these runs' results were shown."""

    def __post_init__(self) -> None:
        for complaint in self._complaints():
            raise InputError(complaint)

    @property
    def bound(self) -> Bound:
        """Which of the four bounds it has."""
        return self._bounds[0]

    @property
    def is_on_change(self) -> bool:
        return self.bound in ("loses_at_most", "gains_at_least")

    @property
    def is_relative(self) -> bool:
        """Whether `amount` is a share of the baseline."""
        return isinstance(getattr(self, self.bound), str)

    @property
    def amount(self) -> float:
        """The bound's number, with a percentage as a share."""
        given = getattr(self, self.bound)
        return float(given.removesuffix("%")) / 100 if isinstance(given, str) else float(given)

    @property
    def measure(self) -> tuple[object, ...]:
        """Equal for two criteria that are about the same number."""
        where = frozenset((column, frozenset(values)) for column, values in self.where.items())
        return self.task, self.metric, where, self.statistic

    def with_bound(self, bound: Bound, amount: float | str) -> Self:
        """With this bound in place of the one that it has."""
        bounds: dict[str, Any] = dict.fromkeys(get_args(Bound)) | {bound: amount}
        return replace(self, **bounds)

    @property
    def _bounds(self) -> list[Bound]:
        return [bound for bound in get_args(Bound) if getattr(self, bound) is not None]

    def _complaints(self) -> Iterator[str]:
        if not self._bounds:
            yield f"It sets no bar. Give it one of {', '.join(get_args(Bound))}."
        if len(self._bounds) > 1:
            yield f"It has {listed([*self._bounds])}. Make a criterion of each."
        given = getattr(self, self.bound)
        if isinstance(given, str) and not self.is_on_change:
            yield f"{self.bound} is “{given}”. Give a number in the metric’s units: 0.85 for 85%."
        if isinstance(given, str) and not _PERCENTAGE.fullmatch(given):
            yield f'{self.bound} is “{given}”. Give a number, or a percentage such as "20%".'
        if isinstance(given, bool) or not math.isfinite(self.amount):
            yield f"{self.bound} is {given}. Give a finite number."
        if abs(self.amount) > (_LARGEST_SHARE if self.is_relative else _LARGEST_AMOUNT):
            yield f"{self.bound} is too large to compute with. Give a smaller number."
        if self.is_on_change and self.amount < 0:
            yield f"{self.bound} is {given}. Give the size of the change, without a sign."
        if self.statistic not in get_args(Statistic):
            yield f"Its statistic is “{self.statistic}”. Choose mean, median or p95."
        if empty := [column for column, values in self.where.items() if not values]:
            yield f"It gives no value for “{empty[0]}”. Give one, or leave the column out."


@dataclass(frozen=True)
class Policy:
    """What a gate asks for beyond the absence of a regression."""

    require: Requirement | None = None
    strict: bool = False
    """Whether an open assumption that matters leaves the gate undecided."""
    limits: Mapping[str, float] = field(default_factory=dict)
    """For a resource, the share of the baseline's mean by which it may rise."""
    criteria: tuple[Criterion, ...] = ()
    name: str = ""
    """What the team calls this set of criteria."""
    volume: str = ""
    """How many items the product meets in a while, as in "10,000 tickets a week"."""
    file: str = ""
    """The name of the file that they were read from."""
    sha256: str = ""
    """That file's checksum, while it still describes them."""
    removed: tuple[str, ...] = ()
    """Each rule that was changed or removed after these runs' results were shown, as it was."""

    def __post_init__(self) -> None:
        if self.require not in (None, *get_args(Requirement)):
            raise InputError(f"Cannot require {self.require!r}. Choose better or no-worse.")
        if self.volume and not (self.parsed_volume or (0,))[0]:
            raise InputError(
                f"The volume is “{self.volume}”. Begin it with a whole number, as in “10,000"
                " tickets a week”."
            )
        for name, share in self.limits.items():
            if not 0 <= share <= _LARGEST_SHARE:
                raise InputError(f"The limit on {name} must be a rise such as 20%, or 0%.")
        by_amount = sorted(enumerate(self.criteria), key=lambda pair: pair[1].amount)
        highest = {rule.measure: (n, rule) for n, rule in by_amount if rule.bound == "at_least"}
        for second, ceiling in enumerate(self.criteria):
            first, floor = highest.get(ceiling.measure, (second, ceiling))
            if ceiling.bound == "at_most" and floor.amount > ceiling.amount:
                raise InputError(
                    f"{self.place_of(first)} asks for at least {floor.amount:g}, and criterion"
                    f" {second + 1} for at most {ceiling.amount:g}. Change or remove one."
                )

    @property
    def parsed_volume(self) -> tuple[int, str] | None:
        """The volume's number and its name: (10000, "tickets a week")."""
        if match := _VOLUME.fullmatch(self.volume.strip()):
            return int(re.sub(r"\D", "", match[1])), match[2] or ""
        return None

    @property
    def asks_for_more(self) -> bool:
        """Whether it asks for anything that a plain gate does not."""
        return bool(self.criteria or self.require or self.limits or self.strict)

    def for_new_results(self) -> Self:
        """Without the marks of edits, which all came before results that are yet to be shown."""
        criteria = tuple(replace(criterion, edited=False) for criterion in self.criteria)
        return replace(self, criteria=criteria, removed=())

    def place_of(self, position: int) -> str:
        """How an error names a criterion: "release.toml, criterion 2 (“Fast enough”)"."""
        lead = f"{self.file}, criterion" if self.file else "Criterion"
        name = self.criteria[position].name
        return f"{lead} {position + 1}" + (f" (“{name}”)" if name else "")
