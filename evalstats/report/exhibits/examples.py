"""One item as a reader sees it, and lists of items."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import pandas as pd

from evalstats.comparison import Row
from evalstats.comparison.examples import Attempt, example, first_text
from evalstats.comparison.scale import Scale
from evalstats.literal import csv_bytes
from evalstats.report.exhibit import BAD, GOOD, MUTED, Cell, Column, Exhibit, Line
from evalstats.report.render.highlight import Pieces, differences, marked
from evalstats.report.text.words import excerpt
from evalstats.review import Review

FATES: Mapping[str, str] = {
    "broken": "Broken",
    "fixed": "Fixed",
    "both_failing": "Both failing",
    "both_passing": "Both passing",
    "unchanged": "Same score",
    "flaky": "Flaky",
    "unscored": "Unscored",
    "unmatched": "In one run only",
}
"""What can become of an item. Any item may be flaky as well."""


@dataclass(frozen=True)
class AttemptView:
    label: str
    score: str
    output: Pieces | None
    reason: str | None
    error: str | None


@dataclass(frozen=True)
class SideView:
    role: str
    name: str
    score: str
    prompt: str | None
    """What this run was sent, where that is more than the question."""
    attempts: list[AttemptView]


@dataclass(frozen=True)
class ExampleView:
    row: str
    item: str
    fate: str
    label: str
    question: str | None
    expected: str | None
    sides: tuple[SideView, ...]


def example_view(
    review: Review, line: pd.Series, *, highlight: bool = False, longest: int | None = None
) -> ExampleView:
    """A line of `review.items` in full, or with each text cut at `longest` characters."""
    row = review.comparison.rows[line["row"]]
    found = example(review.comparison, row, line["number"])

    def cut(text: str | None) -> str | None:
        return f"{text[:longest]} […]" if text and longest and len(text) > longest else text

    attempts = (found.baseline, found.candidate)
    prompts = [next((own.prompt for own in side if own.prompt), None) for side in attempts]
    question = found.input or (prompts[0] if prompts[0] == prompts[1] else None)
    outputs = [
        _outputs([cut(own.output) if own else None for own in pair], highlight=highlight)
        for pair in zip_longest(*attempts)
    ]
    sides = tuple(
        SideView(
            role.capitalize(),
            review.run_names[side],
            item_score(row, line[role]) if attempts[side] else "not in this run",
            cut(prompts[side]) if prompts[side] != question else None,
            [
                AttemptView(
                    _attempt_label(own, number),
                    item_score(row, own.score),
                    outputs[number][side],
                    cut(own.reason),
                    cut(own.error),
                )
                for number, own in enumerate(attempts[side])
            ],
        )
        for side, role in enumerate(("baseline", "candidate"))
    )
    return ExampleView(
        review.name_of(row),
        found.item,
        line["fate"],
        fate_label(line),
        cut(question),
        cut(found.expected),
        sides,
    )


def fate_label(line: pd.Series) -> str:
    return FATES[line["fate"]] + ", flaky" * bool(line["flaky"])


def item_score(row: Row, score: float | None) -> str:
    if score is None or pd.isna(score):
        return "no score"
    if row.win_rate is not None and score in (0, 1):
        return "Won" if score else "Did not win"
    if row.kind == "pass_fail" and score in (0, 1):
        return ("Fail", "Pass")[int(score)] if row.higher_is_better else ("No", "Yes")[int(score)]
    return _plain(row.scale, score)


def having(items: pd.DataFrame, fate: str) -> pd.Series:
    """Which lines of `review.items` met this fate."""
    return items["flaky"] if fate == "flaky" else items["fate"] == fate


def items_exhibit(review: Review, items: pd.DataFrame, *, name_rows: bool) -> Exhibit:
    """A few lines of `review.items`, to choose from."""
    lines = []
    for _, line in items.iterrows():
        row = review.comparison.rows[line["row"]]
        text = line["text"] if pd.notna(line["text"]) else f"Item {excerpt(line['item'], 16)}"
        name = f"{review.name_of(row)}: " * name_rows
        scores = " → ".join(item_score(row, line[role]) for role in ("baseline", "candidate"))
        colour = {"broken": BAD, "fixed": GOOD}.get(line["fate"], MUTED)
        lines.append(Line([Cell(excerpt(name + text)), Cell(scores, colour)]))
    return Exhibit("", "", [Column("Largest change first", "left"), Column("Score")], lines)


def fate_counts(items: pd.DataFrame, rows: Sequence[Row]) -> dict[str, int]:
    """How many items met each fate that these rows' items can meet."""
    impossible = {"unchanged", "unmatched"}
    if not any(row.kind == "pass_fail" and row.win_rate is None for row in rows):
        impossible = {"both_failing", "both_passing", "unmatched"}
    counts = {fate: int(having(items, fate).sum()) for fate in FATES}
    return {fate: count for fate, count in counts.items() if count or fate not in impossible}


def broken_examples(review: Review, most: int) -> Iterator[ExampleView]:
    """The largest losses, taking rows with a confirmed regression first."""
    rows = review.comparison.rows
    broken = review.items[having(review.items, "broken")]
    calm = broken["row"].map(lambda key: not (rows[key].blocks or rows[key].verdict == "worse"))
    turns = broken.assign(calm=calm, turn=broken.groupby("row").cumcount())
    for _, line in turns.sort_values(["calm", "turn"], kind="stable").head(most).iterrows():
        yield example_view(review, line, longest=1_500)


def items_csv(review: Review, items: pd.DataFrame) -> bytes:
    """These lines of `review.items`, with the texts of each run's first attempt."""
    comparison, numbers = review.comparison, items["number"]
    columns = {
        "task": items["row"].map(lambda key: comparison.rows[key].task),
        "metric": items["row"].map(lambda key: comparison.rows[key].metric),
        "item": items["item"],
        "outcome": items["fate"],
        "flaky": items["flaky"],
        "baseline_score": items["baseline"],
        "candidate_score": items["candidate"],
        "change": items["change"],
        "input": items["text"],
        "expected": first_text(comparison, numbers, "expected"),
    }
    columns |= {
        f"{role}_{column}": first_text(comparison, numbers, column, [side])
        for side, role in enumerate(("baseline", "candidate"))
        for column in ("output", "error")
    }
    return csv_bytes(
        list(columns), zip(*(column.tolist() for column in columns.values()), strict=True)
    )


def _plain(scale: Scale, score: float) -> str:
    return (
        f"{score:g}" if scale.span and scale.span > 1 and score.is_integer() else scale.score(score)
    )


def _attempt_label(attempt: Attempt, number: int) -> str:
    return f"Repeat {attempt.repeat or number + 1}"


def _outputs(texts: list[str | None], *, highlight: bool) -> list[Pieces | None]:
    before, after = texts
    if highlight and before and after:
        return [*differences(before, after)]
    return [None if text is None else marked(text) for text in texts]
