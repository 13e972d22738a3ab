"""The one owner of state, which the pages, the command line and the exports all read."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import pandas as pd

from evalstats.agreement.choices import Choices
from evalstats.agreement.reliability import Agreement, measure_agreement
from evalstats.comparison import Comparison, Row, Settings, compare
from evalstats.comparison.align.names import swapped_settings
from evalstats.comparison.examples import item_table
from evalstats.comparison.headline import RowNames, row_names
from evalstats.comparison.slices import slice_columns
from evalstats.contamination import Scan
from evalstats.errors import InputError
from evalstats.ratings import Ratings
from evalstats.readers.options import ReadOptions
from evalstats.review.display import Display
from evalstats.review.judge_check import JudgeCheck
from evalstats.review.leaks import Leaks
from evalstats.run import InputFile, Run

Requirement = Literal["better", "no-worse"]

_RUNS = {"baseline", "candidate", "settings"}
_SCAN = {*_RUNS, "scan", "screened_columns"}
_DECISION = {*_SCAN, "exclude_flagged"}
_RATINGS = {"ratings", "rater_choices", "settings"}
_NEEDS = {
    "all_items": _RUNS,
    "leaks": _SCAN,
    "slices": {*_DECISION, "slice_by"},
    "items": {*_DECISION, "slice_by"},
    "slice_columns": {"baseline", "candidate"},
    "agreement": _RATINGS,
    "usable_correction": {*_DECISION, *_RATINGS, "judged_metric"},
    "correction": {*_DECISION, *_RATINGS, "judged_metric"},
}
"""The fields that each costly result is computed from."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Review:
    """Two runs and the user's choices. Results are computed when first asked for, and kept."""

    baseline: Run
    candidate: Run
    options: tuple[ReadOptions, ReadOptions] = (ReadOptions(), ReadOptions())
    """How the baseline and the candidate were read."""
    settings: Settings = field(default_factory=Settings)
    slice_by: str | None = None
    """A column to explore by. The decision stays with the tasks."""
    display: Display = field(default_factory=Display)
    scan: Scan | None = None
    screened_columns: tuple[str, ...] = ()
    """The runs' columns that the scan screened, if not their questions."""
    exclude_flagged: bool = False
    """Decide on the items that the scan did not flag."""
    ratings: Ratings | None = None
    rater_choices: Choices = field(default_factory=Choices)
    judged_metric: str | None = None
    """The metric whose judge people's labels check, if not the first."""
    synthetic: bool = False
    gated: bool = False
    """Whether a gate was asked for, so that reports give its answer. It is not saved."""
    require: Requirement | None = None

    def updated(self, **changes: Any) -> Self:
        """A review with these changes, keeping each result that does not depend on them."""
        review = replace(self, **changes)
        if self.settings.design_fixed and review._design != self._design:
            # The user vouched for the design as it was.
            changes["settings"] = replace(review.settings, design_fixed=None)
            review = replace(self, **changes)
        for name, needs in _NEEDS.items():
            if name in vars(self) and needs.isdisjoint(changes):
                vars(review)[name] = vars(self)[name]
        return review

    def with_settings(self, **changes: Any) -> Self:
        """A review with these changes to its `Settings`."""
        return self.updated(settings=replace(self.settings, **changes))

    def with_display(self, **changes: Any) -> Self:
        """A review with these changes to its `Display`."""
        return self.updated(display=replace(self.display, **changes))

    def swapped(self) -> Self:
        """The same review with the baseline and the candidate in each other's place."""
        settings, display = (
            swapped_settings(self.baseline, self.candidate, self.settings),
            self.display,
        )
        return self.updated(
            baseline=self.candidate,
            candidate=self.baseline,
            options=self.options[::-1],
            settings=settings,
            display=replace(
                display, title="", baseline=display.candidate, candidate=display.baseline
            ),
        )

    @property
    def has_items(self) -> bool:
        """Whether single items are known, and not only totals."""
        return "totals" not in (self.baseline.layout, self.candidate.layout)

    @property
    def has_texts(self) -> bool:
        """Whether an example has anything to read."""
        return any(
            {"input", "prompt", "output"} & set(run.records)
            for run in (self.baseline, self.candidate)
        )

    @property
    def by_task(self) -> Self:
        """The same review, not sliced."""
        return self.updated(slice_by=None) if self.slice_by else self

    @property
    def including_flagged(self) -> Self:
        """The same review by task and on all items, which takes no new computing."""
        review = replace(self, slice_by=None, exclude_flagged=False)
        vars(review).update(all_items=self.all_items, leaks=self.leaks)
        return review

    @property
    def _design(self) -> tuple[object, ...]:
        return (*self.settings.design, self.exclude_flagged)

    @cached_property
    def all_items(self) -> Comparison:
        """The comparison by task, with any leaked items still in it."""
        return compare(self.baseline, self.candidate, self.settings)

    @cached_property
    def leaks(self) -> Leaks | None:
        """What the scan means for these runs, or None without a scan."""
        if self.scan is None:
            return None
        return Leaks.of(
            (self.baseline, self.candidate), self.all_items, self.scan, self.screened_columns
        )

    @property
    def excluded(self) -> int:
        """How many flagged items the decision leaves out."""
        leaks = self.leaks if self.exclude_flagged else None
        return int(leaks.removed.sum()) if leaks and leaks.remaining else 0

    @property
    def is_screened(self) -> bool:
        """Whether a scan could check any of these runs' items."""
        return self.leaks is not None and bool(self.leaks.screened.any())

    @property
    def leak_stands(self) -> bool:
        """Whether the scan says stop, and the decision still rests on items that it flagged."""
        if self.scan is None or self.leaks is None or self.scan.status != "stop":
            return False
        accepted = self.exclude_flagged and (self.excluded or not self.leaks.removed.any())
        return bool(self.leaks.flagged.any()) and not accepted

    @property
    def decision(self) -> Comparison:
        """The comparison by task that a release is decided on."""
        return (self.excluded and self.leaks and self.leaks.remaining) or self.all_items

    @cached_property
    def slices(self) -> Comparison | None:
        if self.slice_by is None:
            return None
        runs = self.decision.pairing.runs
        settings = replace(
            self.decision.settings,
            by=self.slice_by,
            margin=self.settings.fitted_to(*runs).margin,
            task_names={},
            metric_names={},
        )
        return compare(*runs, settings).following(self.all_items)

    @property
    def comparison(self) -> Comparison:
        """The comparison on show: the slices while exploring, otherwise the decision."""
        return self.slices or self.decision

    @cached_property
    def fault(self) -> InputError | None:
        """Why these runs cannot be compared under these choices, if they cannot."""
        try:
            _ = self.comparison
        except InputError as error:
            return error
        return None

    @cached_property
    def slice_columns(self) -> list[str]:
        return slice_columns(self.baseline, self.candidate)

    @cached_property
    def items(self) -> pd.DataFrame:
        """The items behind every row on show."""
        return item_table(self.comparison.pairing, self.comparison.rows)

    @cached_property
    def agreement(self) -> Agreement | None:
        """How well the raters agree, or None without ratings."""
        if self.ratings is None:
            return None
        settings = self.settings
        return measure_agreement(
            self.ratings, self.rater_choices, confidence=settings.confidence, seed=settings.seed
        )

    @cached_property
    def correction(self) -> JudgeCheck | None:
        """The change as people would have scored it; None unless they rated both runs' outputs."""
        if self.ratings is None:
            return None
        before, after = (run.name for run in self.judged_runs)
        if not {before, after} <= set(self.ratings.runs):
            return None
        return JudgeCheck.of(
            self.decision, self.metric_to_check, self.ratings, self.rater_choices, (before, after)
        )

    @cached_property
    def usable_correction(self) -> JudgeCheck | None:
        """The correction, or None as well where the ratings do not allow one."""
        try:
            return self.correction
        except InputError:
            return None

    @property
    def metric_to_check(self) -> str:
        """The metric whose judge people's labels are set against."""
        metrics = [row.metric for row in self.decision.rows]
        return self.judged_metric if self.judged_metric in metrics else metrics[0]

    @property
    def judged_runs(self) -> tuple[Run, Run]:
        """The runs as they are compared, under names that ratings can tell apart."""
        before, after = self.decision.pairing.runs
        if before.name != after.name:
            return before, after
        first, second = self._own_names
        return replace(before, name=first), replace(after, name=second)

    @property
    def run_names(self) -> tuple[str, str]:
        """What to call the baseline and the candidate."""
        before, after = self._own_names
        return self.display.baseline or before, self.display.candidate or after

    @property
    def _own_names(self) -> tuple[str, str]:
        """Runs of one name, such as a model under two prompts, are told apart by their files."""
        runs = (self.baseline, self.candidate)
        files = [(run.reading.files or (InputFile("", ""),))[0] for run in runs]
        for before, after in (
            ("", ""),
            tuple(f" ({file.name.partition('/')[0]})" for file in files),
            tuple(f" ({file.sha256[:6]})" for file in files),
        ):
            if (names := (runs[0].name + before, runs[1].name + after))[0] != names[1]:
                break
        return names

    @cached_property
    def row_names(self) -> RowNames:
        """What to call each row, whether by task or by slice."""
        return {
            **row_names(self.all_items.rows, self.display.tasks),
            **row_names(self.comparison.rows, self.display.tasks),
        }

    def name_of(self, row: Row) -> str:
        return self.row_names[row.task, row.metric]
