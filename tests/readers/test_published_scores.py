"""Tables of published scores: how they are read, and that no interval is invented for them."""

import math

import pytest

from evalstats import compare, history, rank, read_runs
from evalstats.errors import InputError
from evalstats.readers.grids.markup import pasted_source
from evalstats.readers.io.source import Source
from evalstats.readers.read import read_sources
from evalstats.workspace.saved import open_review, save_review
from evalstats.workspace.upload import Upload
from evalstats.workspace.workspace import Workspace
from tests.conftest import ROOT
from tests.readers.reading import codes, read, read_files, read_one
from tests.traps import check_trap, traps_in

TRAPS = ROOT / "tests" / "data" / "traps" / "published"
CARD = r"""
Some words about the model.

| | Benchmark | \# Shots | **Ours** | [Rival](https://example.com) | Δ |
|---|:--|--:|--:|--:|--:|
| | # Params | - | 7B | 8B | |
| Reasoning | Maths | 5 | **62.0**\* | 50 (CoT) | +12.0 |
| | Law | 0 | 80.0<sup>1</sup> | — | |
| Code | Contest (Rating) | - | 1,820 | 717 | |
| | Speech WER ↓ | - | 4.1 | 5.2 | |
| | Average | | 71.0 | 50.0 | |

\* Our own prompt.
"""


def cells(runs, field="score"):
    return {run.name: {c.task: getattr(c, field) for c in run.published} for run in runs}


@pytest.mark.parametrize("trap", traps_in(TRAPS))
def test_traps(command, trap):
    check_trap(command, trap, TRAPS)


def test_a_model_card_keeps_its_numbers_gaps_and_notes():
    ours, rival = runs = read(CARD, "card.md")
    assert cells(runs, "text") == {
        "Ours": {"Maths": "62.0", "Law": "80.0", "Contest (Rating)": "1820", "Speech WER ↓": "4.1"},
        "Rival": {"Maths": "50", "Contest (Rating)": "717", "Speech WER ↓": "5.2"},
    }
    assert [c.note for c in ours.published[:2]] == ["Our own prompt", "Marked [1] in the source"]
    maths = rival.published[0]
    assert (maths.note, maths.category, maths.setting) == ("CoT", "Reasoning", "5-shot")
    result = compare(rival, ours)
    assert {row.task: row.gain for row in result.rows} == pytest.approx(
        {"Maths": 0.12, "Contest (Rating)": 1103, "Speech WER ↓": 0.011}
    )
    assert result.overall.difference == pytest.approx((12 + 1.1) / 2)


@pytest.mark.parametrize(
    "text",
    [
        "Benchmark,A,B\nMaths,50.0,62.0\nLaw,81.0,80.0\n",
        "Benchmark;A;B\nMaths;50,0 %;62,0 %\nLaw;81,0 %;80,0 %\n",
        "Dataset\tA accuracy\tB accuracy\nMaths\t0.5\t0.62\nLaw\t0.81\t0.8\n",
        "Model,Maths,Law,Average\nA,50.0,81.0,65.5\nB,62.0,80.0,71.0\n",
        "model,benchmark,score\nA,Maths,50\nA,Law,81\nB,Maths,62\nB,Law,80\n",
        "|Eval|A|B|\n|-|-|-|\n\n|Maths|50|62|\n<!-- more -->\n\n|Law|81|80|\n\nA | B is no row.",
        "<table><tr><th>Eval<th>A<th>B<tr><td>Maths<td>50<td>62<TR><TD>Law<TD>81<TD>80</table>",
        "<table><tr><th>Eval<th>A<th>B<tr><td colspan=3>All<tr><td>Maths<!-- <td>x -->"
        "<td>50<td><b>62</b><tr><td>Law</td><td>81</td><td>80</td></tr></table>",
    ],
)
def test_layouts_agree(text):
    runs = read(text)
    assert cells(runs) == {"A": {"Maths": 0.5, "Law": 0.81}, "B": {"Maths": 0.62, "Law": 0.8}}
    result = compare(*runs).to_dict()
    figures = [(row["interval"], row["items"]) for row in (*result["rows"], result["overall"])]
    assert (figures, result["verdict"]) == ([(None, None)] * 3, "unclear")


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("Benchmark,A,A SE,B,B SE\nMaths,50,3,62,4\nLaw,81,3,80,4\n", None),
        ("Benchmark,A,stderr,B,stderr\nMaths,0.5,0.03,0.62,0.04\nLaw,0.81,0.03,0.8,0.04\n", None),
        ("Benchmark,A,B\nMaths,50 ± 3,62 ± 4\nLaw,81 ± 3,80 ± 4\n", "se"),
        ("Benchmark,A,B\nMaths,50 ± 5.88,62 ± 7.84\nLaw,81 ± 5.88,80 ± 7.84\n", "ci"),
    ],
)
def test_standard_errors_add_in_quadrature(text, meaning):
    result = compare(*read(text, plus_minus=meaning))
    assert [row.interval.half_width for row in result.rows] == pytest.approx([0.098] * 2, 1e-3)
    assert result.overall.standard_error == pytest.approx(5 / math.sqrt(2), 1e-3)


