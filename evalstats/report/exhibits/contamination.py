"""A scan's exhibits: its status, its flagged and reworded items, and their effect on a review."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from evalstats.analysis.findings import Finding, Row
from evalstats.contamination import Flag, Scan, ScannedItem, SharedGram
from evalstats.contamination.ngrams.text import character_grams, normalize, tokenize, word_grams
from evalstats.model.notes import counted, listed
from evalstats.report.charts.palette import BAD, GREY, MUTED
from evalstats.report.charts.table import Cell, Column, Line, Table
from evalstats.report.exhibits import framing
from evalstats.report.exhibits.forest import ChangeAxis, interval_cell
from evalstats.report.text import health, narrative, words
from evalstats.review import Review


def scan_look(scan: Scan) -> words.Look:
    """Return a scan's status label and colour. It is good only if everything was screened."""
    if scan.status == "low" and _mostly_unscreened(scan):
        return replace(words.STATUSES["not_screened"], meaning="")
    if scan.status == "low" and scan.unread:
        return words.INCOMPLETE
    if scan.status == "low" and _count_rewordings(scan):
        return words.REWORDED if _has_undecided(scan) else words.CONFIRMED_REWORDED
    return words.STATUSES[scan.status]


def scan_headline(scan: Scan) -> str:
    """Say in one line how many eval items a scan found in the training text."""
    flags, label = Counter(item.flag for item in scan.items), scan_look(scan).label
    if scan.status == "not_screened":
        return f"{label}: nothing could be checked against the training text"
    items = counted(scan.eval_items, "eval item")
    if flags["leaked"]:
        least, verb = "at least " if scan.unread else "", "is" if flags["leaked"] == 1 else "are"
        return f"{label}: {least}{flags['leaked']:,} of {items} {verb} in the training text"
    if _mostly_unscreened(scan):
        return (
            f"{words.STATUSES['not_screened'].label}: {flags['unscreened']:,} of {items} are too"
            " short or too alike to check"
        )
    if scan.unread:
        return f"{label}: {_unread_phrase(scan)} could not be read"
    if count := _count_rewordings(scan):
        verb = "may be" if _has_undecided(scan) else "is" if count == 1 else "are"
        return f"{label}: {count:,} of {items} {verb} in the training text in other words"
    partly = f", though {flags['partial']:,} partly match" if flags["partial"] else ""
    screened = counted(scan.eval_items - flags["unscreened"], "screened item")
    return f"{label}: no copy of the {screened} was found{partly}"


def _count_rewordings(scan: Scan) -> int:
    """Count the reworded matches that the user has not dismissed."""
    return sum(item.confirmed is not False for item in scan.rewordings)


def _has_undecided(scan: Scan) -> bool:
    return any(item.confirmed is None for item in scan.rewordings)


def _mostly_unscreened(scan: Scan) -> bool:
    return 2 * sum(item.flag == "unscreened" for item in scan.items) > scan.eval_items


def _unread_phrase(scan: Scan) -> str:
    files = sum(part.records is None for part in scan.unread)
    records = sum(part.records or 0 for part in scan.unread)
    counts = (files, "training file"), (records, "training record")
    return listed([counted(count, noun) for count, noun in counts if count])


def scan_figures(scan: Scan) -> str:
    """State a scan's n-gram overlap and its count of exact duplicates."""
    if scan.overlap is None:
        return "Overlap could not be measured."
    return (
        f"{words.percent(scan.overlap)} overlap in runs of {scan.n} words (n-grams), touching"
        f" {counted(scan.items_with_shared_grams, 'item')};"
        f" {counted(scan.exact_duplicates, 'exact duplicate')}."
    )


def scan_step(scan: Scan, *, excluded: bool = False) -> str:
    """Advise what to do about a scan's result, given whether its flagged items are left out."""
    flags = Counter(item.flag for item in scan.items)
    if flags["leaked"] or (_count_rewordings(scan) and not _has_undecided(scan)):
        if excluded:
            return "Replace the copied questions before the next run."
        return "Decide without the copied questions, or replace them and run again."
    if scan.unread:
        return "Repair or remove what could not be read, and scan again."
    if _has_undecided(scan):
        return "Confirm or dismiss the reworded matches below."
    if flags["partial"]:
        items = counted(flags["partial"], "item")
        return (
            f"Read the {items} under “{words.FLAGS['partial'].label}” below. Sharing only a short"
            " phrase is normal."
        )
    return ""


