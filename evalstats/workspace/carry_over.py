"""Which of the user's choices still hold when the runs change."""

from collections.abc import Iterator
from dataclasses import replace

from evalstats.agreement.choices import Choices
from evalstats.comparison import Settings
from evalstats.review.review import Review
from evalstats.run import Run

_RESET = (
    "Some of your choices about tasks and metrics did not fit these runs, and were reset. Check"
    " Settings and the Data page."
)


def carried_over(review: Review, baseline: Run, candidate: Run) -> tuple[Review, str]:
    """A review of other runs, and a notice of what was dropped that the user might count on."""
    runs, display = (baseline, candidate), review.display
    same = [*map(_same_files, runs, (review.baseline, review.candidate))]
    review = review.updated(baseline=baseline, candidate=candidate, scan=None)
    if not all(same):
        review = review.updated(exclude_flagged=False).with_settings(
            unscored=None, design_fixed=None
        )
        review = review.with_display(
            title="",
            hidden=(),
            baseline=display.baseline * same[0],
            candidate=display.candidate * same[1],
        )
    if review.fault and (fitted := next((own for own in _looser(review) if not own.fault), None)):
        return fitted, _RESET
    return review, ""


def without_stale_ratings(review: Review, before: Review | None) -> Review:
    """Ratings of outputs go when their runs do. `before` is the last review, if there was one."""
    if review.ratings is None or not review.ratings.runs:
        return review
    runs = (review.baseline, review.candidate)
    if before is None:
        fits = {run.name for run in runs} <= set(review.ratings.runs)
    else:
        fits = all(map(_same_files, runs, (before.baseline, before.candidate)))
    return (
        review
        if fits
        else review.updated(ratings=None, rater_choices=Choices(), judged_metric=None)
    )


def general(settings: Settings) -> Settings:
    """The settings that name no task or metric."""
    names = ("confidence", "correction", "bootstrap", "resamples", "seed")
    return Settings(**{name: getattr(settings, name) for name in names})


def _looser(review: Review) -> Iterator[Review]:
    """The review without the choices that name what is gone, and then with only its directions."""
    runs, settings = (review.baseline, review.candidate), review.settings
    tasks = {task for run in runs for task in run.tasks}
    metrics = {metric for run in runs for metric in run.metrics}
    named = replace(
        settings.fitted_to(*runs),
        task_names={new: old for new, old in settings.task_names.items() if {new, old} <= tasks},
        metric_names={
            new: old for new, old in settings.metric_names.items() if {new, old} <= metrics
        },
    )
    directed = replace(
        general(settings),
        lower_is_better=named.lower_is_better,
        higher_is_better=named.higher_is_better,
    )
    has_column = any(review.settings.by in run.records for run in runs)
    yield review.updated(settings=replace(named, by=settings.by if has_column else None))
    yield review.updated(settings=directed)


def _same_files(first: Run, second: Run) -> bool:
    files = first.reading.files
    return first is second or (
        bool(files) and (first.name, files) == (second.name, second.reading.files)
    )
