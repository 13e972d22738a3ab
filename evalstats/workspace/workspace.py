"""All that one visitor has loaded and chosen, whether or not it makes a review.

Every step returns a new workspace, so a step that raises loses nothing and any can be undone. A
step adds to what is there, or says what it replaced. Most are in `runs`, `reading` and `checks`.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

from evalstats.agreement.choices import Choices
from evalstats.agreement.reliability import Agreement
from evalstats.analysis.slices import slice_columns
from evalstats.contamination import CorpusFile, Progress, Scan
from evalstats.model.ratings import Ratings
from evalstats.model.run import Run
from evalstats.review.annotations import Annotations
from evalstats.review.display import distinct_names
from evalstats.review.judge_check import agreement_under
from evalstats.review.memo import Memo
from evalstats.review.review import Review
from evalstats.review.sign_off import SignOff
from evalstats.workspace.carry_over import Chosen
from evalstats.workspace.choices import ReviewChoices
from evalstats.workspace.ratings import RatingInput
from evalstats.workspace.reading_rules import ReadingRule
from evalstats.workspace.screening import Screening
from evalstats.workspace.upload import Upload

Part = TypeVar("Part")

SIDES = ("baseline", "candidate")


@dataclass(frozen=True, eq=False, kw_only=True)
class Workspace:
    """Any number of runs, of which two may be chosen, with the user's choices and checks."""

    uploads: tuple[Upload, ...] = ()
    chosen: Chosen = (None, None)
    names: Mapping[Run, str] = field(default_factory=dict)
    """The user's own names for runs."""
    reading_rules: tuple[ReadingRule, ...] = ()

    choices: ReviewChoices = field(default_factory=ReviewChoices)
    choices_about: tuple[Run, ...] = ()
    """The runs whose columns the choices about metrics were made for."""
    annotations: Mapping[Run, Annotations] = field(default_factory=dict)
    sign_off: SignOff | None = None

    screening: Screening = field(default_factory=Screening)
    scan: Scan | None = None
    scan_applies: bool = False
    """Whether the scan is of the chosen runs, and not of some other eval."""
    rating_inputs: tuple[RatingInput, ...] = ()
    ratings: Ratings | None = None

    synthetic: bool = False
    sample_parts: tuple[CorpusFile | Ratings, ...] = ()
    """The sample's training text and ratings, which are never mixed with the user's."""

    notices: tuple[str, ...] = ()
    """What the last step replaced, or did that the user might not expect."""
    dropped: tuple[str, ...] = ()
    """The choices that changes of files have dropped since the user last made one."""
    memo: Memo = field(default_factory=Memo, repr=False)

    def __post_init__(self) -> None:
        # Visitors share the opening workspace, which must never come to hold their results.
        object.__setattr__(self, "memo", self.memo.copy())

    @cached_property
    def review(self) -> Review | None:
        """The review of the chosen runs, once both are chosen."""
        baseline, candidate = self.chosen
        if baseline is None or candidate is None:
            return None
        first, second = (self.names.get(run, "") for run in (baseline, candidate))
        return Review(
            baseline=baseline,
            candidate=candidate,
            scan=self.scan if self.scan_applies else None,
            screened_columns=self.screened_columns,
            ratings=self.ratings,
            synthetic=self.synthetic,
            settings=self.choices.settings,
            display=replace(self.choices.display, baseline=first, candidate=second),
            exclude_flagged=self.choices.exclude_flagged,
            rater_choices=self.choices.rater_choices,
            judged_metric=self.choices.judged_metric,
            annotations=(self.annotations.get(baseline, {}), self.annotations.get(candidate, {})),
            use_corrected=self.choices.use_corrected,
            sign_off=self.sign_off,
            _memo=self.memo,
        )

    @property
    def compared(self) -> Review | None:
        """The review, if its runs can be compared."""
        return self.review if self.review and not self.review.fault else None

    @property
    def agreement(self) -> Agreement | None:
        """How well the raters agree, which needs no runs."""
        if self.ratings is None:
            return None
        chosen = self.choices
        return agreement_under(chosen.settings, self.ratings, chosen.rater_choices, self.memo)

    @property
    def slice_columns(self) -> list[str]:
        """The columns that the chosen runs could be grouped by."""
        baseline, candidate = self.chosen
        return self.memo(slice_columns, baseline, candidate) if baseline and candidate else []

    @property
    def ready(self) -> bool:
        return None not in self.chosen

    @property
    def runs(self) -> list[Run]:
        """Every run that can be chosen."""
        return [run for upload in self.uploads for run in upload.runs]

    @property
    def uploads_in_use(self) -> list[Upload]:
        """Those that hold a chosen run; or all of them, while none is chosen."""
        in_use = [own for own in self.uploads if not set(own.runs).isdisjoint(self.chosen)]
        return in_use or [*self.uploads]

    @property
    def screened_columns(self) -> tuple[str, ...]:
        """The runs' columns that are screened, if not their questions."""
        return () if self.screening.own_eval else self.screening.eval_fields

    @property
    def needs_scan(self) -> bool:
        has_eval = self.ready or bool(self.screening.own_eval)
        return bool(self.screening.training) and self.scan is None and has_eval

    @property
    def notice(self) -> str:
        return " ".join(self.notices)

    @property
    def reset(self) -> str:
        """A sentence that names the dropped choices."""
        return f"These choices were reset: {'; '.join(self.dropped)}." if self.dropped else ""

    def name_of(self, run: Run) -> str:
        """The user's name for a run, or else one that tells it from its namesakes."""
        namesakes = [own for own in self.runs if own.shown_name == run.shown_name]
        return self.names.get(run) or distinct_names(*namesakes)[namesakes.index(run)]

    def upload_of(self, run: Run) -> int:
        """The position of the upload that holds a run."""
        return next(number for number, own in enumerate(self.uploads) if run in own.runs)

    def noting(self, *notices: str) -> Self:
        return replace(self, notices=(*self.notices, *filter(None, notices)))

    def holding(self, review: Review) -> Self:
        """With the inputs and choices of a review of two of these runs, just as they are."""
        runs = (review.baseline, review.candidate)
        marked = {**self.annotations, **dict(zip(runs, review.annotations, strict=True))}
        space = replace(
            self,
            annotations={run: own for run, own in marked.items() if own},
            sign_off=review.sign_off,
            chosen=runs,
            names=self._names_with(review),
            choices=self.choices.taken_from(review),
            choices_about=runs,
        )
        if review.scan is not None:
            screening = Screening(n=review.scan.n, eval_fields=review.screened_columns)
            space = replace(space, screening=screening, scan=review.scan, scan_applies=True)
        if review.ratings is not None:
            space = replace(space, ratings=review.ratings, rating_inputs=(review.ratings,))
        return replace(space, synthetic=review.synthetic)

    def reviewing(self, review: Review) -> Self:
        """With the choices of this review. Any that break a working comparison are refused."""
        space = replace(
            self.with_choices(self.choices.revised(review)), names=self._names_with(review)
        )
        if space.review and space.review.fault and self.compared:
            raise space.review.fault
        if self.choices.settings.design_fixed and not review.settings.design_fixed:
            return space.noting("The design no longer counts as chosen beforehand.")
        return space

    def deciding(self, **changes: Any) -> Self:
        """With these settings, whether or not two runs are chosen."""
        if self.review:
            return self.reviewing(self.review.with_settings(**changes))
        settings = replace(self.choices.settings, **changes)
        return self.with_choices(replace(self.choices, settings=settings))

    def with_choices(self, choices: ReviewChoices) -> Self:
        """With choices that the user made, who has by now seen which were dropped."""
        return replace(self, choices=choices, notices=(), dropped=())

    def with_rater_choices(self, choices: Choices) -> Self:
        return self.with_choices(replace(self.choices, rater_choices=choices))

    def keeping(self, choices: ReviewChoices) -> Self:
        """With those of the user's choices that a step can keep, and a record of the others."""
        lost = self.choices.missing_from(choices)
        return replace(self, choices=choices, dropped=(*dict.fromkeys([*self.dropped, *lost]),))

    def screened_by(self, **changes: Any) -> Self:
        """With these changes to its `Screening`, and a scan still to run."""
        if changes.get("own_eval"):
            changes["training"] = self.own(changes.get("training", self.screening.training))
        screening = self.screening.changed(self.scan, **changes)
        space = replace(self, screening=screening, scan=None, scan_applies=False)
        lost = self.scan and self.scan.rewordings and not screening.earlier
        return space.noting("The reworded matches were dropped with their scan." if lost else "")

    def own(self, parts: Iterable[Part]) -> tuple[Part, ...]:
        """Those that are not the sample's."""
        return tuple(part for part in parts if all(part is not own for own in self.sample_parts))

    def scanned(self, progress: Callable[[Progress], None] | None = None) -> Self:
        """With the scan made, if one is due."""
        if not self.needs_scan:
            return self
        return self.with_scan(self.screening.run([run for run in self.chosen if run], progress))

    def with_scan(self, scan: Scan | None) -> Self:
        """With this scan, which joins the review if it is about the review's items."""
        space = replace(self, scan=scan, scan_applies=scan is not None)
        of_the_runs = self.screening.training and not self.screening.own_eval
        if scan and (of_the_runs or (space.compared and space.compared.is_screened)):
            return space
        space = replace(space, scan_applies=False)
        return space.keeping(replace(self.choices, exclude_flagged=False))

    def _names_with(self, review: Review) -> dict[Run, str]:
        given = {
            review.baseline: review.display.baseline,
            review.candidate: review.display.candidate,
        }
        return {run: name for run, name in {**self.names, **given}.items() if name}
