"""Dates in names and cells, parsed in one format for a whole series.

A pattern finds where a date stands in a text, and pandas parses it. A date such as 01/02/2026 fits
several formats, so parsing returns every reading that fits all of the series' dates.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = FIELD_ORDERS = ("day first", "month first", "year first")
IN_ONE_YEAR, OVER_NEW_YEAR = "in one year", "over New Year"
CONVENTIONS = (*FIELD_ORDERS, IN_ONE_YEAR, OVER_NEW_YEAR)
"""What a user can say about dates that do not say it themselves."""

_FORMATS = {
    **dict.fromkeys(("%Y %m %d", "%Y %b %d", "%d %b %Y", "%b %d %Y", "%b %Y", "%Y %m", "%m %Y")),
    **dict.fromkeys(("%d %m %Y", "%d %m %y", "%d %m", "%d %b %y", "%d %b"), DAY_FIRST),
    **dict.fromkeys(("%m %d %Y", "%m %d %y", "%m %d", "%b %d %y", "%b %d"), MONTH_FIRST),
    **dict.fromkeys(("%y %m %d", "%y %b %d", "%b %y"), YEAR_FIRST),
}
"""Each format of a date's fields, with the convention that it rests on, if any."""

_MONTH = (
    r"(?<![a-z])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
_DAY, _YEAR, _GAP = r"\d\d?(?:st|nd|rd|th)?", r"(?:19|20)\d\d", r"[-/._ ,]{0,2}"
_TIME = (
    r"(?:(?:T|,? at |,? +|[-_])(?P<hour>[01]\d|2[0-3]|\d(?=[-:._]\d\d| ?[ap]m))"
    r"(?:[-:._h]?(?P<minute>[0-5]\d)(?:[-:._]?(?P<second>[0-5]\d)(?:[.,]\d+)?)?|(?= ?[ap]m))"
    r"(?:[\s_]?(?P<half>[ap])\.?m\.?)?"
    r"(?: ?(?:UTC|GMT)?(?P<offset>[-+](?:0\d|1[0-4])(?::?[0-5]\d)?)| ?(?P<zone>Z|[A-Z]{2,3}T))?)?"
)
_WITH_CENTURY = (
    rf"{_YEAR}[-/._ 年]\d\d?[-/._ 月]\d\d?日?|{_YEAR}[01]\d[0-3]\d",
    rf"\d\d?[-/._ ]\d\d?[-/._ ]{_YEAR}|[0-3]\d[0-3]\d{_YEAR}",
    rf"{_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}|{_MONTH}{_GAP}{_DAY}[-/._ ,]{{1,2}}{_YEAR}",
    rf"{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}",
)
_WITHOUT_CENTURY = (
    r"(?<!\.)(?:\d\d?[-/_]\d\d?[-/_]\d\d|\d\d\.\d\d\.\d\d)(?!\.\d)",  # 1.2.10 is a version.
    rf"{_DAY}{_GAP}{_MONTH}{_GAP}\d\d|{_MONTH}{_GAP}{_DAY}[-/._ ,]{{1,2}}\d\d",
    rf"{_DAY}{_GAP}{_MONTH}",
    rf"{_MONTH}{_GAP}(?:{_YEAR}|{_DAY})",
    rf"(?<!\d[-/._])(?:\d\d[-._]\d\d|\d\d?/\d\d?|{_YEAR}[-/]\d\d|\d\d?/{_YEAR})(?![-/.]\d)",
)
_PATTERNS = [
    rf"(?i)(?<!\d)(?P<day>{day}){_TIME}(?![\da-f:])" for day in (*_WITH_CENTURY, *_WITHOUT_CENTURY)
]
"""The surest first. The last lookahead keeps out the digits of a hash, and sizes such as 70b.
They are slow to compile, so that is left to their first use."""
_DOTTED = rf"(?i)(?P<day>\d\d?\.\d\d?\.\d\d){_TIME}$"
"""A date only where nothing else could be meant."""
_YEAR_AFTER_TIME = re.compile(rf"( \d\d?:\d\d\S*(?: [A-Z]+)?)( {_YEAR})$")
"""As the `date` command prints it: "Thu Mar 26 02:30:00 UTC 2026"."""
_WEEKDAY = re.compile(
    r"(?i)(?<![a-z])(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b"
)
_ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11}
"""Hours ahead of UTC. A time in any other named zone is taken as it is written."""

