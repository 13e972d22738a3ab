"""Phrases that appear in, or vanish from, the outputs, errors or reasons of broken items.

Every run of one to three words is tried at once, on a sample if the texts are many. The few that
pass are grown to their full wording and become features of all the items.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from scipy.special import betainc

from evalstats.analysis.attempts import AttemptPairs, PairedTexts
from evalstats.analysis.patterns.pattern import (
    FEWEST,
    LEAST_ODDS,
    NEARLY_ALL,
    Feature,
    PatternCode,
    Trait,
    quoted,
    regex_mask,
)
from evalstats.stats.checks import Integers
from evalstats.stats.multiplicity import tarone_count

PhraseSource = Literal["output", "error", "reason"]

_GAP = r"[^\pL\pM\pN]"
_LONGEST_TRIED, _LONGEST_QUOTED = 3, 12
"""Words."""
_MOST_KEPT = 3
"""Phrases of each direction that are looked for in all the items."""
_SMALLEST_SAMPLE, _LINES_TO_GROW_ON = 400, 200
_LEAST_Z = 2
"""A phrase less tied to breaking than this, in standard errors, would fail Fisher's test."""


@dataclass(frozen=True)
class Phrases:
    """The phrases that appeared and vanished, with the counts that correct their tests."""

    new: list[Feature]
    lost: list[Feature]
    tried: int = 1
    passed: int = 1
    """How many the sign test is corrected for, and how many passed it."""


@dataclass(frozen=True, eq=False)
class _NGrams:
    """A document-term matrix: which texts hold which n-grams, or runs of words."""

    lines: list[str]
    """Each text's words in lower case, with a space on both sides of each."""
    held: sparse.csr_array
    """A line for each text, and a column of 0 and 1 for each run."""
    words: pa.Array
    starts: Integers
    sizes: Integers
    """With `starts`, where among the `words` each run can be read."""

    def wording(self, gram: int) -> list[str]:
        return self.words.slice(self.starts[gram], self.sizes[gram]).to_pylist()


def phrases(
    attempts: AttemptPairs,
    source: PhraseSource,
    among: np.ndarray,
    *,
    alpha: float,
    characters: int,
) -> Phrases:
    """Find new and lost phrases among the masked items, in about `characters` of their text."""
    texts = _texts_to_search(attempts, source)
    if texts is None or (attempts.broken & among).sum() < FEWEST:
        return Phrases([], [])
    items = _sample(attempts, texts, among, characters)
    grams = _count_ngrams(pd.concat([side_texts.take(items) for side_texts in texts]))
    moves = (grams.held[len(items) :] - grams.held[: len(items)]).tocsc()
    tried, passed = tarone_count(np.tile(np.diff(moves.indptr), 2), alpha), 0
    features: tuple[list[Feature], list[Feature]] = ([], [])
    # Side 1 holds the new phrases, and side 0 the lost. An error that went is no fault.
    for side in (1,) if source == "error" else (1, 0):
        directed = moves if side else -moves
        new = _significant_ngrams(directed, alpha / tried)
        passed += len(new)
        if source != "output":
            new = new[~_restates_failure(grams.held[:, new], side, attempts, items)]
        for at, covered in _best_ngrams(directed[:, new] > 0, grams.sizes[new], attempts, items):
            lines = [grams.lines[side * len(items) + item] for item in covered[:_LINES_TO_GROW_ON]]
            words = _extend_phrase(grams.wording(new[at]), lines)
            features[side].append(_feature(words, texts, source, side, items[covered]))
    return Phrases(features[1], features[0], tried, passed)


def _texts_to_search(attempts: AttemptPairs, source: PhraseSource) -> PairedTexts | None:
    if source == "output":
        return attempts.outputs
    before, after = attempts.texts(source)
    unrecorded = source == "reason" and (before == "").all()
    # A baseline that never failed needed no reasons. One that did has not recorded them.
    if (after == "").all() or (unrecorded and attempts.merits[0].min() <= attempts.merits[1].min()):
        return None
    return before, after


def _sample(
    attempts: AttemptPairs, texts: PairedTexts, among: np.ndarray, characters: int
) -> Integers:
    """Items that moved and items that did not, in equal numbers while both last."""
    length = sum(side_texts.str.len().mean() for side_texts in texts)
    most = max(_SMALLEST_SAMPLE, int(characters / max(length, 1)))
    items = np.random.default_rng(0).permutation(np.flatnonzero(among))
    moved = attempts.gains[items] != 0
    turns = np.where(moved, np.cumsum(moved), np.cumsum(~moved))
    return np.sort(items[np.argsort(turns, kind="stable")[:most]])


