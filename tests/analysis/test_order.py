"""The order of a series: dates in any spelling, in any place, and days that are pooled."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from evalstats import InputError, Run, history, read_runs
from evalstats.model.stamp import pooled_days
from evalstats.readers.merge import pooled
from tests.analysis.many_runs import frame_of, run_of

NIGHTS = [datetime(2026, 12, 28, 14, 30) + timedelta(days=n) for n in range(7)]
GOOD = [100, 99, 98, 97, 60, 59, 58]
"""Each night's passes in 100, which tell the nights apart."""
SHUFFLED = [5, 2, 6, 0, 3, 1, 4]

IN_NAMES_TOO = [
    "%Y-%m-%d", "%Y%m%d", "%Y_%m_%dT%H-%M-%S", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%d%m%Y",
    "%d-%m-%y", "%y-%m-%d", "%m_%d_%y", "%d.%m.%y", "%m-%d", "%b %d", "%d %B", "%d%b%Y",
    "%d-%b-%y", "%B %d, %Y", "%a %d %b", "%Y-%b-%d", "%m-%d-%Y %I.%M %p",
]  # fmt: skip
IN_CELLS = [
    "%m/%d/%Y %H:%M", "%d/%m/%Y", "%d/%m/%y", "%m/%d/%y %I:%M %p", "%Y/%m/%d %H:%M:%S",
    "%a, %d %b %Y %H:%M:%S GMT", "%a %b %d %H:%M:%S UTC %Y", "%B %d, %Y at %I:%M %p",
    "%Y-%m-%d %H:%M:%S.%f+0530", "%d/%m", "%Y年%m月%d日",
]  # fmt: skip


def scores(good):
    return [1.0] * good + [0.0] * (100 - good)


def table(dates, header="date", good=GOOD):
    """One table of every night, which are in no order."""
    frames = [frame_of(scores(good[n]), **{header: dates[n]}) for n in SHUFFLED if n < len(dates)]
    return pd.concat(frames, ignore_index=True)


def passes(result):
    return [round(100 * score) for score in result.rows[0].scores]


def questions(result):
    return [assumption for assumption in result.assumptions if assumption.matters]


@pytest.mark.parametrize("form", IN_NAMES_TOO + IN_CELLS)
def test_a_column_of_dates_over_new_year(form):
    result = history([Run.from_frame(table([night.strftime(form) for night in NIGHTS]))])
    assert (passes(result), questions(result)) == (GOOD, [])
    assert result.moments[4].label in ("1 Jan", "1 Jan 2027")


@pytest.mark.parametrize("form", IN_NAMES_TOO)
def test_names_with_dates_over_new_year(form):
    result = history([run_of(f"gpt-4 {NIGHTS[n]:{form}}", scores(GOOD[n])) for n in SHUFFLED])
    assert (passes(result), questions(result)) == (GOOD, [])
    assert result.moments[4].label in ("1 Jan", "1 Jan 2027")


@pytest.mark.parametrize(
    "path",
    ["results %d-%m-%Y.csv", "%b %d/results.csv", "%Y/%m/%d/gpt-4o-2024-08-06.csv"],
)
@pytest.mark.parametrize("columns", [{}, {"model": "bot"}], ids=["unnamed", "named"])
def test_dates_in_files_and_folders(command, tmp_path, path, columns):
    for night, good in zip(NIGHTS, GOOD, strict=True):
        (file := tmp_path / night.strftime(path)).parent.mkdir(parents=True, exist_ok=True)
        frame_of(scores(good), **columns).to_csv(file, index=False)
    result = command("history", tmp_path, "--gate", "--json")
    assert result.json["rows"][0]["scores"] == [good / 100 for good in GOOD]
    assert result.status == 1


@pytest.mark.parametrize("header", ["date", "Datum"])
@pytest.mark.parametrize("order", [None, "column"])
def test_a_workbooks_dates(tmp_path, header, order):
    table(NIGHTS, header).to_excel(path := tmp_path / "nights.xlsx", index=False)
    assert passes(history(read_runs(path), order=order and header)) == GOOD


@pytest.mark.parametrize("first", [46384.6, 1798468200, 1798468200000])
def test_dates_that_are_numbers(tmp_path, first):
    day = {46384.6: 1, 1798468200: 86_400, 1798468200000: 86_400_000}[first]
    table([first + n * day for n in range(7)]).to_csv(path := tmp_path / "a.csv", index=False)
    result = history(read_runs(path))
    assert (passes(result), result.moments[0].label) == (GOOD, "28 Dec 2026")


