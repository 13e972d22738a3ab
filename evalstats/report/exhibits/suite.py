"""The suite score: its three intervals, and the tasks that drive its change and its noise."""

import math
from dataclasses import dataclass

from evalstats.analysis.scale import OVERALL
from evalstats.analysis.suite import Suite, TaskShare
from evalstats.analysis.verdict import Verdict
from evalstats.model.notes import counted, few_names, listed
from evalstats.model.run import DEFAULT_TASK
from evalstats.report.charts.palette import GREY, MUTED
from evalstats.report.charts.table import Axis, Cell, Column, Line, Mark, Symbol, Table
from evalstats.report.exhibits import framing
from evalstats.report.text import narrative, words
from evalstats.review import Review
from evalstats.stats.intervals import Interval, excludes_zero

_AXIS = "Change in the suite score, in points out of 100"
_DIRECTIONS = ("candidate worse", "candidate better")
_VERDICTS = {
    "better": ": a confirmed gain",
    "worse": ": a confirmed loss",
    "leans_better": ": it leans better",
    "leans_worse": ": it leans worse",
    "no_meaningful_change": ": no meaningful change",
    "unclear": ": too unsure to call",
}


def suite_headline(review: Review, suite: Suite) -> str:
    """State the change in the suite score, with the review's overall verdict if it has one."""
    primary = review.decision.primary
    verdict = _VERDICTS[primary.verdict] if primary else ""
    rows = review.decision.rows
    losses = [review.name_of(row) for row in rows if words.is_regression(row)]
    if losses and len(rows) > 1 and not (primary and primary.verdict == "worse"):
        joint = "but" if suite.candidate > suite.baseline else "and"
        verdict = f", {joint} {few_names(losses)} got worse"
    return (
        f"The suite score went from {OVERALL.score(suite.baseline)} to"
        f" {OVERALL.score(suite.candidate)} out of 100{verdict}"
    )


def suite_findings(review: Review, suite: Suite) -> list[str]:
    """Say how sure the suite's change is, which losses it hides, and what it covers."""
    sentences = []
    if suite.new_items:
        likely = words.change_between(OVERALL, suite.new_items)
        level = words.level(suite.new_items.confidence)
        sentences.append(
            f"On new items like these, the change is likely {likely} points ({level} interval)."
        )
        sentences.append(narrative.overall_caveat(review.decision))
    return [
        *filter(
            None,
            [
                *sentences,
                _hidden_losses_sentence(review),
                _leaks_sentence(review, suite),
                _scope_sentence(review, suite),
            ],
        )
    ]


def _hidden_losses_sentence(review: Review) -> str:
    rows = review.decision.rows
    losses = [*filter(words.is_regression, rows)]
    if not losses or len(rows) < 2:
        return ""
    return f"What got worse: {narrative.listed_changes(review, losses)}."


def _leaks_sentence(review: Review, suite: Suite) -> str:
    """Say whether leaked items are in the suite score, and what it is otherwise."""
    leaks = review.leaks
    if leaks is None or not review.is_screened:
        return ""
    tasks = {part.task for part in (leaks.everything.suite or suite).parts}
    flagged, removed = (leaks.count_in(tasks, items) for items in (leaks.flagged, leaks.removed))
    if not flagged:
        return "The scan found no leaked items in the score."
    what = f"{leaks.adjective} item"
    if not removed:
        return f"The score includes {counted(flagged, what)}, since must-pass tasks keep theirs."
    text, other, way = f"includes {counted(flagged, what)}", leaks.remaining, "without"
    if review.excluded:
        text, other, way = f"leaves out {counted(removed, what)}", leaks.everything, "with"
    if other and (again := other.suite):
        text += (
            f"; {way} them it goes from {OVERALL.score(again.baseline)} to"
            f" {OVERALL.score(again.candidate)}"
        )
    kept = f" The {flagged - removed:,} in must-pass tasks count either way."
    return f"The score {text}.{kept if flagged > removed else ''}"


