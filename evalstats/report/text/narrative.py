"""What a review found, in sentences."""

from collections.abc import Iterable, Iterator

from evalstats.analysis.comparison import (
    Comparison,
    headline as _headline,
    is_slight,
    worse_in_part,
)
from evalstats.analysis.findings import Finding, Row
from evalstats.analysis.patterns import Explanation
from evalstats.analysis.resources import percentage, resource_name
from evalstats.model.notes import counted, listed, short_name
from evalstats.model.run import DEFAULT_TASK
from evalstats.report.text.annotations import regrading_lines
from evalstats.report.text.health import MISMATCHES, evidence_line, open_questions, suspected_line
from evalstats.report.text.impact import impact_line
from evalstats.report.text.words import (
    VERDICTS,
    change_between,
    held_back_by,
    level,
    percent,
)
from evalstats.review import Review
from evalstats.review.judge_check import JudgeCheck
from evalstats.review.leaks import Leaks


def headline(review: Review, candidate: str = "The candidate") -> str:
    """State a review's verdict in one sentence, with the rows' display names."""
    blocked = review.decision.blocked  # No slice outranks that.
    if (loss := review.group_loss) and not (blocked or review.decision.collapses):
        place = f"where “{short_name(loss.column)}” is {short_name(loss.row.task)}"
        return review.settings.scoped(worse_in_part(review.decision, candidate, place))
    return _headline(review.decision if blocked else review.comparison, review.row_names, candidate)


def colour(review: Review) -> str:
    """Return the colour of a review's headline."""
    has_loss = review.decision.blocked or review.decision.collapses or review.group_loss
    return VERDICTS["worse" if has_loss else review.comparison.verdict].colour


def findings(review: Review, *, texts: bool = True) -> list[str]:
    """Return the sentences under a review's headline, warnings first."""
    comparison = review.comparison
    sentences = [fault.text for fault in review.run_faults]
    sentences += [*hidden_losses(review), *open_questions(review)]
    sentences += [note.text for note in comparison.notes if note.code in _PROMINENT]
    if not review.has_items:
        sentences += [note.text for note in comparison.notes if note.code == "totals_only"][:1]
    sentences += [by_task_line(review), _gain_in_parts(review)]
    if (primary := comparison.primary) and primary.difference is not None:
        sentences.append(
            f"{_primary_sentence(comparison, primary)} {overall_caveat(comparison)}".strip()
        )
    sentences.append(impact_line(review))
    if len(comparison.rows) > 1 and (
        leaning := [row for row in comparison.rows if row.verdict == "leans_worse"]
    ):
        large = all(abs(row.difference or 0) >= row.margin for row in leaning)
        why = "not confirmed" if large else "not confirmed, or too small to matter"
        sentences.append(f"Leaning worse ({why}): {listed_changes(review, leaning)}.")
    if hinging := [review.name_of(row) for row in comparison.rows if row.hinges_on_gaps]:
        sentences.append(f"Unscored or missing items leave the verdict open for {listed(hinging)}.")
    if clear := [
        resource for resource in comparison.resources if resource.verdict in ("better", "worse")
    ]:
        parts = [
            f"{resource_name(resource.metric)} {'rose' if resource.difference > 0 else 'fell'} from"
            f" {resource.scale.score(resource.baseline.mean)} to"
            f" {resource.scale.score(resource.candidate.mean)}"
            + (f" ({percentage(resource.relative, signed=True)})" if resource.relative else "")
            for resource in clear
        ]
        sentences.append(f"Per item, {listed(parts)}.")
    if moved := comparison.also_changed:
        parts = [
            f"{measure.name(texts=texts)} from {measure.scale.score(measure.baseline.mean)} to"
            f" {measure.scale.score(measure.candidate.mean)}"
            for measure in moved
        ]
        sentences.append(f"Also changed, with no part in the verdict: {listed(parts, most=5)}.")
    sentences.append(judge_line(review))
    sentences += regrading_lines(review)
    if review.scan and not review.is_screened:
        sentences.append("The contamination scan could screen nothing.")
    sentences += [evidence_line(review), *leak_effects(review), suspected_line(review)]
    return [*filter(None, sentences)]


def _gain_in_parts(review: Review) -> str:
    """Name the rows that a verdict of "better" rests on, if the overall row is not better."""
    comparison = review.comparison
    overall = comparison.overall
    if comparison.verdict != "better" or overall is None or overall.verdict == "better":
        return ""
    gains = [row for row in comparison.rows if row.verdict == "better"]
    return (
        f"A gain is confirmed in {len(gains):,} of {len(comparison.rows):,} rows:"
        f" {listed_changes(review, gains, best_first=True)}."
    )


