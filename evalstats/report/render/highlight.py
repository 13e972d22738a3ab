"""Mark stretches of a text: where two outputs differ, or what training text shares with an item."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

Pieces = list[tuple[str, bool]]
"""A text cut up, each piece with whether it is marked."""

_WORDS = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+\s*|\W\s*")
_SENTENCES = re.compile(r"[^.\n]*[.\n]\s*|[^.\n]+")
_MOST_TOKENS = 2_500
"""Matching takes quadratic time, so longer texts are compared in larger units."""


def marked(text: str, spans: Iterable[tuple[int, int]] = ()) -> Pieces:
    """Cut a text at these slices, which are in order and apart."""
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return [
        (text[start:end], bool(index % 2))
        for index, (start, end) in enumerate(pairwise(edges))
        if start < end
    ]


def differences(first: str, second: str) -> tuple[Pieces, Pieces]:
    """Both texts, with what the other lacks marked."""
    spans: tuple[list[tuple[int, int]], ...] = ([], [])
    _compare((first, second), (0, 0), [_WORDS, _SENTENCES], spans)
    return marked(first, spans[0]), marked(second, spans[1])


def _compare(
    texts: tuple[str, str],
    offsets: tuple[int, int],
    units: list[re.Pattern[str]],
    spans: tuple[list[tuple[int, int]], ...],
) -> None:
    """Compare in the finest unit that is quick, and then what differs in finer ones."""
    for number, unit in enumerate(units):
        before, after = (unit.findall(text) for text in texts)
        if max(len(before), len(after)) > _MOST_TOKENS:
            continue
        left, right = (list(accumulate(map(len, own), initial=0)) for own in (before, after))
        matcher = SequenceMatcher(None, [*map(str.strip, before)], [*map(str.strip, after)])
        for change, i, j, k, m in matcher.get_opcodes():
            if change != "equal":
                parts = texts[0][left[i] : left[j]], texts[1][right[k] : right[m]]
                _compare(
                    parts, (offsets[0] + left[i], offsets[1] + right[k]), units[:number], spans
                )
        return
    if texts[0] != texts[1]:
        for text, offset, own in zip(texts, offsets, spans, strict=True):
            own.append((offset, offset + len(text.rstrip())))
