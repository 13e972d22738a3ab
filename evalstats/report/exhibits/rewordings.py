"""The training texts that seem to be eval items in other words."""

from collections import Counter
from collections.abc import Sequence

from evalstats.contamination import Scan, ScannedItem
from evalstats.model.notes import counted, listed
from evalstats.report.exhibit import BAD, MUTED, Cell, Column, Exhibit, Line
from evalstats.report.text import words


def rewording_line(scan: Scan) -> str:
    """Whether reworded copies were looked for, and how the matches stand."""
    said = Counter(item.confirmed for item in scan.rewordings)
    if not said:
        searched = scan.reworded_model is not None
        return "No reworded copy was found." if searched else "Reworded copies were not looked for."
    labels = {True: "confirmed", False: "dismissed", None: "undecided"}
    states = listed([f"{said[own]:,} {label}" for own, label in labels.items() if said[own]])
    stale = "" if scan.reworded_model else " Questions or text added since were not searched."
    return f"{counted(said.total(), 'item has', 'items have')} a reworded match: {states}.{stale}"


def matches_exhibit(items: Sequence[ScannedItem]) -> Exhibit:
    """A few matches, to choose from."""
    marks = {True: Cell("Yes", BAD), False: Cell("No", MUTED), None: Cell("Undecided", MUTED)}
    return Exhibit(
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


def rewordings_exhibit(scan: Scan, *, most: int) -> Exhibit | None:
    """The closest matches, each under its question."""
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
    return Exhibit(
        f"The closest {min(most, len(items))} of {matches}",
        "They change no flag, and count only once you confirm them.",
        [Column("Similarity"), Column("Where", "left"), Column("Text", "left")],
        lines,
    )
