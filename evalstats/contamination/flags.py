"""From what matched to each item's flag, the scan's status and the list of shared n-grams."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from evalstats.contamination.ngrams.batch import Occurrence, Place, Positions
from evalstats.contamination.ngrams.index import Index, Matches
from evalstats.contamination.ngrams.lookup import Grams, SuffixArray, pack, stretches
from evalstats.contamination.ngrams.text import (
    Span,
    Window,
    located_tokens,
    normalize,
    printable,
    text_hash,
    windows,
)
from evalstats.contamination.results import EvalItem, Flag, Passage, ScannedItem, SharedGram, Status
from evalstats.contamination.templates import ItemWording

_TEMPLATE_TOKENS = 5  # Fewer in a row are shared by chance.
_LEAKED_SHARE = 0.8  # Of an item's own wording: a copy may lose a name or a number at either end.
_PARTIAL_SHARE = 0.2  # About one sentence of a word problem.
_HIGH_OVERLAP = 0.2  # Well above what an eval shares with its own training split.
_STOP_PERCENT = 1  # So many leaked items can move a score by a point.

_CONTEXT_CHARACTERS = 160
_EXCERPT_CHARACTERS = 1000
_MARKED_RUN = 5


@dataclass(frozen=True)
class _SharedRun:
    """Tokens `start` to `end` of an item, `specific` of them no template, in one training text."""

    start: int
    end: int
    specific: int
    occurrence: Occurrence | None


class Flagger:
    """Flags eval items by the matches of a whole corpus."""

    def __init__(
        self, index: Index, matches: Matches, locate: Callable[[Place], tuple[str, int]]
    ) -> None:
        self._seeds, self._matches, self._locate = index.seeds, matches, locate
        self._short_grams = index.short
        self._shared_runs = sorted({*matches.runs, *matches.wrapped_runs})
        self._quotes = matches.wrapped_runs | matches.quotes
        self._suffixes = SuffixArray(self._shared_runs, len(index.seeds))
        self._seen = np.zeros(len(index.seeds), np.bool_)
        self._seen[list(matches.seeds)] = True

    def flag_item(self, number: int, item: EvalItem, wording: ItemWording) -> ScannedItem:
        """Measure how much of an item's wording the corpus holds, flag it, and quote the match."""
        seeds = self._seeds.of_text[number]
        runs = self._runs(seeds, wording)
        longest = max((run.end - run.start for run in runs), default=0) or self._short(number)
        covered = _coverage(runs, wording)
        quoted = [run for run in runs if run.occurrence]
        best = max(quoted, key=lambda run: (run.specific, run.end - run.start), default=None)
        if duplicate := self._matches.duplicates.get(normalize(item.text)):
            longest, covered = len(wording.tokens), 1.0
            best = _SharedRun(0, longest, longest, duplicate)
        flag, quote = _flag(covered, runs), None
        if flag != "clean" and best and best.occurrence:
            file, line = self._locate(best.occurrence.place)
            tokens = wording.tokens[best.start : best.end]
            quote = passage(item.text, tokens, best.occurrence.text, file=file, line=line)
        return ScannedItem(
            task=item.task,
            item=item.item,
            text=item.text,
            text_hash=text_hash(item.text),
            covered=covered,
            longest_match=longest,
            flag=flag,
            duplicate=duplicate is not None,
            passage=quote,
        )

    def _short(self, number: int) -> int:
        """The length of an item's longest shared run, given that it is shorter than a seed."""
        for grams in reversed(self._short_grams):
            if any((grams.n, g) in self._matches.short for g in grams.of_text[number].tolist()):
                return grams.n
        return 0

    def _runs(self, seeds: Positions, wording: ItemWording) -> list[_SharedRun]:
        """The item's shared runs: every longest one, and each seed that is in none of those."""
        alone = self._seen[seeds]
        seen = np.flatnonzero(alone)
        extents: list[tuple[int, int, Occurrence | None]] = []
        for low, high in stretches(seen):
            first = int(seen[low])
            for start, end, place in self._suffixes.matches(pack(seeds[seen[low:high]])):
                alone[first + start : first + end] = False
                source = self._shared_runs[self._suffixes.sequence_at(place)]
                extents.append((first + start, first + end, self._quotes.get(source)))
        extents += [(start, start + 1, None) for start in np.flatnonzero(alone).tolist()]
        rest, is_specific = self._seeds.n - 1, wording.specific.tolist()
        return [
            _SharedRun(start, end + rest, sum(is_specific[start : end + rest]), occurrence)
            for start, end, occurrence in extents
        ]


