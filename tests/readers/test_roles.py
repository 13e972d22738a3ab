"""The roles that several runs show together, and the table in which their owner corrects them."""

import csv
import io

import pytest

import evalstats
from evalstats import InputError, ReadOptions, Settings
from evalstats.analysis.column_table import ColumnTable
from evalstats.readers.io.source import Source
from evalstats.readers.read import read_sources
from evalstats.readers.tables.wide import possible_runs

ITEMS = range(120)
IDS = [f"t{item}" for item in ITEMS]


def share(count, marked=1, other=0, *, step=7):
    """A column with `count` marked cells, which the `step` scatters."""
    return [marked if item * step % len(ITEMS) < count else other for item in ITEMS]


def sheet(columns):
    stream = io.StringIO()
    csv.writer(stream).writerows([columns, *zip(*columns.values(), strict=True)])
    return stream.getvalue().encode()


def runs_of(*tables, options=None):
    sources = (Source.from_bytes(f"run{n}.csv", sheet(table)) for n, table in enumerate(tables))
    return [run for source in sources for run in read_sources([source], options)]


def improved(**columns):
    """Two tables in which the score rose. Each other column is given for both."""
    return [
        {"id": IDS, "passed": share(passes)}
        | {name: cells[side] for name, cells in columns.items()}
        for side, passes in enumerate((60, 90))
    ]


def gate_of(command, tmp_path, tables, *flags):
    paths = [tmp_path / f"run{number}.csv" for number in range(len(tables))]
    for path, table in zip(paths, tables, strict=True):
        path.write_bytes(sheet(table))
    return command("compare", *paths, "--gate", "--json", *flags)


def means_of(comparison):
    return {row.metric: (row.baseline.mean, row.candidate.mean) for row in comparison.rows}


@pytest.mark.parametrize(
    ("marked", "other", "before"),
    [("是", "否", 12), ("Yes", "", 12), ("x", "", 12), ("x", "", 0), ("Yes", "", 0), ("1", "", 12)],
)
def test_two_values_that_moved_are_asked_about_and_each_answer_settles_it(
    command, tmp_path, marked, other, before
):
    tables = improved(handover=[share(count, marked, other, step=11) for count in (before, 42)])
    asked = gate_of(command, tmp_path, tables)
    assert asked.status == 3
    (question,) = evalstats.compare(*runs_of(*tables)).assumptions
    assert f"“{marked}” went from {before / 120:.1%} to 35.0%" in question.text
    answered = [gate_of(command, tmp_path, tables, *answer.flags) for answer in question.answers]
    assert [outcome.status for outcome in answered] == [0, 1, 0]
    row = next(row for row in answered[1].json["rows"] if row["metric"] == "handover")
    means = row["baseline"]["mean"], row["candidate"]["mean"]
    assert means == pytest.approx((before / 120, 0.35))


def test_a_loss_still_fails_beside_an_open_column(command, tmp_path):
    tables = improved(handover=[share(count, "ja", "nein", step=11) for count in (42, 12)])
    assert gate_of(command, tmp_path, tables[::-1]).status == 1


@pytest.mark.parametrize(
    "cells",
    [
        (["red"] * 120, ["blue"] * 120),
        (share(60, "up", "down"), share(90, "up", "down")),
        (share(30, "Yes", "", step=11), share(31, "Yes", "", step=13)),
    ],
    ids=["a setting", "the score in words", "ticks that stay as many"],
)
def test_other_columns_of_two_values_raise_nothing(cells):
    comparison = evalstats.compare(*runs_of(*improved(other=cells)))
    assert (comparison.verdict, comparison.assumptions) == ("better", ())
    assert [*means_of(comparison)] == ["passed"]


def test_a_column_of_more_values_is_listed_as_changed():
    routes = [[*share(count, "agent", "bot", step=11)[:-5], *["form"] * 5] for count in (10, 60)]
    comparison = evalstats.compare(*runs_of(*improved(route=routes)))
    assert comparison.verdict == "better"
    assert {change.metric for change in comparison.also_changed} == {"route: agent", "route: bot"}


def test_a_column_describes_the_item_only_if_every_run_agrees():
    same, other = share(40, step=11), share(80, step=11)
    tables = [*improved(guardrail=(same, same)), improved(guardrail=(other, other))[1]]
    assert [*means_of(evalstats.compare(*runs_of(*tables[:2])))] == ["passed"]
    ranked = evalstats.rank(runs_of(*tables)).to_dict()
    assert len({run["score"] for run in ranked["runs"]}) == 3


