"""The store returns what it was given, to those who should have it, whatever goes wrong."""

import errno
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from evalstats import InputError, ReadOptions
from evalstats.readers.io.source import Source
from evalstats.review.annotations import key_of
from evalstats.ui.opening import sample
from evalstats.workspace import reading
from evalstats.workspace.marking import annotate
from evalstats.workspace.runs import load_runs, swap_runs
from evalstats.workspace.sample import as_sample
from evalstats.workspace.saved import open_review, save_review
from evalstats.workspace.session import StoreSession
from evalstats.workspace.store import Store
from evalstats.workspace.workspace import Workspace
from tests.synthetic import flips, tables
from tests.workspace.support import decide, upload


def run(name, fixed):
    return upload(tables({"sums": flips(fixed=fixed, failing=12 - fixed, passing=5)})[1], name)


def pair(first=0, second=9):
    return load_runs(
        load_runs(Workspace(), 0, run(f"r{first}", first)), 1, run(f"r{second}", second)
    )


def titled(space, title):
    return space.with_display(title=title)


def starred(space):
    run = space.chosen[1]
    return annotate(space, run, key_of(run, 0), lambda marks: replace(marks, starred=True))


def tab(folder, space=None, browser="mine", **limits):
    """Each has a store of its own, as after a restart."""
    session = StoreSession(Store(folder, **limits), browser)
    if space:
        session.save(space)
    return session


def reopened(folder, address):
    return save_review(tab(folder).open(address))


def labels(folder, browser="mine"):
    return sorted(entry.label for entry in Store(folder).recent(browser))


def parts(folder):
    return {path: path.stat().st_ino for path in (folder / "parts").iterdir()}


@pytest.mark.parametrize("make", [lambda: decide(starred(pair())), sample, Workspace])
def test_a_restart_gives_back_what_the_saved_file_would(tmp_path, make):
    space = make()
    expected = open_review(Source.from_bytes("review.evalstats", save_review(space)))
    assert reopened(tmp_path, tab(tmp_path, space).address) == save_review(expected)


def test_after_a_restart_the_reading_can_still_be_corrected(tmp_path):
    frames = tables({"sums": flips(fixed=9, passing=5)})
    space = Workspace()
    for side, frame in enumerate(frames):
        space = load_runs(space, side, upload(frame.assign(level=["a", "b"] * 7), f"r{side}"))
    space = tab(tmp_path).open(tab(tmp_path, space).address)
    space = reading.correct_reading(space, 0, ReadOptions(columns={"task": "level"}))
    assert sorted(row.task for row in space.review.decision.rows) == ["a", "b"]


def test_a_reopened_sample_still_gives_way_altogether(tmp_path):
    space = as_sample(tab(tmp_path).open(tab(tmp_path, sample()).address), sample)
    loaded = load_runs(space, 0, run("mine", 3))
    assert (loaded.scan, loaded.ratings, loaded.screening.training, loaded.notices) == (
        None,
        None,
        (),
        (),
    )


def test_runs_are_encoded_and_written_once(tmp_path, monkeypatch):
    session = tab(tmp_path)
    space, before = session.open(tab(tmp_path, pair()).address), parts(tmp_path)
    monkeypatch.setattr(pq, "write_table", None)
    for step in (titled(space, "Hold"), swap_runs(space)):
        session.save(step)
    assert (parts(tmp_path), labels(tmp_path)) == (before, ["r0 against r9"])


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
def test_only_the_owner_can_read_anything(tmp_path):
    usual = os.umask(0)
    try:
        tab(tmp_path / "store", pair())
    finally:
        os.umask(usual)
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in tmp_path.rglob("*")}
    assert modes == {(True, 0o700), (False, 0o600)}


def test_another_browser_lists_nothing_and_changes_nothing(tmp_path):
    space = pair()
    address, other = tab(tmp_path, space).address, tab(tmp_path, browser="theirs")
    assert labels(tmp_path, "theirs") == []
    with pytest.raises(InputError, match="No review is kept"):
        other.store.forget(address, "theirs")
    with pytest.raises(InputError, match="No review is kept"):
        other.store.rename(address, "theirs", "Ours")
    other.save(titled(other.open(address), "Theirs"))
    assert "your own copy" in other.notice
    assert (other.address != address, reopened(tmp_path, address)) == (True, save_review(space))


@pytest.mark.parametrize("address", ["", "*", "0" * 32, "?" * 32, "../lock"])
def test_only_a_whole_address_opens_a_review(tmp_path, address):
    with pytest.raises(InputError, match="No review is kept"):
        tab(tmp_path, pair()).open(address)


def test_a_name_outlasts_changes_and_forgetting_leaves_only_what_others_use(tmp_path):
    first = tab(tmp_path, pair(0, 9))
    alone, second = set(parts(tmp_path)), tab(tmp_path, pair(0, 5))
    first.store.rename(first.address, "mine", " Launch ")
    first.save(titled(first.stored.space, "Hold"))
    second.store.forget(second.address, "mine")
    assert (labels(tmp_path), set(parts(tmp_path))) == (["Launch"], alone)
    first.store.forget(first.address, "mine")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] in ([], ["lock"])
    first.save(first.stored.space)  # A tab that still has it open loses nothing.
    assert reopened(tmp_path, first.address) == save_review(first.stored.space)