def test_an_unexplained_plus_minus_is_a_question_and_no_interval():
    result = compare(*read("Benchmark,A,B\nMaths,50 ± 3,62 ± 4\n"))
    assert result.rows[0].interval is None
    assert [question.code for question in result.questions] == ["plus_minus"]


def test_rows_are_items_or_benchmarks_as_the_user_answers():
    text = "task,score\nMaths,0.5\nLaw,0.81\n"
    assert [guess.code for guess in read_one(text).assumptions] == ["summaries"]
    assert read_one(text, columns={"benchmark": "task"}).assumptions == ()
    assert read_one(text, columns={"benchmark": None}).layout == "items"
    assert read_one("task,score\nq1,0.5\nq2,0.8\nq3,0.1\n").layout == "items"


@pytest.mark.parametrize(
    ("column", "row", "place"),
    [
        ("n", "Code,70.0,71.5,99.5", "Row 4, column 'n': '99.5'"),
        ("stderr", "Code,70.0,71.5,-2", "Row 4, column 'stderr': '-2'"),
        ("stderr", "Code,70.0,71.5,1.2.3", "Row 4, column 'stderr': '1.2.3'"),
        ("stderr", "Code,70.0,71.5,1e99", "Row 4, column 'stderr': '1e99'"),
        ("n", "Code,1e99,71.5,100", "Row 4, column 'A': '1e99'"),
        ("n", "Latency,500 ms,1.2 s,100", "Row 4, column 'A': Latency mixes units"),
        ("n", "Law,10.0,20.0,100", "Row 4, column 'A': Law is repeated"),
        ("n", "Code,0.85,85,100", "Row 4, column 'A': '0.85'"),
        ("n", "Code,seventy,71.5,100", "Row 4, column 'A': 'seventy'"),
    ],
)
def test_a_bad_cell_is_named_and_the_rest_is_kept(command, tmp_path, column, row, place):
    path = tmp_path / "card.csv"
    path.write_text(
        f"Benchmark,A,B,{column}\nMaths,50.0,62.0,10\nLaw,80.0,80.0,10\n{row}\n", "utf-8"
    )
    outcome = command("compare", path, "--runs", "A", "B", "--gate", "--json")
    scores = {row["task"]: row["baseline"]["mean"] for row in outcome.json["rows"]}
    assert (outcome.status, scores["Maths"], scores["Law"]) == (3, 0.5, 0.8)
    assert place in "".join(note["text"] for note in outcome.json["notes"])


@pytest.mark.parametrize(
    ("row", "scores", "items"),
    [
        ("Code|62% of 500|70.4% of 500", [0.62, 0.704], 500),
        ("Code|620 of 1 000|704/1,000", [0.62, 0.704], 1000),
        ("Helpfulness|8.5/10|9/10", [8.5, 9], None),
        ("Helpfulness|8.5 out of 10|9 of 10", [8.5, 9], None),
        ("Helpfulness|85.5/100|90/100", [0.855, 0.9], None),
        ("MT-Bench|8/10|8.4", [8, 8.4], None),
        ("Code|45 / 60|50.1 / 62.3", [45, 50.1], None),
        ("Warm-up|50 ms|60 ms", [50, 60], None),
        ("Arena Elo|1 234|987", [1234, 987], None),
    ],
)
def test_a_cell_with_two_numbers_is_read_as_a_person_would(row, scores, items):
    runs = read(f"Benchmark|A|B\n-|-|-\nMaths|50.0|62.0\n{row}\n")
    assert [(run.published[1].score, run.published[1].items) for run in runs] == [
        (score, items) for score in scores
    ]


