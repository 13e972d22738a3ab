"""The benchmark table of a model card: scores under category headings, with marks and footnotes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evalstats.analysis.scale import OVERALL, UNIT
from evalstats.analysis.scoreboard import RunScore, ScoreLine
from evalstats.report.charts.palette import INK, MUTED, tint
from evalstats.report.charts.table import Cell, Column, Line, Table

GAP = "–"
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class ShownRun:
    """A run in the launch pictures. The `featured` one stands out."""

    name: str
    colour: str
    featured: bool
    reported: bool = False
    """Whether its scores were published by others, and stand beside measured ones."""

    @property
    def label(self) -> str:
        return f"{self.name} †" if self.reported else self.name


@dataclass(frozen=True, kw_only=True)
class ShownRow:
    """A row of the launch pictures, with the user's edits. Its sequences follow the shown runs."""

    key: str
    """What the user's edits know it by."""
    name: str
    line: ScoreLine
    scores: Sequence[RunScore]
    notes: Sequence[str]
    category: str = ""
    setting: str = ""
    total: bool = False

    @property
    def task(self) -> str:
        """The task, or the group of tasks, whose name the user may change."""
        return self.line.group or self.line.rows[0][0]

    @property
    def labels(self) -> list[str]:
        """The scores as written: to their published digits, and a share out of 100 without a %."""

        def label(run: RunScore) -> str:
            if run.score is None or (run.published and run.published.text):
                return run.published.text if run.published else GAP
            scale = self.line.scale
            return (
                OVERALL.score(100 * run.score) if scale.bounds == UNIT else scale.score(run.score)
            )

        return [*map(label, self.scores)]

    def is_untested(self, run: RunScore) -> bool:
        """Whether a score came with neither a count nor a standard error."""
        return run.score is not None and run.interval is None and not self.line.items


def benchmark_table(
    rows: Sequence[ShownRow], runs: Sequence[ShownRun], confidence: str, hidden: Sequence[str]
) -> Table:
    """The table without its heading. `hidden` are the parts that the user left out."""
    notes = dict.fromkeys(note for row in rows for note in row.notes if note)
    marks = {note: str(n).translate(_SUPERSCRIPTS) for n, note in enumerate(notes, 1)}
    details = {
        Column("Setting", "left", part="setting"): [row.setting for row in rows],
        Column("Items", "left", part="items"): [_items(row) for row in rows],
    }
    details = {
        key: texts for key, texts in details.items() if any(texts) and key.part not in hidden
    }
    lines = [
        Line(
            [
                Cell(row.name, bold=row.total),
                *(Cell(texts[number], MUTED) for texts in details.values()),
                *_score_cells(row, marks),
            ],
            total=row.total,
            section=row.category,
        )
        for number, row in enumerate(rows)
    ]
    return Table(
        "",
        "",
        [
            Column("Benchmark", "left"),
            *details,
            *(
                Column(run.label, highlight=tint(run.colour) if run.featured else "")
                for run in runs
            ),
        ],
        lines,
        [
            " ".join(f"{mark}\xa0{note.removesuffix('.')}." for note, mark in marks.items()),
            " ".join(_legend(rows, lines, confidence)),
        ],
        ruled=True,
    )


def _items(row: ShownRow) -> str:
    """The number of items, or its range where the runs' published counts differ."""
    counts = {run.published.items for run in row.scores if run.published and run.published.items}
    least, most = min(counts | {row.line.items}), max(counts | {row.line.items})
    return "" if not least else f"{least:,}" if least == most else f"{least:,}–{most:,}"


def _score_cells(row: ShownRow, marks: dict[str, str]) -> Iterator[Cell]:
    """The best score in bold, as is any that reads the same; a lone score is no contest."""
    scored = [
        pair for pair in zip(row.scores, row.labels, strict=True) if pair[0].score is not None
    ]
    best, best_label = max(
        scored,
        key=lambda pair: row.line.scale.sign * (pair[0].score or 0),
        default=(RunScore(), ""),
    )
    for run, label, note in zip(row.scores, row.labels, row.notes, strict=True):
        is_best = len(scored) > 1 and (label == best_label or run.score == best.score)
        is_tested = not (row.is_untested(run) or row.is_untested(best))
        yield Cell(
            label,
            MUTED if run.score is None else INK,
            bold=is_best,
            underlined=run.may_be_best and is_tested and len(scored) > 1 and not is_best,
            note=marks.get(note, ""),
        )


def _legend(rows: Sequence[ShownRow], lines: Sequence[Line], confidence: str) -> Iterator[str]:
    yield "Bold: the best in its row."
    if any(cell.underlined for line in lines for cell in line.cells):
        yield f"Underlined: within chance of the best ({confidence})."
    scores = [(row, run) for row in rows for run in row.scores]
    if any(run.score is None for _, run in scores):
        yield "Dash: no score."
    untested = [row.is_untested(run) for row, run in scores if run.score is not None]
    if any(untested):
        which = "The scores" if all(untested) else "Some scores"
        yield f"{which} come without counts or standard errors, and are not tested."
