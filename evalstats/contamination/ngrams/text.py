"""What counts as the same text, a token and an n-gram."""

import hashlib
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import filterfalse
from numbers import Integral

from evalstats.errors import InputError

Span = tuple[int, int]
Window = tuple[str, ...]

# Han, kana and Hangul. Spaces do not mark their words, so each character is a token.
_STANDALONE = (
    "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
    "\u3040-\u30ff\u31f0-\u31ff\uac00-\ud7af"
)
# These have no spaces between words either. There a combining mark ends a token, which cuts a
# phrase into pieces of about a word (Thai, Lao, Khmer) or a syllable (Tibetan, Myanmar).
_CUT_INTO_WORDS, _CUT_INTO_SYLLABLES = "\u0e00-\u0eff\u1780-\u17ff", "\u0f00-\u109f"
STANDALONE_CHARACTER = re.compile(f"[{_STANDALONE}]")
SYLLABIC_CHARACTER = re.compile(f"[{_STANDALONE}{_CUT_INTO_SYLLABLES}]")
_UNSPACED_CHARACTER = re.compile(f"[{_STANDALONE}{_CUT_INTO_SYLLABLES}{_CUT_INTO_WORDS}]")
_JOINERS = "\u200c\u200d"
_MARKS_END = 0x20000  # Beyond it are only selectors of Han glyphs.
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_ASCII_TOKEN = re.compile(r"\w+", re.ASCII)

_EXAMPLES = 5


def fold(text: str) -> str:
    """Remove differences of case and of Unicode form."""
    return unicodedata.normalize("NFKC", text).casefold()


def normalize(text: str) -> str:
    """The form in which two texts are duplicates: folded, with white space collapsed."""
    return " ".join(fold(text).split())


def tokenize(text: str) -> list[str]:
    """Split a text into the case-folded tokens that n-grams are made of."""
    return _token_pattern(text).findall(fold(text))


def _token_pattern(text: str) -> re.Pattern[str]:
    return _ASCII_TOKEN if text.isascii() else _token()  # The same tokens, twice as fast.


@cache
def _token() -> re.Pattern[str]:
    # `re` has no class for combining marks. The lookahead spares ASCII the search through them.
    others = filterfalse(str.isalpha, filter(str.isprintable, map(chr, range(_MARKS_END))))
    marks = _JOINERS + "".join(filter(is_mark, others))
    letters = rf"[^\W{_STANDALONE}]"
    return re.compile(rf"{letters}+(?:(?![\0-\x7f])[{marks}]{letters}*)*|[{_STANDALONE}]")


def is_mark(character: str) -> bool:
    """Whether a character continues a word and starts none, as a Devanagari vowel sign does."""
    combining = unicodedata.category(character).startswith("M") and ord(character) < _MARKS_END
    return character in _JOINERS or (combining and not _UNSPACED_CHARACTER.match(character))


def printable(text: str) -> str:
    """Replace half characters, which JSON can hold and no screen or file can, as readers do."""
    return _HALF_CHARACTER.sub("\ufffd", text)


def text_hash(text: str) -> str:
    """Identify a text, whatever its case and spacing, in 16 hexadecimal digits."""
    return hashlib.sha256(normalize(text).encode(errors="surrogatepass")).hexdigest()[:16]


def windows(tokens: Sequence[str], n: int) -> list[Window]:
    """Every n tokens in a row."""
    if len(tokens) < n:
        return []
    return list(zip(*[tokens[offset:] for offset in range(n)], strict=False))


def word_grams(tokens: Sequence[str], n: int) -> list[str]:
    """Every n tokens in a row, joined by spaces."""
    return list(map(" ".join, windows(tokens, n)))


def character_grams(text: str, n: int) -> list[str]:
    """The n-grams of a text too short for word n-grams: no white space, punctuation kept."""
    characters = "".join(fold(text).split())
    return [characters[start : start + n] for start in range(len(characters) - n + 1)]


def check_gram_length(n: int) -> None:
    """Refuse an n-gram length that is no positive whole number."""
    if isinstance(n, bool) or not isinstance(n, Integral) or n < 1:
        raise InputError(f"The n-gram length n must be a whole number of 1 or more, not {n!r}.")
    if int(n) > sys.maxsize:
        raise InputError("The n-gram length n is too large. Give a count of words, such as 8.")


def located_tokens(text: str) -> tuple[list[str], list[Span]]:
    """The tokens of a text, and where each stands in the text as it was written."""
    folded = text.casefold()
    if len(folded) == len(text) and unicodedata.is_normalized("NFKC", text):
        matches = list(_token_pattern(text).finditer(folded))
        return [token[0] for token in matches], [token.span() for token in matches]
    pieces = [(fold(text[start:end]), (start, end)) for start, end in _clusters(text)]
    origins = [span for piece, span in pieces for _ in piece]
    matches = list(_token().finditer("".join(piece for piece, _ in pieces)))
    spans = [(origins[token.start()][0], origins[token.end() - 1][1]) for token in matches]
    return [token[0] for token in matches], spans


def _clusters(text: str) -> Iterator[Span]:
    """Cut a text wherever folding the parts gives the same as folding the whole."""
    start = 0
    for position, character in enumerate(text[1:], 1):
        if character.isascii() or _stays_apart(text[start:position], character):
            yield start, position
            start = position
    yield start, len(text)


def _stays_apart(before: str, character: str) -> bool:
    if unicodedata.combining(unicodedata.normalize("NFKD", character)[0]):
        return False
    return fold(before + character) == fold(before) + fold(character)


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

    normal_texts = Counter(map(normalize, texts))
    shared_words, shared_characters, duplicated = set[str](), set[str](), set[str]()
    screened = False
    for text in _nonblank(train_texts, "train_texts"):
        screened = True
        duplicated |= normal_texts.keys() & {normalize(text)}
        shared_words |= words.keys() & word_grams(tokenize(text), n)
        if characters:
            shared_characters |= characters.keys() & character_grams(text, n)

    matched = sum(words[gram] for gram in shared_words)
    matched += sum(characters[gram] for gram in shared_characters)
    total = words.total() + characters.total()
    duplicates = sum(normal_texts[text] for text in duplicated)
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
