"""AlpacaEval's annotations: a judge's preference between a reference's answer and a model's."""

import csv
import math
from collections.abc import Iterator, Sequence
from typing import Any

from evalstats.errors import InputError
from evalstats.model.metric import Metric
from evalstats.model.run import Run
from evalstats.readers.harnesses.builder import RunBuilder, StatedFigure
from evalstats.readers.harnesses.format import explain_errors, folder, harness, has_keys
from evalstats.readers.harnesses.values import labels, number, text
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

_FIELDS = {
    "generator_2": "run",
    "generator_1": "task",
    "instruction": "input",
    "output_1": "expected",
    "output_2": "output",
    "preference": "score",
}
_WIN_RATE = Metric(name="win_rate", bounds=(0, 1))


def _is_leaderboard(source: Source) -> bool:
    header = source.head.partition("\n")[0]
    return source.name.endswith("/leaderboard.csv") and "win_rate,standard_error" in header


def _claims(source: Source) -> bool:
    return _is_leaderboard(source) or (
        '"generator_' in source.head
        and has_keys(source, "instruction", "generator_1", "generator_2", "preference")
    )


def _read(sources: Sequence[Source], options: ReadOptions) -> list[Run]:
    boards = {folder(source): source for source in sources if _is_leaderboard(source)}
    if len(boards) == len(sources):
        raise InputError(f"{sources[0].name}: it holds only totals. Load annotations.json too.")
    return [
        run
        for source in sources
        if not _is_leaderboard(source)
        for run in _runs(source, boards.get(folder(source)), options)
    ]


def _runs(source: Source, board: Source | None, options: ReadOptions) -> Iterator[Run]:
    """A run for each model, and for the reference only if it is asked for, by name or as "A"."""
    builders: dict[str, RunBuilder] = {}
    for place, annotation in source.records():
        with explain_errors(source, place):
            reference, model = text(annotation["generator_1"]), text(annotation["generator_2"])
            won = _chance_of_winning(annotation.get("preference"))
            first, second = ("A", "B") if set(options.runs) == {"A", "B"} else (reference, model)
            sides = {second: (won, "output_2", "output_1")}
            if first in options.runs:
                sides.setdefault(first, (1 - won, "output_1", "output_2"))
            for name, (score, side, other) in sides.items():
                if name not in builders:
                    builders[name] = RunBuilder("alpaca-eval", [source], _FIELDS)
                record = builders[name].add(
                    labels({"dataset": annotation.get("dataset")}),
                    # Win rates against different references are not comparable.
                    task=f"against {reference}",
                    input=annotation["instruction"],
                    output=annotation.get(side),
                    expected=None if first in options.runs else annotation.get(other),
                )
                builders[name].score(record, _WIN_RATE, score)
                builders[name].count_used(source)
    for name, builder in builders.items():
        builder.stated += _stated_figures(board, name) if board else []
        yield builder.build(name)


def _chance_of_winning(value: Any) -> float:
    """1 prefers the reference and 2 the model. 0 is a tie, and anything else a failed judgement."""
    preference = number(value) or 1.5
    return preference - 1 if 1 <= preference <= 2 else math.nan


def _stated_figures(board: Source, model: str) -> list[StatedFigure]:
    with explain_errors(board):
        rows = csv.DictReader(board.text().splitlines())
        return [
            StatedFigure(_WIN_RATE.name, number(row["win_rate"] or None) / 100, "pooled")
            for row in rows
            if row.get("") == model
        ]


ALPACA_EVAL = harness("alpaca-eval", _claims, _read)