def scan_exhibit(scan: Scan, *, most: int = 5, texts: bool = True, context: str = "") -> Table:
    """Tabulate a shared n-gram from each of a few passages, under a scan's headline and overlap."""
    grams = [*islice(one_per_passage(scan.shared), most)] if texts else []
    table = grams_exhibit(grams)
    questions = (Cell(words.excerpt(scan.items[gram.items[0]].text), MUTED) for gram in grams)
    listing = f"{len(grams)} of {counted(len(scan.shared), 'shared phrase')}, rarest first."
    return Table(
        scan_headline(scan),
        scan_figures(scan),
        [table.columns[0], Column("From the question", "left"), *table.columns[1:]],
        [
            Line([line.cells[0], question, *line.cells[1:]])
            for line, question in zip(table.lines, questions, strict=True)
        ],
        [
            (
                f"{listing if grams else ''} Short phrases are shared by chance: an item is leaked"
                f" when 80% of it is found. Scanned {counted(scan.documents, 'training record')}"
                f" in {counted(scan.files, 'file')}. {rewording_line(scan)}"
            ).strip(),
            *(note.text for note in scan.notes),
            *filter(None, [context]),
        ],
    )


def one_per_passage(grams: Iterable[SharedGram]) -> Iterator[SharedGram]:
    """Skip each n-gram that shares an eval item, or three words in a row, with one before it."""
    seen: set[int | str] = set()
    for gram in grams:
        if seen.isdisjoint(gram.items) and seen.isdisjoint(
            parts := word_grams(gram.text.split(), 3)
        ):
            seen.update(gram.items, parts)
            yield gram


def flagged_exhibit(scan: Scan, *, most: int) -> Table | None:
    """Tabulate the first `most` leaked or partly leaked items, and where each was found."""
    flagged = gravest_first([item for item in scan.items if item.flag in ("leaked", "partial")])
    if not flagged:
        return None
    counts = [f"{words.FLAGS[flag].label}: {count:,}" for flag, count in flag_counts(scan).items()]
    return Table(
        f"The first {min(most, len(flagged))} of {counted(len(flagged), 'flagged item')}",
        ". ".join(counts),
        [
            *(Column(header, "left") for header in ("Task", "Item", "Flag", "Found in")),
            Column("Wording found"),
        ],
        [
            Line(
                [
                    Cell(item.task),
                    Cell(item.item),
                    Cell(words.FLAGS[item.flag].label, BAD),
                    Cell(f"{item.passage.file}, line {item.passage.line}" if item.passage else ""),
                    Cell(f"{item.covered or 0:.0%}"),
                ]
            )
            for item in flagged[:most]
        ],
    )


def run_lengths_exhibit(scan: Scan) -> Table:
    """Draw bars of how many items share an n-gram with the training text, for each n."""
    return Table(
        "Short phrases are shared by chance; long ones are copies",
        f"Of {counted(scan.eval_items, 'eval item')}, how many share this many words in a row (n)"
        " with the training text",
        [Column("Words in a row", "left"), Column("Items", "left")],
        [
            Line(
                [
                    Cell(f"{count.tokens} or more"),
                    Cell(
                        f"{count.items:,}", GREY, bar=count.items / max(1, scan.run_counts[0].items)
                    ),
                ]
            )
            for count in scan.run_counts
        ],
    )


def leak_exhibit(review: Review) -> Table | None:
    """Plot the change in each row that has flagged items, with them and without them."""
    leaks = review.leaks
    if leaks is None or leaks.remaining is None:
        return None
    everything = leaks.everything
    pairs: list[tuple[Finding, Finding | None]] = [
        (row, leaks.without_flagged(row)) for row in everything.rows if leaks.count(row)
    ]
    untouched = len(everything.rows) - len(pairs)
    if everything.overall:
        pairs.append((everything.overall, leaks.remaining.overall))
    axis = ChangeAxis.of([finding for finding, _ in pairs] or everything.findings, position=3)
    level = words.level(review.settings.confidence)
    shown = [finding for finding, _ in pairs]
    by_task = review.with_settings(by=None).with_choices(exclude_flagged=False)
    return Table(
        next(narrative.leak_effects(by_task)).removesuffix("."),
        framing.subtitle(by_task),
        [
            framing.name_column(by_task),
            Column("Compared on", "left"),
            framing.ITEMS,
            Column("Change"),
            Column(f"{level} interval", "left"),
            Column("Verdict", "left", widest=100),
        ],
        [line for pair in pairs for line in _leak_lines(by_task, axis, *pair)],
        [
            (
                f"Lines are {level} intervals for the change. Flagged items were found in the"
                f" training text. {framing.verdict_rule(by_task, shown, method=False)}"
            ),
            (f"{counted(untouched, 'row')} without flagged items not shown. " if untouched else "")
            + health.left_out(by_task),
        ],
        axis.axis,
    )


