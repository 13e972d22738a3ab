"""Which of the user's choices still hold when the runs change."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalstats.model.ratings import Ratings
from evalstats.model.run import DEFAULT_TASK, Run
from evalstats.model.settings import Settings
from evalstats.workspace.choices import ReviewChoices

Chosen = tuple[Run | None, Run | None]
"""The baseline and the candidate, as far as they are chosen."""

_GENERAL = ("confidence", "correction", "bootstrap", "resamples", "seed")
_ABOUT_TASKS = ("weights", "must_pass", "by", "task_names")


def same_files(first: Run | None, second: Run | None) -> bool:
    """Whether two runs are one run, perhaps read in two ways."""
    if first is None or second is None or first is second:
        return first is second
    files = first.reading.files
    return bool(files) and (first.name, files) == (second.name, second.reading.files)


def same_eval(first: Run, second: Run) -> bool:
    """Whether a column of one run can be taken to mean what it means in the other.

    A name such as `score` proves nothing, and nor do ids that only count, such as q1, q2 and q3. It
    takes some of the same questions; or, failing any, the same columns and a task or all the ids.
    """
    if first is second or set(first.reading.files) & set(second.reading.files):
        return True
    ours, theirs = ({*(run.reading.headers or run.metrics)} for run in (first, second))
    if first.layout != second.layout or not (ours <= theirs or theirs <= ours):
        return False
    if first.texts is not None and second.texts is not None:
        return bool(first.texts.dropna().isin(second.texts).any())
    if ours != theirs:
        return False
    if set(first.tasks) & set(second.tasks) - {DEFAULT_TASK}:
        return True
    ids, other_ids = (run.records["item"].drop_duplicates() for run in (first, second))
    only_count = ids.str.replace(r"\d+$", "", regex=True).nunique() == 1
    return not only_count and set(ids) == set(other_ids)


def without_remarks(choices: ReviewChoices, before: Chosen, after: Chosen) -> ReviewChoices:
    """Without what was said of the results of a run that has gone."""
    if all(map(same_files, before, after)):
        return choices
    settings = replace(choices.settings, unscored=None, design_fixed=None)
    return replace(choices.untitled(), settings=settings, use_corrected=False)


def are_stale(ratings: Ratings, before: Sequence[Run], after: Sequence[Run]) -> bool:
    """Whether a run whose outputs were rated has gone, or a namesake of it has come."""
    # Ratings know a run that has a namesake as "name (file)".
    names = {*ratings.runs, *(name.rpartition(" (")[0] for name in ratings.runs)}
    rated = [run for run in before if run.name in names]
    namesakes = [run for run in after if run.name in (own.name for own in rated)]
    return len(namesakes) > len(rated) or not all(
        any(same_files(old, new) for new in namesakes) for old in rated
    )


def general(settings: Settings) -> Settings:
    """The settings that name no task or metric."""
    return _only(settings, _GENERAL)


def for_another_eval(choices: ReviewChoices) -> ReviewChoices:
    """Without any choice about a metric."""
    return replace(
        choices,
        settings=_only(choices.settings, (*_GENERAL, *_ABOUT_TASKS)),
        display=replace(choices.display, hidden=()),
        judged_metric=None,
        spare_edits={
            column: replace(own, hidden=()) for column, own in choices.spare_edits.items()
        },
    )


def looser(choices: ReviewChoices, runs: Sequence[Run]) -> Iterator[ReviewChoices]:
    """The choices without those that name what is gone, and then with only the directions."""
    settings = choices.settings
    tasks = {task for run in runs for task in run.tasks}
    metrics = {metric for run in runs for metric in run.metrics}
    named = replace(
        settings.fitted_to(*runs),
        task_names={new: old for new, old in settings.task_names.items() if {new, old} <= tasks},
        metric_names={
            new: old for new, old in settings.metric_names.items() if {new, old} <= metrics
        },
        by=settings.by if any(settings.by in run.records for run in runs) else None,
    )
    for fitted in (named, _only(named, (*_GENERAL, "lower_is_better", "higher_is_better"))):
        yield replace(choices.grouped_by(fitted.by), settings=fitted)


def _only(settings: Settings, names: Sequence[str]) -> Settings:
    return Settings(**{name: getattr(settings, name) for name in names})
