"""The contamination panel, and the comparison with and without the flagged items."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from evalstats.analysis.findings import Finding, Row
from evalstats.contamination import Scan
from evalstats.model.notes import counted, listed
from evalstats.report.exhibit import BAD, GREY, MUTED, Cell, Column, Exhibit, Line
from evalstats.report.exhibits import framing
from evalstats.report.exhibits.changes import ChangeAxis, interval_cell
from evalstats.report.exhibits.flags import flag_counts, grams_exhibit, gravest_first
from evalstats.report.exhibits.rewordings import rewording_line
from evalstats.report.text import health, narrative, words
from evalstats.review import Review


def scan_look(scan: Scan) -> words.Look:
    """A scan that found nothing is good news only if it read everything."""
    if scan.status == "low" and _mostly_unscreened(scan):
        return replace(words.STATUSES["not_screened"], meaning="")
    if scan.status == "low" and scan.unread:
        return words.INCOMPLETE
    if scan.status == "low" and _reworded(scan):
        return words.REWORDED if _undecided(scan) else words.CONFIRMED_REWORDED
    return words.STATUSES[scan.status]


def scan_headline(scan: Scan) -> str:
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
        return f"{label}: {_unread(scan)} could not be read"
    if count := _reworded(scan):
        verb = "may be" if _undecided(scan) else "is" if count == 1 else "are"
        return f"{label}: {count:,} of {items} {verb} in the training text in other words"
    partly = f", though {flags['partial']:,} partly match" if flags["partial"] else ""
    screened = counted(scan.eval_items - flags["unscreened"], "screened item")
    return f"{label}: no copy of the {screened} was found{partly}"


def _reworded(scan: Scan) -> int:
    return sum(item.confirmed is not False for item in scan.rewordings)


def _undecided(scan: Scan) -> bool:
    return any(item.confirmed is None for item in scan.rewordings)


def _mostly_unscreened(scan: Scan) -> bool:
    return 2 * sum(item.flag == "unscreened" for item in scan.items) > scan.eval_items


def _unread(scan: Scan) -> str:
    files = sum(own.records is None for own in scan.unread)
    records = sum(own.records or 0 for own in scan.unread)
    counts = (files, "training file"), (records, "training record")
    return listed([counted(count, noun) for count, noun in counts if count])


def scan_figures(scan: Scan) -> str:
    if scan.overlap is None:
        return "Overlap could not be measured."
    return (
        f"{words.percent(scan.overlap)} overlap in runs of {scan.n} words (n-grams), touching"
        f" {counted(scan.items_with_shared_grams, 'item')};"
        f" {counted(scan.exact_duplicates, 'exact duplicate')}."
    )


def scan_step(scan: Scan) -> str:
    """What to do on the Contamination page."""
    flags = Counter(item.flag for item in scan.items)
    if flags["leaked"] or (_reworded(scan) and not _undecided(scan)):
        return "Decide without the copied questions, or replace them and run again."
    if scan.unread:
        return "Repair or remove what could not be read, and scan again."
    if _undecided(scan):
        return "Confirm or dismiss the reworded matches below."
    if flags["partial"]:
        items = counted(flags["partial"], "item")
        return (
            f"Read the {items} under “{words.FLAGS['partial'].label}” below. Sharing only a short"
            " phrase is normal."
        )
    return ""


def scan_exhibit(scan: Scan, *, most: int = 5, texts: bool = True, context: str = "") -> Exhibit:
    """The status, the overlap and the first shared n-grams."""
    grams = scan.shared[:most] if texts else ()
    listing = (
        f"The first {len(grams)} of {counted(len(scan.shared), 'shared phrase')}, rarest first. "
        if grams
        else ""
    )
    return replace(
        grams_exhibit(grams),
        title=scan_headline(scan),
        subtitle=scan_figures(scan),
        footnotes=[
            (
                f"{listing}Scanned {counted(scan.documents, 'training record')} in"
                f" {counted(scan.files, 'file')}. Short shared phrases are normal; an item counts"
                f" as leaked when 80% of its own wording is found. {rewording_line(scan)}"
            ),
            *(note.text for note in scan.notes),
            *filter(None, [context]),
        ],
    )


def flagged_exhibit(scan: Scan, *, most: int) -> Exhibit | None:
    """The items that were found, and where."""
    flagged = gravest_first([item for item in scan.items if item.flag in ("leaked", "partial")])
    if not flagged:
        return None
    counts = [f"{words.FLAGS[flag].label}: {count:,}" for flag, count in flag_counts(scan).items()]
    return Exhibit(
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


def run_lengths_exhibit(scan: Scan) -> Exhibit:
    """How the count of items with shared wording falls as n grows."""
    return Exhibit(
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


def leak_exhibit(review: Review) -> Exhibit | None:
    """Each row that has flagged items, on all items and on the rest."""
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
    axis = ChangeAxis.of([found for found, _ in pairs] or everything.findings, position=3)
    level = words.level(review.settings.confidence)
    by_task = review.with_settings(by=None).updated(exclude_flagged=False)
    return Exhibit(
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
        [line for pair in pairs for line in _lines(by_task, axis, *pair)],
        [
            (
                f"Ranges are {level} intervals for the change. Flagged items were found in the"
                f" training text ({leaks.adjective}). {framing.verdict_rule(by_task)}"
            ),
            (f"{counted(untouched, 'row')} without flagged items not shown. " if untouched else "")
            + health.left_out(by_task),
        ],
        axis.axis,
    )


def _lines(
    review: Review, axis: ChangeAxis, everything: Finding, rest: Finding | None
) -> Iterator[Line]:
    total = not isinstance(everything, Row)
    for found, label in ((everything, "All items"), (rest, "Without flagged")):
        first = found is everything
        lead = [framing.name_cell(review, everything) if first else Cell(""), Cell(label, MUTED)]
        if found is None:
            yield Line(
                [*lead, Cell("0", MUTED), words.blank("none left"), Cell(""), Cell("")],
                continues=True,
                total=total,
            )
            continue
        cells = [
            framing.items_cell(found),
            framing.change_cell(found.scale, found.difference),
            interval_cell(found, found.interval),
            framing.verdict_cell(review, found) if first else words.verdict_cell(found),
        ]
        yield Line(
            [*lead, *cells], [axis.mark(found, found.interval)], continues=not first, total=total
        )
