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
    test.multiselect(key="filter").set_value(["Difficulty: hard"]).run()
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


def test_marks_are_made_filtered_by_and_decided_on():
    test = opened(sample(), "examples")
    widget(test.button, "Next").click().run()
    test.button(key="star").click().run()
    widget(test.multiselect, "Tags").set_value(["grader"]).run()
    widget(test.text_input, "Comment").set_value("It is right.").run()
    widget(test.button_group, "Candidate (given: Fail)").set_value(1.0).run()
    (marks,) = test.session_state.workspace.review.marks.values()
    assert (marks.starred, marks.tags, marks.comments) == (True, ["grader"], ["It is right."])
    assert "Only the candidate’s failures were re-read" in words(test)
    assert count(test) == "2 of 29"

    assert count(test.toggle(key="use corrected").set_value(True).run()) == "2 of 28"
    test.button_group(key="examples outcome").set_value("all").run()
    test.multiselect(key="filter").set_value(["Tag: grader"]).run()
    assert count(test) == "1 of 1"
    assert "corrected from Fail to Pass" in words(test)


def test_a_decision_is_recorded_and_withdrawn():
    test = opened(sample(), panel="decision")
    widget(test.radio, "Decision").set_value(False)
    assert "has no name" in words(test.button(key="record").click().run())
    widget(test.text_input, "Your name").set_value("A reviewer")
    assert "Decision: Hold" in words(test.button(key="record").click().run())
    assert "other evidence" in words(test.selectbox(key="confidence").set_value(0.9).run())
    widget(test.button, "Change the decision").click().run()
    assert "Decision" not in words(widget(test.button, "Withdraw").click().run())
