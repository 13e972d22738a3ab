"""Skimming, marking and deciding, without a browser."""

from evalstats.ui.opening import sample
from tests.pages.test_pages import opened, own_main_module, widget, words

__all__ = ["own_main_module"]


def count(test):
    return next(text.value for text in test.main.text if " of " in text.value)


def test_a_pattern_and_a_column_are_filters():
    review = sample().review
    row = next(row for row in review.comparison.rows if row.verdict == "worse")
    pattern = review.explainer.of_row(row).patterns[0]
    test = opened(sample(), "examples")
    assert count(test) == f"1 of {row.worsened}"
    assert count(test.checkbox(key="examples pattern 0").check().run()) == (
        f"1 of {len(pattern.items)}"
    )

    test.checkbox(key="examples pattern 0").uncheck().run()
    before, after = (run.observations.set_index("item") for run in review.comparison.runs)
    broken = before[(before["task"] == row.task) & (before["metric"] == row.metric)]
    broken = broken[
        broken["score"] > after.loc[after["metric"] == row.metric, "score"][broken.index]
    ]
    test.multiselect(key="examples values").set_value(["Difficulty: hard"]).run()
    assert count(test) == f"1 of {(broken['difficulty'] == 'hard').sum()}"


def test_the_address_names_the_item_on_show_and_leads_to_any():
    test = opened(sample(), "examples")
    widget(test.button, "Next").click().run()
    assert f"item {dict(test.query_params)['item']}<" in words(test)
    test.text_input(key="examples search").set_value("refund").run()
    test.query_params = {"item": "order-002"}
    assert "item order-002" in words(test.run())
    test.query_params = {"item": "no such item"}
    assert "which is not in this review" in words(test.run())
