"""Adding reworded copies to a scan."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from evalstats.contamination.ngrams.batch import Occurrence
from evalstats.contamination.ngrams.text import printable, tokenize
from evalstats.contamination.parallel import ComparisonProgress, Executor, SearchProgress
from evalstats.contamination.results import DEFAULT_MODEL, EvalItem, Rewording, Scan
from evalstats.contamination.reworded.shortlist import (
    Excerpt,
    RareWords,
    best_excerpt,
    is_in_latin_letters,
    number_agreement,
    question_in,
)
from evalstats.contamination.searching import file_names, file_shards, sample_texts, split_shards
from evalstats.contamination.templates import item_wordings
from evalstats.errors import InputError
from evalstats.model.notes import Note, counted
from evalstats.readers.streaming.corpus import CorpusFile

if TYPE_CHECKING:
    from evalstats.contamination.reworded.model import Embedder

THRESHOLD = 0.82
"""Chosen on half of GSM8K, as `tests/benchmarks/reworded.py` does again."""
_HOPELESS, _BEYOND_DOUBT = 0.62, 0.9  # Outside these, a sentence more or less decides nothing.
_NUMBERS_WEIGHT = 0.12
_FEWEST_TOKENS = 4
_COMPARED, _FIT_SLACK = 3, 0.15  # Excerpts to embed, and how far they may trail the best fit.
# Windows of plain text are counted from their shard's start, so its size must not vary.
_SHARD_BYTES = 1 << 25


def with_rewordings(
    scan: Scan,
    corpus: Iterable[CorpusFile],
    model: str = DEFAULT_MODEL,
    executor: Executor | None = None,
    report: Callable[[SearchProgress], None] = lambda _: None,
) -> Scan:
    """A scan with the best reworded match of each item that it did not find leaked.

    Args:
        corpus: The files that were scanned, which are read once more.
        model: A name on Hugging Face, or a folder. It runs in this process.
    """
    from evalstats.contamination.reworded.model import Embedder  # Which needs the extra.

    embed = Embedder(model)
    asked = _questions(scan)
    questions = {
        position: text
        for position, text in asked.items()
        if len(tokenize(text)) >= _FEWEST_TOKENS
        and (embed.is_multilingual or is_in_latin_letters(text))
    }
    rewordings: dict[str, Rewording] = {}
    if texts := [*dict.fromkeys(questions.values())]:
        files = file_shards(corpus)
        names, words = file_names(files), RareWords(texts, sample_texts(files, scan.fields))
        counts = (executor or Executor()).search(
            words, scan.fields, lambda _: split_shards(files, _SHARD_BYTES), report
        )
        if counts.documents != scan.documents:
            raise InputError("The training text has changed since it was scanned. Scan it again.")
        for number, text in enumerate(texts):
            if excerpts := _best_excerpts(words, number, counts.matches.windows[number].values()):
                similarity, best = _closest(text, excerpts, embed)
                if similarity >= THRESHOLD:
                    file, line = names[best.place.file], counts.line_of(best.place)
                    rewordings[text] = Rewording(similarity, printable(best.text), file, line)
            report(ComparisonProgress(number + 1, len(texts)))
    return replace(
        scan,
        reworded_model=Path(model).resolve().name if Path(model).is_dir() else model,
        reworded_revision=embed.revision,
        notes=(*scan.notes, *_notes(len(asked) - len(questions), len(asked))),
        items=tuple(
            item.with_rewording(rewordings.get(questions.get(position, "")))
            for position, item in enumerate(scan.items)
        ),
    )


def _questions(scan: Scan) -> dict[int, str]:
    worded = item_wordings(
        [EvalItem(item.task, item.item, item.text) for item in scan.items], scan.n
    )
    return {
        position: question_in(item.text, wording)
        for position, (item, wording) in enumerate(zip(scan.items, worded, strict=True))
        if item.flag != "leaked"
    }


def _best_excerpts(words: RareWords, question: int, windows: Iterable[Occurrence]) -> list[Excerpt]:
    """The few excerpts that are worth the model's time."""
    fitted = [best_excerpt(words, question, window) for window in sorted(windows)]
    fitted.sort(key=lambda pair: -pair[0])
    distinct: dict[str, Excerpt] = {}
    for fit, excerpt in fitted:
        if fit >= fitted[0][0] - _FIT_SLACK:
            distinct.setdefault(excerpt.text, excerpt)
    return [*distinct.values()][:_COMPARED]


def _closest(question: str, excerpts: list[Excerpt], embed: "Embedder") -> tuple[float, Excerpt]:
    """The most similar excerpt, moved a sentence at a time for as long as that helps."""
    meaning = cache(embed)

    def similarity(excerpt: Excerpt) -> float:
        """A rewording keeps its numbers, where another question of the kind has its own."""
        numbers = _NUMBERS_WEIGHT * (number_agreement(question, excerpt.text) - 0.5)
        return round(min(float(meaning(question) @ meaning(excerpt.text)) + numbers, 1.0), 3)

    best = max(excerpts, key=similarity)
    while _HOPELESS < similarity(best) < _BEYOND_DOUBT:
        if (better := max([best, *best.neighbours()], key=similarity)) is best:
            break
        best = better
    return similarity(best), best


def _notes(left_out: int, asked: int) -> Iterator[Note]:
    if left_out:
        yield Note(
            "rewording_unchecked",
            f"{left_out:,} of {counted(asked, 'eval item')} could not be checked for rewording,"
            " being too short or in a script that the model does not know.",
        )
