"""Which way is better."""

from collections.abc import Iterator

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.guesses.guess import Guess, answering, deciding, ignoring
from evalstats.model.assumption import Answer, Assumption
from evalstats.model.metric import Metric
from evalstats.model.settings import Settings


def directions(alignment: Alignment) -> Iterator[Guess]:
    settings, metrics = alignment.settings, [*deciding(alignment)]
    for described, rows in metrics:
        name, higher = rows[0].metric, rows[0].scale.higher_is_better
        if is_direction_settled(described, settings):
            continue
        answers = [_direction(name, higher=higher), _direction(name, higher=not higher)]
        if len(metrics) > 1 and name not in settings.metrics:
            answers.append(ignoring("It is not a score", name))
        assumption = Assumption(
            code="direction",
            subject=name,
            status="assumed",
            text=f"A {'higher' if higher else 'lower'} “{name}” is taken to be better.",
            question=f"Is a higher “{name}” better or worse?",
            answers=tuple(answers),
        )
        yield Guess(assumption, answering(alignment, answers[1], [name]), "any change")


def is_direction_settled(described: list[Metric], settings: Settings) -> bool:
    chosen = (*settings.lower_is_better, *settings.higher_is_better)
    return described[0].name in chosen or any(metric.direction_settled for metric in described)


def _direction(name: str, *, higher: bool) -> Answer:
    if higher:
        return Answer(
            "Higher is better", ("--higher-is-better", name), {"higher_is_better": [name]}
        )
    return Answer("Higher is worse", ("--lower-is-better", name), {"lower_is_better": [name]})