def _count_ngrams(texts: pd.Series) -> _NGrams:
    spaced = (" " + texts.str.lower() + " ").str.replace(f"{_GAP}+", " ", regex=True)
    split = pc.ascii_split_whitespace(pa.array(spaced.str.strip().tolist(), pa.large_string()))
    words, owner = pc.list_flatten(split), pc.list_parent_indices(split).to_numpy()
    word = pc.dictionary_encode(words).indices.to_numpy().astype(np.int64)
    starts = np.flatnonzero(pc.not_equal(words, "").to_numpy(zero_copy_only=False))
    gram = np.zeros(len(starts), dtype=np.int64)
    blocks, places, sizes = [], [], []
    for size in range(1, _LONGEST_TRIED + 1):
        in_one_text = np.append(owner, [-1] * size)[starts + size - 1] == owner[starts]
        starts = starts[in_one_text]
        gram = pd.factorize(gram[in_one_text] * len(word) + word[starts + size - 1])[0]
        common = np.bincount(gram)[gram] >= FEWEST  # A rare run cannot begin a common one.
        starts = starts[common]
        gram, distinct = pd.factorize(gram[common])
        place = np.empty(len(distinct), dtype=np.int64)
        place[gram] = starts
        shape = (len(texts), len(distinct))
        blocks.append(sparse.csr_array((np.ones(len(gram), bool), (owner[starts], gram)), shape))
        places.append(place)
        sizes.append(np.full(len(place), size))
    held = sparse.hstack(blocks, format="csr").astype(np.int8)
    return _NGrams(spaced.tolist(), held, words, np.concatenate(places), np.concatenate(sizes))


def _significant_ngrams(moves: sparse.csc_array, alpha: float) -> Integers:
    """The n-grams that pass the sign test. `moves` is 1 where one appeared, −1 if it went."""
    appeared, vanished = (moves > 0).sum(axis=0), (moves < 0).sum(axis=0)
    often = np.flatnonzero((appeared >= FEWEST) & (appeared >= LEAST_ODDS * vanished))
    return often[betainc(appeared[often], vanished[often] + 1, 0.5) <= alpha]


def _restates_failure(
    held: sparse.csr_array, side: int, attempts: AttemptPairs, items: Integers
) -> np.ndarray:
    """`Feature.restates_failure` for many runs at once, lest those crowd out the telling ones."""
    as_bad, broken = attempts.as_bad[items], attempts.broken[items]
    if not (as_bad.any() and broken.any()):
        return np.zeros(held.shape[1], dtype=bool)
    usual = (as_bad / as_bad.sum()) @ held[: len(items)]
    now = (broken / broken.sum()) @ held[len(items) :]
    return LEAST_ODDS * usual >= now if side else LEAST_ODDS * (1 - usual) >= 1 - now


def _best_ngrams(
    appeared: sparse.csc_array, sizes: Integers, attempts: AttemptPairs, items: Integers
) -> Iterator[tuple[int, Integers]]:
    """Greedily pick the n-grams most associated with breaking, each with its broken items."""
    broken, could_break = attempts.broken[items], attempts.could_break[items]
    if not broken.any():
        return
    appeared = appeared.astype(np.int64)
    broke, exposed = broken @ appeared, could_break @ appeared
    rate = broken.sum() / could_break.sum()
    excess = broke - rate * exposed
    variance = rate * (1 - rate) * exposed * (1 - exposed / could_break.sum())
    tied = excess > _LEAST_Z * np.sqrt(variance)
    everywhere = exposed >= NEARLY_ALL * could_break.sum()
    for eligible, merit, most in ((tied, excess, _MOST_KEPT), (everywhere & ~tied, broke, 1)):
        left = broken.copy()
        for _ in range(most):
            fresh = left @ appeared
            distinct = eligible & (fresh >= FEWEST) & (2 * fresh > broke)
            if not distinct.any():
                break
            # "Of" may cover an item more than "a gesture of", and tells a reader far less.
            close = np.flatnonzero(distinct & (merit >= NEARLY_ALL * merit[distinct].max()))
            column = int(close[np.lexsort((merit[close], sizes[close]))[-1]])
            having = appeared[:, [column]].toarray()[:, 0] > 0
            yield column, np.flatnonzero(having & broken)
            left &= ~having


def _extend_phrase(words: list[str], lines: Sequence[str]) -> list[str]:
    """The phrase with the words around it, as far as nearly all the lines have those too."""
    for forwards in (False, True):
        while len(words) < _LONGEST_QUOTED:
            parts = [line.partition(f" {' '.join(words)} ") for line in lines]
            beside = pd.Series(
                [
                    after.partition(" ")[0] if forwards else before.rpartition(" ")[2]
                    for before, matched, after in parts
                    if matched
                ]
            ).value_counts()
            if not beside.index[0] or beside.iloc[0] < 0.97 * len(lines):
                break
            words = [*words, beside.index[0]] if forwards else [beside.index[0], *words]
    return words


def _feature(
    words: Sequence[str], texts: PairedTexts, source: PhraseSource, side: int, covered: Integers
) -> Feature:
    pattern = f"(?i)(?:^|{_GAP})(?P<phrase>{f'{_GAP}+'.join(map(re.escape, words))})(?:$|{_GAP})"
    before, after = (regex_mask(side_texts, pattern) for side_texts in texts)
    written = pc.extract_regex(pa.array(texts[side].take(covered[:20])), pattern).drop_null()
    phrase = written[0]["phrase"].as_py() if len(written) else " ".join(words)
    code, predicate = _WORDING[source, side]
    trait = Trait(code, predicate.format("a certain phrase"), predicate.format(quoted(phrase)))
    feature = Feature(trait, before, after, may_restate=source != "output")
    return feature if side else replace(feature, before=~before, after=~after)


_WORDING: dict[tuple[PhraseSource, int], tuple[PatternCode, str]] = {
    ("output", 1): ("new_phrase", "say {}"),
    ("output", 0): ("lost_phrase", "leave out {}"),
    ("error", 1): ("error", "have an error that says {}"),
    ("reason", 1): ("reason_phrase", "have {} in the judge’s reason"),
    ("reason", 0): ("reason_phrase", "lack {} in the judge’s reason"),
}
