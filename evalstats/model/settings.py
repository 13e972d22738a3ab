"""How to decide."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, permutations
from typing import Any, Literal, Self, get_args

from evalstats.errors import InputError
from evalstats.model.run import LARGEST_SCORE, SMALLEST_SCORE, Run
from evalstats.model.vocabulary.computed import COMPUTABLE, is_computable
from evalstats.stats.bootstrap import RESAMPLES, SEED, BootstrapMethod
from evalstats.stats.multiplicity import Multiplicity

Weighting = Literal["tasks", "items"]
UnscoredPolicy = Literal["exclude", "worst"]

EVERY_METRIC = "*"
MOST_RESAMPLES = 200_000
_METRIC_LISTS = ("metrics", "added_metrics", "lower_is_better", "higher_is_better")
_OPPOSITES = (("lower_is_better", "higher_is_better"), ("added_metrics", "ignored"))


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The choices that a comparison depends on.

    `margin` and `bounds` are keyed by a metric's name, or by "task/metric" for one row.
    """

    metrics: Sequence[str] = ()
    """The metrics that the verdict rests on. By default, those that the files suggest."""
    compute: Sequence[str] = ()
    """Metrics to work out from outputs or repeats, and decide on too: "bleu", "pass@5"."""
    added_metrics: Sequence[str] = ()
    """Metrics to decide on as well as those."""
    ignored: Sequence[str] = ()
    """Columns that are no metric, flag of failure or setting, whatever they look like."""
    lower_is_better: Sequence[str] = ()
    higher_is_better: Sequence[str] = ()
    bounds: Mapping[str, tuple[float, float] | None] = field(default_factory=dict)
    """The lowest and highest possible score, or None for a metric that has no bounds."""
    margin: float | Mapping[str, float] | None = None
    """The smallest change that matters, in the metric's own units. By default 1% of its range."""
    confidence: float = 0.95
    correction: Multiplicity = "holm"
    weights: Weighting | Mapping[str, float] = "tasks"
    """How tasks count in the overall row. A task that a mapping leaves out has weight 1."""
    unscored: UnscoredPolicy | None = None
    """None leaves unscored items out, but withholds any verdict that depends on doing so."""
    unscored_when: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By column, the values that mark a failure to score: a graded metric's own codes, the value of
    a yes/no column, or how a status or a message begins."""
    must_pass: Sequence[str] = ()
    """Tasks in which a single item that got worse blocks the release."""
    by: str | None = None
    """A column to explore by. Its values become the rows, and the decision stays with the tasks."""
    task_names: Mapping[str, str] = field(default_factory=dict)
    """The baseline's name for a task, by the candidate's name for it."""
    metric_names: Mapping[str, str] = field(default_factory=dict)
    """The baseline's name for a metric, by the candidate's name for it."""
    design_fixed: bool | None = None
    """Whether weights, metrics and exclusions were chosen before any result was seen, as
    Hoeffding's bound requires. None takes it that they were only while none is edited."""
    bootstrap: BootstrapMethod = "percentile"
    resamples: int = RESAMPLES
    seed: int = SEED

    def __post_init__(self) -> None:
        for name in (*_METRIC_LISTS, "compute", "ignored", "must_pass"):
            object.__setattr__(self, name, _texts(getattr(self, name)))
        marks = {column: _texts(values) for column, values in self.unscored_when.items()}
        object.__setattr__(self, "unscored_when", marks)
        bounds = {key: None if pair is None else tuple(pair) for key, pair in self.bounds.items()}
        object.__setattr__(self, "bounds", bounds)
        for holds, complaint in self._requirements():
            if not holds:
                raise InputError(complaint)

    @property
    def alpha(self) -> float:
        """The accepted chance of a false alarm."""
        return round(1 - self.confidence, 15)

    @property
    def margins(self) -> Mapping[str, float]:
        """`margin` as a mapping, in which a bare number is keyed by `EVERY_METRIC`."""
        if isinstance(self.margin, Mapping):
            return self.margin
        return {} if self.margin is None else {EVERY_METRIC: self.margin}

    @property
    def design(self) -> tuple[object, ...]:
        """The choices that decide which scores count, and for how much."""
        metrics = (getattr(self, name) for name in (*_METRIC_LISTS, "compute", "ignored"))
        return (*metrics, self.weights, self.unscored, self.unscored_when, self.bounds)

    @property
    def has_fixed_design(self) -> bool:
        if self.design_fixed is None:
            return self.design == Settings().design
        return self.design_fixed

    def alpha_among(self, rows: int) -> float:
        """The level that one p-value must reach for a verdict, whatever the other rows show."""
        return self.alpha / (1 if self.correction == "none" else rows)

    def renamed(self, tasks: Mapping[str, str], metrics: Mapping[str, str]) -> Self:
        """With each task and metric under its new name. Choices about any other are dropped.

        Those that may be about any column are kept.
        """
        computed = filter(is_computable, (*self.compute, *self.metrics, *self.margins))
        metrics = {**{name: name for name in computed}, **metrics}

        def key(old: str) -> str | None:
            splits = (old.removesuffix(f"/{metric}") for metric in metrics)
            task = next((own for own in splits if own != old and own in tasks), None)
            if old in metrics or task is None:
                return old if old == EVERY_METRIC else metrics.get(old)
            return f"{tasks[task]}/{metrics[old[len(task) + 1 :]]}"

        def keyed(values: Any, rename: Callable[[str], str | None]) -> Any:
            if not isinstance(values, Mapping):
                return values
            return {new: value for old, value in values.items() if (new := rename(old))}

        lists: dict[str, Any] = {
            name: [metrics[old] for old in getattr(self, name) if old in metrics]
            for name in _METRIC_LISTS
        }
        return replace(
            self,
            **lists,
            ignored=[metrics.get(old, old) for old in self.ignored],
            unscored_when=keyed(self.unscored_when, lambda old: metrics.get(old, old)),
            must_pass=[tasks[old] for old in self.must_pass if old in tasks],
            weights=keyed(self.weights, tasks.get),
            margin=keyed(self.margin, key),
            bounds=keyed(self.bounds, key),
        )

    def fitted_to(self, *runs: Run) -> Self:
        """Without the choices about tasks and columns that none of these runs has."""
        tasks = {task: task for run in runs for task in run.tasks}
        columns = {name for run in runs for name in (*run.metrics, *run.records)}
        return replace(
            self.renamed(tasks, {name: name for run in runs for name in run.metrics}),
            ignored=[name for name in self.ignored if name in columns],
            unscored_when={
                name: own for name, own in self.unscored_when.items() if name in columns
            },
        )

    def with_choices(self, choices: Mapping[str, Any]) -> Self:
        """With an answer's choices added: JSON values, by the name of a field."""
        values = self.to_dict()
        if "margin" in choices:
            values["margin"] = dict(self.margins)
        for name, new in choices.items():
            old = values[name]
            if isinstance(old, dict) and isinstance(new, Mapping):
                values[name] = {**old, **new}
            else:
                values[name] = [*dict.fromkeys([*old, *new])] if isinstance(old, list) else new
        for name, opposite in chain(*map(permutations, _OPPOSITES)):
            values[name] = [own for own in values[name] if own not in choices.get(opposite, ())]
        return type(self)(**values)

    def to_dict(self) -> dict[str, Any]:
        """The settings as JSON values; `Settings(**values)` reads them back."""
        return {
            "metrics": [*self.metrics],
            "compute": [*self.compute],
            "added_metrics": [*self.added_metrics],
            "ignored": [*self.ignored],
            "lower_is_better": [*self.lower_is_better],
            "higher_is_better": [*self.higher_is_better],
            "bounds": {key: pair and [*pair] for key, pair in self.bounds.items()},
            "margin": dict(self.margin) if isinstance(self.margin, Mapping) else self.margin,
            "confidence": self.confidence,
            "correction": self.correction,
            "weights": self.weights if isinstance(self.weights, str) else dict(self.weights),
            "unscored": self.unscored,
            "unscored_when": {column: [*own] for column, own in self.unscored_when.items()},
            "must_pass": [*self.must_pass],
            "by": self.by,
            "task_names": dict(self.task_names),
            "metric_names": dict(self.metric_names),
            "design_fixed": self.design_fixed,
            "bootstrap": self.bootstrap,
            "resamples": self.resamples,
            "seed": self.seed,
        }

    def _requirements(self) -> list[tuple[bool, str]]:
        own = self.weights if isinstance(self.weights, Mapping) else {}
        choices = {
            "correction": get_args(Multiplicity),
            "bootstrap": get_args(BootstrapMethod),
            "unscored": (*get_args(UnscoredPolicy), None),
            "weights": (*get_args(Weighting), own),
        }
        numbers = [
            *self.margins.values(),
            *own.values(),
            *chain(*filter(None, self.bounds.values())),
        ]
        both_ways = set(self.lower_is_better) & set(self.higher_is_better)
        in_and_out = {*self.metrics, *self.added_metrics} & set(self.ignored)
        return [
            *(
                (is_computable(name), f"Cannot compute {name!r}. Choose {COMPUTABLE}.")
                for name in self.compute
            ),
            *(
                (
                    getattr(self, name) in allowed,
                    (
                        f"{name} cannot be {getattr(self, name)!r}. "
                        f"Choose {' or '.join(word for word in allowed if isinstance(word, str))}."
                    ),
                )
                for name, allowed in choices.items()
            ),
            (
                0.5 <= self.confidence < 1,
                (
                    f"The confidence is {self.confidence}. Give a share from 0.5 to below 1, like"
                    " 0.95."
                ),
            ),
            (
                isinstance(self.resamples, int) and 100 <= self.resamples <= MOST_RESAMPLES,
                (
                    f"resamples is {self.resamples}. Give a whole number from 100 to"
                    f" {MOST_RESAMPLES:,}."
                ),
            ),
            (
                isinstance(self.seed, int) and self.seed >= 0,
                f"The seed is {self.seed}. Give a whole number, 0 or more.",
            ),
            (
                all(0 <= number < math.inf for number in (*self.margins.values(), *own.values())),
                "A margin or a weight is negative or not finite. Give a number, 0 or more.",
            ),
            (
                all(
                    pair is None or (len(pair) == 2 and -math.inf < pair[0] < pair[1] < math.inf)
                    for pair in self.bounds.values()
                ),
                "Bounds are two finite numbers: the lowest possible score, then the highest.",
            ),
            (
                all(
                    SMALLEST_SCORE <= abs(n) <= LARGEST_SCORE
                    for n in (self.alpha, *filter(None, numbers))
                ),
                (
                    "A margin, weight or bound is too large or too small to compute with, or the"
                    " confidence too near 1. Round it."
                ),
            ),
            (not in_and_out, f"{sorted(in_and_out)} cannot be both decided on and ignored."),
            (not both_ways, f"{sorted(both_ways)} cannot be better both lower and higher."),
        ]


def _texts(given: str | float | Iterable[str | float]) -> tuple[str, ...]:
    """One name or value, or several, as a tuple."""
    return tuple(map(str, [given] if isinstance(given, str | float | int) else given))
