"""What still holds when the runs change: choices, names, marks, the decision, ratings and the scan.

`with_runs` is the one way in which a step changes the runs. Whatever it drops, it names.
"""

import hashlib
import heapq
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice

import pandas as pd

from evalstats.model.criteria import Policy
from evalstats.model.notes import counted, listed
from evalstats.model.options import reset_after
from evalstats.model.ratings import RaterChoices, Ratings
from evalstats.model.run import DEFAULT_TASK, Run
from evalstats.model.vocabulary.columns import is_known
from evalstats.review.annotations import (
    Annotation,
    Annotations,
    grades_in,
    key_of,
    locate_grades,
    matching_keys,
    records_of,
    with_wrong_questions,
    wrong_questions_in,
)
from evalstats.review.choices import Choices
from evalstats.workspace.criteria_file import Criteria
from evalstats.workspace.screening import Screening
from evalstats.workspace.upload import Upload, learn_rules
from evalstats.workspace.workspace import Chosen, Workspace

Successors = Mapping[Run | None, Run | None]
"""Each run that was read again, as it now is."""

_FINGERPRINT_SIZE = 16
"""Evals that have half of their questions in common share none of so many once in 65,000 times."""
_COLUMN_CHOICES = ("primary", "added_metrics", "ignored", "lower_is_better", "higher_is_better")
_RATINGS_REMOVED = "The ratings were of other runs, and have been removed."


def with_runs(
    before: Workspace,
    uploads: Sequence[Upload],
    chosen: Chosen,
    successors: Successors | None = None,
) -> Workspace:
    """The workspace with these uploads and this pair, and all that still holds for them."""
    successors = successors or {}
    runs = [run for upload in uploads for run in upload.runs]
    new_uploads = [upload for upload in uploads if upload not in before.uploads]
    names = ((successors.get(run, run), name) for run, name in before.names.items())
    space = replace(
        before,
        uploads=tuple(uploads),
        chosen=chosen,
        names={run: name for run, name in names if run and run in runs},
        reading_rules=learn_rules(before.reading_rules, *new_uploads),
    )
    if not all(map(same_files, before.chosen, chosen)):
        space = space.retain_choices(before.choices.reset_after("pair"))
        space = _without_foreign_decision(space, before)
    space = follow_names(_follow_marks(space, before, successors), before, successors)
    if space.ratings and _are_stale(space.ratings, before.runs, runs):
        space = replace(space, ratings=None, rating_inputs=()).with_notice(_RATINGS_REMOVED)
        space = space.retain_choices(replace(space.choices, rater_choices=RaterChoices()))
    if chosen[1] and not any(same_files(chosen[1], old) for old in before.runs):
        space = _with_policy(space, space.choices.policy.for_new_results())
    if stated := space.waiting_criteria:
        space = with_stated_choices(space, stated)
    if space.ready and chosen != before.chosen:
        space = _fit_choices(replace(space, scan_applies=False), space.screened_runs)
        space = _with_scan_due(space)
    elif not space.ready and runs:
        space = _without_foreign_choices(space, runs)
        if space.screened_runs and space.screened_runs != before.screened_runs:
            space = _with_scan_due(space)
    if stated and not space.synthetic and is_measured(space):
        return replace(space, waiting_criteria=None)
    return space


def with_stated_choices(space: Workspace, stated: Criteria) -> Workspace:
    """With a criteria file's settings and policy, as choices about the runs that are loaded."""
    choices = space.choices.with_grouping(stated.settings.by)
    policy = replace(stated.policy, volume=stated.policy.volume or choices.policy.volume)
    choices = replace(choices, settings=stated.settings, policy=policy)
    restored = Choices(settings=stated.settings, policy=stated.policy).missing_from(Choices())
    space = space.retain_choices(choices)
    return replace(
        space,
        choices_about=tuple(space.screened_runs[:2] or space.runs),
        dropped=tuple(phrase for phrase in space.dropped if phrase not in restored),
    )


def is_measured(space: Workspace) -> bool:
    """Whether the criteria have met runs that they are about: a pair, or a study's many."""
    if not space.ready:
        return len(space.runs) > 2
    if (review := space.compared) is None:
        return False
    return not review.checklist or any(line.value is not None for line in review.checklist)


def _with_policy(space: Workspace, policy: Policy) -> Workspace:
    return replace(space, choices=replace(space.choices, policy=policy))


def without_sample(space: Workspace) -> Workspace:
    """Make way for the user's runs. The sample goes altogether, and what they added to it stays."""
    if not space.synthetic:
        return space
    if space.choices.policy.sha256:  # The sample's, or those of a file that is waiting.
        space = _with_policy(space, Policy())
    screening = space.screening
    training = space.not_from_sample(screening.training)
    screens = bool(training or screening.eval_files)
    has_users_scan = bool(screening.eval_files) or not screening.training
    has_users_ratings = bool(space.not_from_sample(space.rating_inputs))
    rates = has_users_ratings and not (space.ratings and space.ratings.runs)
    rest = Workspace(
        choices=space.choices,
        waiting_criteria=space.waiting_criteria,
        screening=replace(screening, training=training) if screens else Screening(),
        scan=space.scan if has_users_scan else None,
        rating_inputs=space.rating_inputs if rates else (),
        ratings=space.ratings if rates else None,
    )
    choices = replace(
        space.choices.reset_after("fit"),
        rater_choices=space.choices.rater_choices if rates else RaterChoices(),
    )
    return rest.retain_choices(choices).with_notice(
        _RATINGS_REMOVED if has_users_ratings and not rates else "",
        "Your marks on the sample went with it." if space.annotations else "",
        "Your decision on the sample went with it." if space.sign_off or space.draft else "",
    )