def _coverage(runs: Sequence[_SharedRun], wording: ItemWording) -> float | None:
    if (needed := wording.needed) is None:
        return None
    inside = {at for run in runs if run.specific >= needed for at in range(run.start, run.end)}
    is_specific = wording.specific.tolist()
    return sum(is_specific[at] for at in inside) / sum(is_specific)


def _flag(covered: float | None, runs: Sequence[_SharedRun]) -> Flag:
    if covered is None:
        return "unscreened"
    if covered >= _PARTIAL_SHARE:
        return "leaked" if covered >= _LEAKED_SHARE else "partial"
    set_aside = any(run.end - run.start - run.specific >= _TEMPLATE_TOKENS for run in runs)
    return "template" if set_aside and not covered else "clean"


def status_of(overlap: float | None, items: Sequence[ScannedItem]) -> Status:
    """What to do about a scan. Overlap alone never stops one: an instruction can inflate it."""
    flags = [item.flag for item in items]
    if overlap is None and set(flags) <= {"unscreened"}:
        return "not_screened"
    leaked = flags.count("leaked")
    high = overlap is not None and overlap > _HIGH_OVERLAP
    if (
        any(item.duplicate for item in items)
        or 100 * leaked >= _STOP_PERCENT * len(items)
        or (high and (leaked or "partial" in flags))
    ):
        return "stop"
    return "inspect" if high or leaked else "low"


def shared_grams(
    index: Index, matches: Matches, items: Sequence[ScannedItem]
) -> tuple[SharedGram, ...]:
    """Words before characters, then the rarest, then those of the item with the longest match."""

    def rank(grams: Grams, counts: Counter[int]) -> list[SharedGram]:
        holders = defaultdict(list)
        for position, numbers in enumerate(grams.of_text):
            for number in counts.keys() & numbers.tolist():
                holders[number].append(position)
        longest = {g: max(items[i].longest_match for i in held) for g, held in holders.items()}
        order = sorted(holders, key=lambda number: (counts[number], -longest[number], number))
        names = grams.names(order)
        return [SharedGram(names[g], tuple(holders[g]), counts[g]) for g in order]

    return (*rank(index.words, matches.words), *rank(index.characters, matches.characters))


def passage(item: str, run: Sequence[str], source: str, *, file: str, line: int) -> Passage:
    """Quote `source` around the tokens `run`, and locate what it shares with `item` in both."""
    item_tokens, item_spans = located_tokens(item)
    tokens, spans = located_tokens(source)
    if not run:  # A duplicate made of symbols alone.
        excerpt = source.strip()[:_EXCERPT_CHARACTERS]
        return Passage(file, line, printable(excerpt), ((0, len(excerpt)),), ((0, len(item)),))
    length = min(_MARKED_RUN, len(run))
    item_grams, grams = windows(item_tokens, length), windows(tokens, length)
    joined = f" {' '.join(tokens)} "
    first = joined.count(" ", 0, max(joined.find(f" {' '.join(run)} "), 0))
    start, end = _window(source, spans[first : first + len(run)], spans)

    opening = "…" if source[:start].strip() else ""
    closing = "…" if source[end:].strip() else ""
    shift = len(opening) - start
    marked = [
        (max(low, start) + shift, min(high, end) + shift)
        for low, high in _shared_spans(grams, set(item_grams), spans, length)
        if low < end and high > start
    ]
    return Passage(
        file=file,
        line=line,
        text=printable(opening + source[start:end] + closing),
        spans=tuple(marked),
        item_spans=tuple(_shared_spans(item_grams, set(grams), item_spans, length)),
    )


def _window(source: str, run: Sequence[Span], tokens: Sequence[Span]) -> Span:
    """The run with some context, in whole tokens where the source goes on."""
    start = max(run[0][0] - _CONTEXT_CHARACTERS, len(source) - len(source.lstrip()))
    end = min(run[-1][1] + _CONTEXT_CHARACTERS, start + _EXCERPT_CHARACTERS, len(source.rstrip()))
    inside = [span for span in tokens if start <= span[0] and span[1] <= end] or [(start, end)]
    return (
        inside[0][0] if source[:start].strip() else start,
        inside[-1][1] if source[end:].strip() else end,
    )


def _shared_spans(
    grams: list[Window], shared: set[Window], spans: list[Span], length: int
) -> list[Span]:
    """The characters of the shared n-grams, joined where they overlap."""
    marked: list[Span] = []
    for position, gram in enumerate(grams):
        if gram in shared:
            start, end = spans[position][0], spans[position + length - 1][1]
            if marked and start <= marked[-1][1]:
                start = marked.pop()[0]
            marked.append((start, end))
    return marked
