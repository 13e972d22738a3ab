"""What readers said, in sentences: their corrections of grades, and the decision."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from evalstats.analysis.comparison import headline
from evalstats.analysis.examples import ROLES
from evalstats.model.notes import counted, listed
from evalstats.review import Review
from evalstats.review.annotations import Regrading
from evalstats.review.sign_off import SignOff

_BASIS = {
    "runs": "the runs",
    "settings": "the settings",
    "grades": "the corrected grades",
    "scan": "the contamination scan",
    "ratings": "the ratings",
}


@dataclass(frozen=True)
class DecisionView:
    """A recorded decision as it is shown. `warning` says what it overlooks, if anything."""

    heading: str
    byline: str
    note: str
    warning: str


def decision_view(review: Review) -> DecisionView | None:
    """Describe a review's recorded decision, and whether the evidence has changed since."""
    if (made := review.sign_off) is None:
        return None
    byline = f"{made.name}, {made.date.day} {made.date:%B %Y}"
    course = _decision_phrase(review, made)
    if changed := made.basis.differences(review.basis):
        baseline, candidate = made.run_names
        runs = f" on {candidate} against {baseline}" if "runs" in changed else ""
        warning = (
            f"Since then {listed([_BASIS[name] for name in changed], most=len(_BASIS))} changed."
            f" The verdict{runs} was “{made.headline}”."
        )
        return DecisionView(
            f"Decision made on other evidence: {course}", byline, made.note, warning
        )
    unnamed = [
        review.name_of(row)
        for row in review.decision.rows
        if (row.blocks or row.as_given == "worse") and (row.task, row.metric) not in made.accepted
        if made.course != "hold"
    ]
    place = f" in {listed(unnamed)}" if len(review.decision.rows) > 1 else ""
    warning = f"It does not mention the regression{place}." if unnamed else ""
    return DecisionView(f"Decision: {course}", byline, made.note, warning)


def _decision_phrase(review: Review, made: SignOff) -> str:
    if made.course != "ship_accepting":
        return made.course.capitalize()
    if len(rows := review.decision.rows) == 1 and made.accepted == (
        (rows[0].task, rows[0].metric),
    ):
        return "Ship, accepting the loss"
    names = [review.row_names.get(key, f"{key[0]} ({key[1]})") for key in made.accepted]
    return f"Ship, accepting the loss in {listed(names, most=len(names))}"


def grades_in_use(review: Review) -> str:
    """Say whether the verdict uses corrected grades, once any has been corrected."""
    if (regrading := review.regrading) is None:
        return ""
    grades = counted(regrading.count, "corrected grade")
    if review.choices.use_corrected:
        return f"The verdict and the gate use {grades}, in place of the scores as given."
    return f"The verdict and the gate use the scores as given, without {grades}."


def regrading_lines(review: Review) -> Iterator[str]:
    """State the verdict under the grades that are not in use, and any bias in correcting."""
    if regrading := review.regrading:
        label, other = (
            ("As scored", regrading.as_scored)
            if review.choices.use_corrected
            else ("Corrected", regrading.corrected)
        )
        yield f"{grades_in_use(review)} {label}: {headline(other, review.row_names)}."
        yield from filter(None, [uneven_reading(regrading)])


def uneven_reading(regrading: Regrading) -> str:
    """Warn if one run's failures were re-read far more than the other's."""
    if (side := regrading.favoured) is None:
        return ""
    favoured, others = regrading.failures_reread[side], regrading.failures_reread[1 - side]
    extent, counts = ("Mostly", f" ({favoured:,} against {others:,})") if others else ("Only", "")
    return (
        f"{extent} the {ROLES[side]}’s failures were re-read{counts}, which favours it. Re-read as"
        f" large a share of the {ROLES[1 - side]}’s."
    )


def tags_line(review: Review) -> str:
    """List the tags in use, each with its count of items."""
    counts = Counter(tag for marks in review.marks.values() for tag in marks.tags).most_common()
    return f"Tags: {', '.join(f'{tag} ({count:,})' for tag, count in counts)}." if counts else ""
