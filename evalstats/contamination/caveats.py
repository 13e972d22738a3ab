"""What a scan left out, and the notes that say so."""

from collections.abc import Iterator, Sequence
from typing import Any

from evalstats.contamination.results import ScannedItem, Skipped
from evalstats.contamination.searching import ScanCounts
from evalstats.errors import InputError
from evalstats.model.notes import Note, counted, listed


def skipped_in(counts: ScanCounts[Any], names: Sequence[str]) -> tuple[Skipped, ...]:
    files = [Skipped(names[n], reason, None, None) for n, reason in sorted(counts.failures.items())]
    records = [
        Skipped(names[n], reason, count, counts.line_of(counts.first_skipped[n, reason]))
        for (n, reason), count in sorted(counts.skipped.items())
    ]
    return (*files, *records)


def check_fields(counts: ScanCounts[Any], fields: Sequence[str], names: Sequence[str]) -> None:
    """Refuse a choice of fields that leaves out every record that has fields."""
    if counts.other_fields and not counts.fields:
        place = min(counts.other_fields)
        raise InputError(
            f"No training record has text in a field named {' or '.join(fields)}. "
            f"{names[place.file]} has {listed(counts.other_fields[place], most=12)}: "
            "choose from those as well, or choose no field to scan them all."
        )


def corpus_notes(
    counts: ScanCounts[Any], skipped: Sequence[Skipped], fields: Sequence[str], names: Sequence[str]
) -> Iterator[Note]:
    if not counts.documents:
        yield Note("no_training_text", "No training text was read, so nothing was screened.")
    if files := [f"{s.file} ({s.reason})" for s in skipped if s.records is None]:
        yield Note(
            "skipped_files",
            f"The scan is incomplete: {counted(len(files), 'file')} could not be read to the end: "
            f"{listed(files)}.",
        )
    if records := [s for s in skipped if s.records]:
        firsts = [f"{s.file}, line {s.line:,} ({s.reason})" for s in records]
        count = counted(sum(s.records or 0 for s in records), "record")
        yield Note(
            "skipped_records", f"The scan is incomplete: it skipped {count}. See {listed(firsts)}."
        )
    if absent := [name for name in fields if name not in counts.fields]:
        yield Note(
            "missing_field",
            f"No training record has text in a field named {' or '.join(absent)}."
            + ("" if counts.fields or not counts.documents else " Plain text was scanned whole."),
        )
    if recoded := [names[number] for number in sorted(+counts.recoded)]:
        yield Note(
            "not_utf8",
            f"Some text in {listed(recoded)} is not UTF-8 and was read as Western European. "
            "If it is in another script, save it as UTF-8 and scan again.",
        )


def item_notes(items: Sequence[ScannedItem], blank: int, *, scanned: bool) -> Iterator[Note]:
    if blank:
        yield Note("blank_items", f"The scan left out {counted(blank, 'eval item')} with no text.")
    elif not items:
        yield Note("no_eval_text", "The eval has no text, so nothing was screened.")
    if scanned and (short := sum(item.flag == "unscreened" for item in items)):
        yield Note(
            "unscreened_items",
            f"{short:,} of {counted(len(items), 'eval item')} had too little wording of their own "
            "to be screened one by one. Only an exact duplicate would flag them.",
        )
