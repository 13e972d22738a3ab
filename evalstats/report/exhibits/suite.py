"""The suite score: its three intervals, and the tasks that drive its change and its noise."""

from dataclasses import dataclass

from evalstats.comparison.scale import OVERALL
from evalstats.comparison.suite_result import Suite, TaskShare
from evalstats.notes import listed
from evalstats.report.exhibit import GREY, MUTED, Axis, Cell, Column, Exhibit, Line, Mark
from evalstats.report.exhibits import framing
from evalstats.report.text import words
from evalstats.review import Review
from evalstats.run import DEFAULT_TASK
from evalstats.stats.intervals import Interval

_AXIS = "Change in the suite score, in points out of 100"
_DIRECTIONS = ("candidate worse", "candidate better")


def suite_headline(suite: Suite) -> str:
    return (
        f"The suite score went from {OVERALL.score(suite.baseline)} to"
        f" {OVERALL.score(suite.candidate)} out of 100"
    )


@dataclass(frozen=True)
class SuiteAnswer:
    """A plain question about the change, with its interval or the reason that there is none."""

    question: str
    method: str
    interval: Interval | None
    remark: str

    @property
    def look(self) -> words.Look:
        return words.shows(self.interval) if self.interval else words.Look("Not available", "")

    @property
    def span(self) -> str:
        return words.change_range(OVERALL, self.interval) if self.interval else "none"


def answers(suite: Suite) -> list[SuiteAnswer]:
    rerun, guarantee = suite.rerun, suite.guarantee
    covers = "The items stay the same, and only the luck of each attempt varies."
    if rerun.left_out:
        covers = (
            f"It covers only the tasks with repeats, and leaves out {listed([*rerun.left_out])}."
        )
    worth = (
        "It takes the worst case, each cluster moving as one; under these weights the items are"
        f" then worth {int(round(guarantee.effective_clusters or 0, 6)):,} independent ones"
        " (effective clusters). It assumes that the design was fixed beforehand."
    )
    return [
        SuiteAnswer(
            "Would this hold on new items like these?",
            "Overall row",
            suite.new_items,
            (
                "It treats these items as a sample of all that users might ask. The verdict uses"
                " this one."
                if suite.new_items
                else "It needs at least five items."
            ),
        ),
        SuiteAnswer(
            "Would a rerun of this same suite show it?",
            "Fixed-suite Welch",
            rerun.interval,
            rerun.withheld.text if rerun.withheld else covers,
        ),
        SuiteAnswer(
            "What is guaranteed, whatever the shape of the scores?",
            "Hoeffding",
            guarantee.interval,
            guarantee.withheld.text if guarantee.withheld else worth,
        ),
    ]


def intervals_exhibit(review: Review, suite: Suite) -> Exhibit:
    level = words.level(review.settings.confidence)
    return Exhibit(
        suite_headline(suite),
        framing.subtitle(review),
        [
            Column("Question", "left", widest=200),
            Column("Method", "left"),
            Column("Change"),
            Column(f"{level} interval", "left"),
            Column("Answer", "left"),
        ],
        [_question(answer) for answer in answers(suite)],
        [
            *(f"{own.method}: {own.remark}" for own in answers(suite)),
            scope(review, suite),
            *framing.closing(review),
        ],
        Axis(2, _AXIS, directions=_DIRECTIONS),
    )


def drivers_exhibit(review: Review, suite: Suite) -> Exhibit:
    """What each task adds to the change, and to the noise around it."""
    total = sum(part.variance for part in suite.parts)
    mover = max(suite.parts, key=lambda part: abs(part.contribution))
    noisiest = max(suite.parts, key=lambda part: part.variance)
    title = (
        f"{_name(review, mover.task)} moves the suite score most"
        if mover.contribution
        else "No task moves the suite score"
    )
    if total:
        title += (
            f"; {_name(review, noisiest.task)} adds {noisiest.variance / total:.0%} of its noise"
        )
    return Exhibit(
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
            _driver(review, part, total)
            for part in sorted(suite.parts, key=lambda part: part.contribution)
        ],
        [
            "A task adds its weight times its own change. Lines are"
            f" {words.level(review.settings.confidence)} intervals for that. Noise is the variance"
            " of the suite’s change; it falls most when the noisiest task gets more items or less"
            " weight."
        ],
        Axis(3, _AXIS, directions=("pulls it down", "lifts it")),
    )


def rerun_exhibit(review: Review, suite: Suite) -> Exhibit | None:
    """What each benchmark adds to the variance of a rerun. None without that interval."""
    rerun = suite.rerun
    if rerun.interval is None:
        return None
    total = sum(own.baseline + own.candidate for own in rerun.contributions.values())
    used = [
        Line(
            [
                Cell(_name(review, task)),
                Cell(words.percent(own.weight)),
                Cell(f"{own.baseline:.3g}"),
                Cell(f"{own.candidate:.3g}"),
                _share((own.baseline + own.candidate) / total),
            ]
        )
        for task, own in rerun.contributions.items()
    ]
    unused = [
        Line(
            [
                Cell(_name(review, task)),
                words.blank("left out"),
                Cell(""),
                Cell(""),
                words.blank(reason),
            ]
        )
        for task, reason in rerun.left_out.items()
    ]
    group = "Variance added, in points squared"
    return Exhibit(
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


def _question(answer: SuiteAnswer) -> Line:
    interval, look = answer.interval, answer.look
    return Line(
        [
            Cell(answer.question, bold=True),
            Cell(answer.method, MUTED),
            Cell(OVERALL.change(interval.estimate)) if interval else words.blank("none"),
            Cell(answer.span, MUTED),
            Cell(look.label, look.colour, look.strong),
        ],
        [look.mark(words.within(OVERALL, interval))] if interval else [],
    )


def _driver(review: Review, part: TaskShare, total: float) -> Line:
    adds, interval = part.contribution, part.interval
    colour = words.shows(interval).mark_colour if interval else GREY
    return Line(
        [
            Cell(_name(review, part.task)),
            Cell(words.percent(part.weight), MUTED),
            Cell(OVERALL.change(part.candidate - part.baseline)),
            Cell(OVERALL.change(adds), bold=True),
            _share(part.variance / total) if total else words.blank("no variation"),
        ],
        [Mark(adds, (interval.low, interval.high) if interval else None, colour)],
    )


def _share(share: float) -> Cell:
    return Cell(f"{share:.0%}", GREY, bar=share)


def _name(review: Review, task: str) -> str:
    return review.display.tasks.get(task) or ("All items" if task == DEFAULT_TASK else task)


def scope(review: Review, suite: Suite) -> str:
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
    return (
        f"Each score runs from 0 (worst) to 100 (best), and {weighting}. These answers make no"
        " allowance for the other rows."
        + (f" Not in the score: {listed(outside)}." if outside else "")
    )
