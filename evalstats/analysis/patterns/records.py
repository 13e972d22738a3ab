"""Features of what a run recorded beside the output: tool calls, errors and other columns."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from evalstats.analysis.attempts import AttemptPairs
from evalstats.analysis.columns import FEW_VALUES, label_columns
from evalstats.analysis.patterns.pattern import Feature, Trait, quoted
from evalstats.readers.transcripts import ASSISTANT, parse_transcript

ERROR = Trait("error", "come with an error")


def tools(attempts: AttemptPairs) -> Iterator[Feature]:
    """Yield a feature for calling each tool, for not calling it, and for calling none."""
    if not all("transcript" in run.records for run in attempts.runs):
        return  # A file without conversations says nothing of the calls that were made.
    called: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((2, len(attempts)), dtype=bool))
    for side, texts in enumerate(attempts.texts("transcript")):
        for item, text in texts[texts != ""].items():
            for turn in parse_transcript(text).by(ASSISTANT):
                for call in turn.calls:
                    called[call.name][side, item] = True
    if len(called) > 1:
        before, after = ~np.any([*called.values()], axis=0)
        yield Feature(Trait("dropped_tool", "call no tool at all"), before, after)
    for name, (before, after) in sorted(called.items()):
        tool = quoted(name)
        new = Trait("new_tool", "call a certain tool", f"call the tool {tool}")
        yield (feature := Feature(new, before, after))
        yield feature.lacking(
            Trait("dropped_tool", "do not call a certain tool", f"do not call the tool {tool}")
        )


def errors(attempts: AttemptPairs) -> Iterator[Feature]:
    before, after = ((texts != "").to_numpy(bool) for texts in attempts.texts("error"))
    yield Feature(ERROR, before, after)


def changed_columns(attempts: AttemptPairs) -> Iterator[Feature]:
    """Values of a column that describes the attempt, such as the reason for stopping."""
    for column in other_columns(attempts):
        codes, values = pd.factorize(pd.concat(attempts.texts(column)), sort=True)
        before, after = codes.reshape(2, -1)
        if len(values) > FEW_VALUES or not np.intersect1d(before, after).size:
            continue  # A measurement, or a setting of the whole run.
        for code, value in enumerate(values):
            name = f"{column} {quoted(value, 40)}" if value else f"no {column}"
            trait = Trait("changed_column", f"have a certain {column}", f"have {name}")
            yield Feature(trait, before == code, after == code, may_restate=True)


def other_columns(attempts: AttemptPairs) -> list[str]:
    """The columns that both runs have beyond their keys, their texts and their scores' words."""
    before, after = map(label_columns, attempts.runs)
    scores = {name for name, metric in attempts.runs[0].metrics.items() if metric.default}
    return sorted({*before} & {*after} - {"cluster", *scores})
