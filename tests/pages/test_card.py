"""The card that shows what was read, in the app and on the command line."""

import shlex

import pytest

from evalstats.readers.io.source import Source
from evalstats.workspace.criteria import save_criteria
from evalstats.workspace.reading import with_files
from evalstats.workspace.runs import swap_runs
from evalstats.workspace.saved import open_review, save_review
from evalstats.workspace.workspace import Workspace
from tests.pages.test_pages import drop, go, opened, own_main_module, widget, words
from tests.readers.test_roles import IDS, WIDE, improved, share, sheet

__all__ = ["own_main_module"]

CARD = "Looks right"
HANDOVERS = improved(handover=[share(count, "ja", "nein", step=11) for count in (12, 42)])
TONES = [share(count, "warm", "curt", step=11)[:-10] + ["plain"] * 10 for count in (90, 30)]


def loaded(*tables, space=None, sides=(0, 1)):
    space = space or Workspace()
    for number, (side, table) in enumerate(zip(sides, tables, strict=False)):
        space = with_files(space, side, [Source.from_bytes(f"run{number}.csv", sheet(table))])
    return space


def has_card(test):
    assert not test.exception
    return CARD in [button.label for button in test.button]


def rows_of(space):
    rows = space.review.decision.rows
    return {row.metric: (row.baseline.mean, row.candidate.mean, row.verdict) for row in rows}


def better(test, column, choice):
    return widget(test.button_group, f"Better in {column}").set_value(choice).run()


def use(test, column, choice):
    return widget(test.selectbox, f"Use {column} as").set_value(choice).run()


def give_numbers(test, **numbers):
    for word, number in numbers.items():
        widget(test.number_input, f"The number for “{word}”").set_value(number)
    return widget(test.button, "Use these numbers").click().run()


def test_a_clean_file_shows_no_card():
    assert not has_card(opened(loaded(*improved())))


def test_an_open_column_cannot_be_waved_through_and_its_answer_is_kept(command, tmp_path):
    test = opened(loaded(*HANDOVERS))
    assert all(text in words(test) for text in ("ja, nein", "10.0% ja", "35.0% ja", "75.0%"))
    assert widget(test.button, CARD).disabled
    assert widget(test.button_group, "Better in passed").value is True
    assert has_card(better(test, "handover", False))
    assert not has_card(widget(test.button, CARD).click().run())

    space = test.session_state.workspace
    other_items = [table | {"id": [f"u{item}" for item in IDS]} for table in HANDOVERS]
    saved = open_review(Source.from_bytes("saved", save_review(space)))
    for kept in (space, saved, loaded(*other_items, space=saved)):
        assert rows_of(kept)["handover"] == (0.1, 0.35, "worse")
        assert not kept.review.comparison.assumptions

    for name, content in zip("abc", [*map(sheet, other_items), save_criteria(space)], strict=True):
        (tmp_path / name).write_bytes(content)
    gate = command("compare", tmp_path / "a", tmp_path / "b", "--criteria", tmp_path / "c")
    assert gate.status == 1


def test_neither_leaves_a_column_out():
    test = better(opened(loaded(*HANDOVERS)), "handover", "neither")
    assert test.session_state.workspace.review.decision.verdict == "better"
    assert widget(test.selectbox, "Use handover as").value == "ignored"


def test_a_guess_that_changes_nothing_is_settled_by_one_click():
    test = opened(loaded(*improved(gizmo=[share(60, 4, 2, step=step) for step in (11, 13)])))
    assert not has_card(widget(test.button, CARD).click().run())
    assert test.session_state.workspace.choices.settings.higher_is_better == ("gizmo",)


def test_a_settled_direction_can_be_turned():
    distances = [share(count, 0.9, 0.2, step=11) for count in (30, 90)]
    test = opened(loaded(*improved(edit_distance=distances)), "data")
    assert rows_of(test.session_state.workspace)["edit_distance"][2] == "worse"
    better(test, "edit\\_distance", True)
    assert rows_of(test.session_state.workspace)["edit_distance"][2] == "better"


