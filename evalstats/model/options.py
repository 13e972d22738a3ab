"""How an option is declared, and the functions that read the declarations.

An option is a dataclass field declared with `option`. Its one declaration gives the command its
flag, the app its widget, reports their provenance, and JSON and saved reviews their key. The rows
are the fields of `Settings`, `ReadOptions`, `Display` and `Choices`.

This module and the first two of those import no NumPy, so that `evalstats --help` is quick.
"""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

from evalstats.errors import InputError

Table = TypeVar("Table")

Lifetime = Literal["pair", "eval", "fit", "always"]
"""How long a choice outlasts changes of runs, shortest first: until the baseline or the candidate
is replaced; while a run is of the eval that it was made for; while the runs have what it names;
or always."""

Subject = Literal["tasks", "metrics", "rows", "columns"]
"""What an option's values or keys name. A row is a metric, or "task/metric"."""

ANALYSES = ("compare", "rank", "history")


@dataclass(frozen=True)
class Flag:
    """How the command line sets an option. Its type follows the option's, unless it has `parse`."""

    usage: str
    """The flag and any placeholder, as in "--margin X"."""
    parse: Callable[[str], Any] | None = None
    """For a repeatable flag, reads one argument or raises `ValueError`."""
    collect: Callable[[list[Any]], Any] = dict
    """Makes the option's value of the parsed arguments."""
    form: str = ""
    """What an error asks for, if not the placeholder."""
    help: str = ""
    """If not the option's own."""

    @property
    def name(self) -> str:
        return self.usage.partition(" ")[0]

    @property
    def placeholder(self) -> str:
        return self.usage.partition(" ")[2]

    def value_of(self, arguments: Any) -> Any:
        """The option's value, from what the command line gave for this flag."""
        if self.parse is None:
            return arguments
        parsed = []
        for text in arguments:
            try:
                parsed.append(self.parse(text))
            except ValueError as error:
                form = self.form or self.placeholder
                raise InputError(f"{self.name} takes {form}, not {text!r}.") from error
        return self.collect(parsed)


@dataclass(frozen=True, kw_only=True)
class Option:
    """One option's declaration: its default, wording, flags and lifetime."""

    default: Any
    label: str
    """Its name beside a widget, and in a report's list of settings."""
    help: str
    flags: tuple[Flag, ...]
    type: Any = None
    """The field's annotation, which `options_of` fills in."""
    commands: tuple[str, ...] = ANALYSES
    """The commands that take its flags."""
    unused_by: tuple[str, ...] = ()
    """Those of them that an earlier release gave the flag, though it has no bearing on them. They
    leave it out of their help, and say so when it is given."""
    lasts: Lifetime = "eval"
    names: Subject | None = None
    """Such names follow a renaming, and go when no run has them."""
    design: bool = False
    """Whether it decides which scores count and for how much, as Hoeffding's bound must know."""
    words: Mapping[Any, str] = field(default_factory=dict)
    """What to call each value."""
    limits: tuple[int, float] | None = None
    """The least and the most of a whole number."""
    widget: bool = False
    """Whether the app's Settings panel offers it."""
    dropped: str = ""
    """What a notice calls it when it is reset, if not its label. Braces take what it named."""

    @cached_property
    def alternatives(self) -> tuple[Any, ...]:
        """The types that it may have: each side of a union, or else the only one."""
        is_union = get_origin(self.type) in (Union, UnionType)
        return get_args(self.type) if is_union else (self.type,)

    @cached_property
    def keywords(self) -> tuple[str, ...]:
        """The strings that its `Literal` type allows, if it has one."""
        literals = (kind for kind in self.alternatives if get_origin(kind) is Literal)
        return tuple(word for kind in literals for word in get_args(kind))


def option(default: Any, label: str, help: str = "", *flags: Flag | str, **columns: Any) -> Any:
    """Declare a dataclass field as an option. `columns` are the other fields of `Option`."""
    parsed = tuple(Flag(flag) if isinstance(flag, str) else flag for flag in flags)
    metadata = {Option: Option(default=default, label=label, help=help, flags=parsed, **columns)}
    if default == {}:
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


@cache
def options_of(table: Any) -> Mapping[str, Option]:
    """A dataclass's options, by the names of their fields."""
    return {
        column.name: replace(column.metadata[Option], type=column.type)
        for column in fields(table)
        if Option in column.metadata
    }


def entries(values: Any) -> Iterator[tuple[str, Option, Any]]:
    """The name, the declaration and the value of each option of a dataclass instance."""
    for name, declared in options_of(values.__class__).items():
        yield name, declared, getattr(values, name)


def design_of(values: Any) -> dict[str, Any]:
    """The values of the options that decide which scores count, and for how much."""
    return {name: value for name, declared, value in entries(values) if declared.design}


def reset_after(lifetime: Lifetime, values: Table) -> Table:
    """Copy a dataclass, resetting each option whose lifetime is this one or shorter."""
    order = get_args(Lifetime)
    defaults = {
        name: copy(declared.default)
        for name, declared, _ in entries(values)
        if order.index(declared.lasts) <= order.index(lifetime)
    }
    return replace(values, **defaults)  # type: ignore[type-var]


def split_pair(text: str, convert: Callable[[str], Any] | None = None) -> tuple[str, Any]:
    """Read NAME=VALUE. Text may hold "=" itself; a value to `convert` follows the last one."""
    name, sign, value = text.rpartition("=") if convert else text.partition("=")
    if not sign:
        raise ValueError(text)
    return name, convert(value) if convert else value


def split_number(text: str) -> tuple[str, float]:
    """Read NAME=NUMBER."""
    return split_pair(text, float)
