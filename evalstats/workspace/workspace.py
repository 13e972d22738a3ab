"""All that one visitor or command has loaded and chosen, whether or not it makes a review.

A step is a function from one workspace to another, so a step that raises loses nothing and any can
be undone. It adds to what is there, or says in a notice what it replaced. Most are in `runs`,
`reading`, `checks` and `marking`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar

from evalstats.analysis.slices import filter_values, slice_columns
from evalstats.model.ratings import Ratings
from evalstats.model.run import Run
from evalstats.review.annotations import Annotations
from evalstats.review.choices import Choices, distinct_names
from evalstats.review.review import Memo, Review, agreement_under
from evalstats.review.sign_off import Draft, SignOff
from evalstats.workspace.criteria_file import Criteria
from evalstats.workspace.screening import Screening, covers
from evalstats.workspace.upload import ReadingRule, Upload

if TYPE_CHECKING:
    from evalstats.agreement.reliability import Agreement
    from evalstats.contamination import CorpusFile, Progress, Scan
    from evalstats.workspace.ratings import RatingInput


Part = TypeVar("Part")
Chosen = tuple[Run | None, Run | None]
"""The baseline and the candidate, as far as they are chosen."""

SIDES = ("baseline", "candidate")


@dataclass(frozen=True, eq=False, kw_only=True)
class Workspace:
    """Any number of runs, of which two may be chosen, with the user's choices and checks."""

    uploads: tuple[Upload, ...] = ()
    chosen: Chosen = (None, None)
    names: Mapping[Run, str] = field(default_factory=dict)
    """The user's own names for runs."""
    reading_rules: tuple[ReadingRule, ...] = ()

    choices: Choices = field(default_factory=Choices)
    choices_about: tuple[Run, ...] = field(default=(), compare=False)
    """The runs whose columns the choices about metrics were made for."""
    waiting_criteria: Criteria | None = None
    """A criteria file that was loaded ahead of the runs that it is for."""
    annotations: Mapping[Run, Annotations] = field(default_factory=dict)
    sign_off: SignOff | None = None
    draft: Draft | None = None
    """A decision that is being typed, and is not yet recorded."""

    screening: Screening = field(default_factory=Screening)
    scan: Scan | None = None
    scan_applies: bool = False
    """Whether the scan is of the screened runs, and not of some other eval."""
    rating_inputs: tuple[RatingInput, ...] = ()
    ratings: Ratings | None = None

    synthetic: bool = False
    sample_parts: tuple[CorpusFile | Ratings, ...] = ()
    """The sample's training text and ratings, which are never mixed with the user's."""

    notices: tuple[str, ...] = field(default=(), compare=False)
    """What steps replaced, or did that the user might not expect, since `without_notices`."""
    dropped: tuple[str, ...] = field(default=(), compare=False)
    """The choices that those steps could not keep."""
    memo: Memo = field(default_factory=Memo, repr=False, compare=False)

    def __post_init__(self) -> None:
        # Visitors share the opening workspace, which must never come to hold their results.
        object.__setattr__(self, "memo", self.memo.copy())

    @cached_property
    def review(self) -> Review | None:
        """The review of the chosen runs, once both are chosen."""
        baseline, candidate = self.chosen
        if baseline is None or candidate is None:
            return None
        return Review(
            baseline=baseline,
            candidate=candidate,
            names=(self.names.get(baseline, ""), self.names.get(candidate, "")),
            scan=self.scan if self.scan_applies else None,
            screened_columns=self.screened_columns,
            ratings=self.ratings,
            synthetic=self.synthetic,
            choices=self.choices,
            annotations=(self.annotations.get(baseline, {}), self.annotations.get(candidate, {})),
            # A decision is about every item, and must not stand above a filtered result.
            sign_off=None if self.choices.settings.where else self.sign_off,
            _memo=self.memo,
        )

    @property
    def compared(self) -> Review | None:
        """The review, if its runs can be compared."""
        return self.review if self.review and not self.review.fault else None

    @property
    def agreement(self) -> Agreement | None:
        """How well the raters agree, which needs no runs. None without ratings."""
        return agreement_under(self.choices, self.ratings, self.memo) if self.ratings else None

    @property
    def slice_columns(self) -> list[str]:
        """The columns that the chosen runs could be grouped by."""
        return self.memo(slice_columns, *self._chosen_as_loaded) if self.ready else []

    @property
    def filter_values(self) -> dict[str, list[str]]:
        """The columns that the runs could be filtered by, with their values."""
        return self.memo(filter_values, self._chosen_as_loaded or tuple(self.runs[-2:]))

    @property
    def _chosen_as_loaded(self) -> tuple[Run, ...]:
        """The chosen runs in an order that a swap keeps, so that nothing is worked out again."""
        return tuple(run for run in self.runs if run in self.chosen)

    @property
    def ready(self) -> bool:
        """Whether both the baseline and the candidate are chosen."""
        return None not in self.chosen

    @property
    def runs(self) -> list[Run]:
        """Every run that can be chosen."""
        return [run for upload in self.uploads for run in upload.runs]

    @property
    def uploads_in_use(self) -> list[Upload]:
        """Those that hold a chosen run; or all of them, while none is chosen."""
        in_use = [upload for upload in self.uploads if set(upload.runs) & set(self.chosen)]
        return in_use or [*self.uploads]

    @property
    def screened_columns(self) -> tuple[str, ...]:
        """The runs' columns that are screened, if not their questions."""
        return () if self.screening.eval_files else self.screening.eval_fields

    @property
    def screened_runs(self) -> list[Run]:
        """The runs whose questions a scan is of: the chosen pair, or without one all of several."""
        runs = [run for run in self.chosen if run] if self.ready else self.runs
        return runs if len(runs) > 1 else []

    @property
    def needs_scan(self) -> bool:
        """Whether there are training text and questions, and no scan of them yet."""
        has_eval = bool(self.screened_runs or self.screening.eval_files)
        return bool(self.screening.training) and self.scan is None and has_eval

    @property
    def notice(self) -> str:
        """The notices as one paragraph."""
        return " ".join(self.notices)

    @property
    def reset(self) -> str:
        """A sentence that names the dropped choices."""
        return f"These choices were reset: {'; '.join(self.dropped)}." if self.dropped else ""

    def name_of(self, run: Run) -> str:
        """The user's name for a run, or else one that tells it from its namesakes."""
        namesakes = [other for other in self.runs if other.shown_name == run.shown_name]
        return self.names.get(run) or distinct_names(*namesakes)[namesakes.index(run)]

    def upload_of(self, run: Run) -> int:
        """The position of the upload that holds a run."""
        return next(number for number, upload in enumerate(self.uploads) if run in upload.runs)

    def differs_from(self, other: Workspace) -> bool:
        """Whether anything loaded, chosen or marked differs. Notices and results do not count."""
        names = [column.name for column in fields(self) if column.compare]
        ours, theirs = ([getattr(space, name) for name in names] for space in (self, other))
        return ours != theirs

    def not_from_sample(self, parts: Iterable[Part]) -> tuple[Part, ...]:
        """Those of these training files or ratings that the user loaded."""
        of_sample = {*map(id, self.sample_parts)}
        return tuple(part for part in parts if id(part) not in of_sample)

    def with_notice(self, *notices: str) -> Self:
        """With more to tell the user. Blank notices are left out."""
        return replace(self, notices=(*self.notices, *filter(None, notices)))

    def without_notices(self) -> Self:
        """Ready for the user's next step, by when they have read what the last one said."""
        return replace(self, notices=(), dropped=())

    def with_choices(self, **changes: Any) -> Self:
        """With changes to `Choices`. Raises `InputError` if they break a working comparison."""
        old, new = self.choices, self.choices.with_changes(**changes)
        space = replace(self, choices=new)
        changes_results = any(
            getattr(new, part) != getattr(old, part) for part in ("settings", "design", "policy")
        )
        if changes_results and space.review and space.review.fault and self.compared:
            raise space.review.fault
        if old.settings.design_fixed and not new.settings.design_fixed:
            return space.with_notice("The design no longer counts as chosen beforehand.")
        return space

    def with_settings(self, **changes: Any) -> Self:
        """`with_choices`, for fields of `Settings`."""
        return self.with_choices(settings=replace(self.choices.settings, **changes))

    def with_display(self, **changes: Any) -> Self:
        """`with_choices`, for fields of `Display`."""
        return self.with_choices(display=replace(self.choices.display, **changes))

    def retain_choices(self, choices: Choices) -> Self:
        """With those of the user's choices that a step can keep, and the others in `dropped`."""
        lost = self.choices.missing_from(choices)
        return replace(self, choices=choices, dropped=(*dict.fromkeys([*self.dropped, *lost]),))

    def with_screening(self, **changes: Any) -> Self:
        """With changes to `Screening`, and a scan still to run."""
        if changes.get("eval_files"):
            training = changes.get("training", self.screening.training)
            changes["training"] = self.not_from_sample(training)
        screening = self.screening.with_changes(self.scan, **changes)
        space = replace(self, screening=screening, scan=None, scan_applies=False)
        if self.scan and self.scan.rewordings and not screening.earlier:
            return space.with_notice("The reworded matches were dropped with their scan.")
        return space

    def run_scan(self, progress: Callable[[Progress], None] | None = None) -> Self:
        """Make the contamination scan, if one is due, and give the workspace with it."""
        if not self.needs_scan:
            return self
        return self.with_scan(self.screening.run(self.screened_runs, progress))

    def with_scan(self, scan: Scan | None) -> Self:
        """With this scan, which results follow if it is about their runs' items."""
        of_the_runs = self.screening.training and not self.screening.eval_files
        if scan and (of_the_runs or covers(scan, self.screened_runs, self.screened_columns)):
            return replace(self, scan=scan, scan_applies=True)
        space = replace(self, scan=scan, scan_applies=False)
        return space.retain_choices(replace(self.choices, exclude_flagged=False))
