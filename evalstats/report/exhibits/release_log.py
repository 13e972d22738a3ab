"""The release log as a table, on screen and as a file."""

import datetime
from collections.abc import Iterator, Sequence

from evalstats.literal import csv_bytes
from evalstats.model.notes import listed
from evalstats.report.charts.palette import BAD, INK, MUTED
from evalstats.report.charts.table import Cell, Column, Line, Table
from evalstats.report.text.annotations import changes_since, criteria_met
from evalstats.workspace.release_log import Release, repeated_losses
from evalstats.workspace.store import Entry

_HEADERS = ("Review", "Date", "Checklist", "Decision", "Accepted losses")
_COURSES = {"ship": "Ship", "ship_accepting": "Ship, with losses", "hold": "Hold"}
_MOST_LISTED = 3


def log_exhibit(entries: Sequence[Entry]) -> Table:
    """List a browser's reviews. Like the other functions here, it takes them newest first."""
    lines = []
    for position, entry in enumerate(entries):
        release, date = entry.release, entry.date
        runs = f" ({entry.header.title})" if entry.header and entry.header.name else ""
        losses = listed(accepted_losses(entries, position), most=_MOST_LISTED)
        decision = _decision(release)
        cells = [
            Cell(f"{entry.label}{runs}"),
            Cell(f"{date.day} {date:%b %Y}" if date else ""),
            _checklist_cell(release),
            Cell(decision or "Not decided", INK if decision else MUTED, bold=bool(decision)),
            Cell(losses, BAD),
        ]
        lines.append(Line(cells))
    return Table("Release log", "", [Column(header, "left") for header in _HEADERS], lines)


def log_csv(entries: Sequence[Entry]) -> bytes:
    """Write the log with nothing shortened: a row for each review."""
    rows = [_record(entries, position) for position in range(len(entries))]
    return csv_bytes([*rows[0]], ([*row.values()] for row in rows))


def accepted_losses(entries: Sequence[Entry], position: int) -> list[str]:
    """Name each loss that one review's decision shipped, with the total of any that is repeated."""
    release = entries[position].release
    if not (release and release.lineage and (made := release.decision) and made.ships):
        return []
    earlier = [entry.release for entry in entries[position + 1 :] if entry.release]
    repeats = {
        repeat.losses[-1]: repeat
        for repeat in repeated_losses(made.losses, release.lineage, earlier)
    }
    phrases = []
    for loss in sorted(made.losses, key=lambda loss: loss not in repeats):
        size = loss.scale.amount(loss.size) if loss.size > 0 else "some items"
        if repeat := repeats.get(loss):
            size += f"; {loss.scale.amount(repeat.total)} over {len(repeat.losses):,} releases"
        phrases.append(f"{loss.name} ({size})")
    unsized = sorted({*made.accepted} - {loss.key for loss in made.losses})
    named = {loss.name.casefold() for loss in made.losses}
    return [
        *phrases,
        *(f"{task} ({metric})" for task, metric in unsized),
        *(f"{name} (misses the bar)" for name in made.missed if name.casefold() not in named),
    ]


def review_details(entry: Entry) -> Iterator[str]:
    """Give what the table leaves out about one review: its answer, criteria and decision."""
    if header := entry.header:
        changed = datetime.datetime.fromtimestamp(header.changed)
        if release := header.release:
            yield f"{release.headline}."
            yield from (f"{line.text}." for line in release.checklist)
            if made := release.decision:
                yield f"Decided by {made.name}{f': {made.note}' if made.note else '.'}"
                yield changes_since(release.changed_since)
        yield f"Last changed on {changed.day} {changed:%b %Y at %H:%M}."


def _checklist_cell(release: Release | None) -> Cell:
    if not (release and release.checklist):
        return Cell("No criteria" if release else "", MUTED)
    is_missed = any(line.outcome == "missed" for line in release.checklist)
    return Cell(criteria_met(release.checklist), BAD if is_missed else INK)


def _decision(release: Release | None) -> str:
    if not (release and (made := release.decision)):
        return ""
    course = _COURSES["ship_accepting" if made.losses else made.course]
    return f"{course} (review changed since)" if release.changed_since else course


def _record(entries: Sequence[Entry], position: int) -> dict[str, object]:
    entry = entries[position]
    release = entry.release or Release(run_names=("", ""), headline="", checklist=())
    made = release.decision
    return {
        "Date": entry.date,
        "Review": entry.label,
        "Baseline": release.run_names[0],
        "Candidate": release.run_names[1],
        "Answer": release.headline,
        "Checklist": criteria_met(release.checklist),
        "Criteria": "; ".join(line.text for line in release.checklist),
        "Decision": _decision(release),
        "Accepted losses": "; ".join(accepted_losses(entries, position)),
        "Decided by": made and made.name,
        "Note": made and made.note,
        "Changed since": changes_since(release.changed_since),
    }
