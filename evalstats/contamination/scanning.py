"""Scanning a corpus for an eval's items."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

from evalstats.contamination.flags import Flagger, shared_grams, status_of
from evalstats.contamination.ngrams.index import Index, Matches
from evalstats.contamination.ngrams.text import check_gram_length, pooled_overlap
from evalstats.contamination.parallel import Executor, Progress
from evalstats.contamination.results import EvalItem, RunCount, Scan, ScannedItem, Skipped
from evalstats.contamination.searching import (
    ScanCounts,
    file_names,
    file_shards,
    shards_for_workers,
)
from evalstats.contamination.templates import ItemWording, item_wordings
from evalstats.errors import InputError
from evalstats.model.notes import Note, counted, listed
from evalstats.readers.streaming.corpus import (
    CorpusFile as CorpusFile,
    corpus_files as corpus_files,
)
from evalstats.readers.streaming.records import field_names

_RUN_LENGTHS = (5, 8, 13, 20, 30, 50)


def scan(
    items: Iterable[EvalItem],
    corpus: Iterable[CorpusFile],
    *,
    n: int = 5,
    fields: Sequence[str] = (),
    workers: int = 1,
    scheduler: str | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Scan:
    """Find which eval items occur in a training corpus.

    The eval is indexed and the corpus streamed, so the corpus may have any size. The result is
    exact, and the same however the work is shared out.

    Args:
        items: The questions to screen. Blank ones are left out and counted.
        corpus: The training files, as `corpus_files` lists them.
        n: The length of the n-grams behind `overlap` and `shared`, in tokens.
        fields: The fields of training records to scan; by default every one that holds text.
        workers: The processes to use on this machine.
        scheduler: The address of a Dask scheduler whose workers scan instead.
        progress: Called on the caller's thread as the scan advances.
    """
    check_gram_length(n)
    executor = Executor(workers, scheduler)
    n, fields = int(n), field_names(fields)
    files = file_shards(corpus)
    given = list(items)
    kept = [item for item in given if item.text.strip()]
    worded = item_wordings(kept, n)
    quoted = min(wording.needed or wording.run for wording in worded) if worded else n
    index = Index([item.text for item in kept], n, quoted)
    counts = executor.search(index, fields, partial(shards_for_workers, files), progress)

    names = file_names(files)
    check_fields(counts, fields, names)
    scanned = _flag_items(kept, worded, index, counts, names)
    _count_wrapped_copies(index, counts.matches, scanned)
    duplicates = sum(item.duplicate for item in scanned)
    overlap = _overlap(index, counts.matches, duplicates) if counts.documents else None
    shared = shared_grams(index, counts.matches, scanned)
    skipped = list_skipped(counts, names)
    return Scan(
        n=n,
        status=status_of(overlap, scanned),
        overlap=overlap,
        exact_duplicates=duplicates,
        eval_items=len(scanned),
        items_with_shared_grams=len({position for gram in shared for position in gram.items}),
        notes=(
            *corpus_notes(counts, skipped, fields, names),
            *item_notes(scanned, len(given) - len(kept), scanned=counts.documents > 0),
        ),
        fields=fields,
        files=len(files),
        size=counts.size,
        documents=counts.documents,
        skipped=skipped,
        run_counts=_run_counts(scanned, n) if counts.documents else (),
        shared=shared,
        items=scanned,
    )


def _flag_items(
    items: list[EvalItem],
    worded: list[ItemWording],
    index: Index,
    counts: ScanCounts[Matches],
    names: list[str],
) -> tuple[ScannedItem, ...]:
    flagger = Flagger(
        index, counts.matches, lambda place: (names[place.file], counts.line_of(place))
    )
    scanned = tuple(map(flagger.flag_item, range(len(items)), items, worded))
    if not counts.documents:
        return tuple(replace(item, covered=None, flag="unscreened") for item in scanned)
    return scanned


def _count_wrapped_copies(index: Index, matches: Matches, items: Sequence[ScannedItem]) -> None:
    """An n-gram across a line break counts if it is a leaked item's. Others are mostly chance."""
    leaked = compress(index.words.of_text, [item.flag == "leaked" for item in items])
    numbers = matches.wrapped_words.keys() & {n for grams in leaked for n in grams.tolist()}
    matches.words.update({number: matches.wrapped_words[number] for number in numbers})


def _overlap(index: Index, matches: Matches, duplicates: int) -> float | None:
    is_shared = [
        number in counts
        for grams, counts in ((index.words, matches.words), (index.characters, matches.characters))
        for numbers in grams.of_text
        for number in numbers.tolist()
    ]
    return pooled_overlap(sum(is_shared), len(is_shared), duplicates, len(index.words.of_text))


def _run_counts(items: Sequence[ScannedItem], n: int) -> tuple[RunCount, ...]:
    return tuple(
        RunCount(length, sum(item.longest_match >= length for item in items))
        for length in sorted({n, *_RUN_LENGTHS})
    )


def list_skipped(counts: ScanCounts[Any], names: Sequence[str]) -> tuple[Skipped, ...]:
    """The files that failed, and then the records left out. `names` are the files'."""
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
    """Notes on training text that was missing, skipped or hard to read."""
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
    """Notes on eval items that were blank, or too short to screen."""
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