def follow_names(
    space: Workspace, before: Workspace, successors: Successors | None = None
) -> Workspace:
    """Move the choices that go by runs' names, such as their colours, to their new names."""
    display = space.choices.display
    if not (display.colours or display.notes or display.runs or space.choices.ranked):
        return space
    pairs = ((run, (successors or {}).get(run, run)) for run in before.runs)
    new_names = {
        before.name_of(old): space.name_of(new) for old, new in pairs if new and new in space.runs
    }
    ranked = tuple(new_names.get(name, name) for name in space.choices.ranked)
    if before.review and space.review and all(map(same_files, before.chosen, space.chosen)):
        new_names |= zip(before.review.run_names, space.review.run_names, strict=True)
    # A run that is still here comes last, so that it keeps its colour over a namesake that left.
    colours = sorted(display.colours.items(), key=lambda pair: pair[0] in new_names)
    return space.with_choices(ranked=ranked).with_display(
        colours={new_names.get(name, name): colour for name, colour in colours},
        runs=tuple(new_names.get(name, name) for name in display.runs),
        notes={new_names.get(name, name): notes for name, notes in display.notes.items()},
    )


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
    return not _only_count(ids) and set(ids) == set(other_ids)


def eval_fingerprint(run: Run) -> list[str]:
    """A few checksums, of which runs of one eval share some: `same_eval` for runs that are gone.

    They are the smallest checksums of its questions (MinHash), so an eval that grows keeps most.
    """
    if run.texts is not None:
        names = {*run.texts.dropna()}
    else:
        ids = run.records["item"].drop_duplicates()
        shared = {*run.tasks} - {DEFAULT_TASK} or (() if _only_count(ids) else {*ids})
        columns = sorted(run.reading.headers or run.metrics)
        names = {repr((columns, name)) for name in shared}
    checksums = (hashlib.sha256(name.encode()).hexdigest()[:16] for name in names)
    return heapq.nsmallest(_FINGERPRINT_SIZE, checksums)


def _only_count(ids: pd.Series) -> bool:
    return ids.str.replace(r"\d+$", "", regex=True).nunique() == 1


def _without_foreign_decision(space: Workspace, before: Workspace) -> Workspace:
    """A decision, recorded or drafted, stays while every chosen run is of its eval."""
    if not (space.sign_off or space.draft):
        return space
    decided, chosen = ([run for run in state.chosen if run] for state in (before, space))
    if chosen and all(any(same_eval(old, run) for old in decided) for run in chosen):
        return space
    return replace(space, sign_off=None, draft=None).with_notice(
        "Your decision was about other runs, and is no part of this review. Undo returns to it."
    )


def _follow_marks(space: Workspace, before: Workspace, successors: Successors) -> Workspace:
    """With the marks that its runs had before, under whatever reading; a notice counts the rest."""
    kept, notices = {}, []
    for old, marks in before.annotations.items():
        namesakes = (run for run in space.runs if same_files(old, run))
        new = old if old in space.runs else successors.get(old) or next(namesakes, None)
        moved = marks if new is old else _move_marks(marks, old, new) if new else {}
        if new and moved:
            kept[new] = moved
        if lost := _count_particular(marks) - _count_particular(moved):
            what = f"marks on {counted(lost, 'item')}"
        elif lost := len(grades_in(marks)) - len(grades_in(moved)):
            what = counted(lost, "re-read grade")
        if lost:
            notices.append(
                f"That removed your {what} of {before.name_of(old)}. Undo takes it back."
            )
    kept |= _inherited_marks(space, before, kept)
    had, has = (
        max((len(wrong_questions_in(marks)) for marks in by_run.values()), default=0)
        for by_run in (before.annotations, kept)
    )
    if had > has:
        wrong = counted(had - has, "question")
        notices.append(f"That removed your marks of {wrong} as wrong. Undo takes it back.")
    return replace(space, annotations=kept).with_notice(*notices)


def _count_particular(marks: Annotations) -> int:
    """How many items have a mark that is this run's alone, as a wrong question's is not."""
    return sum(mark != Annotation(wrong_question=True) for mark in marks.values())


def _inherited_marks(
    space: Workspace, before: Workspace, kept: Mapping[Run, Annotations]
) -> dict[Run, Annotations]:
    """The marks of each new run of an eval, with those of its wrong questions added."""
    sources = {wrong_questions_in(marks): run for run, marks in before.annotations.items()}
    inherited = {}
    for new in {*space.runs} - {*before.runs}:
        keys = [
            key
            for wrong, old in sources.items()
            if wrong and same_eval(old, new)
            for key in matching_keys(old, wrong, new, space.choices.settings)
        ]
        if keys:
            inherited[new] = with_wrong_questions(kept.get(new, {}), keys, wrong=True)
    return inherited


