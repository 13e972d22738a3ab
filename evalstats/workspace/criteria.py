"""The steps that set release criteria: by hand, from the baseline, or from a criteria file."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any, NamedTuple

from evalstats.analysis.align.alignment import Alignment, align
from evalstats.analysis.checklist import rule_of, subject_of
from evalstats.analysis.measures import Measure, UnmeasuredError
from evalstats.analysis.scale import Scale
from evalstats.errors import InputError
from evalstats.model.criteria import Bound, Criterion, Policy, Statistic
from evalstats.model.notes import listed
from evalstats.model.run import DEFAULT_TASK, Run
from evalstats.model.settings import Settings
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.review import Review
from evalstats.workspace import reading
from evalstats.workspace.carry_over import is_measured, with_stated_choices
from evalstats.workspace.criteria_file import Criteria, is_criteria_file, parse_criteria
from evalstats.workspace.runs import Side, replace_uploads
from evalstats.workspace.upload import OnProgress, Upload
from evalstats.workspace.workspace import Workspace

_MOST_DRAFTED_ROWS = 8
"""With more rows than this, a draft leaves them to the plain gate."""
_HEADROOM = 1.5
"""In half-widths of the baseline's interval. An equally good candidate usually clears that."""
_LEAST_HEADROOM = 0.1
"""Of a time or a cost, which drift from day to day by more than their intervals show."""
_USUAL_CHANGE = 0.02
"""As a share of a score's range."""


class Subject(NamedTuple):
    """What a criterion can be about, as the fields of a `Criterion`."""

    task: str | None = None
    metric: str | None = None
    statistic: Statistic = "mean"


def subjects(space: Workspace) -> list[Subject]:
    """What the runs measure: the overall row, each row, each metric, and speed and cost."""
    if (alignment := _alignment(space)) is None:
        return []
    rows = alignment.rows
    has_overall = len(rows) == 1 or any(row.counts_in_overall for row in rows)
    metrics = [*dict.fromkeys(row.metric for row in rows)]
    tasks = [row.task for row in rows]
    by_row = [
        Subject(
            None if row.task == DEFAULT_TASK and len({*tasks}) == 1 else row.task,
            row.metric if tasks.count(row.task) > 1 or row.is_one_class else None,
        )
        for row in rows
    ]
    statistics: tuple[Statistic, ...] = ("mean", "median", "p95")
    offered = [
        *([Subject()] if has_overall else []),
        *by_row,
        *(
            Subject(metric=metric)
            for metric in metrics
            if len(metrics) > 1 and len({row.scale for row in rows if row.metric == metric}) == 1
        ),
        *(Subject(None, row.metric, name) for row in alignment.resources for name in statistics),
    ]
    return [Subject(), *offered[2:]] if len(rows) == 1 else [*dict.fromkeys(offered)]


def subject_name(space: Workspace, criterion: Criterion) -> str:
    """What the checklist calls the number that a criterion is about."""
    alignment = _alignment(space)
    is_overall = alignment is None or len(alignment.rows) > 1
    return subject_of(criterion, space.choices.display.tasks, is_overall=is_overall)


def scale_of(space: Workspace, criterion: Criterion) -> Scale:
    """The units of a criterion's threshold; none if these runs do not measure it."""
    measure = _measure(space, replace(criterion, where={}))
    return measure.scale if measure else Scale(None)


def suggest(space: Workspace, subject: Subject, bound: Bound | None = None) -> Criterion:
    """A criterion to start from: a level that the baseline clears, or a small change."""
    blank = Criterion(**subject._asdict(), at_least=0)
    measure = _measure(space, blank)
    scale = measure.scale if measure else Scale(None)
    bound = bound or ("at_least" if scale.higher_is_better else "at_most")
    amount: float | str = 0.0
    if bound in ("loses_at_most", "gains_at_least"):
        amount = round(_USUAL_CHANGE * scale.span, 10) if scale.span else "10%"
    elif measure and not measure.is_empty:
        amount = _level_cleared(measure, -1 if bound == "at_least" else 1)
    return blank.with_bound(bound, amount)


