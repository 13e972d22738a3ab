"""The controls of the Ranking and History pages."""

from evalstats.readers.io.source import Source
from evalstats.workspace.runs import rename_run
from evalstats.workspace.saved import open_review, save_review
from evalstats.workspace.studies import ranking
from tests.pages.test_pages import go, opened, own_main_module, widget, words
from tests.workspace.test_studies import dropped, files

__all__ = ["own_main_module"]

DAYS = {1: (7, 8, 9, 10), 2: (1, 2, 3, 4)}


def test_three_runs_open_as_a_ranking_with_a_baseline_to_choose():
    z, y, x = files("zyx", (0.9, 0.7, 0.4))
    test = opened(dropped([x], dropped([y], dropped([z]))))
    assert "z is best" in words(test)
    go(test, "ranking").selectbox(key="ranking baseline").set_value("z").run()
    assert "Confirmed worse than z somewhere: y and x" in words(test)


def test_a_history_without_dates_asks_for_its_order():
    space = None
    for source in files("zyxwvu", [0.9] * 3 + [0.4] * 3):
        space = dropped([source], space)
    test = opened(space, "history")
    assert "fell" in words(test)
    assert "rose" in words(widget(test.button, "Order by name").click().run())
    assert "Order by name" not in [button.label for button in test.button]


def test_an_answer_on_how_dates_are_written_is_followed_and_can_be_taken_back():
    # Day first, the high scores are of January and the low ones of February.
    dates = [f"{day:02}-{month:02}-2026" for month, days in DAYS.items() for day in days]
    space = dropped(files([f"results {date}" for date in dates], [0.9] * 4 + [0.4] * 4, model="a"))
    for answer, verb in (("Day first", "fell"), ("Month first", "rose")):
        test = opened(space)
        assert verb in words(widget(test.button, answer).click().run())
        assert answer not in [button.label for button in test.button]

    unfit = dropped(files([f"results 12-{day}-2026" for day in (25, 26, 27)], [0.9] * 3, model="a"))
    test = opened(unfit.with_choices(order="(day first)"))
    assert "cannot be followed" in words(test)
    assert "cannot be followed" not in words(widget(test.button, "Use the usual").click().run())


def test_some_of_many_runs_can_be_picked_to_rank_and_the_pick_is_saved():
    test = opened(dropped(files("zyxwv", (0.9, 0.7, 0.5, 0.3, 0.1))), "ranking", panel="filter")
    assert "5 runs" in words(test.multiselect(key="ranked").set_value(["x"]).run())
    assert "x is best" in words(test.multiselect(key="ranked").set_value(["x", "v"]).run())
    space = test.session_state.workspace
    space = rename_run(space, next(run for run in space.runs if run.name == "x"), "Ours")
    saved = open_review(Source.from_bytes("saved", save_review(space)))
    assert [run.name for run in ranking(saved).runs] == ["Ours", "v"]
