"""The smallest change that matters in each row."""

from collections import defaultdict
from collections.abc import Sequence

from evalstats.analysis.scores import RowScores
from evalstats.errors import InputError
from evalstats.model.notes import listed
from evalstats.model.settings import EVERY_METRIC, Settings

DEFAULT_SHARE = 0.01


def margins_of(rows: Sequence[RowScores], settings: Settings) -> list[float]:
    """Each row's margin, in its own units. One number is refused for rows on different scales."""
    keys = [_key(row, settings) for row in rows]
    ranges: dict[str, dict[str, RowScores]] = defaultdict(dict)
    for key, row in zip(keys, rows, strict=True):
        if key is not None:
            ranges[key].setdefault(
                row.scale.range if row.scale.bounds else f"{row.metric}'s own", row
            )
    for key, examples in ranges.items():
        first, *others = examples.values()
        number = settings.margins[key]
        if others:
            one_metric = all(row.metric == first.metric for row in others)
            name = f"{first.task}/{first.metric}" if one_metric else first.metric
            raise InputError(
                f"A margin of {number:g} would apply to different scales ({listed([*examples])}). "
                f"Give each its own, as in “{name}={number:g}”."
            )
        if first.scale.span is not None and number >= first.scale.span:
            raise InputError(
                f"A margin of {number:g} covers the whole {first.scale.range} range of"
                f" “{first.metric}”. Give it in the metric's own units: {first.scale.span * 0.02:g}"
                " is 2% of the range."
            )
    return [margin_of(row, settings) for row in rows]


def margin_of(row: RowScores, settings: Settings) -> float:
    """The margin that the user gave this row, or else the default."""
    key = _key(row, settings)
    return _default(row) if key is None else settings.margins[key]


def has_margin(row: RowScores, settings: Settings) -> bool:
    """Whether the user gave this row its margin."""
    return _key(row, settings) is not None


def has_moved(row: RowScores, settings: Settings) -> bool:
    """Whether a row changed by its margin, without which no test could call it better or worse."""
    unbounded = row.scale.span is None and not has_margin(row, settings)
    margin = DEFAULT_SHARE * abs(row.levels[0]) if unbounded else margin_of(row, settings)
    return bool(row.change) and abs(row.change) >= margin * (1 - 1e-9)


def _key(row: RowScores, settings: Settings) -> str | None:
    name = row.computed.name if row.computed else row.metric
    keys = (f"{row.task}/{name}", name, EVERY_METRIC)
    return next((key for key in keys if key in settings.margins), None)


def _default(row: RowScores) -> float:
    if row.scale.span is not None:
        return DEFAULT_SHARE * row.scale.span
    return 0.0 if row.is_empty else DEFAULT_SHARE * abs(row.samples[0].mean)
