"""What Harbor shares with Terminal-Bench, from which it grew: a folder for each trial."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from evalstats.readers.harnesses.builder import RunBuilder
from evalstats.readers.harnesses.values import text
from evalstats.readers.io.source import Source


def agent_name(agent: Any, model: Any) -> str:
    """A run's name. Scores depend on the agent as much as on its model."""
    return " with ".join(filter(None, map(text, (agent, model))))


def seconds_between(start: str | None, end: str | None) -> float | None:
    """The length of a phase, if it began and ended."""
    if not (start and end):
        return None
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()


def under(place: str, sources: Iterable[Source]) -> list[Source]:
    """The files at any depth in a folder."""
    return [source for source in sources if not place or source.name.startswith(f"{place}/")]


def leave_out_logs(builder: RunBuilder, sources: Iterable[Source]) -> None:
    """Account for the files that trials leave behind, some of which look like tables of results."""
    for source in sources:
        builder.left_out(source, None, "a log or a setting")
