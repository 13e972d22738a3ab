"""Excerpts of training text, and the words in them that an item shares."""

from collections.abc import Sequence

from evalstats.contamination.ngrams.text import Span, Window, located_tokens, printable, windows
from evalstats.contamination.results import Passage

_CONTEXT_CHARACTERS = 160
_EXCERPT_CHARACTERS = 1000
_MARKED_RUN = 5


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
        for low, high in _marked(grams, set(item_grams), spans, length)
        if low < end and high > start
    ]
    return Passage(
        file=file,
        line=line,
        text=printable(opening + source[start:end] + closing),
        spans=tuple(marked),
        item_spans=tuple(_marked(item_grams, set(grams), item_spans, length)),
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


def _marked(grams: list[Window], shared: set[Window], spans: list[Span], length: int) -> list[Span]:
    """The characters of the shared n-grams, joined where they overlap."""
    marked: list[Span] = []
    for position, gram in enumerate(grams):
        if gram in shared:
            start, end = spans[position][0], spans[position + length - 1][1]
            if marked and start <= marked[-1][1]:
                start = marked.pop()[0]
            marked.append((start, end))
    return marked
