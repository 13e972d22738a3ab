"""Which questions look wrongly keyed, from Python and from the command."""

import pandas as pd
import pytest

from evalstats import InputError, Run, Settings, audit, read_runs
from tests.analysis.many_runs import run_of
from tests.synthetic import HOSTILE


def answering(items, **columns):
    """A run for each position among the answers. `items` maps an id to its key and the answers."""
    lines = pd.DataFrame(
        {"model": f"m{n}", "item": item, "expected": key, "output": said, "score": said == key}
        for item, (key, answers) in items.items()
        for n, said in enumerate(answers)
    )
    lines = lines.astype({"score": float}).assign(**columns)
    return [
        Run.from_frame(part.drop(columns="model"), name) for name, part in lines.groupby("model")
    ]


def listed(runs, settings=None):
    items = audit(runs, settings).to_dict()["items"]
    return [(item["item"], item["reason"], item["answer"]) for item in items]


def codes(result):
    return {note["code"] for note in result.to_dict()["notes"]}


CHOICES = {
    "easy": ("A", "AAAAA"),
    "split": ("A", "AABBB"),
    "scattered": ("A", "BBCCD"),
    "one dissents": ("A", "BBBBA"),
    "unanimous": ("A", "CCCCC"),
}


def test_suspects_come_in_the_order_of_their_lead_whatever_the_order_of_runs_and_lines():
    runs = answering(CHOICES)
    shuffled = [
        Run.from_frame(run.observations.sample(frac=1, random_state=n), run.name)
        for n, run in enumerate(runs[::-1])
    ]
    for given in (runs, shuffled):
        assert listed(given) == [
            ("unanimous", "same_wrong_answer", "C"),
            ("one dissents", "same_wrong_answer", "B"),
            ("scattered", "never_passed", None),
        ]
    result = audit(runs)
    assert (result.to_dict()["never_passed"], result.to_dict()["always_passed"]) == (2, 1)
    assert result.headline == ("2 of 5 questions may have a wrong answer key")
    assert "weak_lead" not in codes(result)
    assert "With only 2 runs this is a weak lead" in audit(runs[:2]).to_html()


@pytest.mark.parametrize(
    ("key", "outputs", "answer"),
    [
        ("Lyon", ["Paris", " paris.", "PARIS"], "Paris"),
        ("B", ["The answer is (C).", "C", "I think so. Answer: C"], "C"),
        ("3 + 4 = 7\n#### 7", ["So 600 * 2 = $1,200.", "A: 1200", "1200.00"], "1200"),
        ("7", ["10-3", "It is 3", "3"], "3"),
        ("7", ["-3", "3", "0.3"], None),
        ("38", ["Option 3"] * 3, "Option 3"),
        ("Lyon", [None, "", " "], None),
        ("Lyon", ["That depends on what you would count as a city at all."] * 3, None),
    ],
)
def test_free_text_agrees_by_its_short_answer(key, outputs, answer):
    runs = answering({"q": (key, outputs), "other": ("x", "xxx")})
    assert listed(runs) == [("q", "same_wrong_answer" if answer else "never_passed", answer)]


def test_a_stock_refusal_is_no_sign_of_a_wrong_key_but_a_recurring_label_is():
    items = {f"refused {n}": ("Sales", ["I don't know"] * 2) for n in range(3)}
    items |= {f"misfiled {n}": ("Billing", ["Sales"] * 2) for n in range(3)}
    runs = answering(items | {"passed": ("Sales", ["Sales"] * 2)})
    bare = [Run.from_frame(run.observations.drop(columns="expected"), run.name) for run in runs]
    for given in (runs, bare):
        assert [answer for *_, answer in listed(given)] == ["Sales"] * 3 + [None] * 3


def test_runs_that_pass_everything_have_no_suspect():
    assert listed(answering({"p": ("A", "AA"), "q": ("B", "BB")})) == []


def test_essays_clear_no_answer_key():
    result = audit(answering({"q": ("Lyon", ["word " * 50] * 2), "other": ("x", "xx")}))
    assert "answer key" not in result.headline
    assert "scores_alone" in codes(result)


def test_the_expected_answer_marked_wrong_points_at_the_grader():
    runs = answering({"q": ("12", ["It is 12.", "12 apples"]), "other": ("x", "xx")})
    assert listed(runs) == [("q", "expected_answer_failed", "12")]


def test_one_letter_under_shuffled_choices_is_no_agreement():
    runs = [answering({"q": (key, "DD"), "other": ("A", "AA")})[n] for n, key in enumerate("AB")]
    assert listed(runs) == [("q", "never_passed", None)]