@pytest.mark.parametrize("row", ["71.2*,70.1*", "71 ± 2,70 ± 1", "~70,**72**", "41 of 50,44 of 50"])
def test_a_first_row_of_qualified_scores_is_no_header(row):
    runs = read(f"Benchmark,Ours,Rival\nMaths,{row}\nLaw,50.5,60.5\nCode,52.5,63.5\n")
    assert [(run.name, len(run.published)) for run in runs] == [("Ours", 3), ("Rival", 3)]


def test_a_gap_in_the_first_row_does_not_swap_the_runs():
    assert [run.name for run in read("Benchmark,v1,v2\nMaths,—,62.0\nLaw,81.0,80.0\n")] == [
        "v1",
        "v2",
    ]


def test_a_model_is_kept_though_half_of_its_cells_are_bad():
    runs = read("Benchmark,A,B\nMaths,50.0,62.0\nLaw,61-63,80.0\n")
    assert cells(runs) == {"A": {"Maths": 0.5}, "B": {"Maths": 0.62, "Law": 0.8}}
    assert "bad_cells" in codes(runs[0])


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("- Old 4/5\n- New 3/5", ["Old", "New"]),
        ("\ufeffOld: 4 of 5,\nNew: 3 of 5.", ["Old", "New"]),
        ("@old 4/5\n+new 3/5", ["@old", "+new"]),
        ("Old: 4/5 (80%)\nNew: 3/5 (60.0 %)", ["Old", "New"]),
        ("Prompt 1 400 of 500\nPrompt 2: 900 of 1500", ["Prompt 1", "Prompt 2"]),
    ],
)
def test_pasted_counts_keep_their_names(text, names):
    runs = read_sources([pasted_source(text)])
    assert [run.name for run in runs] == names
    assert [run.scores["score"].mean() for run in runs] == [0.8, 0.6]


def test_a_count_that_may_hold_the_end_of_a_name_is_refused():
    with pytest.raises(InputError, match="line 2: the count may be 1234 or 234"):
        pasted_source("Old 900 of 2000\nNew 1 234 of 2000")


def test_a_low_percentage_is_not_taken_for_a_share():
    runs = read("Benchmark,A,B\nMaths,50.0,62.0\nPuzzles,0.6,39.2\n")
    assert (cells(runs)["A"]["Puzzles"], "bad_cells" in codes(runs[0])) == (0.006, False)


def test_a_count_that_no_whole_number_fits_is_called_approximate():
    run, _ = read("Benchmark,A,B,n\nContest,79.8,70.0,30\nLaw,81.0,80.0,500\n")
    assert "No whole number of passes fits Contest, so" in run.notes[0].text


def test_a_ranking_keeps_every_published_cell():
    text = "Benchmark,A,B,C\nMaths,50.0,62.0,90.0\nLaw,81.0,80.0,\nCode,70.0,,\nArt,,,33.3\n"
    runs = rank(read(text)).to_dict()["runs"]
    assert [(run["name"], run["rank"], run["interval"]) for run in runs] == [
        ("B", 1, None),
        ("A", 2, None),
        ("C", None, None),
    ]
    assert [[task["score"] for task in run["tasks"]] for run in runs] == [
        [0.62, 0.8, None, None],
        [0.5, 0.81, 0.7, None],
        [0.9, None, None, 0.333],
    ]
    assert [(run["rank_low"], run["rank_high"]) for run in runs[:2]] == [(1, 2)] * 2