def test_other_runs_begin_another_review_and_undo_returns_to_the_first(tmp_path):
    start = titled(pair(), "Hold")
    session = tab(tmp_path, start)
    address = session.address
    session.save(half := load_runs(start, 0, run("r2", 2)))
    session.save(load_runs(half, 1, run("r3", 3)))
    assert labels(tmp_path) == ["r3 against r2", "r9 against r0"]
    assert reopened(tmp_path, address) == save_review(start)
    session.save(start)
    assert session.address == address


def test_reading_again_stays_in_a_review_and_a_saved_file_never_overwrites_one(tmp_path):
    space = pair()
    session = tab(tmp_path, space)
    address = session.address
    session.save(
        again := titled(reading.correct_reading(space, 0, ReadOptions(decimal=".")), "Hold")
    )
    assert session.address == address
    session.save(reading.open_saved(again, Source.from_bytes("old.evalstats", save_review(space))))
    assert reopened(tmp_path, address) == save_review(again)


def test_tabs_that_change_one_review_at_once_all_keep_their_change(tmp_path):
    address, tabs = tab(tmp_path, pair()).address, [tab(tmp_path) for _ in range(4)]
    changed = [titled(session.open(address), f"Tab {n}") for n, session in enumerate(tabs)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(StoreSession.save, tabs, changed))
    assert [reopened(tmp_path, session.address) for session in tabs] == [*map(save_review, changed)]
    assert sorted("another tab" in session.notice for session in tabs) == [False, True, True, True]


def test_an_idle_tab_follows_the_other(tmp_path):
    first, second = tab(tmp_path, pair()), tab(tmp_path)
    space = second.open(first.address)
    assert first.open_if_changed() is None
    second.save(titled(space, "Hold"))
    assert first.open_if_changed().choices.display.title == "Hold"


def test_another_browser_cannot_crowd_out_a_review_or_use_up_the_room(tmp_path):
    mine = tab(tmp_path, pair(0, 1), most_reviews=2)
    for fixed in (2, 3, 4):
        theirs = tab(tmp_path, starred(pair(0, fixed)), "theirs", most_reviews=2)
    assert "Forget some" in theirs.failure
    mine.save(pair(5, 6))
    assert (mine.failure, labels(tmp_path)) == ("", ["r1 against r0", "r6 against r5"])


def test_a_titled_review_never_makes_way(tmp_path):
    for space in (titled(pair(0, 1), "Launch"), pair(0, 2), pair(0, 3)):
        tab(tmp_path, space, most_reviews=2)
    assert labels(tmp_path) == ["r1 against r0", "r3 against r0"]


def test_a_decision_stays_with_its_review_when_another_eval_is_loaded(tmp_path):
    decided = decide(pair(), note="Confidential")
    session = tab(tmp_path, space := decided)
    address = session.address
    for side, frame in enumerate(tables({"law": flips(broken=9)})):
        session.save(space := load_runs(space, side, upload(frame, f"other{side}")))
    assert (space.sign_off, "Your decision was about other runs" in space.notice) == (None, True)
    assert tab(tmp_path).open(session.address).sign_off is None
    assert reopened(tmp_path, address) == save_review(decided)


def test_a_read_only_store_opens_its_reviews_and_says_that_it_cannot_keep_more(
    tmp_path, monkeypatch
):
    def open_to_read(path, flags, *arguments, **options):
        if flags & (os.O_WRONLY | os.O_RDWR):
            raise PermissionError(errno.EACCES, "Permission denied")
        return usual(path, flags, *arguments, **options)

    space, usual = titled(pair(), "Hold"), os.open
    address, session = tab(tmp_path, space).address, tab(tmp_path)
    monkeypatch.setattr(os, "open", open_to_read)  # File modes would not stop an administrator.
    session.recover()
    assert save_review(session.open(address)) == save_review(space)
    session.save(titled(space, "Ship"))
    assert "Permission denied" in session.failure


def test_the_oldest_plain_review_makes_way_and_the_users_own_never_do(tmp_path):
    spaces = [pair(0, 1), starred(pair(0, 2)), decide(pair(0, 3)), pair(0, 4), pair(0, 5)]
    first, *_ = [tab(tmp_path, space) for space in spaces]
    first.store.rename(first.address, "mine", "Launch")
    tab(tmp_path, pair(0, 6), most_reviews=5)
    assert labels(tmp_path) == ["Launch", *(f"r{n} against r0" for n in (2, 3, 5, 6))]
    assert "Forget some" in tab(tmp_path, pair(0, 7), most_reviews=3).failure
    assert len(labels(tmp_path)) == 5


