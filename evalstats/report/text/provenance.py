"""The settings and inputs behind a result, in words, so that it can be reproduced."""

from collections.abc import Mapping, Sequence
from typing import Any

from evalstats.comparison import Settings
from evalstats.report.exhibit import Cell, Column, Exhibit, Line
from evalstats.report.text import words
from evalstats.review import Review
from evalstats.run import InputFile

_LABELS = {
    "confidence": "Confidence",
    "correction": "Correction for many rows",
    "margin": "Smallest change that matters",
    "metrics": "Metrics",
    "added_metrics": "Also counted",
    "ignored": "Columns ignored",
    "unscored_when": "Unscored when",
    "compute": "Computed metrics",
    "lower_is_better": "Lower is better",
    "higher_is_better": "Higher is better",
    "bounds": "Score ranges",
    "weights": "Overall weights",
    "unscored": "Unscored items",
    "must_pass": "Must-pass tasks",
    "task_names": "Tasks matched by hand",
    "metric_names": "Metrics matched by hand",
    "design_fixed": "Design fixed beforehand",
    "bootstrap": "Bootstrap",
    "resamples": "Resamples",
    "seed": "Seed",
}
_UNSET = {
    "margin": "1% of the score’s range",
    "unscored": "left out, unless a verdict depends on that",
}
_CHOICES: Mapping[str, Mapping[Any, str]] = {
    "correction": words.CORRECTIONS,
    "bootstrap": words.INTERVALS,
    "weights": {"tasks": "tasks equal", "items": "items equal"},
    "unscored": {"exclude": "left out", "worst": "counted at the worst score"},
    "design_fixed": {True: "yes", False: "no"},
}


def described_settings(settings: Settings, *, changed_only: bool = False) -> dict[str, str]:
    """Each setting's label and value."""
    values, usual = settings.to_dict(), Settings().to_dict()
    return {
        label: text
        for name, label in _LABELS.items()
        if (text := _described(name, values[name]))
        and not (changed_only and values[name] == usual[name])
    }


def settings_line(settings: Settings, *, changed_only: bool = False) -> str:
    described = described_settings(settings, changed_only=changed_only)
    return "; ".join(f"{label.lower()}: {text}" for label, text in described.items())


def input_files(review: Review) -> dict[str, Sequence[InputFile]]:
    return {
        "Baseline": review.baseline.reading.files,
        "Candidate": review.candidate.reading.files,
        "Ratings": review.ratings.files if review.ratings else (),
    }


def inputs_exhibit(files: Mapping[str, Sequence[InputFile]]) -> Exhibit:
    """Every file that a result was computed from, by role, with its checksum."""
    return Exhibit(
        "Inputs",
        "",
        [
            Column("Role", "left"),
            Column("File", "left", widest=300),
            Column("SHA-256", "left", widest=500),
        ],
        [
            Line([Cell(role), Cell(file.name), Cell(file.sha256)])
            for role, own in files.items()
            for file in own
        ],
    )


def _described(name: str, value: Any) -> str:
    match value:
        case None:
            return _UNSET.get(name, "")
        case dict():
            return ", ".join(f"{key} = {_part(part)}" for key, part in value.items())
        case list():
            return ", ".join(value)
    if name in _CHOICES:
        return _CHOICES[name][value]
    return words.level(value) if name == "confidence" else str(value)


def _part(value: Any) -> str:
    if value and isinstance(value, list):
        return (" or " if isinstance(value[0], str) else " to ").join(map(_part, value))
    return "none" if value in (None, []) else value if isinstance(value, str) else f"{value:g}"
