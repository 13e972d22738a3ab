"""The criteria file: how the tables are read, what counts, and the release criteria, in TOML."""

import os
import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec
import tomli_w

from evalstats.errors import InputError
from evalstats.model.criteria import Criterion, Policy
from evalstats.model.options import entries, options_of
from evalstats.model.settings import Settings
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

SUFFIX = ".toml"
MOST_BYTES = 1_000_000

Table = dict[str, Any]

_TOP_KEYS = ("name", "volume", "require", "strict", "limits", "read", "compare", "criteria")
_CRITERION_KEYS = [column.name for column in fields(Criterion) if column.name != "edited"]
_OF_ONE_REVIEW = ("runs", "references", "where", "by", "design_fixed")
"""Options that name this release's files or say how its results were looked at."""
_EXAMPLES = {
    "where": 'tier = "Enterprise"',
    "columns": 'score = "grade"',
    "score_words": "good = 2",
    "unscored_when": 'status = "error"',
    "bounds": "rating = [1, 5]",
    "task_names": 'new_name = "old_name"',
    "metric_names": 'new_name = "old_name"',
}
"""An entry for each key that holds a table."""
_NO_BOUNDS = "none"
"""TOML has no null."""


@dataclass(frozen=True, kw_only=True)
class Criteria:
    """What a team says once, and every release is checked against.

    Attributes:
        read_options: How its tables are read. Give these to `read_runs`.
        settings: What counts, and how it is decided.
    """

    policy: Policy = field(default_factory=Policy)
    read_options: ReadOptions = field(default_factory=ReadOptions)
    settings: Settings = field(default_factory=Settings)

    def settings_with(self, changes: Mapping[str, Any]) -> Settings:
        """Its settings, overridden by these fields.

        A list of names adds to the file's, so that no flag switches off a rule that it does not
        name. Only a choice of metrics takes the place of the file's.
        """
        replaced = {name: changes[name] for name in ("metrics", "primary") if name in changes}
        added = {name: value for name, value in changes.items() if name not in replaced}
        return replace(self.settings, **replaced).with_choices(added)

    def reading_with(self, changes: Mapping[str, Any]) -> ReadOptions:
        """Its options for reading, overridden by these fields: role by role, and word by word."""
        given, ours = ReadOptions(**changes), self.read_options
        roles = {role for role, _ in given.columns}
        merged = {
            "columns": [*(pair for pair in ours.columns if pair[0] not in roles), *given.columns],
            "unscored_words": [*ours.unscored_words, *given.unscored_words],
            "score_words": [*ours.score_words, *given.score_words],
        }
        return replace(ours, **{**changes, **merged})

    def to_toml(self) -> bytes:
        """The file's content, with only what differs from the defaults."""
        policy = self.policy
        document = {
            "name": policy.name,
            "volume": policy.volume,
            "require": policy.require,
            "strict": policy.strict,
            "limits": {name: _percentage(share) for name, share in policy.limits.items()},
            "read": _table_of(self.read_options),
            "compare": _table_of(self.settings),
        }
        parts = [tomli_w.dumps({key: value for key, value in document.items() if value})]
        # Each gets a heading of its own, where the library would put short ones in one list.
        parts += [f"[[criteria]]\n{_criterion_toml(criterion)}" for criterion in policy.criteria]
        return "\n".join(filter(None, parts)).encode()


def read_criteria(path: str | os.PathLike[str]) -> Criteria:
    """Read a file of release criteria, for the `criteria` argument of any function with a gate.

    Args:
        path: A TOML file, as the app writes it.

    Returns:
        Its criteria, its `settings` and its `read_options`.

    Raises:
        InputError: With the place and the remedy, for anything in it that is not understood.

    Examples:
        >>> read_criteria("sample_data/release.toml").policy.name
        'Support bot release'
    """
    return parse_criteria(Source.from_path(path), folder=Path(path).parent)


def is_criteria_file(source: Source) -> bool:
    """Whether it was dropped as one. A harness's folder may hold TOML files of its own."""
    return source.name.casefold().endswith(SUFFIX) and "/" not in source.name


def parse_criteria(source: Source, *, folder: Path | None = None) -> Criteria:
    """Read criteria. Only a file from a `folder` on this computer may name other files."""
    name = source.name
    with source.open() as stream:
        if len(stream.read(MOST_BYTES + 1)) > MOST_BYTES:
            raise InputError(
                f"{name} is over 1 MB, too large for criteria. Give the criteria file."
            )
    text = source.text()
    try:
        document = tomllib.loads(text)
        repr(document)  # Errors quote values, which fails for one that is too long or too deep.
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name} is not valid TOML: {error}. Correct that line, or download the criteria from"
            " the app again."
        ) from error
    _check_keys(document, _TOP_KEYS, name)
    tables = document.get("criteria", [])
    if not isinstance(tables, list):
        raise InputError(f"{name}: begin each criterion with [[criteria]], in double brackets.")
    if isinstance(document.get("volume"), int):
        document["volume"] = str(document["volume"])
    stated = {
        key: document[key] for key in ("name", "volume", "require", "strict") if key in document
    }
    policy = _convert(stated | {"limits": _limits(document.get("limits", {}), name)}, Policy, name)
    criteria = (_criterion(table, f"{name}, criterion {n}") for n, table in enumerate(tables, 1))
    return Criteria(
        policy=replace(policy, criteria=(*criteria,), file=name, sha256=source.input_file.sha256),
        read_options=_read_options(document.get("read", {}), f"{name}, [read]", folder),
        settings=_settings(document.get("compare", {}), f"{name}, [compare]"),
    )


