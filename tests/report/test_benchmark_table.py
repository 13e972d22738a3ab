"""The table for a model card says the same in every medium, and claims only what was measured."""

import csv
import io
import re
from dataclasses import replace

from evalstats import rank
from evalstats.readers.io.source import Source
from evalstats.report.charts.pictures import picture
from evalstats.report.exhibits.launch import ranking_launch, review_launch
from evalstats.report.writers.markdown import table_markdown
from evalstats.report.writers.tables import table_csv, table_latex
from evalstats.review import Display, Review
from evalstats.workspace.saved import open_review, save_review
from evalstats.workspace.upload import Upload
from evalstats.workspace.workspace import Workspace
from tests.readers.reading import read, read_one
from tests.report.files import Picture, benchmark_in, exported, slides_of

CARD = """Category,Benchmark,Shots,Ours,Rival,Other,n
Reasoning,Maths,5,62.0,50.0 (CoT),90.0,200
,Contest,0,79.8,70.0,,30
Work,Law,0,80.0,81.0,60.0,
"""
SCORES = {
    "Maths": ["62.0", "50.0¹", "90.0*"],
    "Contest": ["79.8*", "70.0_", "–"],
    "Law": ["80.0", "81.0*", "60.0"],
    "Overall": ["74.0*", "67.0", "–"],
}


def test_every_medium_has_the_same_scores_marks_and_notes():
    ranking = rank(read(CARD))
    table = ranking_launch(ranking, Display()).benchmark
    assert benchmark_in(slides_of(exported(ranking, "pptx"))[1:-2]) == SCORES

    markdown = table_markdown(table).decode()
    assert markdown.split("\n\n")[2] in exported(ranking, "markdown").decode()
    lines = re.sub(r"<ins>(.*?)</ins>", r"\1_", re.sub(r"\*\*([\d.]+)\*\*", r"\1*", markdown))
    rows = [
        line.strip("| ").split(" | ") for line in lines.splitlines() if re.search(r"\| \d", line)
    ]
    assert {row[0].strip("*"): row[-3:] for row in rows} == SCORES

    latex = exported(ranking, "latex").decode()
    assert r"Contest & 0{-}shot & 30 & \cellcolor" in latex
    assert r"\textbf{79.8} & \underline{70.0} & -- \\" in latex
    assert r"50.0\rlap{\textsuperscript{1}} & \textbf{90.0} \\" in latex

    bare = {name: [cell.rstrip("*_¹") for cell in row] for name, row in SCORES.items()}
    _, *records = csv.reader(io.StringIO(table_csv(table).decode("utf-8-sig")))
    assert {record[1]: record[4:7] for record in records[:4]} == bare
    assert (records[0][:4], records[0][7]) == (["Reasoning", "Maths", "5-shot", "200"], "Rival¹")

    drawn = Picture(picture(table, "document").svg())
    assert [text.text for text in drawn.texts if text.anchor == "middle"][3:] == [
        cell for row in bare.values() for cell in row
    ]
    assert all("CoT" in text for text in (markdown, latex, drawn.words, str(records)))


def test_a_pair_keeps_its_gaps_and_declares_where_it_is_behind():
    ours, rival, other = read(CARD)
    launch = review_launch(Review(baseline=other, candidate=ours))
    assert [row.labels for row in launch.rows][1] == ["–", "79.8"]
    assert "Ours is confirmed worse on Maths (−28.0)" in launch.benchmark.warnings
    behind = review_launch(Review(baseline=rival, candidate=ours)).bars.warnings
    assert "Ours scores below Rival on Law." in behind


def test_published_runs_are_marked_beside_a_measured_one_which_is_featured():
    items = "".join(f"{task},{n},{n % 2}\n" for task in ("Maths", "Law") for n in range(20))
    runs = [
        read_one(f"task,id,score\n{items}", "ours.csv"),
        *read("Benchmark,Rival\nMaths,70\nLaw,60\n"),
    ]
    table = ranking_launch(rank(runs), Display(colours={"ours": "#ff0000"})).benchmark
    assert [column.header for column in table.columns[1:]] == ["Rival †", "ours"]
    assert "† Reported by others" in table.footnotes[-1]
    drawing = picture(table, "document")
    shades = [drawing.with_ground(dark=dark).areas[0].colour for dark in (False, True)]
    assert shades == ["#ffe5e5", "#421219"]


def test_text_stays_text_in_latex():
    table = ranking_launch(rank(read(CARD)), Display()).benchmark
    latex = table_latex(replace(table, title=r"\input{x} 5% a_b & #1 $^~ [é] 中")).decode()
    assert (
        r"\caption{\textbackslash{}input\{x\} 5\% a\_b \& \#1 \$\textasciicircum{}"
        r"\textasciitilde{} {[}é{]} {\ifdefined\Umathchar 中\else(U+4E2D)\fi}."
    ) in latex


def test_the_command_writes_the_latex(command, tmp_path):
    (tmp_path / "card.csv").write_text(CARD, "utf-8")
    assert command("rank", tmp_path / "card.csv", "--latex", tmp_path / "card.tex").status == 0
    assert (tmp_path / "card.tex").read_bytes() == exported(rank(read(CARD)), "latex")


def test_edits_are_saved_and_reach_the_table():
    space = Workspace(uploads=(Upload(tuple(read(CARD))),)).with_display(
        first_rows=("Law",),
        categories={"Law/score": "Professions"},
        conditions={"Law/score": "With tools"},
        notes={"Rival": {"Maths/score": "", "Law/score": "Their blog"}},
    )
    opened = open_review(Source.from_bytes("card.evalstats", save_review(space)))
    table = ranking_launch(rank(opened.runs), opened.choices.display).benchmark
    first = table.lines[0]
    assert (first.section, first.cells[1].text) == ("Professions", "With tools")
    assert (first.cells[-2].note, table.footnotes[0]) == ("¹", "¹\xa0Their blog.")
