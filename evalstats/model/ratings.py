"""Ratings as they were read, and the choices that can be made about them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, get_args

import msgspec

from evalstats.errors import InputError
from evalstats.model.assumption import Answer
from evalstats.model.notes import Note
from evalstats.model.run import InputFile

Level = Literal["nominal", "ordinal", "interval", "ratio"]
Cells = tuple[str, ...]
"""One column, with "" for a blank. A list or an object is JSON."""


class Key(NamedTuple):
    """The thing that was rated. What the file does not say is ""."""

    task: str = ""
    item: str = ""
    run: str = ""
    repeat: str = ""
    field: str = ""
    """The criterion, where one output is rated on several."""

    def __str__(self) -> str:
        return ", ".join(f"{role} {value!r}" for role, value in self._asdict().items() if value)


@dataclass(frozen=True, kw_only=True)
class Ratings:
    """A table of ratings: a line for each thing rated, with all of the file's columns.

    Any column can be chosen as a rater without reading the files again. The others describe the
    item: its question, its output, a judge's reason.

    Saved reviews hold these fields by name, so one may be added with a default, but never renamed.
    """

    keys: tuple[Key, ...]
    columns: tuple[tuple[str, Cells], ...]
    raters: tuple[str, ...]
    """The columns that look like raters."""
    people: tuple[str, ...] = ()
    """The raters that look like people."""
    unsure_raters: tuple[str, ...] = ()
    """The columns, in `raters` or not, that the file leaves open to be raters."""
    unsure_people: tuple[str, ...] = ()
    """The raters, in `people` or not, who may be either a person or a model."""
    notes: tuple[Note, ...] = ()
    files: tuple[InputFile, ...] = ()

    @cached_property
    def cells(self) -> Mapping[str, Cells]:
        """The columns by name."""
        return dict(self.columns)

    @property
    def runs(self) -> tuple[str, ...]:
        """The runs whose outputs were rated, where the ratings say."""
        return tuple(sorted({key.run for key in self.keys} - {""}))

    def line(self, position: int) -> dict[str, str]:
        """All that is known about one line, by column, without blanks."""
        cells = {name: column[position] for name, column in self.columns}
        return {k: v for k, v in (self.keys[position]._asdict() | cells).items() if v}

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, which `from_dict` reads back."""
        return msgspec.to_builtins(self)

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """The inverse of `to_dict`. Raises `InputError` on anything else."""
        try:
            ratings = msgspec.convert(data, cls)
        except msgspec.ValidationError as error:
            raise InputError(f"ratings.json: {error}") from error
        if any(len(cells) != len(ratings.keys) for _, cells in ratings.columns):
            raise InputError("ratings.json: a column does not have a cell for each line")
        named = {*ratings.raters, *ratings.people, *ratings.unsure_raters, *ratings.unsure_people}
        if not named <= ratings.cells.keys():
            raise InputError("ratings.json: one of the raters has no column")
        return ratings


@dataclass(frozen=True, kw_only=True)
class RaterChoices:
    """How to take the ratings; None is a guess. Saved reviews hold these fields."""

    raters: tuple[str, ...] | None = None
    people: tuple[str, ...] | None = None
    truth: str | None = None
    """The column of right answers, or "" for none. Without one, people's consensus stands in."""
    level: Level | None = None
    relabel: tuple[tuple[str, str | None], ...] = ()
    """Pairs of a label and what to read it as, or None to drop it."""
    order: tuple[str, ...] = ()
    """Every label from lowest to highest, for ordinal labels that are words."""
    higher_is_better: bool = True

    def __post_init__(self) -> None:
        if self.level not in (None, *get_args(Level)):
            raise InputError(
                f"{self.level!r} is not a level. Choose from {', '.join(get_args(Level))}."
            )
        for name in ("raters", "people", "order"):
            if (names := getattr(self, name)) is not None:
                vars(self)[name] = tuple(dict.fromkeys(names))
        vars(self)["relabel"] = tuple(dict(self.relabel).items())

    def with_answer(self, answer: Answer) -> Self:
        """These choices, and those that settle an assumption."""
        relabel = (*self.relabel, *answer.choices.get("relabel", ()))
        return replace(self, **{**answer.choices, "relabel": relabel})
