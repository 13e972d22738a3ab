import pytest

from evalstats import Settings, compare, read_runs
from evalstats.errors import InputError
from tests.conftest import ROOT
from tests.traps import check_trap, traps_in

TRAPS = ROOT / "tests" / "data" / "traps" / "tables"


@pytest.mark.parametrize("trap", traps_in(TRAPS))
def test_a_trap_in_a_table_holds(command, trap):
    check_trap(command, trap, TRAPS)


@pytest.mark.parametrize("trap", traps_in(TRAPS))
def test_each_answer_settles_its_question(command, trap):
    """By its flags, and by its choices, which must come to the same."""
    paths = [TRAPS / trap["trap"] / name for name in ("baseline.csv", "candidate.csv")]
    runs = [read_runs(path)[0] for path in paths]
    if command("compare", *paths).status == 2:
        with pytest.raises(InputError):
            compare(*runs)
        return
    for asked in compare(*runs).assumptions:
        for answer in (offered for offered in asked.answers if "columns" not in offered.choices):
            answered = command("compare", *paths, *answer.flags, "--json").json
            left = [
                (assumption["code"], assumption["subject"])
                for assumption in answered["assumptions"]
            ]
            assert (asked.code, asked.subject) not in left
            assert compare(*runs, Settings().with_choices(answer.choices)).to_dict() == answered


def test_a_summary_lists_its_assumptions_and_what_would_decide(command):
    path = TRAPS / "failure-flag" / "baseline.csv"
    (run,) = command("summary", path, "--json").json["runs"]
    assert {row["metric"]: row["default"] for row in run["rows"]} == {
        "judge_failed": False,
        "score": True,
    }
    assert [(assumption["code"], assumption["matters"]) for assumption in run["assumptions"]] == [
        ("failures", None)
    ]
    (run,) = command("summary", path, "--unscored-when=judge_failed=true", "--json").json["runs"]
    assert (run["assumptions"], run["rows"][1]["unscored"]) == (
        [],
        path.read_text("utf-8").count("True"),
    )


def test_grades_in_words_are_given_their_numbers(command, tmp_path):
    path = tmp_path / "run.csv"
    path.write_text("id,relevance\na,RELEVANT\nb,PARTLY_RELEVANT\nc,NON_RELEVANT\nd,RELEVANT\n")
    assert "--score-word" in command("summary", path).err
    words = ("RELEVANT=1", "partly_relevant=0.5", "NON_RELEVANT=0")
    result = command("summary", path, *(f"--score-word={word}" for word in words), "--json").json
    assert result["runs"][0]["rows"][0]["mean"] == 0.625
