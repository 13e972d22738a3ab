import json
import os
import subprocess
import sys
import threading

import pandas as pd
import pytest

from evalstats import InputError, compare, read_runs
from tests.conftest import RATINGS, ROOT, SAMPLE, TRAINING
from tests.synthetic import flips, tables, written


def test_the_command_prints_what_python_returns(command):
    runs = [read_runs(path)[0] for path in SAMPLE]
    assert command("compare", *SAMPLE, "--json").json == compare(*runs).to_dict()


def test_every_setting_has_a_flag(command):
    flags = """--metric=score --lower-is-better=score --higher-is-better=cost_usd --bounds=score=0:5
        --margin=score=0.1 --confidence=0.9 --correction=bonferroni --unscored=worst --by=channel
        --same-metric=score=score --pool --design-fixed --bootstrap=bca --resamples=500 --seed=0
        --compute=accuracy --add-metric=score --ignore=difficulty --unscored-when=channel=fax
        --primary=score --where=difficulty=easy --where=difficulty=hard"""
    named = (
        "--cluster=item",
        "--weight=Refund policy=3",
        "--must-pass=Ticket routing",
        "--same-task=Refund policy=Refund policy",
    )
    assert command("compare", *SAMPLE, *flags.split(), *named, "--json").json["settings"] == {
        "metrics": ["score"],
        "primary": ["score"],
        "where": {"difficulty": ["easy", "hard"]},
        "compute": ["accuracy"],
        "added_metrics": ["score"],
        "ignored": ["difficulty"],
        "unscored_when": {"channel": ["fax"]},
        "lower_is_better": ["score"],
        "higher_is_better": ["cost_usd"],
        "bounds": {"score": [0, 5]},
        "margin": {"score": 0.1},
        "confidence": 0.9,
        "correction": "bonferroni",
        "weights": {"Refund policy": 3},
        "unscored": "worst",
        "must_pass": ["Ticket routing"],
        "cluster": "item",
        "pool": True,
        "by": "channel",
        "task_names": {"Refund policy": "Refund policy"},
        "metric_names": {"score": "score"},
        "design_fixed": True,
        "bootstrap": "bca",
        "resamples": 500,
        "seed": 0,
    }


def test_each_run_can_have_its_own_columns_and_task_names(command, tmp_path):
    before, after = tables({"maths": flips(fixed=9), "law": flips(broken=9)})
    before = before.rename(columns={"score": "p"}).assign(length=0)
    after = after.rename(columns={"score": "q"}).assign(words=0).replace({"law": "legal"})
    flags = ("--baseline-column=score=p", "--candidate-column=score=q", "--same-task=law=legal")
    result = command("compare", *written(tmp_path, [before, after]), *flags, "--json").json
    assert {row["task"]: row["difference"] for row in result["rows"]} == {"law": -1, "maths": 1}


@pytest.mark.parametrize(
    ("names", "status"),
    [(("new", "old"), 0), (("candidate", "baseline"), 0), (("zeta", "alpha"), 2)],
)
def test_which_run_is_the_baseline_is_never_guessed_from_their_order(
    command, tmp_path, names, status
):
    before, after = tables({"maths": flips(fixed=20)})
    pd.concat([after.assign(model=names[0]), before.assign(model=names[1])]).to_csv(
        tmp_path / "both.csv", index=False
    )
    result = command("compare", tmp_path / "both.csv")
    assert result.status == status
    assert "--runs BASELINE CANDIDATE" in result.err if status else "is better" in result.out
    assert "is worse" in command("compare", tmp_path / "both.csv", "--runs", *names).out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--margin", "lots"], "--margin takes a number"),
        (["--margin", "0.02"], "different scales"),
        (["--bounds", "score=5"], "METRIC=LOW:HIGH"),
        (["--column", "score"], "ROLE=NAME"),
        (["--column", "marks=score"], "not a column role"),
        (["--metric", "scor"], "There is no metric “scor”"),
        (["--must-pass", "Refunds"], "Refund policy"),
        (["--by", "colour"], "There is no column"),
        (["--confidence", "95"], "like 0.95"),
        (["--bounds", "score=0:1e308"], "too large"),
        (["--correction", "fdr"], "holm"),
        (["--exclude-flagged"], "needs a scan"),
        (["--train", "absent.txt"], "absent.txt does not exist"),
        (["--scan", SAMPLE[0]], "baseline.csv"),
        (["--html", "absent/report.html"], "cannot be written"),
        (["--csv", SAMPLE[1]], "is an input"),
        ([SAMPLE[0]], "not 3 paths"),
    ],
)
def test_a_bad_flag_gets_one_message_and_status_2(command, flags, message):
    result = command("compare", *SAMPLE, *flags)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


@pytest.mark.parametrize(
    ("content", "place"),
    [
        (b"", ""),
        (b"\x00\x01\xfe" * 99, ""),
        (b"item,score\n1,1\n2,inf\n", "row 3"),
        (b'{"score": 1}\n{"sco', "line 2"),
        (b"PK\x05\x06" + bytes(18), ""),
    ],
    ids=["empty", "binary", "infinite", "cut short", "empty zip"],
)
@pytest.mark.parametrize("name", ["summary", "compare", "app"])
def test_a_bad_file_is_named_with_its_place(command, tmp_path, name, content, place):
    (tmp_path / "broken.dat").write_bytes(content)
    result = command(name, *SAMPLE[: name != "summary"], tmp_path / "broken.dat")
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert "broken.dat" in result.err
    assert place in result.err


