"""A grid whose columns have been given their roles."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalstats.model.notes import Note, counted, listed
from evalstats.model.run import KEYS, TEXTS, Reading, Tally
from evalstats.model.vocabulary.cells import MOST_GRADES
from evalstats.model.vocabulary.columns import NAMES, plain
from evalstats.model.vocabulary.metrics import meaning_of
from evalstats.readers.grids.grid import Grid
from evalstats.readers.grids.numbers import other_words, share_of_scores
from evalstats.readers.options import ReadOptions
from evalstats.readers.transcripts import holds_messages

MAX_RUNS = 1_000
_KEY_ROLES = ("run", *KEYS, "metric", "cluster", "run_a", "run_b", "winner", "swapped")
_RESERVED = (*KEYS, *TEXTS, "cluster", "metric", "score", "reason", "record")
_TRACE_IDS = {"spanid", "rootspanid", "traceid", "sessionname", "parentrunid"}


@dataclass(frozen=True, eq=False)
class Table:
    """What the readers of items, totals and judgements start from."""

    grid: Grid
    options: ReadOptions
    names: Mapping[int, str]
    """The columns in view, by position. One run of a wide table sees "a.score" as "score"."""
    roles: Mapping[str, int]
    notes: tuple[Note, ...] = ()

    @classmethod
    def of(
        cls, grid: Grid, options: ReadOptions, roles: Iterable[str], names: Mapping[int, str]
    ) -> Self:
        """Give each role to the column that the user chose, else to the best-named one left."""
        chosen = {r: [_find(grid, names, h) for h in options.headers_for(r) or ()] for r in roles}
        found = {role: columns[0] for role, columns in chosen.items() if columns}
        table = cls(grid, options, names, found)
        taken = {column for columns in chosen.values() for column in columns}
        for role in chosen:
            if options.headers_for(role) is None:
                guesses = (c for c in table.named(role) if c not in taken and table._fits(role, c))
                if (column := next(guesses, None)) is not None:
                    found[role] = column
                    taken.add(column)
        return table

    def named(self, role: str) -> list[int]:
        """The columns whose names suggest a role, best first."""
        wanted = NAMES[role]
        # A column called "run" beside one called "model" may number the attempts.
        wanted = (*wanted, "run") if role == "repeat" else wanted
        ranked = []
        for column, name in self.names.items():
            parent, dot, leaf = name.rpartition(".")
            if plain(name) in wanted and not (dot and role in ("run", "task")):
                ranked.append((0, wanted.index(plain(name)), column))
            elif dot and plain(leaf) in wanted and self._lends_role(role, parent, leaf):
                ranked.append((1, wanted.index(plain(leaf)), column))
            elif dot and plain(parent) in wanted and role in TEXTS:
                ranked.append((2, wanted.index(plain(parent)), column))
        if role in TEXTS:  # "reference.output" is what was expected, though it ends in "output".
            ranked = [entry for entry in ranked if not self._belongs_elsewhere(role, entry[2])]
        return [column for *_, column in sorted(ranked)]

    def chosen(self, role: str) -> list[int]:
        """The columns that the user gave a role."""
        return [_find(self.grid, self.names, h) for h in self.options.headers_for(role) or ()]

    @property
    def spare(self) -> list[int]:
        """The columns that have no role."""
        return [column for column in self.names if column not in self.roles.values()]

    def text(self, role: str) -> pd.Series:
        """The cells of the column with this role. Keys lose any spaces around them."""
        cells = self.grid.cells[self.roles[role]]
        if role not in _KEY_ROLES:
            return cells
        if not cells.str.isascii().all():
            # A no-break space, or macOS's two-character "é", would not pair with the usual one.
            cells = cells.str.normalize("NFC").str.replace("\xa0", " ")
        return cells.str.strip()

    def filled(self, role: str, what: str) -> pd.Series:
        """The same, for a column that may have no blanks."""
        cells = self.text(role)
        if (blank := cells == "").any():
            raise self.grid.unclear(
                f"{what} in {self.label(role)!r} is blank. Fill it in, or choose another column.",
                row=blank.idxmax(),
            )
        return cells

    def label(self, role: str) -> str:
        """The header of the column with this role."""
        return self.grid.labels[self.roles[role]]

    def numbers(self, column: int) -> NDArray[np.float64]:
        """A column of scores, all of which must be readable."""
        numbers = self.grid.numbers(column, decimal=self.options.decimal)
        if numbers.fault:
            row, fault = numbers.fault
            words = other_words(self.grid.cells[column], MOST_GRADES) or ()
            problem = f"in {self.grid.labels[column]!r}, {fault}"
            raise self.grid.unclear(problem, row=row, words=words)
        return numbers.values

    def slices(self, columns: Iterable[int]) -> dict[str, pd.Series]:
        """Columns kept only for slicing, under names that a run gives no meaning."""
        named = {self.names[column]: self.grid.cells[column] for column in columns}
        return {f"{n} (column)" if n in _RESERVED else n: cells for n, cells in named.items()}

    def rows_by_run(self) -> dict[str, NDArray[np.intp]]:
        """The positions of each run's rows. Without a run column, the file is the run."""
        if "run" not in self.roles:
            return {self.grid.name: np.arange(len(self.grid.cells))}
        codes, names = pd.factorize(self.filled("run", "the name of the run"))
        if len(names) > MAX_RUNS:
            raise self.grid.unclear(
                f"{self.label('run')!r} has {len(names):,} different values, too many to be the "
                "names of runs. Choose another column as the run, or none."
            )
        order = np.argsort(codes, kind="stable")
        rows = dict(zip(names, np.split(order, np.cumsum(np.bincount(codes))[:-1]), strict=True))
        # With a name missing, all are built, so that the error can offer the close matches.
        wanted = self.options.runs if set(self.options.runs) <= rows.keys() else ()
        return {name: rows[name] for name in wanted or rows}

    def without(self, rows: NDArray[np.bool_], reason: str) -> Self:
        """The table less some rows, which a note reports."""
        if not rows.any():
            return self
        grid = self.grid.without(rows, reason)
        places = listed([grid.place(row) for row in self.grid.cells.index[rows]])
        text = f"Left out {counted(rows.sum(), grid.unit)} of {grid.name} as {reason}: {places}."
        return replace(self, grid=grid, notes=(*self.notes, Note("rows_left_out", text)))

    def reading(
        self, format: str, rows: NDArray[np.intp], more: Iterable[tuple[int, str]] = ()
    ) -> Reading:
        """The account of a run that is made of these rows."""
        grid = self.grid
        roles = {column: role for role, column in self.roles.items()} | dict(more)
        others = len(grid.cells) - len(rows)
        return Reading(
            format=format,
            headers=grid.labels,
            columns=tuple((grid.labels[column], roles[column]) for column in sorted(roles)),
            account=(
                grid.tally(grid.cells.index[rows]),
                *([Tally(grid.name, others, "another run")] if others else []),
                *grid.left_out,
            ),
        )

    def _lends_role(self, role: str, parent: str, leaf: str) -> bool:
        """Whether a nested field such as "metadata.task" speaks for the whole record."""
        if role in ("score", "reason"):  # Several are several metrics.
            return sum(name.endswith(f".{leaf}") for name in self.names.values()) == 1
        judge = any(word in parent.lower() for word in ("judge", "grader", "scorer"))
        return not judge and plain(leaf) not in ("id", "system", "seed") and role != "metric"

    def _holds_a_known_metric(self, column: int) -> bool:
        meaning = meaning_of(self.names[column])
        return meaning.purpose == "quality" and share_of_scores(self.grid.cells[column]) >= 0.5

    def _belongs_elsewhere(self, role: str, column: int) -> bool:
        parent = plain(self.names[column].rpartition(".")[0])
        return role in ("output", "input") and parent in NAMES["expected"]

    def _fits(self, role: str, column: int) -> bool:
        """Whether a column holds what its name suggests."""
        cells, name = self.grid.cells[column], plain(self.names[column])
        if role != "score" and not (cells != "").any():
            return False
        if role == "transcript":  # Else it is speech written down, or a count of messages.
            return any(map(holds_messages, cells[cells != ""].head()))
        if role == "error":
            return share_of_scores(cells) < 0.5  # Else it is the size of an error, or a flag.
        if name == "value" and not self.named("metric"):  # So bland a name displaces no metric.
            return not any(self._holds_a_known_metric(other) for other in self.names)
        if name == "run":
            numbered = len(self.named("run")) > 1 and cells.str.fullmatch(r"\d+").all()
            return bool(numbered) == (role == "repeat")
        if role == "item" and name == "id" and self.named("input"):
            # A tracing tool's id is new in every run, so it would pair nothing.
            return _TRACE_IDS.isdisjoint(map(plain, self.names.values()))
        return True


def _find(grid: Grid, names: Mapping[int, str], header: str) -> int:
    in_view = [column for column, name in names.items() if name == header]
    return in_view[0] if in_view else grid.find(header)