def test_a_tasks_only_score_stays_though_nothing_moved():
    tasks, checked = ["help"] * 60 + ["policy"] * 60, [""] * 60 + share(40)[60:]
    tables = improved(task=(tasks, tasks), guardrail=(checked, checked))
    for table in tables:
        table["passed"][60:] = [""] * 60
    rows = evalstats.compare(*runs_of(*tables)).rows
    assert ("policy", "guardrail") in [(row.task, row.metric) for row in rows]


def test_a_copy_under_an_unfamiliar_name_does_not_count_twice():
    comparison = evalstats.compare(*runs_of(*improved(gizmo=(share(60), share(90)))))
    assert (means_of(comparison), comparison.assumptions) == ({"passed": (0.5, 0.75)}, ())


@pytest.mark.parametrize(
    ("header", "ids", "items"),
    [
        ("query_id", ([*ITEMS], [*ITEMS]), 120),
        ("key", (IDS, IDS), 120),
        ("request", (IDS, [f"other{item}" for item in ITEMS]), 40),
        ("trial_key", (IDS, IDS), 40),
    ],
)
def test_repeated_questions_are_one_item_unless_a_shared_id_says_otherwise(header, ids, items):
    questions = [f"What is {item % 40}?" for item in ITEMS]
    tables = [{header: side, "question": questions, "passed": share(60)} for side in ids]
    (row,) = evalstats.compare(*runs_of(*tables)).rows
    assert (row.items, row.design) == (items, "paired")


def test_runs_that_lost_their_scores_are_not_decided_on_their_speed():
    table = {"id": IDS, "correct": [""] * 120, "latency_ms": share(60, 900, 1200)}
    with pytest.raises(InputError, match="no quality metric"):
        evalstats.compare(*runs_of(table, table))


def test_a_partial_run_beside_a_full_one_is_still_a_run():
    def listed(passes, count):
        return [{"id": IDS[n], "passed": passed} for n, passed in enumerate(share(passes)[:count])]

    content = str({"old": listed(60, 120), "new": listed(90, 80)}).replace("'", '"').encode()
    runs = read_sources([Source.from_bytes("results.json", content)])
    assert sorted(len(run.records) for run in runs) == [80, 120]


WIDE = {
    "Ticket": IDS,
    "Tier": share(40, "gold", "basic"),
    "Resolved (GPT-5)": share(78, "Yes", "No"),
    "Resolved (GPT-5 mini)": share(72, "Yes", "No"),
    "GPT-5 handover": share(12, "ja", "nein", step=11),
    "GPT-5 mini handover": share(42, "ja", "nein", step=11),
    "GPT-5 credits": share(60, 3.5, 2.5, step=13),
    "GPT-5 mini credits": share(60, 1.5, 0.5, step=13),
    "GPT-5 cost ($)": share(60, 0.3, 0.2),
    "GPT-5 mini cost ($)": share(60, 0.03, 0.02),
}


def test_the_table_shows_each_measure_once_with_its_values_means_and_role():
    runs = runs_of(WIDE)
    table = ColumnTable.of(runs, Settings(), evalstats.compare(*runs).assumptions)
    assert [run.name for run in table.runs] == ["GPT-5", "GPT-5 mini"]
    assert {column.name: (column.role, column.is_open) for column in table.columns} == {
        "Ticket": ("group", False),
        "Tier": ("group", False),
        "Resolved": ("score", False),
        "handover": ("group", True),
        "credits": ("score", True),
        "cost ($)": ("cost", False),
    }
    assert (table["Resolved"].values, table["Resolved"].means) == (("Yes", "No"), (0.65, 0.6))
    assert (table["handover"].values, table["handover"].means) == (("ja", "nein"), (0.1, 0.35))
    assert (table["cost ($)"].range, table["Ticket"].distinct) == ((0.02, 0.3), 120)


