"""The Judges page asks what a verdict hangs on, and waits for the answer."""

import numpy as np
import pytest

from evalstats.workspace.checks import with_other_ratings
from evalstats.workspace.workspace import Workspace
from tests.agreement.test_assumptions import read, table
from tests.calibration.judges import likert
from tests.pages.test_pages import opened, own_main_module, widget, words

__all__ = ["own_main_module"]


def test_the_page_waits_until_all_the_people_are_picked():
    ratings = read(table(likert(np.random.default_rng(7), 40, 3), ["Ines", "Tom", "o3-mini"]))
    test = opened(with_other_ratings(Workspace(), ratings), "judges")
    assert "--people" not in words(test)
    assert "No answer yet: say which raters are people" in words(test)
    widget(test.button_group, "**Which raters are people?").set_value(["Ines", "Tom"])
    assert "No answer yet" not in words(widget(test.button, "These are the people").click().run())
    agreement = test.session_state.workspace.agreement
    assert agreement.people == ("Ines", "Tom")
    assert [judge.name for judge in agreement.judges] == ["o3-mini"]


@pytest.mark.parametrize("third", ["judge", "Claude", "human", "v2"])
def test_first_names_beside_any_other_are_asked_about(third):
    ratings = read(table(likert(np.random.default_rng(7), 40, 3), ["Ines", "Tom", third]))
    (question,) = with_other_ratings(Workspace(), ratings).agreement.questions
    assert (question.code, question.subject[:9]) == ("people", "Ines, Tom")