def _check_keys(table: object, known: Collection[str], place: str) -> None:
    """Refuse an unknown key, since a typing error must not switch a rule off."""
    if not isinstance(table, dict):
        raise InputError(f"{place} is no table. Write its keys on the lines below its heading.")
    for key in table:
        if key not in known:
            close = get_close_matches(key.casefold().replace("-", "_"), known, n=1)
            remedy = f"Did you mean “{close[0]}”?" if close else f"Choose from {', '.join(known)}."
            raise InputError(f"{place}: there is no key “{key}”. {remedy}")


def _convert(table: Table, kind: Any, place: str) -> Any:
    """An instance of a dataclass, or an error that names the place and the key."""
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$.")
        if not path:  # The class's own refusal, which has its remedy.
            raise InputError(f"{place}: {problem}") from error
        key = path.removesuffix("`").partition("[")[0]
        remedy = _how_to_write(key, get_type_hints(kind)[key])
        raise InputError(f"{place}: “{key}” cannot be {table[key]!r:.80}. {remedy}") from error


def _how_to_write(key: str, annotation: Any) -> str:
    kinds = [annotation, *get_args(annotation)]
    if words := [word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]:
        return f"Choose {' or '.join(words)}."
    if bool in kinds:
        return "Write true or false, without quotes."
    if key in _EXAMPLES:
        return f"Write it as in {key} = {{ {_EXAMPLES[key]} }}."
    return "Write text in quotes, and a number without quotes or a unit: 0.85 for 85%."


def _texts(value: object) -> list[Any]:
    """One value or several, as the texts of a table's cells. Nested ones stay, to be refused."""
    values = value if isinstance(value, list) else [value]
    words = (str(cell).lower() if isinstance(cell, bool) else cell for cell in values)
    return [cell if isinstance(cell, dict | list) else str(cell) for cell in words]


def _criterion(table: Any, place: str) -> Criterion:
    if isinstance(table, dict) and isinstance(table.get("name"), str):
        place = f"{place} (“{table['name']}”)"
    _check_keys(table, _CRITERION_KEYS, place)
    if isinstance(where := table.get("where"), dict):
        table = table | {"where": {column: _texts(values) for column, values in where.items()}}
    criterion: Criterion = _convert(table, Criterion, place)
    return criterion


def _limits(table: object, name: str) -> dict[str, float]:
    try:
        rises = msgspec.convert(table, dict[str, str])
        return {metric: Criterion(loses_at_most=rise).amount for metric, rise in rises.items()}
    except (msgspec.ValidationError, InputError) as error:
        raise InputError(f'{name}, [limits]: write each as latency = "20%".') from error


def _settings(table: Any, place: str) -> Settings:
    declared = options_of(Settings)
    _check_keys(table, declared, place)
    values = {
        key: _texts(value) if declared[key].type == Sequence[str] else value
        for key, value in table.items()
    }
    for key in ("unscored_when", "where"):
        if isinstance(marks := table.get(key), dict):
            values[key] = {column: _texts(cells) for column, cells in marks.items()}
    if isinstance(bounds := table.get("bounds"), dict):
        values["bounds"] = {
            key: None if ends == _NO_BOUNDS else ends for key, ends in bounds.items()
        }
    settings: Settings = _convert(values, Settings, place)
    return settings


def _read_options(table: Any, place: str, folder: Path | None) -> ReadOptions:
    declared = options_of(ReadOptions)
    _check_keys(table, declared, place)
    values = {
        key: _texts(value) if declared[key].type == tuple[str, ...] else value
        for key, value in table.items()
    }
    if isinstance(columns := table.get("columns"), dict):
        values["columns"] = [(role, name) for role in columns for name in _texts(columns[role])]
    if isinstance(words := table.get("score_words"), dict):
        values["score_words"] = [*words.items()]
    if "references" in values:
        if folder is None:
            raise InputError(f"{place}: the app opens no file by its path. Remove “references”.")
        values["references"] = [str(folder / path) for path in values["references"]]
    unchecked = _convert(values, ReadOptions, place)
    try:
        return ReadOptions(**{name: value for name, _, value in entries(unchecked)})
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def _table_of(options: ReadOptions | Settings) -> Table:
    """The options that are off their defaults and hold for the next release, as TOML values."""
    table = {
        name: msgspec.to_builtins(value)
        for name, declared, value in entries(options)
        if value != declared.default and name not in _OF_ONE_REVIEW
    }
    if pairs := table.get("columns"):
        headers = {role: [name for other, name in pairs if other == role] for role, _ in pairs}
        table["columns"] = {role: _one_or_all(names) for role, names in headers.items()}
    if "score_words" in table:
        table["score_words"] = dict(table["score_words"])
    if "bounds" in table:
        table["bounds"] = {key: ends or _NO_BOUNDS for key, ends in table["bounds"].items()}
    return table


def _criterion_toml(criterion: Criterion) -> str:
    usual = Criterion(at_least=0)
    table = {
        key: value
        for key in _CRITERION_KEYS
        if (value := getattr(criterion, key)) != getattr(usual, key) or key == criterion.bound
        if value is not None and key != "where"
    }
    filters = {column: _one_or_all(values) for column, values in criterion.where.items()}
    where = f"\n[criteria.where]\n{tomli_w.dumps(filters)}" if filters else ""
    return tomli_w.dumps(table) + where


def _percentage(share: float) -> str:
    """Without an exponent, which the file may not have."""
    return f"{Decimal(f'{100 * abs(share):.12g}'):f}%"


def _one_or_all(values: Sequence[str]) -> str | list[str]:
    return values[0] if len(values) == 1 else [*values]