def test_a_run_with_repeats_has_one_vote():
    def run(name, outputs):
        lines = {"item": [*"q" * len(outputs), "r"], "output": [*outputs, "A"], "expected": "A"}
        return Run.from_frame(pd.DataFrame(lines).assign(score=[0] * len(outputs) + [1]), name)

    assert listed([run("a", "BBBBBBB"), run("b", "C")]) == [("q", "never_passed", None)]
    assert listed([run("a", "BBC"), run("b", "B")]) == [("q", "same_wrong_answer", "B")]


def test_an_item_without_a_score_is_no_failure():
    result = audit([run_of("a", [0, 0, None, 1, 1]), run_of("b", [0, None, None, 1, 0])])
    counts = [result.to_dict()[key] for key in ("checked", "never_passed", "always_passed")]
    assert counts == [3, 1, 1]
    assert {"not_audited", "scores_alone"} <= codes(result)
    assert "answer key" not in result.headline


def test_passing_follows_the_direction_and_the_range():
    runs = [run_of("a", [1, 5, 2, 5]), run_of("b", [1, 5, 2, 4])]
    assert listed(runs) == [("q0", "never_passed", None)]
    assert listed(runs, Settings(lower_is_better=["score"])) == [("q1", "never_passed", None)]
    with pytest.raises(InputError, match="known range"):
        audit(runs, Settings(bounds={"score": None}))


def test_a_filter_confines_the_audit_and_says_so():
    runs = answering(CHOICES, tier=lambda lines: lines["item"].str[0])
    result = audit(runs, Settings(where={"tier": ["s"]}))
    assert result.headline.startswith("Only where tier is s")
    assert result.to_frame()["item"].tolist() == ["scattered"]


def test_the_command_writes_what_python_gives(command, tmp_path):
    table, page, file = (tmp_path / name for name in ("out.csv", "out.html", "runs.csv"))
    runs = answering({**CHOICES, "hostile": (HOSTILE, ["<b>x</b>"] * 5)})
    pd.concat(run.observations.assign(model=run.name) for run in runs).to_csv(file, index=False)
    outcome = command("audit", file, "--json", "--csv", table, "--html", page)
    assert (outcome.status, outcome.json) == (0, audit(read_runs(file)).to_dict())
    assert pd.read_csv(table)["item"].tolist() == [item["item"] for item in outcome.json["items"]]
    assert "&lt;b&gt;x" in page.read_text("utf-8")
    assert "<b>x" not in page.read_text("utf-8")
    assert command("audit", file, "--run", "m0").status == 2

    file.write_text("model,item,score\na,p,1\na,q,0\nb,p,1\nb,q,1\n")
    assert "Every run fails none" in command("audit", file, "--csv", table).out
    assert [*pd.read_csv(table)] == ["task", "item", "reason", "answer"]


def test_totals_have_no_questions(command, tmp_path):
    (tmp_path / "totals.csv").write_text("model,passed,total\na,10,50\nb,20,50\n")
    outcome = command("audit", tmp_path / "totals.csv")
    assert (outcome.status, "no scores of single questions" in outcome.err) == (2, True)


def test_people_found_flaws_in_the_first_suspects_of_mmlu(real):
    answers = real / "mmlu-redux" / "answers.parquet"
    result = audit(read_runs(answers)).to_dict()
    flawed = set(pd.read_csv(real / "mmlu-redux" / "flaws.csv")["item"])
    assert sum(item["item"] in flawed for item in result["items"][:50]) >= 15
    rates = pd.read_parquet(answers).groupby("item")["score"].mean()
    assert result["never_passed"] == (rates == 0).sum()
    assert result["always_passed"] == (rates == 1).sum()


def test_worked_solutions_agree_by_their_last_line(real):
    file = real / "table" / "example_model_solutions.jsonl"
    lines = pd.read_json(file, lines=True).set_index("question").filter(like="b_")
    finals = lines.map(lambda cell: cell["solution"].rpartition("A: ")[2].replace(",", ""))
    fails = ~lines.map(lambda cell: cell["is_correct"]).any(axis=1)
    unanimous = finals[fails & (finals.nunique(axis=1) == 1)].iloc[:, 0]
    items = audit(read_runs(file)).to_frame().set_index("question")
    assert len(unanimous) > 1
    assert items["answer"][items["agreeing"] == 4].to_dict() == unanimous.to_dict()