@dataclass(frozen=True)
class SuiteAnswer:
    """A plain question about the change, with the interval that answers it."""

    question: str
    method: str
    interval: Interval
    remark: str
    verdict: Verdict | None = None
    """Of the row whose interval this is. The answer claims no more than it."""

    @property
    def look(self) -> words.Look:
        if self.verdict in ("leans_better", "leans_worse"):
            return words.VERDICTS[self.verdict]
        return words.interval_look(self.interval)

    @property
    def span(self) -> str:
        return words.change_range(OVERALL, self.interval)


def answers(review: Review, suite: Suite) -> list[SuiteAnswer]:
    """Return the suite's intervals that exist: for new items, for a rerun, and Hoeffding's."""
    rerun, guarantee = suite.rerun, suite.guarantee
    covers = "The items stay the same, and only the luck of each attempt varies."
    if rerun.left_out:
        covers = (
            f"It covers only the tasks with repeats, and leaves out {listed([*rerun.left_out])}."
        )
    worth = (
        "It takes the worst case, in which related items move as one and all are worth"
        f" {int(round(guarantee.effective_clusters or 0, 6)):,} independent ones (effective"
        " clusters). The weights and metrics must have been chosen beforehand."
    )
    sample = "It treats these items as a sample of all that users might ask. The verdict uses it."
    answered = []
    if suite.new_items:
        question, primary = "Would this hold on new items like these?", review.decision.primary
        verdict = primary.verdict if primary else None
        answered.append(SuiteAnswer(question, "Standard", suite.new_items, sample, verdict))
    if rerun.interval:
        question = "Would a rerun of this same suite show it?"
        answered.append(SuiteAnswer(question, "Fixed-suite Welch", rerun.interval, covers))
    if guarantee.interval:
        question = "What is guaranteed, whatever the shape of the scores?"
        answered.append(SuiteAnswer(question, "Hoeffding", guarantee.interval, worth))
    return answered


def unanswered(suite: Suite) -> list[str]:
    """Give the reason for each of the suite's three intervals that is missing."""
    rerun, guarantee = suite.rerun.withheld, suite.guarantee.withheld
    lines = [
        None if suite.new_items else "No interval for new items. It needs at least five items.",
        rerun and f"No interval for a rerun (fixed-suite Welch). {rerun.text}",
        guarantee and f"No worst-case guarantee (Hoeffding). {guarantee.text}",
    ]
    return [line for line in lines if line]


def intervals_exhibit(review: Review, suite: Suite) -> Table:
    """Plot the suite's change under each of its intervals."""
    level, answered = words.level(review.settings.confidence), answers(review, suite)
    return Table(
        suite_headline(review, suite),
        framing.subtitle(review),
        [
            Column("Question", "left", widest=200),
            Column("Method", "left"),
            Column("Change"),
            Column(f"{level} interval", "left"),
            Column("Answer", "left"),
        ],
        [_answer_line(answer) for answer in answered],
        [
            *(f"{answer.method}: {answer.remark}" for answer in answered),
            *unanswered(suite),
            " ".join(
                filter(
                    None,
                    [
                        _scope_sentence(review, suite),
                        _leaks_sentence(review, suite),
                        _hidden_losses_sentence(review),
                    ],
                )
            ),
            "These intervals make no allowance for the other rows.",
            *framing.closing_notes(review),
        ],
        Axis(2, _AXIS, directions=_DIRECTIONS) if answered else None,
    )


def drivers_exhibit(review: Review, suite: Suite) -> Table:
    """Plot each task's contribution to the suite's change, with its share of the variance."""
    variance = sum(part.variance for part in suite.parts)
    total = variance if math.isfinite(variance) else None
    mover = max(suite.parts, key=lambda part: abs(part.contribution))
    noisiest = max(suite.parts, key=lambda part: part.variance)
    title = (
        f"{task_name(review, mover.task)} moves the suite score most"
        if mover.contribution
        else "No task moves the suite score"
    )
    if total:
        share = noisiest.variance / total
        same = noisiest is mover and mover.contribution
        subject = ", and" if same else f"; {task_name(review, noisiest.task)}"
        title += f"{subject} adds {share:.0%} of its noise"
    return Table(
        title,
        framing.subtitle(review),
        [
            Column("Task", "left", widest=190),
            Column("Weight"),
            Column("Own change"),
            Column("Adds to the suite"),
            Column("Share of the noise", "left"),
        ],
        [
            _task_line(review, part, total)
            for part in sorted(suite.parts, key=lambda part: -abs(part.contribution))
        ],
        [
            "A task adds its weight times its own change. Lines are"
            f" {words.level(review.settings.confidence)} intervals; an open mark is not confirmed."
            " More items help most in the noisiest task."
        ],
        Axis(3, _AXIS, directions=("pulls it down", "lifts it")),
    )


