"""Telling an item's own wording from its template and its answer options."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, compress, takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalstats.contamination.ngrams.text import SYLLABIC_CHARACTER, Span, fold, tokenize, windows
from evalstats.contamination.results import EvalItem

Mask = NDArray[np.bool_]

# Wording is a template once this many of a task's texts hold it, and one text in five.
_TEMPLATE_ITEMS, _TEMPLATE_ONE_IN = 3, 5
_OPTION_LABEL = re.compile(r"(?<!\S)(?P<open>[(\[]?)(?P<letter>[a-z]) ?(?P<close>[.):\]])")
_SECOND_LABEL = re.compile(r"b ?[.):\]]")


class _Lengths(NamedTuple):
    """The tokens in a row that make a template, an item to screen, and a match beyond chance."""

    template: int
    fewest: int
    run: int


_IN_WORDS, _IN_SYLLABLES = _Lengths(5, 6, 8), _Lengths(8, 15, 20)


@dataclass(frozen=True)
class ItemWording:
    """An item's tokens, which of them are `specific` to it, and how many make a match telling.

    Attributes:
        run: A shared run counts when it holds this many specific tokens, or all of them.
        fewest: With fewer specific tokens than this, the item cannot be screened.
    """

    tokens: list[str]
    specific: Mask
    run: int
    fewest: int

    @property
    def needed(self) -> int | None:
        """The own tokens that a shared run must hold to count; None if there are too few."""
        count = int(np.count_nonzero(self.specific))
        return min(self.run, count) if count >= self.fewest else None


def item_wordings(items: Sequence[EvalItem], n: int) -> list[ItemWording]:
    """Mark the tokens specific to each item, apart from its task's template and its options."""
    tokens = [tokenize(item.text) for item in items]
    questions = _question_masks([item.text for item in items], tokens)
    by_task: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
    for item, words in zip(items, tokens, strict=True):
        by_task[item.task].add(tuple(words))  # Copies of one question are not a template.
    templates = {task: _Template(list(texts)) for task, texts in by_task.items()}
    return [
        _wording(words, question & ~templates[item.task].mask(words), n)
        for item, words, question in zip(items, tokens, questions, strict=True)
    ]


def _wording(tokens: list[str], specific: Mask, n: int) -> ItemWording:
    lengths = _lengths(list(compress(tokens, specific.tolist())))
    return ItemWording(tokens, specific, max(n, lengths.run), lengths.fewest)


def _lengths(tokens: Sequence[str]) -> _Lengths:
    """A syllable says less than a word, so it takes more of them to rule out chance."""
    syllables = 0 if "".join(tokens).isascii() else sum(map(_is_syllable, tokens))
    return _IN_SYLLABLES if 2 * syllables > len(tokens) else _IN_WORDS


def _is_syllable(token: str) -> bool:
    return SYLLABIC_CHARACTER.match(token) is not None


class _Template:
    """The wording that a task's texts have in common."""

    def __init__(self, texts: list[tuple[str, ...]]) -> None:
        self._run = _lengths(list(chain(*texts))).template
        enough = max(_TEMPLATE_ITEMS, len(texts) / _TEMPLATE_ONE_IN)
        # Only common tokens can make a common run, which leaves few runs to count.
        common = _held_by(enough, texts)
        runs = (filter(common.issuperset, windows(text, self._run)) for text in texts)
        self._grams = _held_by(enough, runs)
        # Labels such as "Question:" are too short to be runs, but frame every item.
        framed = len(texts) >= _TEMPLATE_ITEMS
        self._head = _common_start(texts) if framed else 0
        self._tail = _common_start([text[::-1] for text in texts]) if framed else 0

    def mask(self, tokens: list[str]) -> Mask:
        mask = np.zeros(len(tokens), np.bool_)
        mask[: self._head] = mask[len(tokens) - self._tail :] = True
        for start, gram in enumerate(windows(tokens, self._run) if self._grams else []):
            if gram in self._grams:
                mask[start : start + self._run] = True
        return mask


def _held_by(enough: float, groups: Iterable[Iterable[Hashable]]) -> set[Hashable]:
    holders = Counter(chain.from_iterable(map(set, groups)))
    return {member for member, count in holders.items() if count >= enough}


def _common_start(texts: Sequence[Sequence[str]]) -> int:
    columns = zip(*texts, strict=False)
    return len(list(takewhile(lambda column: len(set(column)) == 1, columns)))


def _question_masks(texts: Sequence[str], tokens: Sequence[list[str]]) -> list[Mask]:
    """Mark each text's tokens outside its answer options."""
    masks = [np.ones(len(words), np.bool_) for words in tokens]
    by_question: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for number, text in enumerate(map(fold, texts)):
        if options := _options(text):
            for start, end in options:
                masks[number][len(tokenize(text[:start])) : len(tokenize(text[:end]))] = False
            by_question[tuple(compress(tokens[number], masks[number]))].append(number)
    # "Which of these is true?", asked of different options, identifies no item: the options do.
    for numbers in by_question.values():
        if len({frozenset(tokens[number]) for number in numbers}) > 1:
            for number in numbers:
                masks[number][:] = True
    return masks


def _options(text: str) -> list[Span]:
    """Find lists lettered a, b, c in one style, after a question, in folded text."""
    if not _SECOND_LABEL.search(text):
        return []
    lists: list[list[re.Match[str]]] = []
    growing: dict[tuple[str, str, bool], list[re.Match[str]]] = {}
    for label in _OPTION_LABEL.finditer(text):
        style = (label["open"], label["close"], _starts_line(label))
        if label["letter"] == "a":
            lists.append([label])
            growing[style] = lists[-1]
        elif style in growing and ord(label["letter"]) == ord("a") + len(growing[style]):
            growing[style].append(label)
    return [
        (labels[0].start(), _line_end(text, labels[-1].end()))
        for labels in lists
        if len(labels) >= _fewest_labels(labels[0]) and text[: labels[0].start()].strip()
    ]


def _fewest_labels(first: re.Match[str]) -> int:
    """Two lettered lines are options, unless they are speakers. Within a line it takes three."""
    return 2 if _starts_line(first) and first["close"] != ":" else 3


def _starts_line(label: re.Match[str]) -> bool:
    line_start = label.string.rfind("\n", 0, label.start()) + 1
    return not label.string[line_start : label.start()].strip(" \t-*")


def _line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end
