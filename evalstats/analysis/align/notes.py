"""What pairing two runs brings to light."""

from collections.abc import Iterator, Sequence

from evalstats.analysis.align.pairing import Pairing
from evalstats.analysis.scores import RowScores
from evalstats.model.notes import Note, counted, listed, such_as


def pairing_notes(pairing: Pairing, rows: Sequence[RowScores]) -> Iterator[Note]:
    """What the readers said of each run, and what pairing the two brought to light."""
    before, after = pairing.runs
    for run, other, name in ((before, after, "Baseline"), (after, before, "Candidate")):
        yield from (
            Note(note.code, f"{name}: {note.text}") for note in run.notes if note not in other.notes
        )
    yield from (note for note in before.notes if note in after.notes)
    if moved := pairing.overruled:
        yield Note(
            "text_mismatch",
            f"{counted(len(moved), 'id belongs', 'ids belong')} to different questions in the two"
            f" runs{such_as(moved)}, so items were matched by their questions.",
        )
    elif pairing.by_text.any():
        yield Note(
            "paired_by_text", "Items have no ids in common, so they were matched by their text."
        )
    if pairing.mismatched.any():
        ids = pairing.ids(pairing.mismatched)
        yield Note(
            "text_mismatch",
            f"{counted(len(ids), 'item has', 'items have')} the same id but a different text in the"
            f" two runs{such_as(ids)}. Unless only the prompt's wording changed, these"
            " are not the same questions.",
        )
    ranges: dict[str, set[str]] = {}
    for row in rows:
        ranges.setdefault(row.metric, set()).add(row.scale.range)
    for metric, own in ranges.items():
        if len(own) > 1:
            yield Note(
                "mixed_scales",
                f"“{metric}” is read on different scales in different tasks:"
                f" {listed(sorted(own))}.",
            )