def draft_from_baseline(space: Workspace) -> Workspace:
    """With floors on the scores and ceilings on speed and cost, which the baseline clears."""
    offered, alignment = subjects(space), _alignment(space)
    if alignment is None:
        raise InputError("There is no baseline to start from. Load two runs that can be compared.")
    resources = {row.metric: row.scale.unit for row in alignment.resources}
    scores = [subject for subject in offered if subject.metric not in resources]
    if any(subject.task for subject in scores):
        scores = [subject for subject in scores if subject.task or not subject.metric]
    if len(alignment.rows) > _MOST_DRAFTED_ROWS:
        scores = scores[:1]
    budgets = []
    for metric, unit in resources.items():
        tail = _measure(space, Criterion(metric=metric, statistic="p95", at_most=0))
        is_bounded = tail and not tail.is_empty and math.isfinite(tail.baseline.end(1))
        if unit in ("ms", "s") and is_bounded:
            budgets.append(Subject(None, metric, "p95"))
        elif unit:
            budgets.append(Subject(None, metric))
    drafted = [suggest(space, subject) for subject in (*scores, *budgets)]
    return edit_policy(space, criteria=(*space.choices.policy.criteria, *drafted))


def edit_policy(space: Workspace, /, **changes: Any) -> Workspace:
    """With changes to `Policy` that were made in view of the results, and are marked so."""
    old = space.choices.policy
    try:
        policy = replace(old, file="", **changes)
        if policy == replace(old, file=""):
            return space
        edited = space.with_choices(policy=_mark_changes(space, old, policy))
        _check_fit(edited, space)
    except InputError as error:
        raise InputError(f"The criteria are as they were. {error}") from error
    policy = edited.choices.policy
    policy = replace(policy, file=old.file if policy.asks_for_more else "", sha256="")
    return replace(edited, choices=replace(edited.choices, policy=policy), waiting_criteria=None)


def with_criterion(space: Workspace, position: int, criterion: Criterion | None) -> Workspace:
    """Put a criterion at a position, or after the last; or with None remove the one there."""
    criteria = [*space.choices.policy.criteria]
    criteria[position : position + 1] = [criterion] if criterion else []
    return edit_policy(space, criteria=tuple(criteria))


def without_criteria(space: Workspace) -> Workspace:
    """With a plain gate."""
    return edit_policy(space, criteria=(), require=None, strict=False, limits={}, name="")


def other_rules(policy: Policy) -> dict[str, dict[str, object]]:
    """What a policy asks for besides criteria, in words, with the change that removes each."""
    rules: dict[str, dict[str, object]] = {}
    if policy.require:
        rules[f"The score is shown to be {policy.require.replace('-', ' ')}"] = {"require": None}
    for name, share in policy.limits.items():
        rest = {other: limit for other, limit in policy.limits.items() if other != name}
        rules[f"The {name} is not confirmed to rise by over {100 * share:g}%"] = {"limits": rest}
    if policy.strict:
        rules["No assumption about the data changes a verdict"] = {"strict": False}
    return rules


def save_criteria(space: Workspace) -> bytes:
    """A workspace's criteria as a file, with its settings and how its newest run was read."""
    candidate = space.chosen[1] or next(reversed(space.runs), None)
    options = space.uploads[space.upload_of(candidate)].options if candidate else ReadOptions()
    choices = space.choices
    return Criteria(
        policy=choices.policy, read_options=options, settings=choices.settings
    ).to_toml()


def open_criteria(space: Workspace, stated: Criteria, progress: OnProgress = None) -> Workspace:
    """Read and decide the loaded runs as a criteria file says.

    Until it has met the user's own runs and measured something in them, it also waits for the next.
    """
    file, old = stated.policy.file, space.choices.policy
    later = f"{file} applies to the runs that you drop next."
    try:
        read = _read_as_stated(replace(space, waiting_criteria=None), stated, progress)
        applied = with_stated_choices(read, stated)
        _check_fit(applied, space)
    except InputError as error:
        if not space.synthetic:
            problem = str(error) if file in str(error) else f"{file}: {error}"
            raise InputError(f"{problem} The criteria are as they were.") from error
        return replace(space, waiting_criteria=stated).with_notice(
            later, f"It does not fit the sample, whose criteria stay: {error}"
        )
    if old.asks_for_more or old.removed:
        policy = _mark_changes(applied, old, applied.choices.policy)
        applied = replace(applied, choices=replace(applied.choices, policy=policy))
    if is_measured(applied) and not space.synthetic:
        return applied.with_notice(f"Loaded the criteria of {file}.")
    return replace(applied, waiting_criteria=stated).with_notice(later)