def listed_changes(review: Review, rows: Iterable[Row], *, best_first: bool = False) -> str:
    """List rows by name, each with its change, the worst first by default."""
    ordered = sorted(rows, key=lambda row: row.relative_gain, reverse=best_first)
    return listed(
        [f"{review.name_of(row)} ({row.scale.change(row.difference or 0)})" for row in ordered]
    )


def overall_caveat(comparison: Comparison) -> str:
    """Qualify the overall interval where it seems to say more than its verdict does."""
    primary = comparison.overall
    if primary is None or held_back_by(primary):
        return ""
    if primary.verdict == "no_meaningful_change":
        return "That is too small to matter."
    if not primary.verdict.startswith("leans"):
        return ""
    change = f"That overall {'gain' if primary.gain > 0 else 'loss'}"
    if is_slight(primary, comparison):
        return f"{change} is real, but too small to matter."
    if comparison.settings.correction == "none":
        return f"{change} is not confirmed."
    return f"{change} is not confirmed after allowing for {len(comparison.findings):,} comparisons."


def judge_line(review: Review) -> str:
    """Say what people's labels show, if they do not bear the judge out."""
    people = review.usable_judge_check
    if people is None or people.change.outcome in ("holds", "no_change_found"):
        return ""
    return f"{correction_headline(people)} on {corrected_tasks(people)}."


def hidden_losses(review: Review) -> Iterator[str]:
    """State the confirmed losses that an average hides, such as one class's recall."""
    collapses = review.comparison.collapses
    named, others = collapses[:3], len(collapses[3:])
    if named:
        more = f" So did {others:,} more." if others else ""
        losses = " ".join(collapse.text for collapse in named)
        yield f"The average hides a confirmed loss. {losses}{more}"
    if loss := review.group_loss:
        row, title = loss.row, loss.row.metric_title
        before, after = (row.scale.score(side.mean or 0) for side in (row.baseline, row.candidate))
        items = f"{counted(row.items, 'item')} where “{loss.column}” is {row.task}"
        yield f"The average hides a loss: on the {items}, {title} went from {before} to {after}."


def by_task_line(review: Review) -> str:
    """State the verdict by task, which a release rests on, while slices are on show."""
    lead = "By task" if len({row.task for row in review.decision.rows}) > 1 else "All items pooled"
    return f"{lead}: {_headline(review.decision, review.row_names)}." if review.settings.by else ""


def corrected_tasks(check: JudgeCheck) -> str:
    """List the tasks whose judge people checked."""
    return listed(["all items" if task == DEFAULT_TASK else task for task in check.tasks])


def correction_headline(check: JudgeCheck) -> str:
    """Say what people's labels do to the change that a judge found."""
    change, scale = check.change, check.scale
    return (
        f"{_OUTCOMES[change.outcome]}: {scale.change(change.judged.estimate)} becomes"
        f" {scale.change(change.corrected.estimate)}"
    )


_OUTCOMES = {
    "holds": "The judge’s finding holds when people check it",
    "unconfirmed": "People’s labels do not confirm the judge’s finding",
    "reversed": "People’s labels reverse the judge’s finding",
    "revealed": "People’s labels show a change that the judge missed",
    "no_change_found": "Neither the judge nor people’s labels show a change",
}
_PROMINENT = (
    "exploratory",
    "missing_tasks",
    "not_computed",
    "one_class",
    "bad_cells",
    *MISMATCHES,
)


def _primary_sentence(comparison: Comparison, primary: Finding) -> str:
    """State both scores and the change's interval, for the overall row or the only one."""
    assert primary.baseline.mean is not None
    assert primary.candidate.mean is not None
    confidence = level(comparison.settings.confidence)
    if isinstance(primary, Row) and (rate := primary.win_rate):
        ties = primary.items - (primary.improved or 0) - (primary.worsened or 0)
        return (
            f"The candidate won {primary.improved:,}, tied {ties:,} and lost {primary.worsened:,}."
            f" Ties aside, it wins {percent(rate.estimate)} of the time ({confidence} interval"
            f" {percent(rate.low)} to {percent(rate.high)})."
        )
    scale = primary.scale
    subject, suffix = (
        ("The overall score", " out of 100") if comparison.overall else ("The score", "")
    )
    text = (
        f"{subject} went from {scale.score(primary.baseline.mean)} to"
        f" {scale.score(primary.candidate.mean)}{suffix}"
    )
    text += "" if scale.higher_is_better else " (lower is better)"
    if primary.interval is None and primary.is_summary:
        return f"{text}. An interval needs each benchmark’s count or standard error."
    if primary.interval is None:
        return f"{text}, on too little data for an interval."
    likely = change_between(scale, primary.interval)
    return f"{text}; the true change is likely {likely} ({confidence} interval)."


def scan_effects(review: Review) -> list[str]:
    """Say what the latest scan means for a review, which lacks it if it was of other items."""
    if review.scan is None:
        return [
            "None of the compared runs’ questions is among these, so the Review page is not"
            " affected."
        ]
    return [*leak_effects(review)]


