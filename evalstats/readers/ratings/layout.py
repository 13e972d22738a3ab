"""One table of ratings, long or wide, as a column for each rater."""

import json
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import numpy as np

from evalstats.errors import InputError
from evalstats.model.labels import canonical
from evalstats.model.notes import Note, counted
from evalstats.model.ratings import Key
from evalstats.model.vocabulary.columns import NAMES, plain
from evalstats.model.vocabulary.runs import CRITERION_HEADERS, LABEL_HEADERS, RATER_HEADERS
from evalstats.readers.grids.grid import Grid
from evalstats.readers.io.limits import parse_json
from evalstats.readers.ratings.raters import (
    describes_item,
    guess_people,
    rater_candidates,
    share_labels,
)
from evalstats.readers.tables.rows import total_labels
from evalstats.readers.unclear import suggestion

_MOST_TOTALS = 4
"""A total, an average, a least and a greatest. More such rows are items with such names."""
ROLES: Mapping[str, tuple[str, ...]] = {
    "rater": tuple(name + end for name in RATER_HEADERS for end in ("", "id", "name", "model")),
    "label": (*LABEL_HEADERS, "value", "result", "answer"),
    "task": NAMES["task"],
    "item": (*NAMES["item"], "idx", "index"),
    "run": NAMES["run"],
    "repeat": NAMES["repeat"],
    "field": CRITERION_HEADERS,
}
"""What a column of ratings can be, with its usual headers. Only long tables have the first two."""

RatingColumns = dict[str, list[str]]


@dataclass
class RatedTable:
    """One table's share of the ratings, with a line for each key."""

    grid: Grid
    keys: list[Key]
    columns: RatingColumns
    raters: list[str] = field(default_factory=list)
    """The raters that a long table names. A wide table's are guessed once tables are joined."""
    people: list[str] = field(default_factory=list)
    unsure_people: list[str] = field(default_factory=list)
    numbered: bool = False
    """Whether the items are known only by their row numbers."""
    notes: list[Note] = field(default_factory=list)

    @property
    def title(self) -> str:
        """A short name, to tell this table's columns from another's."""
        return self.grid.sheet or PurePosixPath(self.grid.file).stem


def lay_out(grid: Grid, chosen: Mapping[str, str], *, alone: bool) -> RatedTable:
    """Read a table. `chosen` gives roles their headers; "" says that no column has the role."""
    notes = []
    if totals := _closing_totals(grid):
        grid = grid.without(
            np.arange(len(grid.cells)) >= len(grid.cells) - totals, "a total or average"
        )
        notes.append(
            Note(
                "rows_left_out",
                f"Left out of {grid.name}: {counted(totals, 'closing row')} of totals.",
            )
        )
    columns = _columns(grid)
    roles = _roles(grid, columns, chosen)
    if alone and "rater" not in chosen and _runs_are_raters(columns, roles):
        roles["rater"] = roles.pop("run")
        notes.append(Note("runs_as_raters", f"Each value of {roles['rater']!r} counts as a rater."))
    keys = _keys(grid, columns, roles)
    if _is_long(columns, roles, keys, forced=bool(chosen.get("rater"))):
        if keys is None:
            raise grid.unclear("nothing says which item each rating is for. Add an 'item' column.")
        part = _pivot(grid, columns, roles, keys)
    else:
        used = {roles[role] for role in Key._fields if role in roles}
        rest = {name: cells for name, cells in columns.items() if name not in used}
        part = RatedTable(
            grid, keys or _row_numbers(grid, columns, roles), rest, numbered=keys is None
        )
        _refuse_repeated_keys(part)
    part.notes += notes
    return part


def fold_fields(columns: RatingColumns, owners: list[str]) -> RatingColumns:
    """Gather the columns "owner.field" of each owner into one column of JSON objects."""
    folded = dict(columns)
    for owner in owners:
        names = [name for name in columns if name.startswith(f"{owner}.")]
        fields = {
            name[len(owner) + 1 :]: folded.pop(name) for name in names if not describes_item(name)
        }
        objects = (
            {key: parse_cell(cell) for key, cell in zip(fields, line, strict=True) if cell}
            for line in zip(*fields.values(), strict=True)
        )
        if fields:
            folded[owner] = [json.dumps(obj, ensure_ascii=False) if obj else "" for obj in objects]
    return folded


def parse_cell(cell: str) -> object:
    """A cell's list or object, or else its text."""
    if not cell.startswith(("[", "{")):
        return cell
    try:
        return parse_json(
            cell, "a rating", parse_constant=lambda _: None, parse_float=str, parse_int=str
        )
    except ValueError:
        return cell


def _closing_totals(grid: Grid) -> int:
    """How many of the last rows begin with "Total", "Average" or the like, where no other does."""
    if grid.cells.empty:
        return 0
    labelled = total_labels(grid.cells[0])
    closing = int(np.logical_and.accumulate(labelled[::-1]).sum())
    few = closing <= _MOST_TOTALS and closing < len(labelled)
    return closing if few and closing == labelled.sum() else 0


def _columns(grid: Grid) -> RatingColumns:
    columns: RatingColumns = {}
    for position, header in enumerate(grid.headers):
        name = header.strip() or f"Unnamed {position + 1}"
        name = f"{name} ({position + 1})" if name in columns else name
        cells = grid.cells[position].str.strip()
        columns[name] = cells.mask(cells.str.lower() == "nan", "").tolist()
    if grid.cells.empty:
        raise InputError(f"{grid.name}: the table has no rows. Export the ratings again.")
    if not any(plain(name) in ROLES["rater"] for name in columns):
        return columns
    outer = dict.fromkeys(name.partition(".")[0] for name in columns if "." in name)
    return fold_fields(columns, [name for name in outer if plain(name) in ROLES["label"]])