def test_one_score_can_lead_while_the_others_must_not_slip():
    test = opened(loaded(*improved(f1=[share(n, 0.9, 0.2, step=11) for n in (60, 61)])), "data")
    for column, choice, main in [("f1", "guard", "passed"), ("passed", "guard", "f1")]:
        use(test, column, choice)
        assert test.session_state.workspace.choices.settings.primary == (main,)
        assert widget(test.selectbox, f"Use {main} as").value == "main"
    assert "is the only score" in words(use(opened(loaded(*improved()), "data"), "passed", "guard"))


def test_words_keep_their_numbers_when_a_new_one_appears():
    tables = improved(Tone=TONES)
    test = give_numbers(
        use(opened(loaded(*tables), "data"), "Tone", "score"), warm=2, plain=1, curt=0
    )
    before = rows_of(test.session_state.workspace)["Tone"]
    assert before[0] == pytest.approx(TONES[0].count("warm") / 60 + 1 / 12)

    newer = tables[1] | {"Tone": ["lovely"] * 12 + TONES[1][12:]}
    drop(test, "newer.csv", sheet(newer))
    assert "has no number for &#39;lovely&#39;" in words(test)
    space = give_numbers(test, lovely=3).session_state.workspace
    numbers = [{"lovely": 3, "warm": 2, "plain": 1, "curt": 0}[word] for word in newer["Tone"]]
    assert rows_of(space)["Tone"][:2] == pytest.approx((before[0], sum(numbers) / 120))
    assert {row.scale.bounds for row in space.review.decision.rows} == {(0, 1), (0, 3)}


def test_a_choice_keeps_swapped_runs_swapped():
    test = opened(swap_runs(loaded(WIDE)))
    space = better(test, "handover", False).session_state.workspace
    assert space.review.run_names == ("GPT-5 mini", "GPT-5")
    assert rows_of(space)["handover"] == (0.35, 0.1, "better")


def test_an_answer_on_the_ranking_holds_for_every_run():
    third = HANDOVERS[0] | {"passed": share(30)}
    test = opened(loaded(*HANDOVERS, third, sides=(0, None, None)), "ranking")
    space = better(test, "handover", False).session_state.workspace
    assert all("handover" in run.metrics for run in space.runs)
    assert not has_card(go(widget(test.button, CARD).click().run(), "ranking"))


def test_the_command_prints_the_table_and_a_command_that_settles_it(command, tmp_path):
    (path := tmp_path / "our sheet.csv").write_bytes(sheet(WIDE))
    asked = command("compare", path, "--runs", "GPT-5", "GPT-5 mini", "--gate")
    lines = [" ".join(line.split()) for line in asked.out.splitlines()]
    assert "handover ja, nein 10.0% ja 35.0% ja Group ?" in lines
    assert "Resolved Yes, No 65.0% Yes 60.0% Yes Score Yes" in lines
    (typed,) = (line for line in asked.out.splitlines() if line.startswith("evalstats compare"))
    answered = command(*shlex.split(typed)[1:])
    assert (answered.status, "What was read" in answered.out) == (1, False)


def test_a_word_without_a_number_is_shown_and_can_be_given_one():
    checks = [share(count, "Pass", "Fail", step=11)[:-20] + ["Review"] * 20 for count in (50, 60)]
    test = opened(loaded(*improved(check=checks)), "data")
    assert "Pass, Fail, Review" in words(test)
    space = give_numbers(use(test, "check", "score"), Review=0.5).session_state.workspace
    assert rows_of(space)["check"][0] == pytest.approx((checks[0].count("Pass") + 10) / 120)


def test_the_means_leave_out_what_was_said_to_be_no_score():
    ratings = [share(60, 5, 3, step=11), [-1] * 30 + [5, 4] * 45]
    test = opened(loaded(*improved(helpfulness=ratings)), "data")
    assert "-1 to 5" in words(test)
    text = words(widget(test.button, "Not scores").click().run())
    assert all(cell in text for cell in ("3 to 5", "4.00", "4.50"))
