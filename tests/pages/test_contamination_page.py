"""Reworded matches in the app: what counts, and what keeps the user's word on them."""

import pytest

from evalstats.contamination import CorpusFile
from evalstats.contamination.results import DEFAULT_MODEL
from evalstats.contamination.reworded import search
from evalstats.errors import InputError
from evalstats.readers.io.source import Source
from evalstats.report.text import health, narrative
from evalstats.review.gate import gate
from evalstats.ui.opening import sample
from evalstats.workspace import checks
from evalstats.workspace.runs import swap_runs
from evalstats.workspace.saved import open_review, save_review
from tests.contamination import support
from tests.pages.test_pages import opened, own_main_module, widget, words, workspace_of
from tests.synthetic import flips, tables

pytestmark = pytest.mark.usefixtures("bag_of_words", own_main_module.__name__)

ASKED = [support.words(f"q{number}x", 12) for number in range(30)]
TRAIN = CorpusFile("/data/train.txt", "\n".join(map(support.shuffled, ASKED[:3])).encode())
MORE = CorpusFile("more.txt", support.shuffled(ASKED[3]).encode())


@pytest.fixture
def scanned():
    frames = [frame.assign(input=ASKED) for frame in tables({"a": flips(fixed=10, passing=20)})]
    return checks.with_training(workspace_of(frames), [TRAIN]).run_scan()


@pytest.fixture
def judged(scanned):
    """With one match confirmed, one dismissed and one undecided."""
    space = checks.find_rewordings(scanned, lambda _: None)
    first, second, _ = space.scan.rewordings
    return checks.confirm_rewordings(
        checks.confirm_rewordings(space, [first], True), [second], False
    )


def said(space):
    return [item.confirmed for item in space.scan.rewordings]


def test_only_a_confirmed_match_is_left_out(scanned, judged):
    review = judged.review
    assert (review.leaks.remaining.rows[0].items, review.scan.status) == (29, "low")
    assert gate(review).status == gate(scanned.review).status
    assert "Without the 1 reworded item, the verdict stays “better”." in narrative.findings(review)
    assert health.contamination_line(review) == (
        "Includes 1 reworded item, found in the training text."
        " Includes 1 item that the training text may hold in other words."
    )


def test_the_users_word_is_saved_and_outlasts_a_new_scan(judged):
    reopened = open_review(Source.from_bytes("saved", save_review(judged)))
    assert {item.reworded.file for item in reopened.scan.rewordings} == {"train.txt"}
    for space in (reopened, swap_runs(judged).run_scan(), judged.with_screening(n=4).run_scan()):
        assert said(space) == [True, False, None]
        assert (space.scan.reworded_model, space.scan.reworded_revision) == (
            DEFAULT_MODEL,
            "synthetic",
        )


def test_more_training_text_needs_another_search_and_less_drops_the_matches(judged):
    more = checks.with_training(judged, [MORE]).run_scan()
    assert (said(more), more.scan.reworded_model) == ([True, False, None], None)
    assert said(checks.find_rewordings(more, lambda _: None)) == [True, False, None, None]
    less = checks.without_training(more, [TRAIN]).run_scan()
    assert said(less) == []
    assert "reworded matches were dropped" in less.notice


def test_the_page_finds_dismisses_and_confirms(scanned):
    test = opened(scanned, "contamination", tab="Reworded copies")
    assert any("downloads a 23 MB model" in caption.value for caption in test.caption)
    widget(test.button, "Look for reworded").click().run()
    assert "3 items have a reworded match: 3 undecided." in words(test)
    assert not [toggle for toggle in test.toggle if toggle.label.startswith("Decide without")]
    test.button_group(key="rewording").set_value(False).run()
    widget(test.button, "Confirm all 2").click().run()
    assert said(test.session_state.workspace) == [True, True, False]
    widget(test.toggle, "Decide without the 2 flagged").set_value(True).run()
    assert test.session_state.workspace.review.decision.rows[0].items == 28


def test_a_failed_search_is_explained_and_keeps_the_scan(scanned, monkeypatch):
    def fail(*_):
        raise InputError("The model could not be downloaded.")

    monkeypatch.setattr(search, "with_rewordings", fail)
    test = opened(scanned, "contamination", tab="Reworded copies")
    widget(test.button, "Look for reworded").click().run()
    assert "could not be downloaded" in words(test)
    assert test.session_state.workspace.scan is scanned.scan


def test_items_that_are_left_out_are_not_to_be_left_out_again():
    assert "Decide without the copied" in words(opened(sample(), "contamination"))
    text = words(opened(sample().with_choices(exclude_flagged=True), "contamination"))
    assert "Replace the copied questions before the next run." in text
    assert "Decide without the copied" not in text
