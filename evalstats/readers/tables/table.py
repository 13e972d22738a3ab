"""A grid whose columns have been given their roles.

What the user states comes first. Then a header gives a role, if the column's values fit it. The
rules in `ids`, `answers`, `measures` and `wide` go on from there, by the values.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalstats.model.assumption import Assumption
from evalstats.model.metric import Metric
from evalstats.model.notes import Note, counted, listed
from evalstats.model.run import KEYS, STATED, TEXTS, ColumnRole, Reading, Tally
from evalstats.model.vocabulary.cells import MOST_GRADES
from evalstats.model.vocabulary.columns import FIELDS_OF_AN_OBJECT, JUDGE_OBJECTS, NAMES, plain
from evalstats.model.vocabulary.metrics import meaning_of
from evalstats.readers.grids.grid import Grid
from evalstats.readers.grids.numbers import Profile
from evalstats.readers.options import ReadOptions
from evalstats.readers.transcripts import holds_messages

MAX_RUNS = 1_000
_KEY_ROLES = ("run", *KEYS, "metric", "cluster", "run_a", "run_b", "winner", "swapped")
_RESERVED = (*KEYS, *TEXTS, "cluster", "metric", "score", "reason", "record")


@dataclass(frozen=True, eq=False)
class Table:
    """What the readers of items, totals and judgements start from."""

    grid: Grid
    options: ReadOptions
    names: Mapping[int, str]
    """The columns in view, by position. One run of a wide table sees "a.score" as "score"."""
    roles: Mapping[str, int]
    evidence: Mapping[int, str] = field(default_factory=dict)
    """Why a column has its role, where that is more than its header."""
    notes: tuple[Note, ...] = ()
    assumptions: tuple[Assumption, ...] = ()

    @classmethod
    def of(
        cls, grid: Grid, options: ReadOptions, roles: Iterable[str], names: Mapping[int, str]
    ) -> Self:
        """Give each role to the column that the user chose, else to the best-named one left."""
        chosen = {r: [_find(grid, names, h) for h in options.headers_for(r) or ()] for r in roles}
        given = {role: columns[0] for role, columns in chosen.items() if columns}
        aside = (h for role in ("cost", "group") for h in options.headers_for(role) or ())
        taken = {*chain(*chosen.values()), *(_find(grid, names, header) for header in aside)}
        table = cls(grid, options, names, given, dict.fromkeys(taken, STATED))
        for role in chosen:
            if options.headers_for(role) is None:
                guesses = (c for c in table.named(role) if c not in taken and table._fits(role, c))
                if (column := next(guesses, None)) is not None:
                    given[role] = column
                    taken.add(column)
        return table

    def with_role(self, role: str, column: int, evidence: str) -> Self:
        """The table with a role given to a column, which loses any other."""
        roles = {name: other for name, other in self.roles.items() if other != column}
        return replace(
            self, roles=roles | {role: column}, evidence={column: evidence, **self.evidence}
        )

    def without_role(self, role: str) -> Self:
        """The table with this role's column spare again."""
        return replace(self, roles={name: c for name, c in self.roles.items() if name != role})

    def with_note(self, note: Note) -> Self:
        return replace(self, notes=(*self.notes, note))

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
        taken = {*self.roles.values(), *self.set_aside}
        return [column for column in self.names if column not in taken]

    @property
    def set_aside(self) -> list[int]:
        """The columns that the user called costs or groups."""
        return [*self.chosen("cost"), *self.chosen("group")]

    def profile(self, role: str) -> Profile:
        """What the cells of the column with this role are like."""
        return self.grid.profile(self.roles[role])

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
            words = self.grid.profile(column).other_words(MOST_GRADES) or ()
            problem = f"in {self.grid.labels[column]!r}, {fault}"
            raise self.grid.unclear(problem, row=row, words=words)
        return numbers.values

    def slices(self, columns: Iterable[int]) -> dict[str, pd.Series]:
        """These columns and the user's groups, under names that a run gives no meaning."""
        kept = sorted({*columns, *self.chosen("group")})
        named = {self.names[column]: self.grid.cells[column] for column in kept}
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
        return replace(self, grid=grid).with_note(Note("rows_left_out", text))

    def reading(
        self,
        format: str,
        rows: NDArray[np.intp],
        more: Iterable[tuple[int, str]] = (),
        metrics: Mapping[int, Metric] | None = None,
    ) -> Reading:
        """The account of a run that is made of these rows.

        `more` are columns with their roles beyond `roles`, and `metrics` what the scores measure.
        """
        grid = self.grid
        roles = {column: role for role, column in self.roles.items()} | dict(more)
        others = len(grid.cells) - len(rows)
        return Reading(
            format=format,
            headers=grid.labels,
            columns=tuple((grid.labels[column], roles[column]) for column in sorted(roles)),
            roles=tuple(self._role(c, roles.get(c), (metrics or {}).get(c)) for c in self.names),
            account=(
                grid.tally(grid.cells.index[rows]),
                *([Tally(grid.name, others, "another run")] if others else []),
                *grid.left_out,
            ),
        )

    def _role(self, column: int, role: str | None, metric: Metric | None) -> ColumnRole:
        """What a column was taken for and why, and what else it could be."""
        profile, evidence = self.grid.profile(column), self.evidence.get(column)
        role = "cost" if metric and metric.resource else role
        alternative: str | None
        if evidence == STATED:
            role, alternative = role or "group", None
        elif role is not None:
            by_values = role == "score" and column != self.roles.get("score")
            evidence = evidence or ("it holds scores" if by_values else "its header")
            alternative = {"cluster": "task", "cost": "score"}.get(role, "group")
        elif profile.is_blank:
            role, evidence, alternative = "ignored", "it is blank", None
        elif profile.holds_scores:
            role, evidence, alternative = "group", "its numbers measure nothing", "score"
        else:
            distinct = profile.head.nunique()
            role, evidence = "group", "it holds text"
            few = "score" if distinct <= MOST_GRADES else "task"
            alternative = "item" if distinct == len(profile.head) else few
        label = self.grid.labels[column]
        words = {**profile.score_words, **self.grid.words.get(label, {})} if role == "score" else {}
        name = metric.name if metric else self.names[column]
        return ColumnRole(label, name, role, evidence, alternative, tuple(words.items()))

    def _lends_role(self, role: str, parent: str, leaf: str) -> bool:
        """Whether a nested field such as "metadata.task" speaks for the whole record."""
        if role in ("score", "reason"):  # Several are several metrics.
            return sum(name.endswith(f".{leaf}") for name in self.names.values()) == 1
        judge = JUDGE_OBJECTS.search(parent)
        return not judge and plain(leaf) not in FIELDS_OF_AN_OBJECT and role != "metric"

    def _holds_a_known_metric(self, column: int) -> bool:
        meaning = meaning_of(self.names[column])
        return meaning.purpose == "quality" and self.grid.profile(column).holds_scores

    def _belongs_elsewhere(self, role: str, column: int) -> bool:
        parent = plain(self.names[column].rpartition(".")[0])
        return role in ("output", "input") and parent in NAMES["expected"]

    def _groups_items(self, column: int) -> bool:
        """Whether a column's values stand beside several ids or questions each."""
        cells = self.grid.profile(column).cells
        others = (other for role in ("item", "input") for other in self.named(role))
        return any(
            self.grid.profile(other).cells.groupby(cells).nunique().mean() >= 2 for other in others
        )

    def _fits(self, role: str, column: int) -> bool:
        """Whether a column holds what its name suggests."""
        profile, name = self.grid.profile(column), plain(self.names[column])
        if role != "score" and profile.is_blank:
            return False
        if role == "transcript":  # Else it is speech written down, or a count of messages.
            return any(map(holds_messages, profile.filled.head()))
        if role == "task":  # Else it is the question itself.
            return not profile.holds_texts or self._groups_items(column)
        if role == "error":
            return not profile.holds_scores  # Else it is the size of an error, or a flag.
        if name == "value" and not self.named("metric"):  # So bland a name displaces no metric.
            return not any(self._holds_a_known_metric(other) for other in self.names)
        if name == "run":
            numbered = len(self.named("run")) > 1 and profile.cells.str.fullmatch(r"\d+").all()
            return bool(numbered) == (role == "repeat")
        return True


def _find(grid: Grid, names: Mapping[int, str], header: str) -> int:
    in_view = [column for column, name in names.items() if name == header]
    return in_view[0] if in_view else grid.find(header)
