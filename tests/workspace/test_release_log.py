"""A decision keeps its criteria, and the log adds up what release after release gave away."""

import csv
import datetime
import io
import json
import zipfile
from dataclasses import replace

import pandas as pd
import pytest

from evalstats import InputError
from evalstats.model.criteria import Criterion, Policy
from evalstats.readers.io.source import Source
from evalstats.report.exhibits.release_log import log_csv
from evalstats.report.text.annotations import decision_view
from evalstats.ui.opening import sample
from evalstats.workspace.reading import with_files
from evalstats.workspace.release_log import next_review
from evalstats.workspace.runs import add_runs, choose_pair, load_runs
from evalstats.workspace.saved import MANIFEST, open_review, save_review, zip_members
from evalstats.workspace.session import StoreSession
from evalstats.workspace.store import Store
from evalstats.workspace.workspace import Workspace
from tests.workspace.support import decide, save_and_open, source, upload

FLOOR = Criterion(task="Refunds", at_least=0.85)
REFUNDS = (("Refunds", "score"),)


def table(passing, topic="Question"):
    """Two tasks of 100 items. So many pass in refunds, and 70 in law."""
    return pd.DataFrame(
        {"task": task, "item": f"q{n}", "input": f"{topic} {task} {n}", "score": int(n < passes)}
        for task, passes in (("Refunds", passing), ("law", 70))
        for n in range(100)
    )


def run(passing, topic="Question"):
    return upload(table(passing, topic), f"v{passing}")


def pair(before, after, *criteria, topic="Question"):
    space = load_runs(load_runs(Workspace(), 0, run(before, topic)), 1, run(after, topic))
    return space.with_choices(policy=Policy(criteria=criteria))


def ship(space, **typed):
    return decide(space, ships=True, **{"accepted": REFUNDS, **typed})


def log(folder, *spaces, browser="mine", **limits):
    """The downloaded log, oldest first, once each of these is kept as a review of its own."""
    store = Store(folder, **limits)
    for space in spaces:
        StoreSession(store, browser).save(space)
    text = log_csv(store.log(browser)).decode("utf-8-sig")
    return [*csv.DictReader(io.StringIO(text))][::-1]


def test_shipping_past_a_missed_criterion_is_recorded_as_accepting_a_loss():
    review = save_and_open(decide(pair(90, 80, FLOOR), ships=True)).review
    view = decision_view(review)
    assert review.sign_off.course == "ship_accepting"
    assert view.heading == "Decision: Ship, accepting that Refunds misses the bar"
    assert (view.byline.endswith("criteria: 1 missed"), view.warning) == (True, "")
    assert review.sign_off.headline == "Not ready: Refunds misses the bar"
    assert decision_view(decide(pair(80, 80, FLOOR)).review).heading == "Decision: Hold"


@pytest.mark.parametrize(
    ("criteria", "quoted"),
    [
        ([replace(FLOOR, at_least=0.6)], "Now: “Refunds, at least 60%: met (80.0%)”."),
        ([], "Then: “Refunds, at least 85%: missed (80.0%)”."),
    ],
)
def test_a_decision_says_when_the_bar_has_moved(criteria, quoted):
    moved = decide(pair(80, 80, FLOOR)).with_choices(policy=Policy(criteria=tuple(criteria)))
    view = decision_view(save_and_open(moved).review)
    assert view.heading == "Decision made on other criteria: Hold"
    assert quoted in view.warning


def test_naming_the_criteria_does_not_move_the_bar():
    named = Policy(criteria=(replace(FLOOR, name="Refunds", edited=True),), name="Ours", file="a")
    assert (
        decision_view(decide(pair(80, 80, FLOOR)).with_choices(policy=named).review).warning == ""
    )


def test_a_saved_review_holds_the_checklists_answer_and_tells_of_another():
    with zipfile.ZipFile(io.BytesIO(save_review(pair(80, 80, FLOOR)))) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members[MANIFEST])
    assert manifest["answer"]["headline"] == "Not ready: Refunds misses the bar"
    manifest["answer"]["checklist"][0]["outcome"] = "met"
    data = zip_members(members | {MANIFEST: json.dumps(manifest).encode()})
    assert "differs on Refunds" in open_review(Source.from_bytes("a.evalstats", data)).notice