def _move_marks(marks: Annotations, old: Run, new: Run) -> Annotations:
    """Marks follow their records, whose task or id may now be read from another column."""
    texts = old.records.columns.intersection(new.records.columns).intersection(["input", "output"])
    same_lines = len(old.records) == len(new.records) and old.records[texts].equals(
        new.records[texts]
    )
    before = records_of(old, marks)
    keys = {key: key_of(new, lines[0]) if same_lines else key for key, lines in before.items()}
    after = records_of(new, keys.values())
    moved = {
        # Where an item now has other attempts, a position among them names none for certain.
        to: marks[key] if len(after[to]) == len(before[key]) else replace(marks[key], grades=())
        for key, to in keys.items()
        if to in after
    }
    valid = set(locate_grades(new, grades_in(moved)).values())
    checked = {
        key: replace(mark, grades=tuple(grade for grade in mark.grades if (key, grade) in valid))
        for key, mark in moved.items()
    }
    return {key: mark for key, mark in checked.items() if mark != Annotation()}


def _are_stale(ratings: Ratings, before: Sequence[Run], after: Sequence[Run]) -> bool:
    """Whether a run whose outputs were rated has gone, or a namesake of it has come."""
    # Ratings know a run that has a namesake as "name (file)".
    names = {*ratings.runs, *(name.rpartition(" (")[0] for name in ratings.runs)}
    rated = [run for run in before if run.name in names]
    namesakes = [run for run in after if run.name in (old.name for old in rated)]
    return len(namesakes) > len(rated) or not all(
        any(same_files(old, new) for new in namesakes) for old in rated
    )


def _with_scan_due(space: Workspace) -> Workspace:
    """After a change of the screened runs, a scan of them is due; one made elsewhere may apply."""
    if space.screening.eval_files or not space.screening.training:
        return space.with_scan(space.scan)
    fields, runs = space.screening.eval_fields, space.screened_runs
    shared = tuple(name for name in fields if any(name in run.records for run in runs))
    lacking = [name for name in fields if name not in shared]
    return space.with_screening(eval_fields=shared).with_notice(
        f"These runs lack {listed(lacking)}, which can no longer be screened." if lacking else ""
    )


def _fit_choices(space: Workspace, pair: list[Run]) -> Workspace:
    """Without the choices that are about another eval, or that these runs would fail under."""
    space = _without_foreign_choices(space, pair)
    if space.compared:
        return space
    # Criteria that do not fit stay, for the user to correct.
    plain = _with_policy(space, Policy())
    attempts = chain([plain], map(plain.retain_choices, _looser_choices(plain.choices, pair)))
    fitted = next((attempt for attempt in attempts if attempt.compared), plain)
    return _with_policy(fitted, space.choices.policy)


def _without_foreign_choices(space: Workspace, runs: Sequence[Run]) -> Workspace:
    """The choices about metrics stay while one of these runs is of the eval they were made for."""
    others = space.choices.reset_after("eval")
    alike = (run for run in runs if any(same_eval(old, run) for old in space.choices_about))
    # Two runs stand for their eval, so that hundreds are never set against hundreds.
    if others != space.choices and (still := tuple(islice(alike, 2))):
        return replace(space, choices_about=still)
    others = replace(others, settings=others.settings.with_choices(_column_choices(space, runs)))
    return replace(space.retain_choices(others), choices_about=tuple(runs[:2]))


def _column_choices(space: Workspace, runs: Sequence[Run]) -> dict[str, list[str]]:
    """What was said of a table's columns holds for other items under the same headers.

    A header such as `score` is the exception, since any eval may have it.
    """
    before, after = (
        {frozenset(role.name for role in run.reading.roles) for run in some}
        for some in (space.choices_about, runs)
    )
    names = {name for columns in before & after for name in columns if not is_known(name)}
    return {
        choice: [name for name in getattr(space.choices.settings, choice) if name in names]
        for choice in _COLUMN_CHOICES
    }


def _looser_choices(choices: Choices, runs: Sequence[Run]) -> Iterator[Choices]:
    """The choices without the settings that name what is gone, and then with only directions."""
    settings = choices.settings
    tasks = {task for run in runs for task in run.tasks}
    metrics = {metric for run in runs for metric in run.metrics}
    fitting = replace(
        settings.fitted_to(*runs),
        task_names={new: old for new, old in settings.task_names.items() if {new, old} <= tasks},
        metric_names={
            new: old for new, old in settings.metric_names.items() if {new, old} <= metrics
        },
        by=settings.by if any(settings.by in run.records for run in runs) else None,
    )
    directions = replace(
        reset_after("fit", fitting),
        lower_is_better=fitting.lower_is_better,
        higher_is_better=fitting.higher_is_better,
    )
    for looser in (fitting, directions):
        yield replace(choices.with_grouping(looser.by), settings=looser)