def test_the_choices_that_the_table_makes_add_up():
    choices = ReadOptions(), Settings()
    for name, role, details in [
        ("handover", "score", {"numbers": {"ja": 1, "nein": 0}, "higher_is_better": False}),
        ("credits", "cost", {}),
        ("Ticket", "item", {}),
    ]:
        table = ColumnTable.of(runs_of(WIDE, options=choices[0]), choices[1])
        choices = table.with_role(*choices, name, role, **details)
    runs = runs_of(WIDE, options=choices[0])
    comparison = evalstats.compare(*runs, settings=choices[1])
    assert means_of(comparison) == {"Resolved": (0.65, 0.6), "handover": (0.1, 0.35)}
    assert comparison.verdict == "worse"
    assert {resource.metric for resource in comparison.resources} == {"credits", "cost ($)"}
    assert not ColumnTable.of(runs, choices[1], comparison.assumptions).is_open


@pytest.mark.parametrize("name", ["gizmo", "latency_ms", "difficulty", "length"])
def test_a_column_of_numbers_can_go_from_any_role_to_any_other(name):
    tables = improved(**{name: (share(60, 4, 2, step=11), share(70, 4, 2, step=13))})
    choices = ReadOptions(), Settings()
    table = ColumnTable.of(runs_of(*tables), choices[1])
    steps = "score cost group ignored score group cost ignored cost score ignored group"
    for role in steps.split():
        choices = table.with_role(*choices, name, role)
        runs = runs_of(*tables, options=choices[0])
        table = ColumnTable.of(runs, choices[1])
        comparison = evalstats.compare(*runs, settings=choices[1])
        assert table[name].role == role
        assert {*means_of(comparison)} == {"passed", *([name] if role == "score" else [])}
        if role in ("cost", "group"):
            assert bool(comparison.resources) == (role == "cost")


@pytest.mark.parametrize("lacking", ["GPT-5 mini cost ($)", "GPT-5 credits"])
def test_a_measure_that_one_run_lacks_is_no_run(lacking):
    table = {header: cells for header, cells in WIDE.items() if header != lacking}
    runs = runs_of(table | {"Customer age": share(50, 31, 47)})
    assert [run.name for run in runs] == ["GPT-5", "GPT-5 mini"]


def test_a_sheet_with_two_runs_letters_costs_and_a_dated_footer_takes_one_answer(command, tmp_path):
    columns = {
        "Ticket": [*range(1001, 1121), "Total", "Exported 14 March 2025"],
        "Resolved (GPT-5)": [*share(78, "Y", "N"), "65%", ""],
        "Had to escalate? (GPT-5)": [*share(12, "Y", "N", step=11), "10%", ""],
        "GPT-5 cost ($)": [*share(60, 0.3, 0.2), 30, ""],
        "Resolved (GPT-5 mini)": [*share(78, "Y", "N", step=13), "65%", ""],
        "Had to escalate? (GPT-5 mini)": [*share(42, "Y", "N", step=11), "35%", ""],
        "GPT-5 mini cost ($)": [*share(60, 0.03, 0.02), 3, ""],
    }
    runs = ("--runs", "GPT-5", "GPT-5 mini")
    assert gate_of(command, tmp_path, [columns], *runs).status == 3
    answered = gate_of(command, tmp_path, [columns], *runs, "--lower-is-better", "Had to escalate?")
    assert answered.status == 1
    assert {(row["metric"], row["items"]) for row in answered.json["rows"]} == {
        ("Resolved", 120),
        ("Had to escalate?", 120),
    }


@pytest.mark.parametrize("votes", [["New"] * 7 + ["Old", "Same", "Same"], ["Same", "New"] * 5])
def test_old_new_and_same_are_judgements(votes):
    runs = runs_of({"Question": [f"Why {n}?" for n in range(10)], "Which is better?": votes})
    assert [run.layout for run in runs] == ["preferences"] * 2
    assert runs[1].name == "New"
    assert [run.scores["score"].sum() for run in runs] == [*map(votes.count, ("Old", "New"))]


@pytest.mark.parametrize("answer", ["y", "yes", "Paris"])
def test_answers_that_read_like_scores_still_say_which_side_is_the_candidate(answer):
    votes = {"question": IDS, "candidate": [answer] * 120, "baseline": ["no"] * 120}
    runs = runs_of(votes | {"winner": share(20, "A", "B")})
    assert {run.name: run.scores["score"].sum() for run in runs} == {
        "baseline": 100,
        "candidate": 20,
    }


