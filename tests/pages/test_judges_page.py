"""The Judges page asks what a verdict hangs on, and one click answers."""

import numpy as np

from evalstats.workspace.checks import with_other_ratings
from evalstats.workspace.workspace import Workspace
from tests.agreement.test_assumptions import read, table
from tests.calibration.judges import likert
from tests.pages.test_pages import opened, own_main_module, widget, words

__all__ = ["own_main_module"]


def test_one_click_says_who_is_a_person():
    ratings = read(table(likert(np.random.default_rng(7), 40, 3), ["Ines", "Tom", "o3-mini"]))
    test = opened(with_other_ratings(Workspace(), ratings), "judges")
    assert "--people" not in words(test)
    widget(test.button, "Ines and Tom").click().run()
    assert test.session_state.workspace.agreement.people == ("Ines", "Tom")
    assert "Ines and Tom" not in [button.label for button in test.button]
