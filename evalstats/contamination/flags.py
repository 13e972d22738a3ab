"""From what matched to each item's flag, the scan's status and the list of shared n-grams."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from evalstats.contamination.ngrams.batch import Occurrence, Place
from evalstats.contamination.ngrams.block import Positions
from evalstats.contamination.ngrams.grams import Grams
from evalstats.contamination.ngrams.index import Index, Matches
from evalstats.contamination.ngrams.suffixes import Suffixes, packed, stretches
from evalstats.contamination.ngrams.text import normalize, text_hash
from evalstats.contamination.passages import passage
from evalstats.contamination.results import EvalItem, Flag, ScannedItem, SharedGram, Status
from evalstats.contamination.templates import OwnWording

_TEMPLATE_TOKENS = 5  # Fewer in a row are shared by chance.
_LEAKED_SHARE = 0.8  # Of an item's own wording: a copy may lose a name or a number at either end.
_PARTIAL_SHARE = 0.2  # About one sentence of a word problem.
_HIGH_OVERLAP = 0.2  # Well above what an eval shares with its own training split.
_STOP_PERCENT = 1  # So many leaked items can move a score by a point.


@dataclass(frozen=True)
class _SharedRun:
    """Tokens `start` to `end` of an item, `own` of them its own, found in one training text."""

    start: int
    end: int
    own: int
    occurrence: Occurrence | None


class Flagger:
    """Flags eval items by the matches of a whole corpus."""

    def __init__(
        self, index: Index, matches: Matches, locate: Callable[[Place], tuple[str, int]]
    ) -> None:
        self._seeds, self._matches, self._locate = index.seeds, matches, locate
        self._short_grams = index.short
        self._found = sorted({*matches.runs, *matches.wrapped_runs})
        self._quotes = matches.wrapped_runs | matches.quotes
        self._suffixes = Suffixes(self._found, len(index.seeds))
        self._seen = np.zeros(len(index.seeds), np.bool_)
        self._seen[list(matches.seeds)] = True

    def flagged(self, number: int, item: EvalItem, wording: OwnWording) -> ScannedItem:
        seeds = self._seeds.of_text[number]
        runs = self._runs(seeds, wording)
        longest = max((run.end - run.start for run in runs), default=0) or self._short(number)
        covered = _covered(runs, wording)
        quoted = [run for run in runs if run.occurrence]
        best = max(quoted, key=lambda run: (run.own, run.end - run.start), default=None)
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

    def _runs(self, seeds: Positions, wording: OwnWording) -> list[_SharedRun]:
        """The item's shared runs: every longest one, and each seed that is in none of those."""
        alone = self._seen[seeds]
        seen = np.flatnonzero(alone)
        extents: list[tuple[int, int, Occurrence | None]] = []
        for low, high in stretches(seen):
            first = int(seen[low])
            for start, end, place in self._suffixes.matches(packed(seeds[seen[low:high]])):
                alone[first + start : first + end] = False
                source = self._found[self._suffixes.sequence_at(place)]
                extents.append((first + start, first + end, self._quotes.get(source)))
        extents += [(start, start + 1, None) for start in np.flatnonzero(alone).tolist()]
        rest, is_specific = self._seeds.n - 1, wording.own.tolist()
        return [
            _SharedRun(start, end + rest, sum(is_specific[start : end + rest]), occurrence)
            for start, end, occurrence in extents
        ]


def _covered(runs: Sequence[_SharedRun], wording: OwnWording) -> float | None:
    if (needed := wording.needed) is None:
        return None
    inside = {at for run in runs if run.own >= needed for at in range(run.start, run.end)}
    is_specific = wording.own.tolist()
    return sum(is_specific[at] for at in inside) / sum(is_specific)


def _flag(covered: float | None, runs: Sequence[_SharedRun]) -> Flag:
    if covered is None:
        return "unscreened"
    if covered >= _PARTIAL_SHARE:
        return "leaked" if covered >= _LEAKED_SHARE else "partial"
    set_aside = any(run.end - run.start - run.own >= _TEMPLATE_TOKENS for run in runs)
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

    def ranked(grams: Grams, counts: Counter[int]) -> list[SharedGram]:
        holders = defaultdict(list)
        for position, numbers in enumerate(grams.of_text):
            for number in counts.keys() & numbers.tolist():
                holders[number].append(position)
        longest = {g: max(items[i].longest_match for i in held) for g, held in holders.items()}
        order = sorted(holders, key=lambda number: (counts[number], -longest[number], number))
        names = grams.names(order)
        return [SharedGram(names[g], tuple(holders[g]), counts[g]) for g in order]

    return (*ranked(index.words, matches.words), *ranked(index.characters, matches.characters))