def with_files(
    space: Workspace,
    side: Side,
    sources: Sequence[Source],
    options: ReadOptions | None = None,
    progress: OnProgress = None,
) -> Workspace:
    """`reading.with_files`, where one may be a criteria file that applies to the others."""
    files = [*filter(is_criteria_file, sources)]
    if len(files) > 1:
        raise InputError(f"{listed([file.name for file in files])} are criteria files. Drop one.")
    runs = [source for source in sources if not is_criteria_file(source)]
    if files and not runs:
        return open_criteria(space, parse_criteria(files[0]), progress)
    if files:
        space = replace(space, waiting_criteria=parse_criteria(files[0]))
    stated = space.waiting_criteria
    if options is None and stated and stated.read_options != ReadOptions():
        options = stated.read_options
    return reading.with_files(space, side, runs, options, progress)


def _read_as_stated(space: Workspace, stated: Criteria, progress: OnProgress) -> Workspace:
    """Read again each file that the criteria's options suit. Raises if they suit none."""
    given = stated.read_options
    if given == ReadOptions():
        return space
    uploads, errors, suits_any = {}, [], False
    for position, old in enumerate(space.uploads):
        options = replace(
            given, runs=given.runs or old.options.runs, references=old.options.references
        )
        try:
            if old.sources and options != old.options:
                uploads[position] = Upload.read(old.sources, options, progress)
            suits_any = True
        except InputError as error:
            errors.append(error)
    if errors and not suits_any:
        raise errors[0]
    return replace_uploads(space, uploads) if uploads else space


def _pair(space: Workspace) -> Review | None:
    """The review that criteria are written against: the chosen one, or else of the outer runs."""
    if space.review or len(space.runs) < 2:
        return space.review
    baseline = space.chosen[0] or space.runs[0]
    candidate = next(run for run in reversed(space.runs) if run is not baseline)
    return replace(space, chosen=(baseline, candidate)).review


def _check_fit(space: Workspace, before: Workspace) -> None:
    """Refuse choices under which runs that could be compared no longer can."""
    new, old = _pair(space), _pair(before)
    if new and new.fault and old and not old.fault:
        raise new.fault


def _alignment(space: Workspace) -> Alignment | None:
    if (pair := _pair(space)) is None:
        return None
    settings = replace(pair.settings, by=None, where={})
    return space.memo(_align_if_possible, pair.baseline, pair.candidate, settings)


def _align_if_possible(baseline: Run, candidate: Run, settings: Settings) -> Alignment | None:
    with suppress(InputError):
        return align(baseline, candidate, settings)
    return None


def _measure(space: Workspace, criterion: Criterion) -> Measure | None:
    if alignment := _alignment(space):
        with suppress(InputError, UnmeasuredError):
            return Measure.of(criterion, alignment)
    return None


def _level_cleared(measure: Measure, direction: int) -> float:
    """A round number this side of the baseline's score, and clear of its interval."""
    value, end = measure.baseline.value, measure.baseline.end(direction)
    level = value + _HEADROOM * (end - value) if math.isfinite(end) else value
    if measure.scale.bounds is None:
        level = direction * max(direction * level, direction * value + _LEAST_HEADROOM * abs(value))
    # Two digits would be too coarse for a rate near 100%, so a narrow interval gets more.
    exponent = Decimal(f"{level:.10g}").adjusted() - 1
    if level != value:
        exponent = min(exponent, max(exponent - 2, Decimal(abs(level - value)).adjusted()))
    rounding = ROUND_CEILING if direction > 0 else ROUND_FLOOR
    rounded = float(Decimal(f"{level:.10g}").quantize(Decimal(f"1e{exponent}"), rounding))
    low, high = measure.scale.bounds or (-math.inf, math.inf)
    return float(min(high, max(low, rounded)))


def _mark_changes(space: Workspace, old: Policy, new: Policy) -> Policy:
    """The new policy, marked where it departs from the bar that stood before the results."""

    def in_words(criterion: Criterion) -> str:
        rule = rule_of(criterion, scale_of(space, criterion))
        return f"{subject_name(space, criterion)} {rule}"

    standing = [in_words(criterion) for criterion in old.criteria if not criterion.edited]
    agreed = dict.fromkeys([*old.removed, *standing, *other_rules(old)])
    words = [*map(in_words, new.criteria)]
    return replace(
        new,
        criteria=tuple(
            replace(criterion, edited=text not in agreed)
            for criterion, text in zip(new.criteria, words, strict=True)
        ),
        removed=tuple(text for text in agreed if text not in (*words, *other_rules(new))),
    )
