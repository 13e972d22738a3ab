"""The result of a scan, and its saved form."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from evalstats.contamination.ngrams.text import Span, text_hash
from evalstats.errors import InputError
from evalstats.notes import Note
from evalstats.typed_json import ShapeError, from_json, to_json

Flag = Literal["leaked", "partial", "template", "clean", "unscreened"]
Status = Literal["not_screened", "low", "inspect", "stop"]

_SCHEMA = 1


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
class ScannedItem:
    """One eval item and what the corpus holds of it.

    Attributes:
        covered: The share of its own wording inside long shared runs. None when unscreened.
        longest_match: The tokens in its longest shared run; 0 if that is under both n and 5.
        duplicate: Whether a training text equals it, but for case and spacing.
        passage: Present for every leaked or partial item, and never for a clean one.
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

    def to_dict(self) -> dict[str, Any]:
        """The scan as JSON values. They include the eval's texts and excerpts of the corpus."""
        data = {"schema": _SCHEMA, **to_json(self)}
        for gram in data["shared"]:
            gram["eval_items"] = len(gram["items"])
        return data

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """Read what `to_dict` wrote, refusing a scan that is damaged or from a newer version."""
        schema = data.get("schema") if isinstance(data, dict) else None
        if type(schema) is int and schema > _SCHEMA:
            raise InputError("This scan was saved by a newer evalstats. Upgrade to open it.")
        if schema != _SCHEMA or not data.keys() & {"shared", "overlap"}:
            raise InputError(
                "This is not a saved scan. Choose the output of `evalstats contamination --json`."
            )
        try:
            scan = from_json(cls, data)
            _check_totals(scan)
            for position, item in enumerate(scan.items):
                _check_item(item, f"items[{position}]")
        except ShapeError as error:
            raise InputError(
                f"This saved scan is damaged: {error}. "
                "Save it again with `evalstats contamination --json`."
            ) from error
        return scan


def status_of(overlap: float | None, items: tuple[ScannedItem, ...]) -> Status:
    """What to do about a scan. Overlap alone never stops one: an instruction can inflate it."""
    flags = [item.flag for item in items]
    if overlap is None and set(flags) <= {"unscreened"}:
        return "not_screened"
    leaked = flags.count("leaked")
    high = overlap is not None and overlap > 0.2
    if (
        any(item.duplicate for item in items)
        or 100 * leaked >= len(items)
        or (high and (leaked or "partial" in flags))
    ):
        return "stop"
    return "inspect" if high or leaked else "low"


def _check_totals(scan: Scan) -> None:
    holders = {position for gram in scan.shared for position in gram.items}
    agrees = {
        "n": scan.n >= 1,
        "overlap": 0 <= (scan.overlap or 0) <= 1,
        "eval_items": scan.eval_items == len(scan.items),
        "exact_duplicates": scan.exact_duplicates == sum(item.duplicate for item in scan.items),
        "shared": max(holders, default=-1) < len(scan.items),
        "items_with_shared_grams": scan.items_with_shared_grams == len(holders),
        "run_counts": all(count.items <= len(scan.items) for count in scan.run_counts),
        "status": scan.status == status_of(scan.overlap, scan.items),
    }
    _require(agrees, "")


def _check_item(item: ScannedItem, where: str) -> None:
    quote = item.passage
    agrees = {
        "text_hash": item.text_hash == text_hash(item.text),
        "covered": 0 <= (item.covered or 0) <= 1,
        "flag": item.flag in flags_for(item.covered),
        "passage": not quote
        or (_in_order(quote.spans, quote.text) and _in_order(quote.item_spans, item.text)),
    }
    _require(agrees, f"{where}.")


def flags_for(covered: float | None) -> tuple[Flag, ...]:
    """The flag for a covered share, followed by "template" where that is possible too."""
    if covered is None:
        return ("unscreened",)
    if covered >= 0.2:
        return ("leaked",) if covered >= 0.8 else ("partial",)
    return ("clean",) if covered else ("clean", "template")


def _in_order(spans: tuple[Span, ...], text: str) -> bool:
    edges = [edge for span in spans for edge in span] + [len(text)]
    return edges == sorted(edges)


def _require(agrees: dict[str, bool], prefix: str) -> None:
    for name, holds in agrees.items():
        if not holds:
            raise ShapeError(f"{prefix}{name} does not fit the rest")
