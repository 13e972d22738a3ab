"""Scanning a corpus for an eval's items."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

from evalstats.contamination.caveats import check_fields, corpus_notes, item_notes, skipped_in
from evalstats.contamination.flags import Flagger, shared_grams, status_of
from evalstats.contamination.ngrams.index import Index, Matches
from evalstats.contamination.ngrams.overlap import pooled_overlap
from evalstats.contamination.ngrams.text import check_gram_length
from evalstats.contamination.parallel import Progress, Workforce
from evalstats.contamination.results import EvalItem, RunCount, Scan, ScannedItem
from evalstats.contamination.searching import ScanCounts
from evalstats.contamination.shards import file_names, shared_out, whole_files
from evalstats.contamination.templates import OwnWording, wordings
from evalstats.readers.formats.streaming.corpus import CorpusFile
from evalstats.readers.formats.streaming.fields import field_names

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
    workforce = Workforce(workers, scheduler)
    n, fields = int(n), field_names(fields)
    files = whole_files(corpus)
    given = list(items)
    kept = [item for item in given if item.text.strip()]
    worded = wordings(kept, n)
    quoted = min(wording.needed or wording.run for wording in worded) if worded else n
    index = Index([item.text for item in kept], n, quoted)
    counts = workforce.search(index, fields, partial(shared_out, files), progress)

    names = file_names(files)
    check_fields(counts, fields, names)
    scanned = _flagged(kept, worded, index, counts, names)
    _count_wrapped_copies(index, counts.matches, scanned)
    duplicates = sum(item.duplicate for item in scanned)
    overlap = _overlap(index, counts.matches, duplicates) if counts.documents else None
    shared = shared_grams(index, counts.matches, scanned)
    skipped = skipped_in(counts, names)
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


def _flagged(
    items: list[EvalItem],
    worded: list[OwnWording],
    index: Index,
    counts: ScanCounts[Matches],
    names: list[str],
) -> tuple[ScannedItem, ...]:
    flagger = Flagger(
        index, counts.matches, lambda place: (names[place.file], counts.line_of(place))
    )
    scanned = tuple(map(flagger.flagged, range(len(items)), items, worded))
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