def test_a_reading_that_costs_marks_leaves_them_in_the_earlier_review(tmp_path):
    space = starred(pair())
    session = tab(tmp_path, space)
    address = session.address
    session.save(
        replace(reading.correct_reading(space, 1, ReadOptions(decimal=".")), annotations={})
    )
    assert reopened(tmp_path, address) == save_review(space)


def test_the_size_is_bounded_and_a_full_store_still_takes_changes(tmp_path):
    first = tab(tmp_path, pair(0, 1))
    room = sum(path.stat().st_size for path in parts(tmp_path)) + 200
    second = tab(tmp_path, pair(2, 3), most_bytes=room)
    assert labels(tmp_path) == ["r3 against r2"]
    assert sum(path.stat().st_size for path in parts(tmp_path)) <= room
    second.store = replace(second.store, most_bytes=1)
    second.save(titled(second.stored.space, "Hold"))
    assert (first.failure, second.failure) == ("", "")


class Killed(BaseException):
    pass


def interrupted(monkeypatch, calls, error):
    """After so many changes to the disk, a kill stops all others, and a full disk all writing."""
    made = count()

    def failing(real):
        def call(*arguments, **options):
            if next(made) >= calls:
                raise error
            return real(*arguments, **options)

        return call

    monkeypatch.setattr(os, "fsync", failing(os.fsync))
    for name in ("replace", "unlink") if isinstance(error, Killed) else ():
        monkeypatch.setattr(Path, name, failing(getattr(Path, name)))


def test_a_kill_at_any_point_of_a_save_leaves_the_review_before_or_after_it(tmp_path):
    before = pair()
    after = titled(load_runs(before, None, run("r4", 4)), "Hold")
    survivors = []
    for calls in count():
        session = tab(folder := tmp_path / str(calls), before)
        try:
            with pytest.MonkeyPatch.context() as patch:
                interrupted(patch, calls, Killed())
                session.save(after)
            break
        except Killed:
            later = tab(folder)
            survivors.append(save_review(later.open(session.address)))
            assert "did not finish" in later.notice
            later.save(after)
            assert (later.address, later.failure) == (session.address, "")
    assert set(survivors) == {save_review(before), save_review(after)}


@pytest.mark.parametrize("calls", [0, 1, 7])
def test_a_killed_first_save_is_told_of_once_and_leaves_no_text_behind(tmp_path, calls):
    kept = tab(tmp_path, pair(0, 1))
    with pytest.MonkeyPatch.context() as patch:
        interrupted(patch, calls, Killed())
        with pytest.raises(Killed):
            tab(tmp_path, pair(2, 3))
    restarted, next_tab = tab(tmp_path), tab(tmp_path)
    for session in (restarted, next_tab):
        session.recover()
    assert ("was not kept" in restarted.notice, next_tab.notice) == (True, "")
    restarted.store.forget(kept.address, "mine")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] in ([], ["lock"])


@pytest.mark.parametrize("calls", range(3))
def test_a_full_disk_is_reported_and_the_next_save_catches_up(tmp_path, calls):
    before = pair()
    session, after = tab(tmp_path, before), titled(load_runs(before, None, run("r4", 4)), "Hold")
    address, written = session.address, parts(tmp_path)
    with pytest.MonkeyPatch.context() as patch:
        interrupted(patch, calls, OSError(errno.ENOSPC, "No space left on device"))
        session.save(after)
        assert "No space left on device" in session.failure
        assert (reopened(tmp_path, address), parts(tmp_path)) == (save_review(before), written)
    session.save(after)
    assert (session.failure, reopened(tmp_path, address)) == ("", save_review(after))


def test_a_damaged_copy_is_mended_from_the_other(tmp_path):
    space = titled(pair(), "Hold")
    address = tab(tmp_path, space).address
    for copy in Store(tmp_path).find(address).copies:
        copy.write_bytes(copy.read_bytes()[:-30])
        later = tab(tmp_path)
        assert save_review(later.open(address)) == save_review(space)
        assert "was damaged" in later.notice


def test_damaged_runs_are_mended_by_loading_the_files_again(tmp_path):
    expected = save_review(titled(pair(), "Hold"))
    address = tab(tmp_path, titled(pair(), "Hold")).address
    for path in parts(tmp_path):
        path.write_bytes(b"")
    with pytest.raises(InputError, match="load the same files again"):
        tab(tmp_path).open(address)
    tab(tmp_path, pair())
    assert reopened(tmp_path, address) == expected


def test_a_review_that_cannot_be_read_keeps_its_runs_until_it_is_forgotten(tmp_path):
    address, written = tab(tmp_path, pair()).address, set(parts(tmp_path))
    for copy in Store(tmp_path).find(address).copies:
        copy.write_bytes(b"")
    tab(tmp_path, pair(1, 2))
    assert labels(tmp_path) == ["A damaged review", "r2 against r1"]
    assert written < set(parts(tmp_path))
    Store(tmp_path).forget(address, "mine")
    assert not written < set(parts(tmp_path))