@pytest.mark.parametrize(
    "times",
    [
        ["3/26/2026 12:10 AM", "3/26/2026 9:00 AM", "3/26/2026 12:05 PM", "3/26/2026 1:00 PM"],
        ["2026-03-08T01:00+09:00", "2026-03-07T18:00Z", "2026-03-07T14:00-08:00", "2026-03-08"],
        ["27 Mar 2026 01:00 JST", "26 Mar 2026 20:00 CET", "26 Mar 2026 15:00 PDT"],
        ["Nov 25", "Dec 25", "Jan 26", "Feb 26"],
        ["September 2026", "October 2026", "January 2027", "April 2027"],
        ["30th June", "1st July", "2nd July", "3rd August"],
    ],
)
@pytest.mark.parametrize("order", [None, "date"])
def test_times_zones_and_months(times, order):
    result = history([Run.from_frame(table(times))], order=order)
    assert (passes(result), questions(result)) == (GOOD[: len(times)], [])


def test_labels_are_on_the_writers_clock_unless_zones_would_confuse_them():
    def labels(times):
        return [moment.label for moment in history([Run.from_frame(table(times))]).moments]

    assert labels(["2026-03-06T20:00-08:00", "2026-03-07T20:00-08:00"]) == ["6 Mar", "7 Mar"]
    mixed = ["2026-03-08T01:00+09:00", "2026-03-07T20:00-08:00"]
    assert labels(mixed) == ["7 Mar 16:00 UTC", "8 Mar 04:00 UTC"]


def test_a_runs_date_is_its_earliest_instant():
    times = {
        "late": ["3/26/2026 9:45", "3/26/2026 9:50"],
        "early": ["3/26/2026 9:30", "3/26/2026 10:15"],
    }
    times["next"] = ["3/26/2026 10:00", "3/26/2026 10:05"]
    runs = [run_of(name, [1.0, 0.0], timestamp=lines) for name, lines in times.items()]
    for order in (None, "timestamp"):
        assert history(runs, order=order).to_dict()["runs"] == ["early", "late", "next"]


def test_nights_whose_lines_have_times_of_their_own_and_pass_midnight():
    lines = np.arange(100) * timedelta(minutes=1) + timedelta(hours=9)
    times = [[f"{night + line:%d/%m/%Y %H:%M}" for line in lines] for night in NIGHTS]
    assert passes(history([Run.from_frame(table(times, "timestamp"))])) == GOOD


def test_readings_that_agree_on_the_order_ask_nothing_and_state_no_date():
    dates = [f"0{day}/03/2026" for day in range(1, 8)]
    result = history([Run.from_frame(table(dates))])
    assert (passes(result), questions(result)) == (GOOD, [])
    assert [moment.label for moment in result.moments] == dates


def test_what_the_user_says_of_the_dates_must_fit_them():
    runs = [run_of(f"{night:%d/%m/%Y}", scores(80)) for night in NIGHTS]
    with pytest.raises(InputError, match="do not all fit “month first”"):
        history(runs, order="(month first)")


def test_pooled_days_of_files(tmp_path):
    for name in ("26 Mar 2026", "27 Mar 2026", "27 Mar 2026 again"):
        frame_of(scores(80), model="bot").to_csv(tmp_path / f"{name}.csv", index=False)
    frame_of({"other": scores(80)}, model="bot").to_csv(tmp_path / "28 Mar 2026.csv", index=False)
    (run,) = read_runs(tmp_path)
    assert pooled_days(run) == ["2026-03-26", "2026-03-27"]


@pytest.mark.parametrize(
    ("first", "second", "days"),
    [
        ("2026-03-01", "2026-03-02", ["2026-03-01", "2026-03-02"]),
        ("3/25/2026 10:00 PM", "3/26/2026 8:00 AM", ["2026-03-25", "2026-03-26"]),
        ("2026-03-01T23:40:00", "2026-03-02T00:20:00", []),
        ("2026-03-01T09:00:00", "2026-03-01T17:00:00", []),
        (*[[f"2025-01-{n % 28 + 1:02}" for n in range(100)]] * 2, []),
        (*([f"2025-{n % 12 + 1:02}-{n // 12 + day:02}" for n in range(100)] for day in (1, 2)), []),
    ],
    ids=["two days", "overnight", "midnight", "one day", "the item's date", "an answer"],
)
def test_pooled_days_of_a_table(first, second, days):
    frames = [frame_of(scores(80), date=date) for date in (first, second)]
    assert pooled_days(Run.from_frame(pd.concat(frames))) == days


def test_tasks_of_different_days_and_runs_pooled_on_purpose_pool_no_days():
    tasks = [frame_of({task: scores(80)}, date=f"2026-03-0{task}") for task in "1122"]
    assert pooled_days(Run.from_frame(pd.concat(tasks))) == []
    nights = [run_of(f"night {day}", scores(80), date=f"2026-03-0{day}") for day in (1, 2)]
    assert pooled_days(pooled(nights, "nights")) == []
