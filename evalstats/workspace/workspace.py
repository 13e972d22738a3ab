"""All that one visitor has loaded, including what does not yet make a review.

Every step returns a new workspace, so a step that raises loses nothing.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Self, TypeVar

from evalstats.contamination import Progress, Scan
from evalstats.errors import InputError
from evalstats.readers.io.source import Source
from evalstats.review.review import Review
from evalstats.run import Run
from evalstats.workspace.carry_over import carried_over, general, without_stale_ratings
from evalstats.workspace.screening import Screening
from evalstats.workspace.upload import Upload

Held = TypeVar("Held")

SIDES = ("baseline", "candidate")


@dataclass(frozen=True, eq=False, kw_only=True)
class Workspace:
    review: Review
    """Of the last two runs that were chosen. It is stale unless the workspace is `ready`."""
    uploads: tuple[Upload | None, Upload | None]
    chosen: tuple[Run | None, Run | None]
    screening: Screening = field(default_factory=Screening)
    scan: Scan | None = None
    """The latest scan. The review has it too, unless it is of some other eval."""
    own_training: bool = True
    """False for the sample's training text, which goes when the sample does."""
    notice: str = ""
    """What the last step did that the user might not expect."""
    reset: str = ""
    """A notice that choices were dropped, which stays until the user makes another."""

    @classmethod
    def of(cls, review: Review) -> Self:
        """A workspace around a review that was saved earlier."""
        runs = (review.baseline, review.candidate)
        first, second = (
            Upload((run,), (), options) for run, options in zip(runs, review.options, strict=True)
        )
        screening = (
            Screening(n=review.scan.n, eval_fields=review.screened_columns)
            if review.scan
            else Screening()
        )
        return cls(
            review=review,
            uploads=(first, second),
            chosen=runs,
            screening=screening,
            scan=review.scan,
        )

    @property
    def ready(self) -> bool:
        return None not in self.chosen

    @property
    def runs(self) -> list[Run]:
        """Every run that can be chosen."""
        return [run for upload in self.uploads if upload for run in upload.runs]

    @property
    def needs_scan(self) -> bool:
        has_eval = self.ready or bool(self.screening.own_eval)
        return bool(self.screening.training) and self.scan is None and has_eval

    def upload_of(self, run: Run) -> int:
        """The drop zone that a run came through."""
        return next(side for side, own in enumerate(self.uploads) if own and run in own.runs)

    def read(self, sources: Sequence[Source], progress: Callable[[float, str], None]) -> Upload:
        """Read new files. A table with the columns of one that the user corrected is read alike."""
        for own in self.uploads:
            if own and (own.options.columns or own.options.unscored_words):
                with suppress(InputError):
                    upload = Upload.read(sources, replace(own.options, runs=()), progress)
                    if upload.headers == own.headers:
                        return upload
        return Upload.read(sources, progress=progress)

    def loaded(self, side: int, upload: Upload) -> Self:
        """With new files in one drop zone. The sample gives way altogether."""
        start = self._without_sample() if self.review.synthetic and self.ready else self
        other = start.uploads[1 - side]
        theirs = {run.name for run in other.runs} if other else set()
        if upload.evident_pair or (
            len(upload.runs) == 2 and theirs.isdisjoint(run.name for run in upload.runs)
        ):
            first, second = upload.evident_pair or upload.runs
            guessed = (
                "The file does not say which run is the baseline, so it is the first,"
                f" {first.name}. Swap them if that is wrong."
            )
            return replace(start, uploads=_placed((None, None), side, upload))._choosing(
                (first, second), "" if upload.evident_pair else guessed
            )
        kept = start.chosen[1 - side] if other and start.chosen[1 - side] in other.runs else None
        own = upload.runs[0] if len(upload.runs) == 1 else None
        return replace(start, uploads=_placed(start.uploads, side, upload))._choosing(
            _placed((kept, kept), side, own)
        )

    def reread(self, uploads: Mapping[int, Upload]) -> Self:
        """With the files of these drop zones read in another way, keeping the chosen runs."""
        successors: dict[Run | None, Run | None] = {}
        for side, upload in uploads.items():
            old, by_name = self.uploads[side], {run.name: run for run in upload.runs}
            assert old is not None
            alone = upload.runs[0] if len(old.runs) == len(upload.runs) == 1 else None
            successors |= {run: alone or by_name.get(run.name) for run in old.runs}
        before, after = (successors.get(run, run) for run in self.chosen)
        if before is None or after is None:
            return reduce(lambda space, pair: space.loaded(*pair), uploads.items(), self)
        first, second = (uploads.get(side, own) for side, own in enumerate(self.uploads))
        both = "Both runs have the same columns, so both were read in this way." * (
            len(uploads) > 1
        )
        return replace(self, uploads=(first, second))._choosing((before, after), both)

    def choosing(self, side: int, run: Run) -> Self:
        """With another run in one role. Choosing the other role's run swaps the two."""
        if (other := self.chosen[1 - side]) is run:
            return self.swapped()
        return self._choosing(_placed((other, other), side, run))

    def swapped(self) -> Self:
        review = self.review.swapped() if self.ready else self.review
        title = self.review.display.title
        notice = (
            f"Your chart title was about the other order, and has been cleared: {title}"
            * bool(title)
        )
        return replace(
            self, review=review, uploads=self.uploads[::-1], chosen=self.chosen[::-1], notice=notice
        )

    def reviewing(self, review: Review) -> Self:
        """With other choices. Those that break a comparison that worked are refused."""
        if self.ready and review.fault and not self.review.fault:
            raise review.fault
        return replace(self, review=review, notice="", reset="")

    def screened_by(self, **changes: Any) -> Self:
        """With these changes to its `Screening`, and a scan still to run."""
        if changes.get("own_eval") and not self.own_training:
            changes.setdefault("training", ())
        own = self.own_training or "training" in changes
        return replace(
            self, screening=replace(self.screening, **changes), own_training=own
        ).with_scan(None)

    def scanned(self, progress: Callable[[Progress], None] | None = None) -> Self:
        """With the scan made, if one is due."""
        if not self.needs_scan:
            return self
        return self.with_scan(self.screening.run([run for run in self.chosen if run], progress))

    def with_scan(self, scan: Scan | None) -> Self:
        """With this scan, which joins the review if it is about the review's items."""
        columns = () if self.screening.own_eval else self.screening.eval_fields
        review = self.review.updated(scan=scan, screened_columns=columns)
        foreign = self.screening.own_eval or not self.screening.training
        if scan and foreign and (not self.ready or review.fault or not review.is_screened):
            review = review.updated(scan=None)
        if scan is None and not self.screening.training:
            review = review.updated(exclude_flagged=False)
        return replace(self, review=review, scan=scan)

    def _without_sample(self) -> Self:
        sample = self.review
        ratings = None if sample.ratings and sample.ratings.runs else sample.ratings
        review = Review(
            baseline=sample.baseline, candidate=sample.candidate, settings=general(sample.settings)
        )
        review = (
            review.updated(ratings=ratings, rater_choices=sample.rater_choices)
            if ratings
            else review
        )
        start = replace(self, review=review, uploads=(None, None), chosen=(None, None))
        return (
            start
            if self.own_training
            else replace(start, screening=Screening(), scan=None, own_training=True)
        )

    def _choosing(self, chosen: tuple[Run | None, Run | None], notice: str = "") -> Self:
        space = replace(self, chosen=chosen, notice=notice)
        before, after = chosen
        if before is None or after is None:
            return space
        first, second = (
            own.options for run in (before, after) if (own := self.uploads[self.upload_of(run)])
        )
        review, reset = carried_over(self.review, before, after)
        review = without_stale_ratings(review, self.review if self.ready else None)
        if self.review.ratings and not review.ratings:
            notice += " The ratings were of other runs, and have been removed."
        space = replace(
            space,
            review=review.updated(options=(first, second)),
            notice=notice.strip(),
            reset=reset or self.reset,
        )
        if self.screening.training and not self.screening.own_eval:
            return space.screened_by(
                eval_fields=_shared_columns(self.screening.eval_fields, before, after)
            )
        return space.with_scan(self.scan)


def _shared_columns(columns: Sequence[str], *runs: Run) -> tuple[str, ...]:
    return tuple(column for column in columns if any(column in run.records for run in runs))


def _placed(pair: tuple[Held, Held], side: int, part: Held) -> tuple[Held, Held]:
    return (part, pair[1]) if side == 0 else (pair[0], part)