def test_the_log_has_each_reviews_date_runs_checklist_decision_and_losses(tmp_path):
    decided = ship(pair(90, 80, FLOOR), date=datetime.date(2020, 3, 4), note="=1+1")
    first, second = log(tmp_path, pair(90, 99), decided)
    assert first == {
        "Date": "2020-03-04",
        "Review": "v80 against v90",
        "Baseline": "v90",
        "Candidate": "v80",
        "Answer": "Not ready: Refunds misses the bar",
        "Checklist": "1 missed",
        "Criteria": "Refunds, at least 85%: missed (80.0%)",
        "Decision": "Ship, with losses",
        "Accepted losses": "Refunds (10.0 points)",
        "Decided by": "A reviewer",
        "Note": "'=1+1",
        "Changed since": "",
    }
    assert (second["Candidate"], second["Decision"]) == ("v99", "")
    assert Store(tmp_path).log("another's") == []


TOLERANCE = Criterion(task="Refunds", loses_at_most=0.2)


@pytest.mark.parametrize(
    ("earlier", "total"),
    [
        (lambda: [ship(pair(90, 87))], "; 7.0 points over 2 releases"),
        (lambda: [ship(pair(95, 90)), ship(pair(90, 87))], "; 12.0 points over 3 releases"),
        (lambda: [ship(pair(92, 89))], "; 7.0 points over 2 releases"),
        (lambda: [ship(pair(97, 87, TOLERANCE), accepted=())], "; 14.0 points over 2 releases"),
        (
            lambda: [ship(pair(90, 87)), ship(pair(90, 87), note="Again")],
            "; 7.0 points over 2 releases",
        ),
        (lambda: [ship(pair(90, 87)), decide(pair(90, 87))], ""),
        (lambda: [decide(pair(90, 87))], ""),
        (lambda: [ship(pair(87, 85))], ""),
        (lambda: [ship(pair(90, 83))], ""),
        (lambda: [ship(pair(90, 87, topic="Another eval"))], ""),
    ],
)
def test_losses_on_one_row_of_one_eval_add_up_and_none_counts_twice(tmp_path, earlier, total):
    newest = log(tmp_path, *earlier(), ship(pair(87, 83)))[-1]
    assert newest["Accepted losses"] == f"Refunds (4.0 points{total})"


def test_a_loss_that_an_earlier_release_recorded_without_its_size_counts_too(tmp_path):
    old = ship(pair(90, 87))
    old = replace(old, sign_off=replace(old.sign_off, losses=()))
    assert "7.0 points over 2" in log(tmp_path, old, ship(pair(87, 83)))[-1]["Accepted losses"]


def test_a_decision_that_is_carried_to_other_runs_stays_with_its_own(tmp_path):
    session = StoreSession(Store(tmp_path), "mine")
    session.save(first := ship(add_runs(pair(90, 87), run(83))))
    session.save(carried := choose_pair(first, *first.runs[1:]))
    assert [row["Decision"] for row in log(tmp_path)] == ["Ship, with losses", ""]
    session.save(ship(carried))
    losses = [row["Accepted losses"] for row in log(tmp_path)]
    assert losses == ["Refunds (3.0 points)", "Refunds (4.0 points; 7.0 points over 2 releases)"]


def test_a_filter_changes_nothing_in_the_log(tmp_path):
    session = StoreSession(Store(tmp_path), "mine")
    session.save(decided := ship(pair(90, 80, FLOOR)))
    before = log(tmp_path)
    session.save(filtered := decided.with_settings(where={"task": ["law"]}))
    assert log(tmp_path) == log(tmp_path / "another", filtered) == before


def test_a_decided_review_never_makes_way(tmp_path):
    kept = log(tmp_path, ship(pair(90, 87)), pair(87, 86), pair(87, 85), most_reviews=2)
    assert [row["Candidate"] for row in kept] == ["v87", "v85"]


def test_the_next_review_has_the_candidate_as_its_baseline_and_the_same_criteria_and_reading():
    def odd(passing):
        return table(passing).rename(columns={"task": "desk"})

    space = Workspace()
    for side, passing in enumerate((90, 87)):
        space = load_runs(
            space, side, upload(odd(passing), f"v{passing}", columns={"task": "desk"})
        )
    space = space.with_choices(policy=Policy(criteria=(replace(FLOOR, edited=True),)))
    started = save_and_open(next_review(save_and_open(ship(space))))
    assert ([run.name for run in started.runs], started.sign_off) == (["v87"], None)
    review = with_files(started, 1, [source(odd(83), "v83")]).review
    assert (review.run_names, review.policy.criteria) == (("v87", "v83"), (FLOOR,))
    assert [(line.outcome, line.value) for line in review.checklist] == [("missed", 0.83)]
    with pytest.raises(InputError, match="sample is never compared"):
        next_review(sample())