@pytest.mark.parametrize(
    "table",
    [
        {"id": IDS * 2, "style": ["terse"] * 120 + ["warm"] * 120, "ok": share(60) + share(90)},
        {"id": IDS, "terse Score": share(60), "warm Score": share(90)},
    ],
    ids=["long", "wide"],
)
def test_a_lone_table_is_ranked_by_the_only_runs_that_it_can_hold(command, tmp_path, table):
    (path := tmp_path / "results.csv").write_bytes(sheet(table))
    ranked = command("rank", path, "--json").json["runs"]
    assert [(run["name"], run["score"]) for run in ranked] == [("warm", 0.75), ("terse", 0.5)]
    assert "may hold terse and warm" in command("compare", path).err


def test_runs_to_offer_are_the_names_that_share_measures():
    headers = ["case_id", "user_id", "baseline_acc", "baseline_f1", "rag_acc", "rag_f1"]
    assert possible_runs(headers) == ["baseline", "rag"]


def three_words(count):
    return [*share(count, "complied", "declined", step=11)[:-5], *["hedged"] * 5]


@pytest.mark.parametrize(
    ("header", "passes"), [("final_label", (60, 90)), ("Antwort", (60, 61))], ids=["named", "alone"]
)
def test_words_that_moved_are_asked_about_where_they_may_be_the_score(
    command, tmp_path, header, passes
):
    tables = [
        {"id": IDS, "ok": share(passed), header: three_words(count)}
        for passed, count in zip(passes, (20, 70), strict=True)
    ]
    assert gate_of(command, tmp_path, tables).status == 3
    (question,) = evalstats.compare(*runs_of(*tables)).assumptions
    assert "is “complied” good or bad" in question.question
    answered = [gate_of(command, tmp_path, tables, *answer.flags) for answer in question.answers]
    assert [outcome.status for outcome in answered] == [0, 1, 0]


@pytest.mark.parametrize(("header", "tick"), [("resolved", "✓"), ("Score", "1")])
def test_ticks_that_are_the_only_score_are_asked_about(command, tmp_path, header, tick):
    tables = [{"id": IDS, header: share(count, tick, "")} for count in (118, 90)]
    assert gate_of(command, tmp_path, tables).status != 0
    (question,) = evalstats.compare(*runs_of(*tables)).assumptions
    assert (question.code, question.matters) == ("blanks", True)
    kept, failed = (gate_of(command, tmp_path, tables, *a.flags).json for a in question.answers)
    assert kept["assumptions"] == failed["assumptions"] == []
    assert [result["rows"][0]["candidate"]["mean"] for result in (kept, failed)] == [1, 0.75]


def test_blanks_beside_errors_are_no_failures():
    table = {"id": IDS, "resolved": share(110, "yes", ""), "error": share(110, "", "timed out")}
    assert evalstats.compare(*runs_of(table, table)).assumptions == ()


def test_numbers_of_a_candidate_before_the_baselines_raise_the_question_of_sides():
    votes = {"question": IDS, "candidate": share(20, 9, 2), "baseline": [5] * 120}
    runs = runs_of(votes | {"winner": share(20, "A", "B")})
    assert [(run.name, run.scores["score"].sum()) for run in runs] == [
        ("baseline", 100),
        ("candidate", 20),
    ]
    assert [(a.code, a.matters) for a in evalstats.compare(*runs).assumptions] == [("sides", True)]


def long_table(**settings):
    return {"id": IDS * 2, "ok": share(60) + share(90)} | {
        name: [first] * 120 + [second] * 120 for name, (first, second) in settings.items()
    }


def test_a_long_table_is_compared_where_its_names_say_which_run_is_which(command, tmp_path):
    (row,) = gate_of(command, tmp_path, [long_table(arm=("Before", "After"))]).json["rows"]
    assert (row["baseline"]["mean"], row["candidate"]["mean"]) == (0.5, 0.75)


def test_a_setting_outranks_its_alias_and_headers_that_share_a_word(command, tmp_path):
    table = long_table(style=("terse", "warm"), code=("T", "W"))
    table |= {"tone_score": table["ok"], "fact_score": share(30) + share(40)}
    (path := tmp_path / "results.csv").write_bytes(sheet(table))
    assert [run["name"] for run in command("rank", path, "--json").json["runs"]] == [
        "warm",
        "terse",
    ]


def test_two_settings_that_could_name_the_runs_are_both_offered(command, tmp_path):
    table = {name: cells * 2 for name, cells in long_table(style=("terse", "warm")).items()}
    (path := tmp_path / "results.csv").write_bytes(sheet(table | {"k": [*"3" * 240, *"8" * 240]}))
    assert "terse and warm; or 3 and 8" in " ".join(command("rank", path).err.split())
