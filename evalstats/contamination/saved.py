"""Version 1 of the saved scan. Every name here is a key in users' files, and never changes.

A key with a default is absent from the first release's files.
Loading checks shape and ranges. Flags and status are taken as saved, whatever today's thresholds.
"""

import sys
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from evalstats.contamination.ngrams.text import text_hash
from evalstats.errors import InputError

SCAN_SCHEMA = 1

_Count = Annotated[int, Meta(ge=0, le=sys.maxsize)]
_Share = Annotated[float, Meta(ge=0, le=1)]
_Slices = list[Annotated[list[_Count], Meta(min_length=2, max_length=2)]]


class SavedPassage(Struct):
    file: str
    line: _Count
    text: str
    spans: _Slices
    item_spans: _Slices


class SavedRewording(Struct):
    similarity: _Share
    text: str
    file: str
    line: _Count


class SavedScanItem(Struct):
    task: str
    item: str
    text: str
    text_hash: str
    covered: _Share | None
    longest_match: _Count
    flag: Literal["leaked", "partial", "template", "clean", "unscreened"]
    duplicate: bool
    passage: SavedPassage | None
    reworded: SavedRewording | None = None
    confirmed: bool | None = None

    def __post_init__(self) -> None:
        quote = self.passage
        _require(
            text_hash=self.text_hash == text_hash(self.text),
            confirmed=self.confirmed is None or self.reworded is not None,
            passage=not quote
            or (_in_order(quote.spans, quote.text) and _in_order(quote.item_spans, self.text)),
        )


class SavedGram(Struct):
    text: str
    items: list[_Count]
    train_count: _Count
    eval_items: _Count = 0


class SavedRunCount(Struct):
    tokens: _Count
    items: _Count


class SavedSkip(Struct):
    file: str
    reason: str
    records: _Count | None
    line: _Count | None


class SavedScanNote(Struct):
    code: str
    text: str


class SavedScan(Struct):
    schema: Literal[1]
    n: Annotated[int, Meta(ge=1, le=sys.maxsize)]
    status: Literal["not_screened", "low", "inspect", "stop"]
    overlap: _Share | None
    exact_duplicates: _Count
    eval_items: _Count
    items_with_shared_grams: _Count
    notes: list[SavedScanNote]
    fields: list[str]
    files: _Count
    size: _Count
    documents: _Count
    skipped: list[SavedSkip]
    run_counts: list[SavedRunCount]
    shared: list[SavedGram]
    items: list[SavedScanItem]
    reworded_model: str | None = None

    def __post_init__(self) -> None:
        holders = {position for gram in self.shared for position in gram.items}
        _require(
            eval_items=self.eval_items == len(self.items),
            exact_duplicates=self.exact_duplicates == sum(item.duplicate for item in self.items),
            shared=max(holders, default=-1) < len(self.items),
            items_with_shared_grams=self.items_with_shared_grams == len(holders),
            run_counts=all(count.items <= len(self.items) for count in self.run_counts),
        )


def checked_scan(data: Any) -> SavedScan:
    """The record in some JSON values, refusing a scan that is damaged or from a newer version."""
    schema = data.get("schema") if isinstance(data, dict) else None
    if type(schema) is int and schema > SCAN_SCHEMA:
        raise InputError("This scan was saved by a newer evalstats. Upgrade to open it.")
    if schema != SCAN_SCHEMA or not data.keys() & {"shared", "overlap"}:
        raise InputError(
            "This is not a saved scan. Choose the output of `evalstats contamination --json`."
        )
    try:
        return msgspec.convert(data, SavedScan)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(
            f"This saved scan is damaged: {error}. "
            "Save it again with `evalstats contamination --json`."
        ) from error


def _in_order(spans: list[list[int]], text: str) -> bool:
    edges = [edge for span in spans for edge in span] + [len(text)]
    return edges == sorted(edges)


def _require(**agrees: bool) -> None:
    for name, holds in agrees.items():
        if not holds:
            raise ValueError(f"{name} does not fit the rest")