_NUMERIC_DATES = (
    ((1e9, 4e9), "s", "unix"),
    ((1e12, 4e12), "ms", "unix"),
    ((36526, 73050), "D", "1899-12-30"),
)
"""Dates that are numbers, in this century: Unix times, and a spreadsheet's serial days."""
_LEAP_YEAR = 2000
"""Stands in for a year that is not written."""
_MOST_YEARS = 10
_CLEARLY_LONGER = 3
"""A pause this many times any other is no pause within the series, but the rest of the year."""
_LONGEST_PAUSE = np.timedelta64(3, "h")
"""Results no further apart than this are of one sitting, even if midnight comes between."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Dates:
    """A series' dates parsed in one format. Both tables are indexed by each date's text."""

    instants: pd.Series
    """In UTC, taking a time without a zone as UTC."""
    clocks: pd.Series
    """As on the writer's clock."""
    conventions: tuple[str, ...] = ()
    has_year: bool = True
    has_day: bool = True

    def days(self) -> pd.Series:
        """Each text's day in ISO form. A sitting that passes midnight keeps its first day."""
        instants = self.instants.sort_values()
        sitting = (instants.diff() > _LONGEST_PAUSE).cumsum()
        elapsed = instants - instants.groupby(sitting).transform("first")
        start = self.clocks[instants.index].groupby(sitting).transform("first")
        codes, days = pd.factorize(start.dt.floor("D") + elapsed.dt.floor("D"))
        names = pd.DatetimeIndex(days).strftime("%Y-%m-%d" if self.has_year else "%m-%d")
        return pd.Series(names[codes], index=instants.index)


def read_dates(texts: Iterable[str]) -> list[Dates]:
    """Parse the dates in every format that fits them all, the shortest time span first.

    Texts that are no dates are left out of the readings. There are no readings if no text is a
    date, or if the dates are written in several formats.
    """
    distinct = pd.Index(texts, dtype="str").dropna().unique()
    if plain := _parse_numeric(distinct) or _parse_iso(distinct):
        return [plain]
    fields = _date_fields(distinct)
    days = {form: _parse_days(fields["day"], form) for form in _FORMATS}
    is_date = pd.DataFrame(days).notna().any(axis="columns")
    fields, readings = fields[is_date], []
    for form, convention in _FORMATS.items() if is_date.any() else ():
        day = days[form][is_date]
        if day.notna().all() and ("%y" not in form or _are_years(day)):
            clocks = day + fields["time"]
            dates = Dates(
                instants=clocks - fields["offset"],
                clocks=clocks,
                conventions=(convention,) if convention else (),
                has_year="%y" in form.lower(),
                has_day="%d" in form,
            )
            readings += [dates] if dates.has_year else _year_readings(dates)
    return sorted(readings, key=lambda dates: dates.instants.max() - dates.instants.min())


def dates_in(name: str) -> Iterator[tuple[tuple[int, int], str]]:
    """Yield each possible date in a name, after its slot: (pattern, position from the end).

    A series' dates are in one slot of all its names. In "gpt-4 Mar 26" only the other names tell
    whether that is "4 Mar 26" or "Mar 26", so both are given.
    """
    for number, pattern in enumerate(_PATTERNS):
        if number == len(_WITH_CENTURY):
            name = without_dates(name, sure=True)
        for place, match in enumerate(reversed([*re.finditer(pattern, name)])):
            yield (number, place), match[0]


def is_full_date(text: str) -> bool:
    """Whether a text holds a day with its year in four digits, which can be nothing else."""
    if not re.search(r"\d{4}", text):
        return False
    return without_dates(_YEAR_AFTER_TIME.sub(r"\2\1", text), sure=True) != text


def without_dates(name: str, *, sure: bool = False) -> str:
    """Replace a name's dates with "|"; if `sure`, only those whose year has four digits."""
    for pattern in _PATTERNS[: len(_WITH_CENTURY) if sure else None]:
        name = re.sub(pattern, "|", name)
    return name if sure else _WEEKDAY.sub("|", name)


def written_day(text: str) -> str:
    """Strip the time from a date, and keep the day as it is written."""
    return match["day"] if (match := _find_date(text)) else text


def _parse_numeric(texts: pd.Index) -> Dates | None:
    """Unix times or a spreadsheet's serial days."""
    if texts.str.fullmatch(r"[\d.]+(?:[eE]\+?\d+)?").all() and len(texts):
        numbers = pd.Series(pd.to_numeric(texts, errors="coerce"), index=texts)
        for bounds, unit, origin in _NUMERIC_DATES:
            if numbers.between(*bounds).all():
                instants = pd.to_datetime(numbers, unit=unit, origin=origin).dt.round("s")
                return Dates(instants=instants, clocks=instants)
    return None