def test_a_saved_review_and_a_saved_scan_stand_in_for_their_inputs(command, tmp_path):
    saved, scan = tmp_path / "launch.evalstats", tmp_path / "scan.json"
    flags = ("--confidence=0.9", "--exclude-flagged", "--ratings", RATINGS, "--json")
    first = command("compare", *SAMPLE, "--train", TRAINING, *flags, "--save", saved).json
    assert first["correction"]["outcome"] == "holds"
    assert command("compare", saved, "--json").json == first
    assert command("compare", saved, "--runs", "support-bot-v2", "support-bot-v1").status == 2
    scan.write_text(command("contamination", SAMPLE[0], "--train", TRAINING, "--json").out)
    assert command("compare", *SAMPLE, "--scan", scan, *flags).json == first


def test_a_harness_log_or_a_spreadsheet_can_be_the_eval(command, tmp_path):
    log = min((ROOT / "tests" / "data" / "harnesses" / "inspect").rglob("*.eval"))
    questions = [*read_runs(log)[0].texts.unique()]
    pd.DataFrame({"Question": questions}).to_excel(tmp_path / "eval.xlsx", index=False)
    for number in (0, 1):
        (tmp_path / f"{number}.jsonl").write_text(json.dumps({"text": questions[number]}))
    for path in (log, tmp_path / "eval.xlsx"):
        result = command("contamination", path, "--train", *tmp_path.glob("*.jsonl"), "--json").json
        assert (result["eval_items"], result["exact_duplicates"]) == (len(questions), 2)


def test_an_interrupted_export_leaves_the_old_file_and_no_other(command, tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    report = tmp_path / "report.html"
    report.write_text("good")
    monkeypatch.setattr("os.fsync", interrupt)
    assert command("compare", *SAMPLE, "--html", report).status == 130
    assert {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()} == {
        "report.html": "good"
    }


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        (["--help"], {"numpy", "pandas", "streamlit", "plotly"}),
        (["compare", *SAMPLE], {"streamlit", "plotly", "scipy.stats", "jinja2", "dask"}),
    ],
)
def test_a_command_imports_only_what_it_uses(arguments, unused):
    command = [sys.executable, "-X", "importtime", "-m", "evalstats", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "evalstats.cli" in imported
    assert not imported & unused


def test_judgements_that_show_the_candidate_first_are_not_read_backwards(command, tmp_path):
    path = tmp_path / "votes.csv"
    pd.DataFrame(
        {"question": range(60), "candidate": "x", "baseline": "y", "winner": [*"ABBBBB"] * 10}
    ).to_csv(path, index=False)
    assert command("compare", path, "--json").json["rows"][0]["improved"] == 10
    result = command(
        "compare", path, "--column=output_a=candidate", "--column=output_b=baseline", "--json"
    ).json
    assert (result["verdict"], result["rows"][0]["improved"]) == ("worse", 10)


def test_ratings_ignore_a_row_of_totals_and_take_nan_for_a_blank(command, tmp_path):
    rows = [f"q{n},{1 + n % 5},{1 + (n + n // 7) % 5}" for n in range(20)]
    results = []
    for last in (["q20,3,"], ["q20,3,NaN", "Total,63,60"]):
        (tmp_path / "ratings.csv").write_text("\n".join(["item,judge,human", *rows, *last]))
        results.append(command("agreement", tmp_path / "ratings.csv", "--json").json)
    assert results[0]["coefficients"] == results[1]["coefficients"]
    assert (results[1]["level"], results[1]["items"]) == ("ordinal", 20)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")
def test_a_run_can_come_through_a_pipe(command, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[SAMPLE[0].read_bytes()]).start()
    assert (
        command("summary", tmp_path / "pipe", "--json").json
        == command("summary", SAMPLE[0], "--json").json
    )


def test_a_list_of_runs_in_place_of_one_is_explained():
    with pytest.raises(InputError, match="take one from each"):
        compare(*map(read_runs, SAMPLE))


def test_a_word_for_no_score_is_refused_until_it_is_named(command, tmp_path):
    (tmp_path / "run.csv").write_text(
        "item,output,result\n1,a,Pass\n2,Error,ERROR\n3,b,Fail\n4,c,Pass\n"
    )
    assert "--unscored-word" in command("summary", tmp_path / "run.csv").err
    (row,) = command("summary", tmp_path / "run.csv", "--unscored-word=error", "--json").json[
        "runs"
    ][0]["rows"]
    assert (row["items"], row["unscored"]) == (3, 1)


def test_columns_named_old_prompt_and_new_prompt_are_the_runs(command, tmp_path):
    pd.DataFrame({"Question": range(20), "New prompt": "Pass", "Old prompt": "Fail"}).to_csv(
        tmp_path / "both.csv", index=False
    )
    assert command("compare", tmp_path / "both.csv", "--json").json["verdict"] == "better"


def test_a_no_break_space_does_not_split_a_task(command, tmp_path):
    text = "task,item,score\nword sums,1,1\nword\xa0sums,2,0\n"
    (tmp_path / "run.csv").write_text(text, encoding="utf-8")
    (row,) = command("summary", tmp_path / "run.csv", "--json").json["runs"][0]["rows"]
    assert (row["task"], row["items"]) == ("word sums", 2)


@pytest.mark.parametrize("text", ["[]", "item,judge,human\n"])
def test_ratings_without_rows_get_a_message(command, tmp_path, text):
    (tmp_path / "ratings").write_text(text)
    assert command("agreement", tmp_path / "ratings").status == 2
