"""The options for how to decide. A new one is a field here, and the code that reads it."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, permutations
from typing import TYPE_CHECKING, Any, Literal, Self

from evalstats.errors import InputError
from evalstats.model.notes import fitting
from evalstats.model.options import (
    ANALYSES,
    Flag,
    Subject,
    design_of,
    entries,
    option,
    split_number,
    split_pair,
)
from evalstats.model.vocabulary.computed import COMPUTABLE, is_computable
from evalstats.stats.constants import RESAMPLES, SEED, BootstrapMethod, Multiplicity

if TYPE_CHECKING:
    from evalstats.model.run import Run

Weighting = Literal["tasks", "items"]
UnscoredPolicy = Literal["exclude", "worst"]
_Rename = Callable[[str], str | None]

_SCORING = (*ANALYSES, "audit")
"""The commands that need to know which items count, and what a good score is."""
EVERY_METRIC = "*"
MOST_RESAMPLES = 200_000
_OPPOSITES = (("lower_is_better", "higher_is_better"), ("added_metrics", "ignored"))


def _parse_margin(text: str) -> tuple[str, float]:
    return split_number(text if "=" in text else f"{EVERY_METRIC}={text}")


def _collect_margins(pairs: list[tuple[str, float]]) -> float | dict[str, float]:
    margins = dict(pairs)
    return margins[EVERY_METRIC] if set(margins) == {EVERY_METRIC} else margins


def _parse_bounds(text: str) -> tuple[str, tuple[float, float] | None]:
    metric, ends = split_pair(text, str.lower)
    if ends == "none":
        return metric, None
    low, high = ends.split(":")
    return metric, (float(low), float(high))


def _values_by_name(pairs: list[tuple[str, str]]) -> dict[str, list[str]]:
    return {name: [value for key, value in pairs if key == name] for name, _ in pairs}


def _names_by_value(pairs: list[tuple[str, str]]) -> dict[str, str]:
    return {value: name for name, value in pairs}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The choices that a comparison, a ranking or a history depends on.

    Each keyword is one of the fields below, whose declaration says what it does. `margin` and
    `bounds` are keyed by a metric's name, or by "task/metric" for one row.

    Raises:
        InputError: If a value is out of range, or two contradict each other.

    Examples:
        >>> settings = Settings(confidence=0.9, margin={"accuracy": 0.02}, must_pass="safety")
        >>> settings.alpha, settings.must_pass
        (0.1, ('safety',))
    """

    confidence: float = option(
        0.95,
        "Confidence",
        "How sure a verdict must be. Higher means fewer false alarms, and more “unclear”.",
        "--confidence X",
        lasts="always",
    )
    correction: Multiplicity = option(
        "holm",
        "Correction for many rows",
        "With many rows, one may look changed by luck. Holm’s correction allows for that;"
        " Bonferroni’s is a little stricter.",
        "--correction",
        lasts="always",
        words={"holm": "Holm", "bonferroni": "Bonferroni", "none": "None"},
        widget=True,
    )
    margin: float | Mapping[str, float] | None = option(
        None,
        "Smallest change that matters",
        "The smallest change that matters, in the metric's units. By default 1% of its range.",
        Flag("--margin [METRIC=]X", _parse_margin, _collect_margins, "a number or METRIC=NUMBER"),
        names="rows",
        words={None: "1% of the score’s range"},
        dropped="the margin for {}",
    )
    metrics: Sequence[str] = option(
        (),
        "Metrics",
        "A metric to decide on. By default, those that the files suggest.",
        "--metric NAME",
        commands=_SCORING,
        names="metrics",
        design=True,
        dropped="deciding on {}",
    )
    primary: Sequence[str] = option(
        (),
        "Main scores",
        "A metric that leads the verdict and makes the overall row. The others then only guard"
        " against a loss.",
        "--primary NAME",
        commands=_SCORING,
        names="metrics",
        design=True,
        dropped="{} as the main score",
    )
    added_metrics: Sequence[str] = option(
        (),
        "Also counted",
        "A metric to decide on as well as the usual ones.",
        "--add-metric NAME",
        names="metrics",
        design=True,
        dropped="counting {}",
    )
    ignored: Sequence[str] = option(
        (),
        "Columns ignored",
        "A column that is no metric, flag of failure or setting, whatever it looks like.",
        "--ignore COLUMN",
        commands=(*_SCORING, "summary"),
        names="columns",
        design=True,
        dropped="ignoring {}",
    )
    unscored_when: Mapping[str, Sequence[str]] = option(
        {},
        "Unscored when",
        "What marks a failure to score: a graded metric's own code, the value of a yes/no column,"
        " or how a status or a message begins.",
        Flag("--unscored-when COLUMN=VALUE", split_pair, _values_by_name),
        commands=(*_SCORING, "summary"),
        names="columns",
        design=True,
        dropped="the marks of failure in {}",
    )
    compute: Sequence[str] = option(
        (),
        "Computed metrics",
        f"Work out a metric from outputs or repeats, and decide on it too: {COMPUTABLE}.",
        "--compute NAME",
        commands=(*_SCORING, "summary"),
        design=True,
        dropped="working out {}",
    )
    lower_is_better: Sequence[str] = option(
        (),
        "Lower is better",
        "A metric that should fall.",
        "--lower-is-better NAME",
        commands=_SCORING,
        names="metrics",
        design=True,
        dropped="“Lower is better” for {}",
    )
    higher_is_better: Sequence[str] = option(
        (),
        "Higher is better",
        "A metric that should rise.",
        "--higher-is-better NAME",
        commands=_SCORING,
        names="metrics",
        design=True,
        dropped="“Higher is better” for {}",
    )
    bounds: Mapping[str, tuple[float, float] | None] = option(
        {},
        "Score ranges",
        "A metric's lowest and highest possible score, or none if it has no bounds.",
        Flag("--bounds METRIC=LOW:HIGH", _parse_bounds, form="METRIC=LOW:HIGH or METRIC=none"),
        commands=_SCORING,
        names="rows",
        design=True,
        dropped="the range of {}",
    )
    weights: Weighting | Mapping[str, float] = option(
        "tasks",
        "Overall weights",
        "What counts equally in the overall row.",
        "--weights",
        Flag("--weight TASK=NUMBER", split_number, help="A task's own weight; the others have 1."),
        lasts="fit",
        names="tasks",
        design=True,
        words={"tasks": "each task counts equally", "items": "each item counts equally"},
        dropped="the weighting of {}",
    )
    unscored: UnscoredPolicy | None = option(
        None,
        "Unscored items",
        "What to do with unscored and missing items. By default they are left out, and a verdict"
        " that depends on that is withheld.",
        "--unscored",
        lasts="pair",
        design=True,
        words={
            None: "left out, unless a verdict depends on that",
            "exclude": "left out",
            "worst": "counted at the worst score",
        },
        dropped="what to do with unscored items",
    )
    must_pass: Sequence[str] = option(
        (),
        "Must-pass tasks",
        "One item that gets worse in such a task blocks the release, significant or not.",
        "--must-pass TASK",
        lasts="fit",
        names="tasks",
        dropped="must-pass for {}",
    )
    cluster: str | None = option(
        None,
        "Related items",
        "Items with one value in this column are related, and count as one piece of evidence.",
        "--cluster COLUMN",
        names="columns",
        design=True,
        dropped="taking items of one {} as related",
    )
    pool: bool = option(
        False,
        "Days pooled",
        "Average one model's results from different days as repeats.",
        "--pool",
        dropped="pooling the results of different days",
    )
    where: Mapping[str, Sequence[str]] = option(
        {},
        "Filter",
        "Explore only the items with this value. Values of one column are alternatives.",
        Flag("--where COLUMN=VALUE", split_pair, _values_by_name),
        commands=_SCORING,
        lasts="pair",
        design=True,
        dropped="the filter on {}",
    )
    by: str | None = option(
        None,
        "Group by",
        "Explore by a column. Its values become the rows, and the decision stays with the tasks.",
        "--by COLUMN",
        commands=("compare",),
        lasts="fit",
        dropped="grouping by {}",
    )
    task_names: Mapping[str, str] = option(  # The baseline's name, by the candidate's.
        {},
        "Tasks matched by hand",
        "Two names for one task.",
        Flag("--same-task BASELINE=CANDIDATE", split_pair, _names_by_value),
        commands=_SCORING,
        lasts="fit",
        dropped="the match for the task {}",
    )
    metric_names: Mapping[str, str] = option(
        {},
        "Metrics matched by hand",
        "Two names for one metric.",
        Flag("--same-metric BASELINE=CANDIDATE", split_pair, _names_by_value),
        commands=_SCORING,
        dropped="the match for the metric {}",
    )
    design_fixed: bool | None = option(  # None takes it that they were, while none is edited.
        None,
        "Design fixed beforehand",
        "Confirm that weights, metrics and exclusions were chosen before any result was seen.",
        "--design-fixed",
        commands=("compare",),
        lasts="pair",
        words={False: "no"},
        dropped="your word that the design was chosen beforehand",
    )
    bootstrap: BootstrapMethod = option(
        "percentile",
        "Bootstrap",
        "The bootstrap's method. BCa adjusts for skewed scores. No verdict depends on it.",
        "--bootstrap",
        unused_by=("rank", "history"),
        lasts="always",
        words={"percentile": "percentile bootstrap", "bca": "BCa bootstrap"},
        widget=True,
    )
    resamples: int = option(
        RESAMPLES,
        "Resamples",
        "The bootstrap's size.",
        "--resamples N",
        unused_by=("rank", "history"),
        lasts="always",
        limits=(100, MOST_RESAMPLES),
        widget=True,
    )
    seed: int = option(
        SEED,
        "Seed",
        "The seed of the random draws, so that the same files give the same numbers.",
        "--seed N",
        lasts="always",
        limits=(0, math.inf),
        widget=True,
    )

    def __post_init__(self) -> None:
        lists = [name for name, declared, _ in entries(self) if declared.type == Sequence[str]]
        vars(self).update(
            {name: _as_strings(getattr(self, name)) for name in lists},
            unscored_when={name: _as_strings(marks) for name, marks in self.unscored_when.items()},
            where={name: _as_strings(values) for name, values in self.where.items()},
            bounds={key: ends if ends is None else (*ends,) for key, ends in self.bounds.items()},
        )
        for complaint in chain(self._undeclared_values(), self._unusable_values()):
            raise InputError(complaint)

    @property
    def alpha(self) -> float:
        """The significance level: the accepted chance of a false alarm."""
        return round(1 - self.confidence, 15)

    @property
    def margins(self) -> Mapping[str, float]:
        """`margin` as a mapping, in which a bare number is keyed by `EVERY_METRIC`."""
        if isinstance(self.margin, Mapping):
            return self.margin
        return {} if self.margin is None else {EVERY_METRIC: self.margin}

    @property
    def has_fixed_design(self) -> bool:
        """Whether the design was chosen before any result was seen, as Hoeffding's bound needs."""
        if self.design_fixed is None:
            return design_of(self) == design_of(Settings())
        return self.design_fixed

    @property
    def named_metrics(self) -> set[str]:
        """The metrics that the user has said to decide on."""
        return {*self.metrics, *self.added_metrics, *self.primary}

    @property
    def scope(self) -> str:
        """The filter in words, as in "tier is Enterprise"; blank without one."""
        return filter_words(self.where)

    def scoped(self, headline: str) -> str:
        """Prefix a headline with the filter, if there is one: "Only where tier is Pro — …"."""
        if not self.where:
            return headline
        return fitting(f"Only where {self.scope} — {headline}", f"Filtered — {headline}")

    def is_primary(self, metric: str) -> bool:
        """Whether a metric leads the verdict, as all do when none is named."""
        return not self.primary or metric in self.primary

    def alpha_among(self, rows: int) -> float:
        """The Bonferroni-corrected significance level for one of this many rows."""
        return self.alpha / (1 if self.correction == "none" else max(1, rows))

    def renamed(self, tasks: Mapping[str, str], metrics: Mapping[str, str]) -> Self:
        """Rename tasks and metrics in every option, and drop choices about unlisted ones.

        Those that may be about any column are kept.
        """
        computed = filter(is_computable, (*self.compute, *self.named_metrics, *self.margins))
        metrics = {**{name: name for name in computed}, **metrics}

        def row(old: str) -> str | None:
            prefixes = (old.removesuffix(f"/{metric}") for metric in metrics)
            task = next((prefix for prefix in prefixes if prefix != old and prefix in tasks), None)
            if old in metrics or task is None:
                return old if old == EVERY_METRIC else metrics.get(old)
            return f"{tasks[task]}/{metrics[old[len(task) + 1 :]]}"

        return self._with_names(
            {
                "tasks": tasks.get,
                "metrics": metrics.get,
                "rows": row,
                "columns": lambda old: metrics.get(old, old),
            }
        )

    def fitted_to(self, *runs: "Run") -> Self:
        """Drop the choices about tasks and columns that none of these runs has."""
        tasks = {task: task for run in runs for task in run.tasks}
        metrics = {name: name for run in runs for name in run.metrics}
        columns = metrics | {name: name for run in runs for name in run.records}
        return self.renamed(tasks, metrics)._with_names({"columns": columns.get})

    def with_choices(self, choices: Mapping[str, Any]) -> Self:
        """Merge in an `Answer`'s choices: JSON values, by the name of a field."""
        values = self.to_dict()
        if isinstance(choices.get("margin"), Mapping):
            values["margin"] = dict(self.margins)
        for name, new in choices.items():
            old = values[name]
            if isinstance(old, dict) and isinstance(new, Mapping):
                values[name] = {**old, **new}
            else:
                values[name] = [*dict.fromkeys([*old, *new])] if isinstance(old, list) else new
        for name, opposite in chain(*map(permutations, _OPPOSITES)):
            values[name] = [old for old in values[name] if old not in choices.get(opposite, ())]
        return type(self)(**values)

    def to_dict(self) -> dict[str, Any]:
        """The settings as JSON values; `Settings(**values)` reads them back."""
        return {name: _json_value(value) for name, _, value in entries(self)}

    def _with_names(self, renames: Mapping[Subject, _Rename]) -> Self:
        """With each name that an option holds replaced, or dropped where that gives None."""
        changes = {
            name: _with_new_names(value, renames[declared.names])
            for name, declared, value in entries(self)
            if declared.names and declared.names in renames and value not in declared.keywords
        }
        return replace(self, **changes)

    def _undeclared_values(self) -> Iterator[str]:
        """A message for each value that is not among its option's words or within its limits."""
        for name, declared, value in entries(self):
            is_keyed = declared.names and isinstance(value, Mapping)
            allowed = (*declared.keywords, declared.default)
            if declared.keywords and not (is_keyed or value in allowed):
                yield f"{name} cannot be {value!r}. Choose {' or '.join(declared.keywords)}."
            if declared.limits:
                least, most = declared.limits
                if not (isinstance(value, int) and least <= value <= most):
                    end = "up" if most == math.inf else f"to {most:,}"
                    yield f"{name} is {value}. Give a whole number from {least} {end}."

    def _unusable_values(self) -> Iterator[str]:
        """A message for each value that cannot be computed with, or that contradicts another."""
        from evalstats.model.run import LARGEST_SCORE, SMALLEST_SCORE  # It loads pandas.

        for name in self.compute:
            if not is_computable(name):
                yield f"Cannot compute {name!r}. Choose {COMPUTABLE}."
        if not 0.5 <= self.confidence < 1:
            yield (
                f"The confidence is {self.confidence}. Give a share from 0.5 to below 1, like 0.95."
            )
        weights = self.weights if isinstance(self.weights, Mapping) else {}
        sizes = [*self.margins.values(), *weights.values()]
        if not all(0 <= size < math.inf for size in sizes):
            yield "A margin or a weight is negative or not finite. Give a number, 0 or more."
        bounds = [ends for ends in self.bounds.values() if ends is not None]
        if not all(len(ends) == 2 and -math.inf < ends[0] < ends[1] < math.inf for ends in bounds):
            yield "Bounds are two finite numbers: the lowest possible score, then the highest."
        nonzero = [self.alpha, *filter(None, chain(sizes, *bounds))]
        if not all(SMALLEST_SCORE <= abs(number) <= LARGEST_SCORE for number in nonzero):
            yield (
                "A margin, weight or bound is too large or too small to compute with, or the"
                " confidence too near 1. Round it."
            )
        if in_and_out := self.named_metrics & set(self.ignored):
            yield f"{sorted(in_and_out)} cannot be both decided on and ignored."
        if both_ways := set(self.lower_is_better) & set(self.higher_is_better):
            yield f"{sorted(both_ways)} cannot be better both lower and higher."


def filter_words(where: Mapping[str, Sequence[str]]) -> str:
    """The columns and values of a filter: "tier is Enterprise or Pro and region is EU"."""
    return " and ".join(f"{column} is {' or '.join(values)}" for column, values in where.items())


def _as_strings(given: str | float | Iterable[str | float]) -> tuple[str, ...]:
    """One name or value, or several, as a tuple."""
    return tuple(map(str, [given] if isinstance(given, str | float | int) else given))


def _with_new_names(value: Any, rename: _Rename) -> Any:
    """A name, a tuple of names or a mapping by name, without those that `rename` gives None."""
    match value:
        case str():
            return rename(value)
        case tuple():
            return [new for old in value if (new := rename(old)) is not None]
        case Mapping():
            return {new: value[old] for old in value if (new := rename(old)) is not None}
    return value


def _json_value(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _json_value(part) for key, part in value.items()}
    return [*map(_json_value, value)] if isinstance(value, tuple) else value
