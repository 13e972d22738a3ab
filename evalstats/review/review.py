"""A review, which the pages, the command line and the exports all read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ParamSpec, Self, TypeVar

import pandas as pd

from evalstats import agreement, analysis
from evalstats.analysis import patterns
from evalstats.analysis.align.alignment import align
from evalstats.analysis.align.computed.choice import available
from evalstats.analysis.checklist import Line, checklist
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.decide import decide, for_slices_of, regroup
from evalstats.analysis.examples import item_table
from evalstats.analysis.findings import Row
from evalstats.analysis.gate import Gate, comparison_gate
from evalstats.analysis.group_losses import GroupLoss, find_group_loss
from evalstats.analysis.impact import Impact, impact_of
from evalstats.analysis.patterns.run_faults import RunFault, find_run_faults
from evalstats.analysis.scores import RowNames
from evalstats.errors import InputError
from evalstats.model.criteria import Policy
from evalstats.model.ratings import RaterChoices, Ratings
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.review.annotations import (
    Annotations,
    Corrections,
    ItemMarks,
    Regrading,
    corrections_of,
    decide_corrected,
    grades_in,
    marks_by_item,
)
from evalstats.review.choices import Choices, Display, distinct_names
from evalstats.review.judge_check import JudgeCheck, check_judge
from evalstats.review.leaks import Leaks, find_leaks, without_flagged
from evalstats.review.sign_off import Basis, SignOff, bar_of, grades_digest, runs_digest

if TYPE_CHECKING:
    from evalstats.agreement.reliability import Agreement
    from evalstats.analysis.facets import Facet, ItemColumn
    from evalstats.analysis.scoreboard import Scoreboard
    from evalstats.contamination import Scan


Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_VALUES = (Settings, Policy, RaterChoices, str, tuple, float, int)
"""Arguments of these types match when equal. Runs, scans and results must be the same object."""


@dataclass(frozen=True)
class Memo:
    """Each function's latest result, which is reused while its arguments stay the same."""

    _latest: dict[Callable[..., Any], tuple[tuple[Any, ...], Any]] = field(default_factory=dict)

    def __call__(
        self,
        function: Callable[Arguments, Result],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Result:
        given = (*arguments, *options.values())
        latest = self._latest.get(function)
        if latest is None or not all(map(_same, latest[0], given)):
            latest = self._latest[function] = (given, function(*arguments, **options))
        return latest[1]

    def copy(self) -> Memo:
        return Memo(dict(self._latest))

    def adopt(self, other: Memo) -> None:
        """Take over another's results of the functions that this one has none of."""
        self._latest.update(other._latest | self._latest)


def _same(old: object, new: object) -> bool:
    return old is new or (isinstance(old, _VALUES) and old == new)


@dataclass(frozen=True, eq=False, kw_only=True)
class Review:
    """Inputs, the user's choices, and results that are computed when first asked for.

    It offers two comparisons: `decision`, which a release rests on, and `comparison`, on show.
    """

    baseline: Run
    candidate: Run
    names: tuple[str, str] = ("", "")
    """The user's own names for the two runs, where they gave any."""
    scan: Scan | None = None
    screened_columns: tuple[str, ...] = ()
    """The runs' columns that the scan screened, if not their questions."""
    ratings: Ratings | None = None
    synthetic: bool = False

    choices: Choices = field(default_factory=Choices)
    annotations: tuple[Annotations, Annotations] = ({}, {})
    sign_off: SignOff | None = None
    gated: bool = False
    """Whether a gate was asked for, so that reports give its answer even under a plain policy."""

    _memo: Memo = field(default_factory=Memo, repr=False)

    def updated(self, **changes: Any) -> Self:
        """A review with these changes, which reuses each result that does not depend on them."""
        return replace(self, _memo=self._memo.copy(), **changes)

    def with_choices(self, **changes: Any) -> Self:
        """`updated`, for fields of `Choices`."""
        return self.updated(choices=self.choices.with_changes(**changes))

    def with_settings(self, **changes: Any) -> Self:
        """`updated`, for fields of `Settings`."""
        return self.with_choices(settings=replace(self.settings, **changes))

    def with_display(self, **changes: Any) -> Self:
        """`updated`, for fields of `Display`."""
        return self.with_choices(display=replace(self.display, **changes))

    @property
    def settings(self) -> Settings:
        return self.choices.settings

    @property
    def display(self) -> Display:
        return self.choices.display

    @property
    def policy(self) -> Policy:
        return self.choices.policy

    @property
    def has_gate(self) -> bool:
        """Whether the gate's answer is part of the result, and not only the source of advice."""
        return self.gated or self.policy.asks_for_more

    @property
    def checklist(self) -> tuple[Line, ...]:
        """The decision against each release criterion."""
        return self._memo(_checklist, self.decision, self.policy, tuple(self.display.tasks.items()))

    @property
    def unflagged_checklist(self) -> tuple[Line, ...]:
        """The same without the items that the scan flagged, if that leaves any."""
        remaining = self.leaks and self.leaks.remaining
        return self._memo(checklist, remaining, self.policy) if remaining else ()

    @property
    def comparison_gate(self) -> Gate:
        """The gate before the concerns of any scan or ratings."""
        tasks = tuple(self.display.tasks.items())
        return self._memo(_gate, self.comparison, self.policy, self.checklist, tasks)

    @property
    def group_loss(self) -> GroupLoss | None:
        """A loss that only grouping by some column would show, until the user groups by any."""
        return None if self.settings.by else self._memo(find_group_loss, self.decision)

    @property
    def impact(self) -> Impact | None:
        """The change at the team's volume, if it gave one."""
        volume = self.policy.parsed_volume
        return volume and self._memo(impact_of, self.decision, volume[0])

    @cached_property
    def decision(self) -> Comparison:
        """The comparison by task that a release is decided on."""
        remaining = self.leaks.remaining if self.choices.exclude_flagged and self.leaks else None
        return self._memo(for_slices_of, remaining or self._on_all_items(), self.settings.by)

    @cached_property
    def comparison(self) -> Comparison:
        """The comparison on show: the slices while exploring, otherwise the decision."""
        column = self.settings.by
        return self.decision if column is None else self._memo(regroup, self.decision, column)

    @cached_property
    def fault(self) -> InputError | None:
        """Why these runs cannot be compared under these choices, if they cannot."""
        try:
            _ = self.comparison, self.regrading, self.checklist
        except InputError as error:
            return error
        return None

    @cached_property
    def leaks(self) -> Leaks | None:
        """What the scan means for these runs, or None without a scan."""
        if self.scan is None:
            return None
        return self._memo(find_leaks, self._on_all_items(), self.scan, self.screened_columns)

    @property
    def excluded(self) -> int:
        """How many flagged items the decision leaves out."""
        leaks = self.leaks if self.choices.exclude_flagged else None
        return int(leaks.removed.sum()) if leaks and leaks.remaining else 0

    @cached_property
    def marks(self) -> dict[int, ItemMarks]:
        """The marks on each item that has any, by its `number` in `items`."""
        runs = (self.baseline, self.candidate)
        return marks_by_item(runs, self.annotations, self.decision)

    @cached_property
    def regrading(self) -> Regrading | None:
        """The decision as scored and as corrected; None until something is corrected."""
        if not any(self._corrections):
            return None
        other = self._as_scored() if self.choices.use_corrected else self._as_corrected()
        if self.leaks and self.excluded:
            other = self._memo(without_flagged, other, self.leaks)
        both = (other, self.decision) if self.choices.use_corrected else (self.decision, other)
        before, after = map(grades_in, self.annotations)
        wrong = sum(marks.wrong_question for marks in self.marks.values())
        return Regrading(*both, (self.baseline, self.candidate), (before, after), wrong)

    @cached_property
    def basis(self) -> Basis:
        """What a decision recorded now would rest on. Slices and display options are no part."""
        usual = Settings(by=self.settings.by).to_dict() | {"exclude_flagged": False}
        chosen = self.settings.to_dict() | {"exclude_flagged": self.choices.exclude_flagged}
        return Basis(
            runs=self._memo(runs_digest, self.baseline, self.candidate),
            settings={name: value for name, value in chosen.items() if value != usual[name]},
            grades=grades_digest(*self._corrections) if self.choices.use_corrected else "",
            scan=int(self.leaks.flagged.sum()) if self.leaks else None,
            ratings=tuple(file.sha256 for file in self.ratings.files) if self.ratings else (),
            criteria=bar_of(self.policy),
        )

    @property
    def is_decided(self) -> bool:
        """Whether a decision is recorded, on the evidence and the criteria as they now stand."""
        return self.sign_off is not None and not self.sign_off.basis.differences(self.basis)

    @property
    def is_screened(self) -> bool:
        """Whether a scan could check any of these runs' items."""
        return self.leaks is not None and bool(self.leaks.screened.any())

    @property
    def items(self) -> pd.DataFrame:
        """The items behind every row on show."""
        return self._memo(item_table, self.comparison)

    @property
    def scoreboard(self) -> Scoreboard:
        """Each run's own scores, rolled up as the launch pictures show them."""
        return self._memo(
            analysis.scoreboard.pair_scoreboard, self.comparison, self.display.roll_up
        )

    @property
    def computable(self) -> list[str]:
        """The metrics that could be worked out from these runs' answers or repeats."""
        return self._memo(available, self.baseline, self.candidate)

    @property
    def item_columns(self) -> list[ItemColumn]:
        """The files' other columns, line for line with `items`."""
        return self._memo(analysis.facets.item_columns, self.comparison, self.items)

    @property
    def facets(self) -> list[Facet]:
        """What `items` can be filtered by."""
        return self._memo(analysis.facets.facets, self.comparison, self.items, self.item_columns)

    @property
    def explainer(self) -> patterns.Explainer:
        """What the broken items of the rows on show have in common."""
        return self._memo(patterns.Explainer, self.comparison)

    @property
    def run_faults(self) -> tuple[RunFault, ...]:
        """Signs that the candidate's whole run is broken."""
        return self._memo(find_run_faults, *self._as_scored().runs)

    @property
    def agreement(self) -> Agreement | None:
        """How well the raters agree, or None without ratings."""
        if self.ratings is None:
            return None
        return agreement_under(self.choices, self.ratings, self._memo)

    @property
    def judge_check(self) -> JudgeCheck | None:
        """The change as people would have scored it; None unless they rated both runs' outputs.

        Raises `InputError` where their labels do not fit the runs.
        """
        if self.ratings is None:
            return None
        return self._memo(
            check_judge,
            self.decision,
            self.metric_to_check,
            self.ratings,
            self.choices.rater_choices,
        )

    @cached_property
    def usable_judge_check(self) -> JudgeCheck | None:
        """The same, or None as well where the ratings do not allow one."""
        try:
            return self.judge_check
        except InputError:
            return None

    @property
    def metric_to_check(self) -> str:
        """The metric whose judge people's labels are set against."""
        metrics = [row.metric for row in self.decision.rows]
        chosen = self.choices.judged_metric
        return chosen if chosen in metrics else metrics[0]

    @property
    def has_items(self) -> bool:
        """Whether single items are known, and not only totals."""
        return "totals" not in (self.baseline.layout, self.candidate.layout)

    @property
    def is_side_by_side(self) -> bool:
        """Whether the runs were judged against each other, and so have no scores of their own."""
        return self.baseline.layout == self.candidate.layout == "preferences"

    @property
    def has_texts(self) -> bool:
        """Whether an example has anything to read."""
        texts = {"input", "prompt", "output", "transcript"}
        return any(texts & set(run.records) for run in (self.baseline, self.candidate))

    @property
    def run_names(self) -> tuple[str, str]:
        """What to call the baseline and the candidate."""
        before, after = distinct_names(self.baseline, self.candidate)
        return self.names[0] or before, self.names[1] or after

    @cached_property
    def row_names(self) -> RowNames:
        """What to call each row, whether by task or by slice."""
        return {
            **self._on_all_items().row_names(self.display.tasks),
            **self.comparison.row_names(self.display.tasks),
        }

    def name_of(self, row: Row) -> str:
        """What to call a row, under any name that the user gave its task."""
        return self.row_names[row.task, row.metric]

    @cached_property
    def _corrections(self) -> list[Corrections]:
        return [*map(corrections_of, (self.baseline, self.candidate), self.annotations)]

    def _on_all_items(self) -> Comparison:
        corrected = self.choices.use_corrected and any(self._corrections)
        return self._as_corrected() if corrected else self._as_scored()

    def _as_scored(self) -> Comparison:
        by_task = replace(self.settings, by=None)
        return self._memo(decide, self._memo(align, self.baseline, self.candidate, by_task))

    def _as_corrected(self) -> Comparison:
        runs, by_task = (self.baseline, self.candidate), replace(self.settings, by=None)
        return self._memo(decide_corrected, *runs, by_task, *self._corrections)


def _checklist(
    decision: Comparison, policy: Policy, tasks: tuple[tuple[str, str], ...]
) -> tuple[Line, ...]:
    return checklist(decision, policy, dict(tasks))


def _gate(
    comparison: Comparison,
    policy: Policy,
    lines: tuple[Line, ...],
    tasks: tuple[tuple[str, str], ...],
) -> Gate:
    return comparison_gate(comparison, policy, lines, dict(tasks))


def agreement_under(choices: Choices, ratings: Ratings, memo: Memo) -> Agreement:
    """The raters' agreement, measured again only when a choice that it follows has changed."""
    return memo(
        agreement.reliability.measure_agreement,
        ratings,
        choices.rater_choices,
        confidence=choices.settings.confidence,
        resamples=choices.settings.resamples,
        seed=choices.settings.seed,
    )