def rerun_exhibit(review: Review, suite: Suite) -> Table | None:
    """Tabulate each task's part in the variance of a rerun, if that interval exists."""
    rerun = suite.rerun
    if rerun.interval is None:
        return None
    total = sum(part.baseline + part.candidate for part in rerun.contributions.values())
    used = [
        Line(
            [
                Cell(task_name(review, task)),
                Cell(words.percent(part.weight)),
                Cell(f"{part.baseline:.3g}"),
                Cell(f"{part.candidate:.3g}"),
                _share_cell((part.baseline + part.candidate) / total),
            ]
        )
        for task, part in rerun.contributions.items()
    ]
    unused = [
        Line(
            [
                Cell(task_name(review, task)),
                words.blank("left out"),
                Cell(""),
                Cell(""),
                words.blank(reason),
            ]
        )
        for task, reason in rerun.left_out.items()
    ]
    group = "Variance added, in points squared"
    return Table(
        "Where a rerun’s noise comes from",
        framing.subtitle(review),
        [
            Column("Task", "left", widest=190),
            Column("Weight"),
            Column("Baseline", group=group),
            Column("Candidate", group=group),
            Column("Share of the noise", "left", widest=220),
        ],
        [*used, *unused],
        [
            "From how each task’s score varies between repeats (Welch,"
            f" {rerun.degrees_of_freedom:.1f} degrees of freedom)."
        ],
    )


def _answer_line(answer: SuiteAnswer) -> Line:
    interval, look = answer.interval, answer.look
    return Line(
        [
            Cell(answer.question, bold=True),
            Cell(answer.method, MUTED),
            Cell(OVERALL.change(interval.estimate)),
            Cell(answer.span, MUTED),
            Cell(look.label, look.colour, look.strong),
        ],
        [look.mark(words.clip_change(OVERALL, interval))],
    )


def _task_line(review: Review, part: TaskShare, total: float | None) -> Line:
    adds, interval = part.contribution, part.interval
    reason = "no count" if total is None else "no variation"
    colour = words.interval_look(interval).mark_colour if interval else GREY
    moved = interval is not None and excludes_zero(interval)
    way = "better" if adds > 0 else "worse"
    confirmed = any(row.task == part.task and row.verdict == way for row in review.decision.rows)
    symbol: Symbol = "circle-open" if moved and not confirmed else "circle"
    return Line(
        [
            Cell(task_name(review, part.task)),
            Cell(words.percent(part.weight), MUTED),
            Cell(OVERALL.change(part.candidate - part.baseline)),
            Cell(OVERALL.change(adds), bold=True),
            _share_cell(part.variance / total) if total else words.blank(reason),
        ],
        [Mark(adds, words.span(interval), colour, symbol)],
    )


def _share_cell(share: float) -> Cell:
    return Cell(f"{share:.0%}", GREY, bar=share)


def task_name(review: Review, task: str) -> str:
    """Return a task's name as the user chose to show it."""
    return review.display.tasks.get(task) or ("All items" if task == DEFAULT_TASK else task)


def _scope_sentence(review: Review, suite: Suite) -> str:
    """Say how the suite score weighs tasks, and which rows it leaves out."""
    tasks = {part.task for part in suite.parts}
    outside = [
        review.name_of(row)
        for row in review.decision.rows
        if row.task not in tasks or row.scale.bounds is None
    ]
    weights = review.settings.weights
    weighting = (
        f"{weights} count equally" if isinstance(weights, str) else "tasks have their own weights"
    )
    return f"Each score runs from 0 (worst) to 100 (best), and {weighting}." + (
        f" Not in the score: {listed(outside)}." if outside else ""
    )
