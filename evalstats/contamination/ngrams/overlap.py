"""The pooled n-gram overlap of two lists of texts."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from evalstats.contamination.ngrams.text import (
    character_grams,
    check_gram_length,
    normalize,
    tokenize,
    word_grams,
)
from evalstats.errors import InputError

_EXAMPLES = 5


@dataclass(frozen=True)
class Overlap:
    """How much of an eval also occurs in training text.

    Attributes:
        overlap: From 0 to 1. None when nothing could be screened; 0.0 when nothing matched.
        shared: The distinct shared n-grams, sorted.
        eval_grams: The n-grams in the eval texts, counting repeats.
        exact_duplicates: The eval texts equal to a training text, but for case and spacing.
    """

    overlap: float | None
    shared: tuple[str, ...]
    eval_grams: int
    exact_duplicates: int
    n: int

    @property
    def examples(self) -> tuple[str, ...]:
        """The first few shared n-grams."""
        return self.shared[:_EXAMPLES]


def contamination_overlap(
    train_texts: Iterable[str], eval_texts: Iterable[str], n: int = 5
) -> Overlap:
    """Measure the share of the eval's n-grams that occur in the training texts.

    An eval text of fewer than `n` tokens is screened by character n-grams. When the share of eval
    texts that are exact duplicates is larger, that share is the overlap. Pooling dilutes a single
    copied item: `scan` flags each item on its own, and reads files.
    """
    check_gram_length(n)
    texts = list(_nonblank(eval_texts, "eval_texts"))
    words: Counter[str] = Counter()
    characters: Counter[str] = Counter()
    for text in texts:
        grams = word_grams(tokenize(text), n)
        words.update(grams)
        characters.update([] if grams else character_grams(text, n))

    wholes = Counter(map(normalize, texts))
    shared_words, shared_characters, duplicated = set[str](), set[str](), set[str]()
    screened = False
    for text in _nonblank(train_texts, "train_texts"):
        screened = True
        duplicated |= wholes.keys() & {normalize(text)}
        shared_words |= words.keys() & word_grams(tokenize(text), n)
        if characters:
            shared_characters |= characters.keys() & character_grams(text, n)

    matched = sum(words[gram] for gram in shared_words)
    matched += sum(characters[gram] for gram in shared_characters)
    total = words.total() + characters.total()
    duplicates = sum(wholes[text] for text in duplicated)
    overlap = pooled_overlap(matched, total, duplicates, len(texts)) if screened else None
    return Overlap(overlap, tuple(sorted(shared_words | shared_characters)), total, duplicates, n)


def pooled_overlap(matched: int, grams: int, duplicates: int, texts: int) -> float | None:
    """The larger of the matched share of n-grams and the duplicated share of texts."""
    if not grams and not duplicates:
        return None
    return max(matched / max(grams, 1), duplicates / texts)


def _nonblank(texts: Iterable[str], name: str) -> Iterable[str]:
    if isinstance(texts, str):
        raise InputError(f"{name} must be a list of texts, not one text. Put it in a list.")
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"{name}[{position}] is {text!r}, not text. Remove or correct it.")
        if text.strip():
            yield text