def leak_effects(review: Review) -> Iterator[str]:
    """Say which verdicts change without the flagged items, or that none does."""
    if (leaks := review.leaks) is None:
        return
    yield from _effects_of_removing(review, leaks) if leaks.removed.any() else ()
    if kept := int((leaks.flagged & ~leaks.removed).sum()):
        yield f"Must-pass tasks keep their {counted(kept, f'{leaks.adjective} item')} either way."


def _effects_of_removing(review: Review, leaks: Leaks) -> Iterator[str]:
    flagged = counted(int(leaks.removed.sum()), f"{leaks.adjective} item")
    if leaks.remaining is None:
        yield f"Nothing is left to compare without the {flagged}."
        return
    if review.excluded:
        yield f"This verdict leaves out {flagged}."
    changed = [row for row in leaks.everything.rows if leaks.changes_verdict(row)]
    for row in changed[:3]:
        yield _leak_effect(review, leaks, row)
    if len(changed) > 3:
        yield f"Flagged items change {len(changed) - 3:,} more rows' verdicts too."
    if not changed:
        same = leaks.remaining.verdict == leaks.everything.verdict
        yield (
            f"Without the {flagged}, the verdict {'stays' if same else 'becomes'}"
            f" “{VERDICTS[leaks.remaining.verdict].label.lower()}”."
        )


def _leak_effect(review: Review, leaks: Leaks, row: Row) -> str:
    rest, name = leaks.without_flagged(row), review.name_of(row)
    if rest is None or rest.difference is None or row.difference is None:
        return f"{name} has nothing left to compare without its {leaks.adjective} items."
    place = "" if row.task == DEFAULT_TASK and len(leaks.everything.rows) == 1 else f" on {name}"
    sign = "+" if row.difference > 0 else "−" if row.difference < 0 else ""
    return (
        f"The {'gain' if row.gain > 0 else 'change'}{place} is"
        f" {sign}{row.scale.amount(row.difference)} on all items, and"
        f" {rest.scale.change(rest.difference)} ({VERDICTS[rest.verdict].label.lower()}) without"
        f" the {counted(leaks.count(row), f'{leaks.adjective} one')}."
    )


def compared_items(comparison: Comparison) -> str:
    """Say what was compared: "the same 1,136 items"."""
    if any(row.is_summary for row in comparison.rows):
        return f"published scores for {counted(len(comparison.rows), 'benchmark')}"
    by_task: dict[str, list[int]] = {}
    for row in comparison.rows:
        sizes = by_task.setdefault(row.task, [0, 0])
        sizes[:] = max(sizes[0], row.baseline.items), max(sizes[1], row.candidate.items)
    before, after = map(sum, zip(*by_task.values(), strict=True))
    if all(row.design == "paired" for row in comparison.rows):
        return f"the same {before:,} items"
    unmatched = (
        ", not all matched" if any(run.layout != "totals" for run in comparison.runs) else ""
    )
    if before == after:
        return f"{counted(before, 'item')} each{unmatched}" if before > 1 else "repeats of one item"
    return f"{before:,} baseline and {after:,} candidate items{unmatched}"


_MOST_PATTERNS = 2
"""Under a verdict. The Examples page and the reports have the rest."""


def regression_explanations(review: Review, most: int) -> list[Explanation]:
    """Return the worst regressions' explanations that have patterns or outputs."""
    return [
        explanation
        for explanation in review.explainer.of_regressions(most)
        if explanation.patterns or explanation.has_outputs
    ]


def leading_explanations(review: Review) -> list[Explanation]:
    """Return those of the few worst regressions, whose main patterns stand near the verdict."""
    return regression_explanations(review, _MOST_PATTERNS)


def regression_patterns(review: Review, *, texts: bool = True) -> list[str]:
    """State the main pattern in each of the worst regressions, or that there is none."""
    explanation = pattern_sentences(review, leading_explanations(review), texts=texts)
    return [f"{heading}: {sentences[0]}" for heading, sentences in explanation.items()]


def pattern_sentences(
    review: Review, explanations: Iterable[Explanation], *, texts: bool = True
) -> dict[str, list[str]]:
    """Return each explanation's sentences, by its heading."""
    return {
        pattern_heading(review, explanation): explanation.sentences(texts=texts)
        for explanation in explanations
    }


def pattern_heading(review: Review, explanation: Explanation) -> str:
    """Name the row, or the rows, whose broken items an explanation is of."""
    rows = review.comparison.rows
    if explanation.task is not None:
        place = review.row_names[explanation.task, explanation.metric]
        return f"What broke in {place}" if len(rows) > 1 else "What broke"
    titles = {row.metric: row.metric_title for row in rows}
    metric = f" ({titles[explanation.metric]})" if len(titles) > 1 else ""
    return f"What broke across the {'slices' if review.settings.by else 'tasks'}{metric}"
