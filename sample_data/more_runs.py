"""More candidates for the Ranking page, and a nightly series for the History page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from random import Random
from typing import Protocol

from sample_data.questions import Case

Row = dict[str, object]


class Scored(Protocol):
    @property
    def task(self) -> str: ...
    @property
    def id(self) -> str: ...
    @property
    def case(self) -> Case: ...
    @property
    def scores(self) -> tuple[int | None, int | None]: ...


@dataclass(frozen=True)
class Candidate:
    """A run that answers most items as the baseline (0) or the candidate (1) does."""

    name: str
    like: int
    dollars_per_character: float
    latency_ms: float
    keeps: tuple[str, ...] = ()
    """Tasks in which it is like the baseline."""
    slips: dict[str, float] = field(default_factory=dict)
    """For a task, the share of its items that it fails besides."""


CANDIDATES = (
    Candidate("support-bot-v3", 1, 7.2e-6, 1_300, keeps=("Refund policy",)),
    Candidate("support-bot-v3-mini", 1, 4.2e-6, 760, keeps=("Refund policy",)),
    Candidate(
        "support-bot-nano", 0, 1.1e-6, 380, slips={"Billing maths": 0.3, "Troubleshooting": 0.2}
    ),
)
REDRAWN = 0.06
"""The share of items that a candidate answers as another item of their task was."""

NIGHTLY_TASKS = ("Order tracking", "Refund policy", "Billing maths", "Troubleshooting")
FIRST_NIGHT, NIGHTS = date(2025, 12, 8), 14
BROKEN_TASK, BROKEN_FROM, BROKEN_ITEMS = "Refund policy", 9, 24
ADDED_TASK, ADDED_FROM, ADDED_ITEMS = "Order tracking", 4, 20
FLAKY = 0.04
"""The share of items that are a coin toss every night."""


def usual(item: Scored, side: int) -> int:
    """A run's score, or the other's where it had an error."""
    return next(score for score in (item.scores[side], item.scores[1 - side]) if score is not None)


def line(item: Scored, score: int, rng: Random) -> Row:
    reply = rng.choice(item.case.replies[score])
    return {
        "task": item.task,
        "item": item.id,
        "input": item.case.question,
        "expected": item.case.expected,
        "output": reply.text,
        "reason": reply.reason,
        "score": score,
    }


def candidate_lines(items: Sequence[Scored], rng: Random) -> Iterator[Row]:
    for item in items:
        peers = [other for other in items if other.task == item.task]
        for run in CANDIDATES:
            like = rng.choice(peers) if rng.random() < REDRAWN else item
            score = usual(like, 0 if item.task in run.keeps else run.like)
            row = line(item, 0 if rng.random() < run.slips.get(item.task, 0) else score, rng)
            characters = 600 + len(item.case.question) + 4 * len(str(row["output"]))
            yield {
                "model": run.name,
                **row,
                "latency_ms": round(run.latency_ms * rng.lognormvariate(0, 0.35)),
                "cost_usd": f"{characters * run.dollars_per_character:.5f}",
            }


def nightly_lines(items: Sequence[Scored], rng: Random) -> Iterator[Row]:
    items = [item for item in items if item.task in NIGHTLY_TASKS]
    commits = [f"{rng.getrandbits(28):07x}" for _ in range(NIGHTS)]
    passing = [item for item in items if item.task == BROKEN_TASK and usual(item, 0)]
    broken = rng.sample(passing, BROKEN_ITEMS)
    added = [item for item in items if item.task == ADDED_TASK][-ADDED_ITEMS:]
    for item in items:
        flaky = item not in broken and rng.random() < FLAKY
        for night in range(ADDED_FROM if item in added else 0, NIGHTS):
            score = rng.randrange(2) if flaky else usual(item, 0)
            yield {
                "model": "nightly",
                "date": FIRST_NIGHT + timedelta(days=night),
                "commit": commits[night],
                **line(item, 0 if item in broken and night >= BROKEN_FROM else score, rng),
            }
