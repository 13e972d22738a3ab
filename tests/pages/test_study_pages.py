"""The controls of the Ranking and History pages."""

from tests.pages.test_pages import go, opened, own_main_module, widget, words
from tests.workspace.test_studies import dropped, files

__all__ = ["own_main_module"]


def test_three_runs_open_as_a_ranking_and_a_history_asks_for_their_order():
    z, y, x = files("zyx", (0.9, 0.7, 0.4))
    test = opened(dropped([x], dropped([y], dropped([z]))))
    assert "z is best" in words(test)
    go(test, "ranking").selectbox(key="ranking baseline").set_value("z").run()
    assert "Confirmed worse than z somewhere: y and x" in words(test)
    assert "fell" in words(go(test, "history"))
    assert "rose" in words(widget(test.button, "Order by name").click().run())
    assert "Order by name" not in [button.label for button in test.button]