def test_published_runs_stand_beside_runs_with_items():
    def measured(name, passes):
        rows = (f"{task},{n},{int(n < passes)}\n" for task in ("maths", "law") for n in range(50))
        return read_one("task,id,correct\n" + "".join(rows), f"{name}.csv")

    (rival,) = read("Benchmark,Rival,stderr\nMaths,70.0,2\nLaw,50.0,2\n")
    old, new = measured("old", 20), measured("new", 45)
    ranking = rank([old, new, rival], baseline="old")
    assert [(run.name, round(run.score)) for run in ranking.runs] == [
        ("new", 90),
        ("Rival", 60),
        ("old", 40),
    ]
    assert ranking.to_dict()["runs"][1]["tasks"][0]["interval"]["high"] == pytest.approx(
        0.7392, 1e-4
    )
    assert [row.verdict for row in compare(rival, new).rows] == ["better", "better"]


def test_a_history_refuses_scores_alone():
    with pytest.raises(InputError, match="only a published score"):
        history(read("Benchmark,v1,v2,v3\nMaths,50.0,62.0,61.0\nLaw,81.0,80.0,70.0\n"))


def test_published_scores_survive_saving():
    runs = read(CARD, "card.md")
    saved = save_review(Workspace(uploads=(Upload(tuple(runs)),), chosen=tuple(runs)))
    opened = open_review(Source.from_bytes("card.evalstats", saved))
    assert [run.published for run in opened.runs] == [run.published for run in runs]


def test_rivals_are_read_with_the_items_but_a_summary_of_those_is_not():
    items = "task,id,score\nMaths,1,1\nMaths,2,0\nLaw,1,1\n"
    files = {"ours.csv": items, "card.csv": "Benchmark,Rival\nMaths,70.0\nLaw,50.0\n"}
    assert [run.name for run in read_files(files)] == ["Rival", "ours"]
    files["card.csv"] = "Benchmark,ours\nMaths,50.0\nLaw,100.0\n"
    assert [run.layout for run in read_files(files)] == ["items"]


def test_a_baseline_with_gaps_is_still_the_baseline():
    runs = read("Benchmark,Old,New,Other,n\nMaths,80.0,50.0,,100\nLaw,,70.0,30.0,100\n")
    new, old, other = rank(runs, baseline="Old").to_dict()["runs"]
    assert (new["against_baseline"]["worse_rows"], other["against_baseline"]) == (["Maths"], None)
    assert (old["name"], old["rank"]) == ("Old", None)


def test_a_score_may_have_an_exponent_as_a_spreadsheet_writes_it(tmp_path):
    (path := tmp_path / "card.csv").write_text("Benchmark,Old,New\nMMLU,7.15E+01,75\nARC,8E+01,79")
    old, _ = read_runs(path)
    assert sorted(old.scores["score"]) == pytest.approx([0.715, 0.8])


@pytest.mark.parametrize(
    ("header", "problem"),
    [
        ("Benchmark,Ours,,Rival,Other", "column 3 has scores but no header"),
        ("Benchmark,Ours,,Rival,\n,Base,Chat,Base,Chat", "are headed 'Base'"),
        (",Ours,,Rival,\nBenchmark,Small,Large,Small,Large", "are headed 'Small'"),
        ("Benchmark,Ours,Ours,Rival,Rival\nBenchmark,EM,F1,EM,F1", "are headed 'EM'"),
        (",Maths,,Law,\nModel,acc,f1,acc,f1", "are headed 'acc'"),
    ],
)
def test_scores_under_a_header_of_two_rows_are_refused(header, problem):
    with pytest.raises(InputError, match=f"card.csv: .*{problem}.* two rows, join them"):
        read(f"{header}\nAlpha,71.2,75.4,73.5,78.4\nBeta,80.1,81.1,84.0,91.0\n", "card.csv")


def test_a_header_joined_as_the_refusal_says_is_read():
    header = "Benchmark,Model A accuracy,Model A f1,Model B accuracy,Model B f1"
    runs = read(f"{header}\nMaths,71.2,75.4,73.5,78.4\nLaw,80.1,81.1,84.0,91.0\n")
    assert {run.name: [*run.metrics] for run in runs} == {
        "Model A": ["accuracy", "f1"],
        "Model B": ["accuracy", "f1"],
    }
