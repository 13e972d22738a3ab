"""Traps: small synthetic inputs that a careless reading turns into a wrong answer.

A folder of traps has an `expected.json` that lists them. Each has a folder of its own (`trap`),
a reason (`why`), the command's arguments (`args`), and what must hold:

- `status`: the exit status is one of these. A refusal, 2, only has to give a message.
- `expected`: these values in the JSON, by dotted path. "absent" means no such entry.
- `differs`: any values but these.
- `rows`: some row of a summary has each [items, mean] or [items, mean, metric].
- `row`: for each entry, some line of `rows`, `resources` or `impact` has all of its values.
- `no_rows`: these metrics decide nothing.
- `states`: unless the gate failed, an assumption's subject contains this.
- `mentions`: this text is somewhere in the JSON.
- `calm`: no assumption is doubted.
"""

import json
from contextlib import chdir

import pytest

FIELDS = {"trap", "why", "args", "status", "expected", "rows", "states", "mentions", "calm"}
FIELDS |= {"row", "no_rows", "differs"}
FAILED, REFUSED = 1, 2


def traps_in(folder):
    """The traps that a folder lists, as parameters of a test."""
    listed = json.loads((folder / "expected.json").read_text("utf-8"))
    return [pytest.param(trap, id=trap["trap"]) for trap in listed]


def check_trap(command, trap, folder):
    """Run a trap inside `folder / trap["trap"]` with the `command` fixture, and check it."""
    assert set(trap) <= FIELDS
    with chdir(folder / trap["trap"]):
        outcome = command(*trap["args"], "--json")
    assert outcome.status in trap["status"], f"{trap['why']}\n{outcome.err}"
    if outcome.status == REFUSED:
        assert outcome.err.strip()
        return
    result = outcome.json
    parts = result["runs"] if trap["args"][0] == "summary" else [result]
    for path, value in trap.get("expected", {}).items():
        assert _entry(result, path) == pytest.approx(value), path
    for path, value in trap.get("differs", {}).items():
        assert _entry(result, path) not in (value, "absent"), path
    for wanted in trap.get("rows", []):
        rows = [[r["items"], r["mean"], r["metric"]] for part in parts for r in part["rows"]]
        assert pytest.approx(wanted, abs=1e-4) in [row[: len(wanted)] for row in rows]
    lines = [line for key in ("rows", "resources", "impact") for line in result.get(key) or ()]
    for wanted in trap.get("row", []):
        values = [{path: _entry(line, path) for path in wanted} for line in lines]
        assert pytest.approx(wanted, abs=5e-4) in values
    for metric in trap.get("no_rows", []):
        assert metric not in [row["metric"] for row in result["rows"]]
    assumptions = [assumption for part in parts for assumption in part.get("assumptions", [])]
    if "states" in trap and outcome.status != FAILED:
        assert any(trap["states"] in assumption["subject"] for assumption in assumptions)
    if "mentions" in trap:
        assert trap["mentions"] in outcome.out
    if trap.get("calm"):
        assert [each for each in assumptions if each["status"] == "doubted"] == []


def _entry(document, path):
    for step in path.split("."):
        try:
            document = document[int(step) if isinstance(document, list) else step]
        except LookupError:
            return "absent"
    return document
