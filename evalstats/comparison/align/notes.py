"""What pairing two runs brings to light."""

from collections.abc import Iterator, Sequence

import numpy as np

from evalstats.comparison.align.pairing import Pairing
from evalstats.comparison.rows.scores import RowScores
from evalstats.notes import Note, counted, listed


def pairing_notes(pairing: Pairing, rows: Sequence[RowScores]) -> Iterator[Note]:
    """What the readers said of each run, and what pairing the two brought to light."""
    before, after = pairing.runs
    for run, other, name in ((before, after, "Baseline"), (after, before, "Candidate")):
        yield from (
            Note(note.code, f"{name}: {note.text}") for note in run.notes if note not in other.notes
        )
    yield from (note for note in before.notes if note in after.notes)
    if pairing.by_text.any():
        yield Note(
            "paired_by_text", "Items have no ids in common, so they were matched by their text."
        )
    if len(mismatched := np.flatnonzero(pairing.mismatched())):
        ids = before.records["item"].take(pairing.first_records(0)[mismatched]).sort_values()
        yield Note(
            "text_mismatch",
            f"{counted(len(ids), 'item has', 'items have')} the same id but a different text in the"
            f" two runs ({listed(ids.tolist())}). Unless only the prompt's wording changed, these"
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