def _leak_lines(
    review: Review, axis: ChangeAxis, everything: Finding, rest: Finding | None
) -> Iterator[Line]:
    total = not isinstance(everything, Row)
    regression = any(words.is_regression(finding) for finding in (everything, rest) if finding)
    for finding, label in ((everything, "All items"), (rest, "Without flagged")):
        first = finding is everything
        lead = [framing.name_cell(review, everything) if first else Cell(""), Cell(label, MUTED)]
        if finding is None:
            yield Line(
                [*lead, Cell("0", MUTED), words.blank("none left"), Cell(""), Cell("")],
                continues=True,
                total=total,
                regression=regression,
            )
            continue
        cells = [
            framing.items_cell(finding),
            framing.change_cell(finding.scale, finding.difference),
            interval_cell(finding, finding.interval),
            framing.verdict_cell(review, finding) if first else words.verdict_cell(finding),
        ]
        yield Line(
            [*lead, *cells],
            [axis.mark(finding, finding.interval)],
            continues=not first,
            total=total,
            regression=regression,
        )


_ORDER = list(words.FLAGS)


def flag_counts(scan: Scan) -> dict[Flag, int]:
    """Count the items with each flag, the most serious flag first."""
    counts = Counter(item.flag for item in scan.items)
    return {flag: counts[flag] for flag in words.FLAGS if counts[flag]}


def gravest_first(items: Sequence[ScannedItem]) -> list[ScannedItem]:
    """Sort items by the seriousness of their flag, and then by how much of each was found."""
    return sorted(items, key=lambda item: (_ORDER.index(item.flag), -(item.covered or 0)))


def items_exhibit(items: Sequence[ScannedItem]) -> Table:
    """List scanned items, for the user to choose from."""
    return Table(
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
    """Find the shared n-grams that hold a query, lie within it, or are of the item so named.

    Without a query, give one from each passage.
    """
    typed, phrase = normalize(query), " ".join(tokenize(query))
    if not typed:
        return [*one_per_passage(scan.shared)]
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


def grams_exhibit(grams: Sequence[SharedGram]) -> Table:
    """Tabulate shared n-grams and their counts, without a title."""
    return Table(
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


def gram_items(scan: Scan, gram: SharedGram) -> dict[str, str]:
    """Return the texts of the first eval items that hold an n-gram, by their labels."""
    items, most = [scan.items[position] for position in gram.items], 5
    labels = {flag: look.label for flag, look in words.FLAGS.items()} | {"clean": "Not flagged"}
    texts = {
        f"{item.task} · item {item.item} · {labels[item.flag]}": item.text for item in items[:most]
    }
    rest = [item.item for item in items[most:]]
    return texts | ({f"And {len(rest):,} more": listed(rest, most=50)} if rest else {})


def rewording_line(scan: Scan) -> str:
    """Say whether reworded copies were looked for, and how many the user confirmed."""
    said = Counter(item.confirmed for item in scan.rewordings)
    if not said:
        searched = scan.reworded_model is not None
        return "No reworded copy was found." if searched else "Reworded copies were not looked for."
    labels = {True: "confirmed", False: "dismissed", None: "undecided"}
    states = listed([f"{said[state]:,} {label}" for state, label in labels.items() if said[state]])
    stale = "" if scan.reworded_model else " Questions or text added since were not searched."
    return f"{counted(said.total(), 'item has', 'items have')} a reworded match: {states}.{stale}"


def matches_exhibit(items: Sequence[ScannedItem]) -> Table:
    """List reworded matches, for the user to choose from."""
    marks = {True: Cell("Yes", BAD), False: Cell("No", MUTED), None: Cell("Undecided", MUTED)}
    return Table(
        "",
        "",
        [Column("Eval item", "left"), Column("Similarity"), Column("Copy?", "left")],
        [
            Line(
                [
                    Cell(words.excerpt(item.text)),
                    Cell(f"{match.similarity:.2f}"),
                    marks[item.confirmed],
                ]
            )
            for item in items
            if (match := item.reworded)
        ],
    )


def rewordings_exhibit(scan: Scan, *, most: int) -> Table | None:
    """Tabulate the `most` closest reworded matches, each under its eval item."""
    if not (items := scan.rewordings):
        return None
    lines = []
    for item in items[:most]:
        match = item.reworded
        assert match
        name, place = f"{item.task}, item {item.item}", f"{match.file}, line {match.line}"
        lines += [
            Line(
                [Cell(f"{match.similarity:.2f}"), Cell(name), Cell(words.excerpt(item.text, 120))]
            ),
            Line([Cell(""), Cell(place), Cell(words.excerpt(match.text, 120))], continues=True),
        ]
    matches = counted(len(items), "reworded match", "reworded matches")
    return Table(
        f"The closest {min(most, len(items))} of {matches}",
        "They change no flag, and count only once you confirm them.",
        [Column("Similarity"), Column("Where", "left"), Column("Text", "left")],
        lines,
    )
