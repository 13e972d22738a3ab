"""The flags for reading and for deciding, each declared once as the parameters of a function."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, Literal

from evalstats.cli import flags
from evalstats.cli.flags import flag, pairs
from evalstats.errors import InputError

if TYPE_CHECKING:
    from evalstats.readers.options import ReadOptions

Names = list[str] | None
Command = Callable[..., None]


def taking(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Give a command the flags of each group in place of the parameter that gets their result."""

    def decorate(command: Command) -> Command:
        members = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @wraps(command)
        def run(**values: Any) -> None:
            for name, group in groups.items():
                values[name] = group(**{own: values.pop(own) for own in members[name]})
            command(**values)

        parameters = [
            member.replace(kind=member.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for member in (members[name].values() if name in groups else [own])
        ]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {own.name: own.annotation for own in parameters}
        return run

    return decorate


def reading(
    column: flags.ColumnFlag = None,
    reference: flags.References = None,
    total: flags.Total = None,
    decimal: flags.Decimal = None,
    sheet: flags.Worksheet = None,
    header_row: flags.HeaderRow = None,
    unscored_word: flags.UnscoredWords = None,
    score_word: flags.ScoreWords = None,
) -> "ReadOptions":
    from evalstats.cli.loading import read_options

    return read_options(
        column,
        score_word,
        total=total,
        decimal=decimal,
        sheet=sheet,
        header_row=header_row,
        references=reference or (),
        unscored_words=unscored_word or (),
    )


def deciding(
    must_pass: Annotated[
        Names, flag("--must-pass", "TASK", "Any item that gets worse here blocks the release.")
    ] = None,
    metric: Annotated[Names, flag("--metric", "NAME", "A metric to decide on.")] = None,
    add_metric: Annotated[
        Names, flag("--add-metric", "NAME", "A metric to decide on as well as the usual ones.")
    ] = None,
    ignore: flags.Ignore = None,
    unscored_when: flags.UnscoredWhen = None,
    compute: flags.Compute = None,
    lower_is_better: Annotated[
        Names, flag("--lower-is-better", "NAME", "A metric that should fall.")
    ] = None,
    higher_is_better: Annotated[
        Names, flag("--higher-is-better", "NAME", "A metric that should rise.")
    ] = None,
    bounds: Annotated[
        Names, flag("--bounds", "METRIC=LOW:HIGH", "A metric's range, or METRIC=none.")
    ] = None,
    margin: Annotated[
        Names,
        flag("--margin", "[METRIC=]X", "The smallest change that matters, in the metric's units."),
    ] = None,
    confidence: Annotated[
        float | None, flag("--confidence", "X", "The intervals' level; 0.95 by default.")
    ] = None,
    correction: Annotated[
        Literal["holm", "bonferroni", "none"] | None,
        flag("--correction", None, "The allowance for many rows; holm by default."),
    ] = None,
    weights: Annotated[
        Literal["tasks", "items"] | None,
        flag("--weights", None, "What counts equally in the overall row; tasks by default."),
    ] = None,
    weight: Annotated[
        Names, flag("--weight", "TASK=X", "A task's own weight; the others have 1.")
    ] = None,
    unscored: Annotated[
        Literal["exclude", "worst"] | None,
        flag("--unscored", None, "What to do with unscored and missing items."),
    ] = None,
    bootstrap: Annotated[
        Literal["percentile", "bca"] | None,
        flag("--bootstrap", None, "The bootstrap's method; percentile by default."),
    ] = None,
    resamples: Annotated[
        int | None, flag("--resamples", "N", "The bootstrap's size; 10,000 by default.")
    ] = None,
    seed: Annotated[int | None, flag("--seed", "N", "The bootstrap's seed.")] = None,
    same_task: Annotated[
        Names, flag("--same-task", "BASELINE=CANDIDATE", "Two names for one task.")
    ] = None,
    same_metric: Annotated[
        Names, flag("--same-metric", "BASELINE=CANDIDATE", "Two names for one metric.")
    ] = None,
) -> dict[str, Any]:
    """The fields of `Settings` that the flags set."""
    if weight and weights:
        raise InputError("--weights and --weight both set the overall row's weights. Give one.")
    settings: dict[str, Any] = {
        "metrics": metric,
        "added_metrics": add_metric,
        "ignored": ignore,
        "unscored_when": flags.unscored_marks(unscored_when) or None,
        "compute": compute,
        "lower_is_better": lower_is_better,
        "higher_is_better": higher_is_better,
        "bounds": (
            bounds
            and dict(pairs("--bounds", bounds, "METRIC=LOW:HIGH or METRIC=none", _range, last=True))
        ),
        "margin": margin and _margins(margin),
        "confidence": confidence,
        "correction": correction,
        "weights": (
            weights or (weight and dict(pairs("--weight", weight, "TASK=NUMBER", float, last=True)))
        ),
        "unscored": unscored,
        "must_pass": must_pass,
        "task_names": same_task and _same("--same-task", same_task),
        "metric_names": same_metric and _same("--same-metric", same_metric),
        "bootstrap": bootstrap,
        "resamples": resamples,
        "seed": seed,
    }
    return {name: value for name, value in settings.items() if value is not None}


def _margins(texts: list[str]) -> float | dict[str, float]:
    from evalstats.model.settings import EVERY_METRIC

    keyed = [text if "=" in text else f"{EVERY_METRIC}={text}" for text in texts]
    margins = dict(pairs("--margin", keyed, "a number or METRIC=NUMBER", float, last=True))
    return margins[EVERY_METRIC] if set(margins) == {EVERY_METRIC} else margins


def _range(text: str) -> tuple[float, float] | None:
    if text.lower() == "none":
        return None
    low, high = text.split(":")
    return float(low), float(high)


def _same(name: str, texts: list[str]) -> dict[str, str]:
    return {
        theirs: ours for ours, theirs in pairs(name, texts, "BASELINE_NAME=CANDIDATE_NAME", str)
    }