def _parse_iso(texts: pd.Index) -> Dates | None:
    """ISO 8601, which pandas parses without a pattern, and so quickly enough for every line."""
    if not (len(texts) and texts.str.match(r"\d{4}-\d\d-\d\d(?:$|[T ]\d\d:)").all()):
        return None
    local = texts.str.replace(r"(:\d\d(?:\.\d+)?) ?(?:Z|[-+][\d:]+)$", r"\1", regex=True)
    instants, clocks = (
        pd.to_datetime(pd.Series(times, index=texts), format="ISO8601", errors="coerce", utc=True)
        for times in (texts, local)
    )
    if instants.isna().any():
        return None
    return Dates(instants=instants.dt.tz_localize(None), clocks=clocks.dt.tz_localize(None))


def _find_date(text: str) -> re.Match[str] | None:
    text = _YEAR_AFTER_TIME.sub(r"\2\1", text.strip())
    return next(filter(None, (re.search(pattern, text) for pattern in (*_PATTERNS, _DOTTED))), None)


def _date_fields(texts: Sequence[str] | pd.Index) -> pd.DataFrame:
    """For each text with a date: its `day` as written, and its `time` and `offset` as spans."""
    matches = {text: match for text in texts if (match := _find_date(text))}
    days = pd.Series([match["day"] for match in matches.values()], dtype="str")
    times, offsets = (
        pd.to_timedelta([*map(seconds, matches.values())], unit="s") for seconds in (_time, _offset)
    )
    return pd.DataFrame({"day": days, "time": times, "offset": offsets}).set_axis([*matches])


def _time(match: re.Match[str]) -> int:
    """Seconds since midnight."""
    hour, minute, second = (int(match[field] or 0) for field in ("hour", "minute", "second"))
    if match["half"]:
        hour = hour % 12 + (12 if match["half"].lower() == "p" else 0)
    return 3600 * hour + 60 * minute + second


def _offset(match: re.Match[str]) -> int:
    """Seconds ahead of UTC."""
    if offset := (match["offset"] or "").replace(":", ""):
        return 3600 * int(offset[:3]) + 60 * int(offset[0] + (offset[3:] or "0"))
    return 3600 * _ZONES.get((match["zone"] or "").upper(), 0)


def _parse_days(days: pd.Series, form: str) -> pd.Series:
    """Each written day in a format of `_FORMATS`, or NaT where that does not fit."""
    codes, written = pd.factorize(days)
    year, year_form = ("", "") if "%y" in form.lower() else (f" {_LEAP_YEAR}", " %Y")
    spaced = [_normalize_day(day, form) + year for day in written]
    parsed = pd.to_datetime(spaced, format=form + year_form, errors="coerce")
    return pd.Series(parsed[codes], index=days.index).where(
        lambda day: day.dt.year.between(1900, 2099)
    )


def _normalize_day(day: str, form: str) -> str:
    """A day's numbers and month with a space between each two: "March 3rd" is "Mar 3"."""
    if day.isdigit():
        widths = r"(....)(..)(..)" if form.startswith("%Y") else r"(..)(..)(....)"
        return re.sub(widths, r"\1 \2 \3", day)
    return " ".join(
        field if field.isdigit() else field[:3] for field in re.findall(rf"(?i)\d+|{_MONTH}", day)
    )


def _are_years(days: pd.Series) -> bool:
    """Whether two digits can be the years. No series moves on by a year at every other run."""
    years = days.max().year - days.min().year
    return bool(years < np.clip(days.nunique() / 2, 2, _MOST_YEARS))


def _year_readings(dates: Dates) -> list[Dates]:
    """Dates without a year: in one year, or starting after their longest pause, or either."""
    days = np.unique(dates.clocks.dt.day_of_year)
    pauses, around_new_year = np.diff(days, prepend=days[0]), 366 - (days[-1] - days[0])
    in_one_year = replace(dates, conventions=(*dates.conventions, IN_ONE_YEAR))
    if pauses.max() <= around_new_year + 1:  # Months differ in length by that much.
        return [in_one_year]
    is_later = dates.clocks.dt.day_of_year < days[pauses.argmax()]
    shift = dates.clocks.mask(is_later, dates.clocks + pd.DateOffset(years=1)) - dates.clocks
    over_new_year = replace(
        dates,
        instants=dates.instants + shift,
        clocks=dates.clocks + shift,
        conventions=(*dates.conventions, OVER_NEW_YEAR),
    )
    is_clear = pauses.max() > _CLEARLY_LONGER * around_new_year
    return [over_new_year] if is_clear else [over_new_year, in_one_year]
