"""What readers said, in sentences: their corrections of grades, and the decision."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import get_args

from evalstats.analysis.checklist import Outcome, tolerated_rows
from evalstats.analysis.comparison import headline
from evalstats.analysis.examples import ROLES
from evalstats.model.notes import counted, listed
from evalstats.review import Review
from evalstats.review.annotations import HINDSIGHT, Regrading
from evalstats.review.gate import answer_headline
from evalstats.review.sign_off import CheckedCriterion, SignOff
from evalstats.workspace.marking import checked_criteria

_BASIS = {
    "runs": "the runs",
    "settings": "the settings",
    "grades": "the corrections",
    "scan": "the contamination scan",
    "ratings": "the ratings",
    "criteria": "the release criteria",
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
    byline += f" · criteria: {criteria_met(made.checklist)}" if made.checklist else ""
    course = _decision_phrase(review, made)
    if changed := made.basis.differences(review.basis):
        baseline, candidate = made.run_names
        runs = f" on {candidate} against {baseline}" if "runs" in changed else ""
        sentences = [changes_since(changed), f"The verdict{runs} was “{made.headline}”."]
        sentences += _changed_criteria(review, made) if "criteria" in changed else ()
        other = "criteria" if changed == ["criteria"] else "evidence"
        heading = f"Decision made on other {other}: {course}"
        return DecisionView(heading, byline, made.note, " ".join(sentences))
    tolerated, _ = tolerated_rows(review.checklist)
    missed = {line.rows for line in review.checklist if line.outcome == "missed"}
    unnamed = [
        review.name_of(row)
        for row in review.decision.rows
        if row.blocks
        or (row.as_given == "worse" and row.key not in tolerated and (row.key,) not in missed)
        if made.ships and row.key not in made.accepted
    ]
    place = f" in {listed(unnamed)}" if len(review.decision.rows) > 1 else ""
    warning = f"It does not mention the regression{place}." if unnamed else ""
    return DecisionView(f"Decision: {course}", byline, made.note, warning)


def criteria_met(checklist: Sequence[CheckedCriterion]) -> str:
    """Count a checklist's outcomes: "3 met, 1 missed"."""
    counts = Counter(line.outcome for line in checklist)
    return ", ".join(f"{counts[name]:,} {name}" for name in get_args(Outcome) if counts[name])


def changes_since(changed: Sequence[str]) -> str:
    """Say which fields of a decision's `Basis` have changed, if any."""
    parts = listed([_BASIS[name] for name in changed], most=len(_BASIS))
    return f"Since then {parts} changed." if changed else ""


def missed_phrase(names: Sequence[str]) -> str:
    """As in "Refund policy misses the bar"."""
    return f"{listed([*names], most=len(names))} {'miss' if names[1:] else 'misses'} the bar"


def _changed_criteria(review: Review, made: SignOff) -> Iterator[str]:
    """Quote the criteria that only the decision has, and those that only today's checklist has."""
    then, now = made.checklist, checked_criteria(review)
    for lead, lines, others in (("Then", then, now), ("Now", now, then)):
        shared = {(line.name, line.rule) for line in others}
        if texts := [line.text for line in lines if (line.name, line.rule) not in shared]:
            yield f"{lead}: {listed([f'“{text}”' for text in texts])}."


def _decision_phrase(review: Review, made: SignOff) -> str:
    if made.course != "ship_accepting":
        return made.course.capitalize()
    names = [review.row_names.get(key, f"{key[0]} ({key[1]})") for key in made.accepted]
    is_only_row = len(names) == 1 and [row.key for row in review.decision.rows] == [*made.accepted]
    place = "" if is_only_row else f" in {listed(names, most=len(names))}"
    parts = [f"the loss{place}"] if names else []
    parts += [f"that {missed_phrase(made.missed)}"] if made.missed else []
    return f"Ship, accepting {', and '.join(parts)}"


def corrections_phrase(regrading: Regrading) -> str:
    """Name what sets the corrected verdict apart: "with 3 corrected grades"."""
    parts = {
        f"with {counted(regrading.count, 'corrected grade')}": regrading.count,
        f"without {_wrong_questions(regrading)}": regrading.wrong_questions,
    }
    return " and ".join(text for text, count in parts.items() if count)


def _wrong_questions(regrading: Regrading) -> str:
    return f"{counted(regrading.wrong_questions, 'question')} marked as wrong"


def grades_in_use(review: Review) -> str:
    """Say whether the verdict follows the corrections, once there are any."""
    if (regrading := review.regrading) is None:
        return ""
    grades, questions = counted(regrading.count, "corrected grade"), _wrong_questions(regrading)
    clauses = (
        (f"use {grades}, in place of the scores as given", f"leave out {questions}")
        if review.choices.use_corrected
        else (f"use the scores as given, without {grades}", f"still count {questions}")
    )
    said = compress(clauses, (regrading.count, regrading.wrong_questions))
    return f"The verdict and the gate {', and '.join(said)}."


def regrading_labels(regrading: Regrading) -> tuple[str, str]:
    """Name the verdict as scored, and the one that follows the corrections."""
    return ("As scored", "Corrected") if regrading.count else ("All questions", "Without those")


def regrading_lines(review: Review) -> Iterator[str]:
    """State the verdict that is not in use, as scored or corrected, and any bias in correcting."""
    if regrading := review.regrading:
        in_use = review.choices.use_corrected
        other = regrading.as_scored if in_use else regrading.corrected
        answer = headline(other, review.row_names)
        if review.policy.criteria:
            answer = answer_headline(review.with_choices(use_corrected=not in_use))
        if answer == answer_headline(review):
            answer = "the same verdict"
        yield f"{grades_in_use(review)} {regrading_labels(regrading)[not in_use]}: {answer}."
        yield from filter(None, [correction_bias(regrading)])


def correction_bias(regrading: Regrading) -> str:
    """Warn if questions are left out, or one run's failures were re-read far more."""
    warnings = []
    if (side := regrading.favoured) is not None:
        favoured, others = regrading.failures_reread[side], regrading.failures_reread[1 - side]
        counts = f" ({favoured:,} against {others:,})" if others else ""
        warnings.append(
            f"{'Mostly' if others else 'Only'} the {ROLES[side]}’s failures were re-read{counts},"
            f" which favours it. Re-read as large a share of the {ROLES[1 - side]}’s."
        )
    if regrading.wrong_questions:
        warnings.append(HINDSIGHT)
    return " ".join(warnings)


def tags_line(review: Review) -> str:
    """List the tags in use, each with its count of items."""
    counts = Counter(tag for marks in review.marks.values() for tag in marks.tags).most_common()
    return f"Tags: {', '.join(f'{tag} ({count:,})' for tag, count in counts)}." if counts else ""
