"""pass@k and pass^k, from the rows of a pass/fail metric."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evalstats.analysis.scale import UNIT, Scale
from evalstats.analysis.scores import Computed, Observed, RowScores
from evalstats.model.notes import Note, counted, listed
from evalstats.model.vocabulary.computed import attempts_in
from evalstats.stats.attempts import pass_at_k, pass_hat_k


def pass_at_k_rows(name: str, rows: Sequence[RowScores]) -> tuple[list[RowScores], list[Note]]:
    """Compute pass@k or pass^k for each pass/fail row with enough repeats; note the rest."""
    attempts = attempts_in(name)
    assert attempts is not None
    sources = [row for row in rows if supports_pass_at_k(row)]
    if not sources:
        text = f"{name} was not computed: it needs attempts that pass or fail, and no metric does."
        return [], [Note("not_computed", text)]
    usable = [row for row in sources if _most_repeats(row) >= attempts.k]
    metrics = Counter(row.task for row in usable)
    made = [
        replace(
            pass_at_k_row(name, row),
            metric=f"{name}: {row.metric}" if metrics[row.task] > 1 else name,
        )
        for row in usable
    ]
    return made, [*_notes(name, attempts.k, sources, made)]


def supports_pass_at_k(row: RowScores) -> bool:
    """Whether pass@k can be made of this row's attempts."""
    return row.pass_fail and not row.is_one_class and not (row.computed and row.computed.source)


def pass_at_k_row(name: str, row: RowScores) -> RowScores:
    """Estimate pass@k or pass^k for each item. One with under k attempts is unscored."""
    attempts = attempts_in(name)
    assert attempts is not None
    estimate = pass_hat_k if attempts.all_must_pass else pass_at_k

    def by_item(side: Observed) -> Observed:
        passed = side.item[row.scale.share(side.score) == 1]
        chances = estimate(np.bincount(passed, minlength=side.size), side.repeats, attempts.k)
        items, first = np.unique(side.item, return_index=True)
        return Observed(side.size, items, chances[items], side.position[first])

    return replace(
        row,
        metric=name,
        scale=Scale(UNIT),
        sides=tuple(map(by_item, row.sides)),
        computed=Computed(name, source=row.metric),
    )


def _most_repeats(row: RowScores) -> int:
    return max(int(side.repeats.max(initial=0)) for side in row.sides)


def _notes(
    name: str, k: int, sources: Sequence[RowScores], made: Sequence[RowScores]
) -> Iterator[Note]:
    tasks = {row.task for row in made}
    if short := [row for row in sources if row.task not in tasks]:
        most = max(map(_most_repeats, short))
        where = f" for {listed(sorted({row.task for row in short}))}"
        yield Note(
            "too_few_repeats" if made else "not_computed",
            f"{name} was not computed{where if made else ''}: it needs {k:,} repeats of an item,"
            f" and the most that any has is {most:,}.",
        )
    for side, run in enumerate(("baseline", "candidate")):
        if lacking := {row.task: n for row in made if (n := row.sides[side].unscored)}:
            yield Note(
                "too_few_repeats",
                f"{name} is unscored for {counted(sum(lacking.values()), 'item')} with under {k:,}"
                f" scored repeats in the {run} ({listed([*lacking])}).",
            )
