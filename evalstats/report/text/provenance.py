"""The settings and inputs behind a result, in words, so that it can be reproduced."""

from collections.abc import Mapping, Sequence
from textwrap import shorten
from typing import Any, Protocol

from evalstats.analysis.scale import Scale
from evalstats.model.criteria import Policy
from evalstats.model.notes import counted, listed
from evalstats.model.options import Option, options_of
from evalstats.model.run import InputFile
from evalstats.model.settings import Settings
from evalstats.report.charts.table import Cell, Column, Line, Table
from evalstats.report.text import words
from evalstats.review import Display, Review


class ScaledRow(Protocol):
    """A row of a comparison, a ranking or a history."""

    @property
    def task(self) -> str | None: ...
    @property
    def metric(self) -> str | None: ...
    @property
    def scale(self) -> Scale: ...


def described_settings(
    settings: Settings,
    rows: Sequence[ScaledRow],
    *,
    changed_only: bool = False,
    quotes: bool = False,
) -> dict[str, str]:
    """Return each setting's value in words, by its label. The rows give a margin its unit.

    Unless it `quotes` them, the cells that mark a row as unscored are only counted.
    """
    values, usual = settings.to_dict(), Settings().to_dict()
    for column, cells in () if quotes else settings.unscored_when.items():
        values["unscored_when"][column] = counted(len(cells), "chosen value")
    del values["by"]  # A chart's own subtitle says how it is grouped.
    options = options_of(Settings)
    texts = {name: _option_text(options[name], value) for name, value in values.items()}
    texts["confidence"] = words.level(settings.confidence)
    if settings.margins:
        texts["margin"] = ", ".join(
            _margin_text(*margin, rows) for margin in settings.margins.items()
        )
    return {
        options[name].label: text
        for name, text in texts.items()
        if text and not (changed_only and values[name] == usual[name])
    }


def settings_line(settings: Settings, rows: Sequence[ScaledRow]) -> str:
    """Write the settings on one line."""
    described = described_settings(settings, rows)
    return "; ".join(f"{label.lower()}: {text}" for label, text in described.items())


def changed_settings(settings: Settings, rows: Sequence[ScaledRow], *, methods: bool = True) -> str:
    """Say which settings differ from their defaults. `methods` adds the statisticians' terms."""
    allowance = "no" if settings.correction == "none" else "a stricter"
    plain = {
        "correction": f"{allowance} allowance for making many comparisons",
        "bootstrap": "ranges adjusted for lopsided scores",
        "resamples": "another number of random draws",
        "seed": "other random draws",
    }
    meanings = {options_of(Settings)[name].label: phrase for name, phrase in plain.items()}
    phrases = []
    for label, text in described_settings(settings, rows, changed_only=True).items():
        if label not in meanings:
            phrases.append(f"{label.lower()}: {text}")
        else:
            term = f"{label.lower()} {text}" if text[0].isdigit() else text
            phrases.append(meanings[label] + (f" ({term})" if methods and text != "None" else ""))
    changed = "; ".join(phrases)
    return f"Settings changed: {shorten(changed, 300, placeholder=' …')}." if changed else ""


def _margin_text(key: str, size: float, rows: Sequence[ScaledRow]) -> str:
    """Write a margin in the units of a change: "15.0 points"."""
    matching = [row for row in rows if key in (row.metric, f"{row.task}/{row.metric}")] or rows
    amounts = {row.scale.amount(size) for row in matching}
    amount = amounts.pop() if len(amounts) == 1 else f"{size:g}"
    if amount == matching[0].scale.amount(0):  # Too fine for the usual rounding.
        amount = f"{size:g}"
    return amount if len(matching) == len(rows) else f"{amount} for {key}"


def credit(display: Display, *, synthetic: bool) -> str:
    """Say where the data came from, if that is known."""
    if synthetic:
        return "Synthetic sample data."
    return f"Data: {display.source}" if display.source else ""


def criteria_files(policy: Policy | None) -> dict[str, Sequence[InputFile]]:
    """Return the criteria file by its role, while its checksum describes the criteria."""
    return {"Criteria": [InputFile(policy.file, policy.sha256)]} if policy and policy.sha256 else {}


def input_files(review: Review) -> dict[str, Sequence[InputFile]]:
    """Return the files behind a review, by their role."""
    return {
        "Baseline": review.baseline.reading.files,
        "Candidate": review.candidate.reading.files,
        "Ratings": review.ratings.files if review.ratings else (),
        **criteria_files(review.policy),
    }


def inputs_exhibit(files: Mapping[str, Sequence[InputFile]]) -> Table:
    """List each file that a result was computed from once, with its roles and its checksum."""
    roles: dict[tuple[str, str], list[str]] = {}
    for role, role_files in files.items():
        for file in role_files:
            roles.setdefault((file.name, file.sha256), []).append(role)
    return Table(
        "",
        "",
        [
            Column("Role", "left"),
            Column("File", "left", widest=300),
            Column("SHA-256", "left", widest=500),
        ],
        [
            Line([Cell(listed(names, most=2)), Cell(name), Cell(checksum)])
            for (name, checksum), names in roles.items()
        ],
    )


def _option_text(option: Option, value: Any) -> str:
    match value:
        case dict():
            return ", ".join(f"{key} = {_entry_text(part)}" for key, part in value.items())
        case list():
            return ", ".join(value)
    usual = "" if value is None or value is False else "yes" if value is True else str(value)
    return option.words.get(value, usual)


def _entry_text(value: Any) -> str:
    if value and isinstance(value, list):
        return (" or " if isinstance(value[0], str) else " to ").join(map(_entry_text, value))
    return "none" if value in (None, []) else value if isinstance(value, str) else f"{value:g}"
