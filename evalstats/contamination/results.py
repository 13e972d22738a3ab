"""What a scan is given, what it finds, and the JSON form in which that is saved.

The fields of `Scan` and of its parts are the keys in users' files, so none is ever renamed, and a
new one needs a default. Flags and status are loaded as saved, whatever today's thresholds.
"""

import json
import sys
from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Literal, Self

import msgspec

from evalstats.contamination.ngrams.text import text_hash
from evalstats.errors import InputError
from evalstats.model.notes import Note

Flag = Literal["leaked", "partial", "template", "clean", "unscreened"]
Status = Literal["not_screened", "low", "inspect", "stop"]

_Count = Annotated[int, msgspec.Meta(ge=0, le=sys.maxsize)]
_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
_Spans = tuple[tuple[_Count, _Count], ...]

_SCHEMA = 1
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
    line: _Count
    text: str
    spans: _Spans
    item_spans: _Spans


@dataclass(frozen=True)
class Rewording:
    """Training text that seems to be an item in other words, with a `similarity` of up to 1."""

    similarity: _Share
    text: str
    file: str
    line: _Count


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
    covered: _Share | None
    longest_match: _Count
    flag: Flag
    duplicate: bool
    passage: Passage | None
    reworded: Rewording | None = None
    confirmed: bool | None = None

    def with_rewording(self, match: Rewording | None) -> Self:
        """With this match. What the user said holds for as long as the matched text is the same."""
        same = match and self.reworded and match.text == self.reworded.text
        return replace(self, reworded=match, confirmed=self.confirmed if same else None)


@dataclass(frozen=True)
class SharedGram:
    """An n-gram on both sides. `items` are the positions in `Scan.items` of those that hold it."""

    text: str
    items: tuple[_Count, ...]
    train_count: _Count
    eval_items: _Count = 0
    """How many items hold it."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "eval_items", len(self.items))  # The first release saved none.


@dataclass(frozen=True)
class RunCount:
    """How many items share a run of at least `tokens` tokens with the training text."""

    tokens: _Count
    items: _Count


@dataclass(frozen=True)
class Skipped:
    """So many `records` of a file, the first at `line`. Both are None if the file itself failed."""

    file: str
    reason: str
    records: _Count | None
    line: _Count | None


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
        reworded_revision: That model's commit on Hugging Face. None for a model in a folder.
    """

    n: Annotated[int, msgspec.Meta(ge=1, le=sys.maxsize)]
    status: Status
    overlap: _Share | None
    exact_duplicates: _Count
    eval_items: _Count
    items_with_shared_grams: _Count
    notes: tuple[Note, ...]
    fields: tuple[str, ...]
    files: _Count
    size: _Count
    documents: _Count
    skipped: tuple[Skipped, ...]
    run_counts: tuple[RunCount, ...]
    shared: tuple[SharedGram, ...]
    items: tuple[ScannedItem, ...]
    reworded_model: str | None = None
    reworded_revision: str | None = None

    @property
    def unread(self) -> list[Skipped]:
        """What was skipped that may have held text to screen."""
        return [skip for skip in self.skipped if not skip.reason.startswith(NO_TEXT)]

    @property
    def rewordings(self) -> list[ScannedItem]:
        """The items that have a reworded match, the most similar first."""
        matched = [(item.reworded.similarity, item) for item in self.items if item.reworded]
        return [item for _, item in sorted(matched, key=lambda pair: -pair[0])]

    def with_confirmation(self, text_hashes: Collection[str], confirmed: bool | None) -> Self:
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
        # Far quicker than `asdict`, which copies every value. Tuples become lists.
        text = json.dumps({"schema": _SCHEMA, **_fields_of(self)}, default=_fields_of)
        data: dict[str, Any] = json.loads(text)
        return data

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """Read what `to_dict` wrote, refusing a scan that is damaged or from a newer version."""
        schema = data.get("schema") if isinstance(data, dict) else None
        if type(schema) is int and schema > _SCHEMA:
            raise InputError("This scan was saved by a newer evalstats. Upgrade to open it.")
        if type(schema) is not int or schema != _SCHEMA or not data.keys() & {"shared", "overlap"}:
            raise InputError(
                "This is not a saved scan. Choose the output of `evalstats contamination --json`."
            )
        try:
            scan = msgspec.convert(data, cls)
            _check_consistency(scan)
        except (msgspec.ValidationError, ValueError) as error:
            raise InputError(
                f"This saved scan is damaged: {error}. "
                "Save it again with `evalstats contamination --json`."
            ) from error
        return scan


def _fields_of(part: Any) -> dict[str, Any]:
    return {field.name: getattr(part, field.name) for field in fields(part)}


def _check_consistency(scan: Scan) -> None:
    """Raise ValueError unless a loaded scan's counts, hashes and positions fit each other."""
    for position, item in enumerate(scan.items):
        quote = item.passage
        _require(
            f"$.items[{position}]",
            text_hash=item.text_hash == text_hash(item.text),
            confirmed=item.confirmed is None or item.reworded is not None,
            passage=not quote
            or (_in_order(quote.spans, quote.text) and _in_order(quote.item_spans, item.text)),
        )
    holders = {position for gram in scan.shared for position in gram.items}
    _require(
        "$",
        eval_items=scan.eval_items == len(scan.items),
        exact_duplicates=scan.exact_duplicates == sum(item.duplicate for item in scan.items),
        shared=max(holders, default=-1) < len(scan.items),
        items_with_shared_grams=scan.items_with_shared_grams == len(holders),
        run_counts=all(count.items <= len(scan.items) for count in scan.run_counts),
    )


def _in_order(spans: _Spans, text: str) -> bool:
    edges = [edge for span in spans for edge in span] + [len(text)]
    return edges == sorted(edges)


def _require(place: str, **agrees: bool) -> None:
    for name, holds in agrees.items():
        if not holds:
            raise ValueError(f"{name} does not fit the rest - at `{place}`")


def with_earlier_rewordings(scan: Scan, earlier: Scan) -> Scan:
    """A scan with the matches of an `earlier` one, whose training text it has read too."""
    known = {item.text_hash: item for item in earlier.items if item.flag != "leaked"}
    asked = {item.text_hash for item in scan.items if item.flag != "leaked"}
    items = tuple(
        replace(item, reworded=old.reworded, confirmed=old.confirmed)
        if item.flag != "leaked" and (old := known.get(item.text_hash))
        else item
        for item in scan.items
    )
    if asked != known.keys() or not earlier.reworded_model:
        return replace(scan, items=items)
    notes = (*scan.notes, *(note for note in earlier.notes if note.code == "rewording_unchecked"))
    model, revision = earlier.reworded_model, earlier.reworded_revision
    return replace(scan, items=items, notes=notes, reworded_model=model, reworded_revision=revision)
