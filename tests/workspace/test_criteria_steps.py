"""Release criteria in the app: editing them, and criteria files beside runs."""

from dataclasses import replace

import pytest

from evalstats import InputError
from evalstats.model.criteria import Criterion
from evalstats.readers.io.source import Source
from evalstats.review.gate import gate
from evalstats.ui.opening import first_workspace
from evalstats.workspace import criteria
from evalstats.workspace.runs import swap_runs
from evalstats.workspace.workspace import Workspace
from tests.analysis.support import tasks
from tests.report.files import markdown_text
from tests.workspace.support import save_and_open, source

FILE = """
[read]
columns = { score = "ok" }
[compare]
confidence = 0.9
[[criteria]]
task = "refunds"
at_least = 0.8
"""


def run(name, passed, *, task="refunds", column="ok"):
    frame = tasks(**{task: [1] * passed + [0] * (200 - passed)}).rename(columns={"score": column})
    return source(frame.assign(accuracy=[0, 1] * 100), name)


def toml(text=FILE):
    return Source.from_bytes("bar.toml", text.encode())


def drop(space, *drops):
    for side, sources in drops:
        space = criteria.with_files(space.without_notices(), side, sources)
    return space


def outcomes(space):
    return [line.outcome for line in space.review.checklist]


BASELINE, CANDIDATE, CRITERIA = (0, [run("old", 190)]), (1, [run("new", 186)]), (0, [toml()])


@pytest.fixture(scope="module")
def checked():
    return drop(Workspace(), BASELINE, CANDIDATE, CRITERIA)


@pytest.mark.parametrize(
    "drops",
    [
        [CRITERIA, BASELINE, CANDIDATE],
        [BASELINE, CRITERIA, CANDIDATE],
        [BASELINE, CANDIDATE, CRITERIA],
        [(0, [*BASELINE[1], toml()]), CANDIDATE],
        [BASELINE, (1, [toml(), *CANDIDATE[1]])],
    ],
)
def test_a_file_applies_whenever_it_is_dropped_and_to_the_next_candidate(drops):
    space = drop(first_workspace(), *drops)
    assert (space.review.checklist[0].value, space.review.settings.confidence) == (0.93, 0.9)
    assert (outcomes(space), space.reset, space.waiting_criteria) == (["met"], "", None)
    assert "from bar.toml (checksum" in markdown_text(space.review)
    assert outcomes(drop(space, (1, [run("next", 150)]))) == ["missed"]


def test_the_samples_criteria_go_with_it_unmentioned():
    assert gate(first_workspace().review).headline == "Not ready: Refund policy misses the bar"
    space = drop(first_workspace(), BASELINE)
    assert (space.choices.policy.criteria, space.reset) == ((), "")


@pytest.mark.parametrize(
    "text",
    [
        "[[criteria",
        "[[criteria]]\nat_leest = 0.9",
        "[[criteria]]\nat_least = 85",
        "[read]\ncolumns = { score = 'gone' }",
        "[compare]\nprimary = 'gone'",
    ],
)
def test_a_bad_file_is_refused_by_name(checked, text):
    with pytest.raises(InputError, match=r"bar\.toml"):
        drop(checked, (0, [toml(text)]))


def test_criteria_that_do_not_fit_a_new_run_can_be_removed(checked):
    limited = replace(checked.choices.policy, limits={"cost": 0.1})
    space = replace(checked, choices=replace(checked.choices, policy=limited))
    space = drop(space, (1, [run("next", 150)]))
    assert "cost" in str(space.review.fault)
    (removal,) = criteria.other_rules(space.choices.policy).values()
    freed = criteria.edit_policy(space, **removal)
    assert (outcomes(freed), freed.review.settings.confidence) == (["missed"], 0.9)


def test_moving_the_bar_shows_until_it_is_put_back_or_a_new_candidate_comes(checked):
    (agreed,) = checked.choices.policy.criteria
    moved = criteria.with_criterion(checked, 0, replace(agreed, at_least=0.7))
    for space in (moved, save_and_open(moved), swap_runs(moved)):
        text = markdown_text(space.review)
        assert "| refunds * | at least 70% |" in text
        assert "since these results were shown: refunds at least 80%." in text
        assert "bar.toml, since edited" in text
        assert checked.choices.policy.sha256[:12] not in text
    assert "refunds at least 80%" in markdown_text(criteria.without_criteria(checked).review)
    renamed = criteria.with_criterion(checked, 0, replace(agreed, name="Refunds are right"))
    restored = criteria.with_criterion(moved, 0, agreed)
    for space in (renamed, restored, drop(moved, (1, [run("next", 150)]))):
        assert "results were shown" not in markdown_text(space.review)


def test_downloading_and_dropping_back_does_not_hide_an_edit(checked):
    moved = criteria.with_criterion(checked, 0, Criterion(task="refunds", at_least=0.7))
    back = drop(moved, (0, [toml(criteria.save_criteria(moved).decode())]))
    assert back.choices.policy.criteria == moved.choices.policy.criteria


def test_a_draft_is_met_by_the_baseline_itself():
    space = criteria.draft_from_baseline(criteria.without_criteria(first_workspace()))
    lines = replace(space, chosen=(space.chosen[0],) * 2).review.checklist
    assert {line.outcome for line in lines} == {"met"}
    rules = {line.subject: line.rule for line in lines}
    assert rules["Refund policy"] == "at least 82%"
    assert {"Overall score", "cost", "latency (95th percentile)"} <= rules.keys()
