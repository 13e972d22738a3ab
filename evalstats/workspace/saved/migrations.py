"""The manifests of earlier versions, as today's."""

from typing import Any

import msgspec
from msgspec import Struct


class _Version1(Struct):
    """The parts that have moved. Today's records check what is inside them."""

    baseline: dict[str, Any]
    candidate: dict[str, Any]
    options: tuple[Any, Any]
    settings: dict[str, Any]
    display: dict[str, Any]
    screened_columns: Any
    exclude_flagged: Any
    rater_choices: Any
    judged_metric: Any
    synthetic: Any
    slice_by: str | None = None


def from_version_1(manifest: Any) -> dict[str, Any]:
    """Version 1 held exactly two runs, and no verdict."""
    old = msgspec.convert(manifest, _Version1)
    runs = {"baseline": old.baseline, "candidate": old.candidate}
    return {
        "version": 2,
        "made_by": None,
        "answer": None,
        "uploads": [
            {"options": options, "runs": [_run(run, side, old.display.get(side, ""))]}
            for (side, run), options in zip(runs.items(), old.options, strict=True)
        ],
        "baseline": "baseline",
        "candidate": "candidate",
        "choices": {
            "settings": old.settings | ({"by": old.slice_by} if old.slice_by else {}),
            "display": old.display,
            "exclude_flagged": old.exclude_flagged,
            "rater_choices": old.rater_choices,
            "judged_metric": old.judged_metric,
        },
        "screened_columns": old.screened_columns,
        "scan_applies": True,
        "synthetic": old.synthetic,
    }


def _run(run: dict[str, Any], side: str, given_name: Any) -> dict[str, Any]:
    metrics = msgspec.convert(run.get("metrics"), dict[str, Any])
    name, reading = run.get("name"), run.get("reading")
    if isinstance(name, str) and isinstance(reading, dict) and _is_a_prompt(name, reading):
        alias = (name, "Prompt 1" if side == "baseline" else "Prompt 2")
        run = run | {"reading": reading | {"alias": alias}}
    return run | {"id": side, "given_name": given_name, "metrics": [*metrics.values()]}


def _is_a_prompt(name: str, reading: dict[str, Any]) -> bool:
    """Version 1 did not record this, so only a template or several lines can be told."""
    return str(reading.get("format")).startswith("promptfoo") and ("{" in name or "\n" in name)