def _roles(grid: Grid, columns: RatingColumns, chosen: Mapping[str, str]) -> dict[str, str]:
    for role, header in chosen.items():
        if role not in ROLES:
            raise InputError(f"{role!r} is not a role for ratings. " + suggestion(role, ROLES))
        if header and header not in columns:
            raise grid.unclear(f"there is no column {header!r}. " + suggestion(header, columns))
    free = {plain(name): name for name in reversed(columns) if name not in chosen.values()}
    guessed = {
        role: next((free[name] for name in names if name in free), "")
        for role, names in ROLES.items()
    }
    return {role: header for role, header in (guessed | dict(chosen)).items() if header}


def _runs_are_raters(columns: RatingColumns, roles: dict[str, str]) -> bool:
    """Whether this is a long table of several models' labels, with nobody else to compare."""
    if "rater" in roles or not {"run", "label"} <= roles.keys() or plain(roles["run"]) == "run":
        return False
    rest = {name: cells for name, cells in columns.items() if name not in roles.values()}
    others = rater_candidates(rest | {roles["label"]: columns[roles["label"]]}, [roles["label"]])
    return len(set(columns[roles["run"]])) > 1 and len(others) < 2


def _keys(grid: Grid, columns: RatingColumns, roles: dict[str, str]) -> list[Key] | None:
    """Each row's key. Without ids, an item is known by its question, if that tells rows apart."""
    if "item" in roles:
        items = columns[roles["item"]]
        if "" in items:
            row = grid.cells.index[items.index("")]
            raise grid.unclear("the item id is blank. Give every item an id.", row=row)
        return _item_keys(columns, roles, items)
    texts = (*NAMES["input"], "prompt", "text")
    questions = next((cells for name, cells in columns.items() if plain(name) in texts), None)
    if questions is None or "" in questions:
        return None
    keys = _item_keys(columns, roles, questions)
    return keys if _is_long(columns, roles, keys) or len(set(keys)) == len(keys) else None


def _row_numbers(grid: Grid, columns: RatingColumns, roles: dict[str, str]) -> list[Key]:
    return _item_keys(columns, roles, [str(number) for number in range(1, len(grid.cells) + 1)])


def _item_keys(columns: RatingColumns, roles: dict[str, str], items: list[str]) -> list[Key]:
    given = {role: columns[roles[role]] for role in Key._fields if role in roles} | {"item": items}
    return list(map(Key, *(given.get(role, [""] * len(items)) for role in Key._fields)))


def _is_long(
    columns: RatingColumns, roles: dict[str, str], keys: list[Key] | None, *, forced: bool = False
) -> bool:
    """A column called "judge" may hold judges' names, or one judge's labels."""
    if not {"rater", "label"} <= roles.keys():
        return False
    raters, labels = columns[roles["rater"]], columns[roles["label"]]
    if forced or len(set(raters)) == 1:
        return True
    if keys is None:
        return not share_labels(raters, labels)
    return len(set(keys)) < len(set(zip(keys, raters, strict=True)))


def _pivot(
    grid: Grid, columns: RatingColumns, roles: dict[str, str], keys: list[Key]
) -> RatedTable:
    line = {key: position for position, key in enumerate(dict.fromkeys(keys))}
    by_rater: defaultdict[str, list[str]] = defaultdict(lambda: [""] * len(line))
    names = [unicodedata.normalize("NFC", name) for name in columns[roles["rater"]]]
    rows = zip(grid.cells.index, keys, names, columns[roles["label"]], strict=True)
    repeated = 0
    for row, key, rater, label in rows:
        if not rater:
            raise grid.unclear("the rater is blank. Name the rater of every rating.", row=row)
        earlier = by_rater[rater][line[key]]
        if earlier and label and canonical(earlier) != canonical(label):
            raise grid.unclear(
                f"{rater!r} rates {key} both {earlier!r} and {label!r}. Keep one, or add a 'run' "
                "or 'criterion' column that tells the two apart.",
                row=row,
            )
        repeated += bool(earlier and label)
        by_rater[rater][line[key]] = earlier or label
    # A rater called "3" means more as "annotator 3".
    kind = roles["rater"].removesuffix("_id")
    raters = {f"{kind} {r}" if r.isdigit() else r: by_rater[r] for r in sorted(by_rater)}
    rest = {
        name: cells for name, cells in columns.items() if name not in (*roles.values(), *raters)
    }
    part = RatedTable(grid, list(line), raters | _about_items(rest, keys), list(raters))
    part.people, part.unsure_people = guess_people(list(raters), roles["rater"])
    if repeated:
        text = f"{grid.name}: {counted(repeated, 'rating')} repeated an earlier row; used once."
        part.notes.append(Note("repeated_ratings", text))
    return part


def _about_items(columns: RatingColumns, keys: list[Key]) -> RatingColumns:
    """The columns of a long table that are the same on all of an item's rows."""
    kept = {}
    for name, cells in columns.items():
        said = {(key, cell) for key, cell in zip(keys, cells, strict=True) if cell}
        if len(by_key := dict(said)) == len(said):
            kept[name] = [by_key.get(key, "") for key in dict.fromkeys(keys)]
    return kept


def _refuse_repeated_keys(part: RatedTable) -> None:
    key, count = Counter(part.keys).most_common(1)[0]
    if count > 1:
        second = part.keys.index(key, part.keys.index(key) + 1)
        raise part.grid.unclear(
            f"{key} is on an earlier row too. Give each item one row and each rater a column, "
            "or use the columns 'item', 'rater' and 'label'.",
            row=part.grid.cells.index[second],
        )
