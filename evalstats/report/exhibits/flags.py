"""A scan's items as lists, for people and for spreadsheets."""

from collections import Counter
from collections.abc import Sequence

from evalstats.contamination import Flag, Scan, ScannedItem, SharedGram
from evalstats.contamination.ngrams.text import character_grams, normalize, tokenize, word_grams
from evalstats.literal import csv_bytes
from evalstats.model.notes import listed
from evalstats.report.exhibit import Cell, Column, Exhibit, Line
from evalstats.report.text import words

_ORDER = list(words.FLAGS)
_REWORDED = ("similarity", "file", "line", "text", "confirmed")


def flag_counts(scan: Scan) -> dict[Flag, int]:
    """How many items have each flag, gravest first."""
    counts = Counter(item.flag for item in scan.items)
    return {flag: counts[flag] for flag in words.FLAGS if counts[flag]}


def gravest_first(items: Sequence[ScannedItem]) -> list[ScannedItem]:
    return sorted(items, key=lambda item: (_ORDER.index(item.flag), -(item.covered or 0)))


def items_exhibit(items: Sequence[ScannedItem]) -> Exhibit:
    """A few items, to choose from."""
    return Exhibit(
        "",
        "",
        [Column("Eval item", "left"), Column("Found")],
        [
            Line(
                [
                    Cell(words.excerpt(item.text)),
                    Cell("" if item.covered is None else f"{item.covered:.0%}"),
                ]
            )
            for item in items
        ],
    )


def matching_grams(scan: Scan, query: str) -> list[SharedGram]:
    """The shared n-grams that hold the query, lie within it, or belong to the item of that id."""
    typed, phrase = normalize(query), " ".join(tokenize(query))
    if not typed:
        return [*scan.shared]
    named = {n for n, item in enumerate(scan.items) if normalize(item.item) == typed}
    parts = set(filter(None, [phrase, typed.replace(" ", "")]))  # As words, and as characters.
    within = {*word_grams(phrase.split(), scan.n), *character_grams(query, scan.n)}
    return [
        gram
        for gram in scan.shared
        if gram.text in within
        or any(part in gram.text for part in parts)
        or not named.isdisjoint(gram.items)
    ]


def grams_exhibit(grams: Sequence[SharedGram]) -> Exhibit:
    """Shared n-grams and their counts, still to be given a title."""
    return Exhibit(
        "",
        "",
        [
            Column("Shared wording", "left", widest=560),
            Column("Eval items"),
            Column("Times in training"),
        ],
        [
            Line([Cell(gram.text), Cell(f"{gram.eval_items:,}"), Cell(f"{gram.train_count:,}")])
            for gram in grams
        ],
    )


def holders(scan: Scan, gram: SharedGram) -> dict[str, str]:
    """The texts of the eval items that hold an n-gram, by name."""
    items, most = [scan.items[position] for position in gram.items], 5
    labels = {flag: look.label for flag, look in words.FLAGS.items()} | {"clean": "Not flagged"}
    texts = {
        f"{item.task} · item {item.item} · {labels[item.flag]}": item.text for item in items[:most]
    }
    rest = [item.item for item in items[most:]]
    return texts | ({f"And {len(rest):,} more": listed(rest, most=50)} if rest else {})


def flags_csv(scan: Scan) -> bytes:
    header = [
        "task",
        "item",
        "flag",
        "covered",
        "longest_match",
        "duplicate",
        "training_file",
        "training_line",
        "text",
        "training_text",
    ]
    if scan.reworded_model or scan.rewordings:
        header += [f"reworded_{name}" for name in _REWORDED]
    return csv_bytes(header, (_line(item)[: len(header)] for item in gravest_first(scan.items)))


def _line(item: ScannedItem) -> list[object]:
    file, line, text = (getattr(item.passage, name, None) for name in ("file", "line", "text"))
    return [
        item.task,
        item.item,
        item.flag,
        item.covered,
        item.longest_match,
        item.duplicate,
        file,
        line,
        item.text,
        text,
        *(getattr(item.reworded, name, None) for name in _REWORDED[:-1]),
        item.confirmed,
    ]
