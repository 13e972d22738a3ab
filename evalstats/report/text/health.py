"""What the numbers leave out, and what else a reader should know about the data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evalstats.analysis.findings import Row
from evalstats.model.assumption import Assumption
from evalstats.model.notes import counted, listed
from evalstats.review import Review

if TYPE_CHECKING:
    from evalstats.contamination import Scan


_GAPS = ("unscored", "missing_items", "missing_tasks", "bad_cells")
MISMATCHES = (
    "text_mismatch",
    "task_renamed",
    "metric_renamed",
    "unit_assumed",
    "aggregate_mismatch",
)
_CAUTIONS = {
    "few_items": "few items",
    "skewed": "a few extreme scores",
    "rare_changes": "a rare large drop could go unseen",
    "unpaired": "items not matched",
}
_MOST_ASSUMPTIONS = 3
_READING = ("aggregate_mismatch", "no_item_mean", "files_left_out")


def left_out(review: Review) -> str:
    """Say in a footnote which items and tasks the numbers do not cover."""
    parts = _note_texts(review, *_GAPS, *MISMATCHES)
    if review.excluded and review.leaks:
        parts.append(f"{counted(review.excluded, f'{review.leaks.adjective} item')} left out.")
        rows = review.leaks.everything.rows
        if gone := [review.name_of(row) for row in rows if not review.leaks.without_flagged(row)]:
            parts.append(f"That leaves nothing of {listed(gone)}.")
    return " ".join(parts)


def assumption_line(assumption: Assumption) -> str:
    """State a guess about the data, as assumed or as in doubt."""
    lead, text = "In doubt" if assumption.status == "doubted" else "Assumed", assumption.text
    return f"{lead}: {text[0].lower()}{text[1:]}"


def open_questions(review: Review) -> list[str]:
    """State the guesses that a verdict depends on. Every report and picture has these."""
    return assumption_lines(review.comparison.questions)


def assumption_lines(guesses: Sequence[Assumption]) -> list[str]:
    """State a few guesses in full. Of many, state one of each kind and name the rest."""
    if len(guesses) <= _MOST_ASSUMPTIONS + 1:
        return [*map(assumption_line, guesses)]
    kinds: dict[str, Assumption] = {}
    for guess in guesses:
        kinds.setdefault(guess.code, guess)
    told = [*kinds.values()][:_MOST_ASSUMPTIONS]
    rest = listed([f"“{guess.subject}”" for guess in guesses if guess not in told], most=2)
    return [*map(assumption_line, told), f"The verdict also rests on guesses about {rest}."]


def cautions(review: Review, rows: Sequence[Row]) -> str:
    """Say in a footnote which of these rows' intervals deserve less trust, and why."""
    parts = []
    for code, reason in _CAUTIONS.items():
        names = [
            review.name_of(row) for row in rows if any(note.code == code for note in row.notes)
        ]
        if names:
            parts.append(
                f"{'all rows' if len(names) == len(rows) > 1 else listed(names, most=2)} ({reason})"
            )
    return f"Read with care: {'; '.join(parts)}." if parts else ""


def evidence_line(review: Review) -> str:
    """State the effective sample size, if the items are clustered."""
    by_task = {row.task: row for row in review.comparison.rows}.values()
    if all(row.effective_items is None or row.interval is None for row in by_task):
        return ""
    worth = sum(row.effective_items or row.items for row in by_task)
    return (
        f"Items come in related groups (clusters), so the {sum(row.items for row in by_task):,} are"
        f" worth about {worth:,.0f} independent ones."
    )


def health_line(review: Review) -> str:
    """Sum up unscored items and doubts about the reading, in one line."""
    gaps = _note_texts(review, *_GAPS) or ["Every item has a score."]
    return " ".join([*gaps, *_note_texts(review, *_READING)[:2]])


def has_gaps(review: Review) -> bool:
    """Tell whether a policy for unscored items would make a difference, or has been chosen."""
    return review.settings.unscored is not None or bool(_note_texts(review, *_GAPS))


def caveats(review: Review) -> list[str]:
    """List the comparison's notes and harmless guesses, then its rows' notes, each once."""
    comparison = review.comparison
    rows: dict[str, list[str]] = {}
    named = [(review.name_of(row), row) for row in comparison.rows]
    for name, finding in [
        *named,
        *([("Overall", comparison.overall)] if comparison.overall else []),
    ]:
        for note in finding.notes:
            if note not in comparison.notes and note.code not in _GAPS:
                rows.setdefault(note.text, []).append(name)
    gaps = [name for name, row in named if any(note.code in _GAPS for note in row.notes)]
    return [
        *(note.text for note in comparison.notes),
        *(assumption_line(guess) for guess in comparison.assumptions if not guess.matters),
        *(
            [f"The unscored or missing items are in {listed(gaps, most=8)}."]
            if gaps and len(named) > 1
            else []
        ),
        *(f"{listed(names)}: {text}" for text, names in rows.items()),
    ]


def why_not_screened(review: Review, scan: Scan | None) -> list[str]:
    """Say why a review has no contamination result. `scan` is the latest, of any runs."""
    if review.baseline.texts is None and review.candidate.texts is None:
        return ["No column was read as the questions’ text, which a scan needs."]
    if scan and review.scan is None:
        return ["The scan on the Contamination page is of other questions."]
    return [note.text for note in scan.notes] if scan else []


def contamination_line(review: Review) -> str:
    """Say in a footnote what a scan found among these runs' items."""
    leaks = review.leaks
    if review.scan is None or leaks is None or not leaks.screened.any():
        return ""
    skipped = " The scan skipped some training text." if review.scan.skipped else ""
    caveats = f" {suspected_line(review)}".rstrip() + skipped
    if flagged := int(leaks.flagged.sum()):
        kept = flagged - review.excluded
        items = counted(kept, f"{leaks.adjective} item")
        return (
            f"Includes {items}, found in the training text.{caveats}" if kept else caveats.strip()
        )
    screened = f"{int(leaks.screened.sum()):,} of {counted(len(leaks.screened), 'item')}"
    if review.scan.unread:
        return "Contamination check incomplete: some training text could not be read."
    copies = "word-for-word copies" if leaks.suspected.any() else "copies"
    return f"Contamination: no {copies} among the {screened} screened.{caveats}"


def suspected_line(review: Review) -> str:
    """Count the items with an undecided reworded match, which the scores still include."""
    if review.leaks is None or not (count := int(review.leaks.suspected.sum())):
        return ""
    return f"Includes {counted(count, 'item')} that the training text may hold in other words."


def _note_texts(review: Review, *codes: str) -> list[str]:
    return [note.text for note in review.comparison.notes if note.code in codes]
