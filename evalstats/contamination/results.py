"""What a scan is given, and what it finds."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import msgspec

from evalstats.contamination import saved
from evalstats.contamination.ngrams.text import Span
from evalstats.model.notes import Note

Flag = Literal["leaked", "partial", "template", "clean", "unscreened"]
Status = Literal["not_screened", "low", "inspect", "stop"]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
NO_TEXT = "it has no text"
"""How the reason starts for a record that was read, and left out as empty."""


@dataclass(frozen=True)
class EvalItem:
    """One question to screen: its task, its id within the task, and its text."""

    task: str
    item: str
    text: str


@dataclass(frozen=True)
class Passage:
    """An excerpt of the training text that matches an item best.

    Attributes:
        line: Counted from 1. In Parquet or a JSON array, the record's position.
        spans: The shared words, as (start, end) slices of `text`, in order and apart.
        item_spans: The same, as slices of the item's text.
    """

    file: str
    line: int
    text: str
    spans: tuple[Span, ...]
    item_spans: tuple[Span, ...]


@dataclass(frozen=True)
class Rewording:
    """Training text that seems to be an item in other words, with a `similarity` of up to 1."""

    similarity: float
    text: str
    file: str
    line: int


@dataclass(frozen=True)
class ScannedItem:
    """One eval item and what the corpus holds of it.

    Attributes:
        covered: The share of its own wording inside long shared runs. None when unscreened.
        longest_match: The tokens in its longest shared run; 0 if that is under both n and 5.
        duplicate: Whether a training text equals it, but for case and spacing.
        passage: Present for every leaked or partial item, and never for a clean one.
        reworded: Advice, which changes no flag.
        confirmed: Whether the user found `reworded` to be a copy; None until they have said.
    """

    task: str
    item: str
    text: str
    text_hash: str
    covered: float | None
    longest_match: int
    flag: Flag
    duplicate: bool
    passage: Passage | None
    reworded: Rewording | None = None
    confirmed: bool | None = None

    def matching(self, match: Rewording | None) -> Self:
        """With this match. What the user said holds for as long as the matched text is the same."""
        same = match and self.reworded and match.text == self.reworded.text
        return replace(self, reworded=match, confirmed=self.confirmed if same else None)


@dataclass(frozen=True)
class SharedGram:
    """An n-gram on both sides. `items` are the positions in `Scan.items` of those that hold it."""

    text: str
    items: tuple[int, ...]
    train_count: int

    @property
    def eval_items(self) -> int:
        return len(self.items)


@dataclass(frozen=True)
class RunCount:
    """How many items share a run of at least `tokens` tokens with the training text."""

    tokens: int
    items: int


@dataclass(frozen=True)
class Skipped:
    """So many `records` of a file, the first at `line`. Both are None if the file itself failed."""

    file: str
    reason: str
    records: int | None
    line: int | None


@dataclass(frozen=True)
class Scan:
    """What an eval shares with a training corpus.

    Attributes:
        overlap: As in `contamination_overlap`; None when nothing could be screened.
        files: How many files were given, whose stored size is `size` bytes.
        documents: The lines or records whose text was scanned.
        shared: Word n-grams before character n-grams, and the rarest in training first.
        reworded_model: The model that looked for reworded copies. None unless it looked for
            every item in all the text, though an earlier search may have left some matches.
    """

    n: int
    status: Status
    overlap: float | None
    exact_duplicates: int
    eval_items: int
    items_with_shared_grams: int
    notes: tuple[Note, ...]
    fields: tuple[str, ...]
    files: int
    size: int
    documents: int
    skipped: tuple[Skipped, ...]
    run_counts: tuple[RunCount, ...]
    shared: tuple[SharedGram, ...]
    items: tuple[ScannedItem, ...]
    reworded_model: str | None = None

    @property
    def unread(self) -> list[Skipped]:
        """What was skipped that may have held text to screen."""
        return [skip for skip in self.skipped if not skip.reason.startswith(NO_TEXT)]

    @property
    def rewordings(self) -> list[ScannedItem]:
        """The items that have a reworded match, the most similar first."""
        matched = [(item.reworded.similarity, item) for item in self.items if item.reworded]
        return [item for _, item in sorted(matched, key=lambda pair: -pair[0])]

    def confirming(self, text_hashes: Collection[str], confirmed: bool | None) -> Self:
        """With the user's word on the reworded matches of these texts."""
        items = (
            replace(item, confirmed=confirmed)
            if item.reworded and item.text_hash in text_hashes
            else item
            for item in self.items
        )
        return replace(self, items=tuple(items))

    def to_dict(self) -> dict[str, Any]:
        """The scan as JSON values. They include the eval's texts and excerpts of the corpus."""
        record = saved.SavedScan(
            schema=1,
            n=self.n,
            status=self.status,
            overlap=self.overlap,
            exact_duplicates=self.exact_duplicates,
            eval_items=self.eval_items,
            items_with_shared_grams=self.items_with_shared_grams,
            notes=[saved.SavedScanNote(note.code, note.text) for note in self.notes],
            fields=list(self.fields),
            files=self.files,
            size=self.size,
            documents=self.documents,
            skipped=[saved.SavedSkip(s.file, s.reason, s.records, s.line) for s in self.skipped],
            run_counts=[saved.SavedRunCount(c.tokens, c.items) for c in self.run_counts],
            shared=[
                saved.SavedGram(gram.text, list(gram.items), gram.train_count, gram.eval_items)
                for gram in self.shared
            ],
            items=list(map(_saved_item, self.items)),
            reworded_model=self.reworded_model,
        )
        data: dict[str, Any] = msgspec.to_builtins(record)
        return data

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """Read what `to_dict` wrote, refusing a scan that is damaged or from a newer version."""
        record = saved.checked_scan(data)
        return cls(
            n=record.n,
            status=record.status,
            overlap=record.overlap,
            exact_duplicates=record.exact_duplicates,
            eval_items=record.eval_items,
            items_with_shared_grams=record.items_with_shared_grams,
            notes=tuple(Note(note.code, note.text) for note in record.notes),
            fields=tuple(record.fields),
            files=record.files,
            size=record.size,
            documents=record.documents,
            skipped=tuple(Skipped(s.file, s.reason, s.records, s.line) for s in record.skipped),
            run_counts=tuple(RunCount(c.tokens, c.items) for c in record.run_counts),
            shared=tuple(SharedGram(g.text, tuple(g.items), g.train_count) for g in record.shared),
            items=tuple(map(_loaded_item, record.items)),
            reworded_model=record.reworded_model,
        )


def _saved_item(item: ScannedItem) -> saved.SavedScanItem:
    passage = None
    if quote := item.passage:
        spans = ([*map(list, spans)] for spans in (quote.spans, quote.item_spans))
        passage = saved.SavedPassage(quote.file, quote.line, quote.text, *spans)
    identity = item.task, item.item, item.text, item.text_hash
    findings = item.covered, item.longest_match, item.flag, item.duplicate
    match = None
    if own := item.reworded:
        match = saved.SavedRewording(own.similarity, own.text, own.file, own.line)
    return saved.SavedScanItem(*identity, *findings, passage, match, item.confirmed)


def _loaded_item(item: saved.SavedScanItem) -> ScannedItem:
    passage = None
    if quote := item.passage:
        spans = (tuple((a, b) for a, b in spans) for spans in (quote.spans, quote.item_spans))
        passage = Passage(quote.file, quote.line, quote.text, *spans)
    identity = item.task, item.item, item.text, item.text_hash
    findings = item.covered, item.longest_match, item.flag, item.duplicate
    match = None
    if own := item.reworded:
        match = Rewording(own.similarity, own.text, own.file, own.line)
    return ScannedItem(*identity, *findings, passage, match, item.confirmed)
