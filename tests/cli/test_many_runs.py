import json
import xml.etree.ElementTree as ET
from pathlib import PurePosixPath, PureWindowsPath

import numpy as np
import pandas as pd
import pytest

from evalstats import history, rank, read_runs
from evalstats.cli.loading import telling_folders
from evalstats.workspace import studies
from evalstats.workspace.runs import choose_run, rename_run
from evalstats.workspace.saved import save_review
from evalstats.workspace.workspace import Workspace
from tests.analysis.many_runs import frame_of, night, nightly, nights, passes, run_of
from tests.conftest import SAMPLE, TRAINING
from tests.synthetic import FORMULA, HOSTILE
from tests.workspace.test_studies import dropped, files, models

FALL = (0.8,) * 6 + (0.5,) * 3


@pytest.mark.parametrize(
    ("rates", "status"),
    [
        (FALL, 1),
        ((0.8,) * 9, 0),
        ((0.8,) * 4 + (0.5,) * 2 + (0.8,) * 4, 0),
        (np.linspace(0.8, 0.66, 15), 1),
    ],
    ids=["fall", "steady", "recovered", "slide"],
)
def test_the_nightly_gate(command, tmp_path, rates, status):
    paths = nights(tmp_path, rates)
    assert command("history", tmp_path, "--gate").status == status
    assert command("history", tmp_path).status == 0
    if rates is not FALL:  # No two neighbours show it.
        assert command("compare", *paths[-2:], "--gate").status == 0


def test_the_gate_cannot_pass_a_newest_run_that_lacks_a_task(command, tmp_path):
    newest = nights(tmp_path, (0.8,) * 8)[-1]
    pd.read_csv(newest).query("task == 'a'").to_csv(newest, index=False)
    outcome = command("history", tmp_path, "--gate")
    assert (outcome.status, "The candidate lacks b" in outcome.out) == (3, True)
    assert command("history", tmp_path, "--gate", "--unscored", "exclude").status == 0


def test_one_broken_must_pass_item_fails_the_gate(command, tmp_path):
    for number in range(3):
        scores = {"safety": [1, 1, number < 2], "other": [1, 0, 1]}
        frame_of(scores).astype({"score": int}).to_csv(tmp_path / f"night{number}.csv", index=False)
    assert command("history", tmp_path, "--gate").status == 0
    assert command("history", tmp_path, "--gate", "--must-pass", "safety").status == 1


def test_a_folder_is_a_series_here_and_still_repeats_elsewhere(command, tmp_path):
    paths = nights(tmp_path)
    names = [f"bot ({path.stem})" for path in paths]
    assert command("history", tmp_path, "--json").json["runs"] == names
    assert command("history", *paths[::-1], "--json").json["runs"] == names
    assert len(command("rank", tmp_path, "--json").json["runs"]) == len(paths)
    (pooled,) = read_runs(tmp_path)
    assert "repeats" in {note.code for note in pooled.notes}


def test_files_of_one_name_are_told_apart_by_their_folders(command, tmp_path):
    paths = []
    for path in nights(tmp_path):
        path.with_suffix("").mkdir()
        paths.append(path.rename(path.with_suffix("") / "results.csv"))
    result = command("history", *paths[::-1], "--json").json
    assert result["runs"] == [f"bot ({night(n)})" for n in range(9)]


@pytest.mark.parametrize(
    ("header", "values", "flags"),
    [
        ("date", [f"{day:02}/12/2025" for day in range(1, 10)], []),
        ("step", [2**n for n in range(9)], []),
        ("wave", [2**n for n in range(9)], ["--order", "wave"]),
        ("model", [f"r{2**n}" for n in range(9)], ["--order", "model"]),
    ],
)
def test_one_table_may_hold_the_whole_series(command, tmp_path, header, values, flags):
    scores = passes(np.random.default_rng(0), FALL, 200)
    frames = [
        frame_of(values_of_run, **{header: value})
        for values_of_run, value in zip(scores, values, strict=True)
    ]
    pd.concat(frames[::-1]).to_csv(tmp_path / "all.csv", index=False)
    (row,) = command("history", tmp_path / "all.csv", *flags, "--json").json["rows"]
    assert row["scores"] == pytest.approx(scores.mean(axis=1))
    assert str(values[6]) in row["steps"][0]["run"]


def test_a_harness_s_own_dates_order_its_runs(command, real):
    folder = real / "lm-eval" / "negotiationtom-qwen3"
    result = command("history", folder / "run2", folder / "run1", "--json").json
    assert result["runs"] == ["Qwen/Qwen3-8B (run1)", "Qwen/Qwen3-8B (run2)"]
    assert len(command("rank", folder, "--json").json["runs"]) == 2


def test_two_runs_rank_as_they_compare(command):
    pair = command("compare", *SAMPLE, "--json").json
    ranked = command("rank", *SAMPLE, "--baseline", "baseline.csv", "--json").json["runs"]
    (against,) = filter(None, (run["against_baseline"] for run in ranked))
    assert against["verdict"] == pair["verdict"]
    assert against["interval"] == pair["overall"]["interval"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rank", SAMPLE[0]], "only one run"),
        (["rank", *SAMPLE, "--baseline", "nobody"], "no run “nobody”"),
        (["rank", *SAMPLE, "--resource", "watts"], "“watts”. Choose from"),
        (["history", *SAMPLE, "--order", "when"], "No run has a column “when”"),
    ],
)
def test_bad_input_is_explained(command, arguments, message):
    outcome = command(*arguments)
    assert (outcome.status, message in outcome.err) == (2, True)


@pytest.mark.parametrize("name", ["rank", "history"])
def test_exports_keep_text_as_text(command, tmp_path, name):
    scores = passes(np.random.default_rng(0), FALL, 200)
    frames = [
        frame_of(
            {HOSTILE: run_scores[:100], FORMULA: run_scores[100:]},
            model=f"{FORMULA}{HOSTILE} step {n}",
        )
        for n, run_scores in enumerate(scores)
    ]
    table = pd.concat(frames).assign(input=HOSTILE, cost=lambda frame: 1 + frame["score"])
    table.to_csv(tmp_path / "runs.csv", index=False)
    files = {kind: tmp_path / f"out.{kind}" for kind in ("html", "csv", "markdown", "svg")}
    flags = [part for kind, path in files.items() for part in (f"--{kind}", path)]
    outcome = command(name, tmp_path / "runs.csv", *flags)
    assert (outcome.status, "\x1b" in outcome.out) == (0, False)
    assert "<img" not in files["html"].read_text("utf-8") + files["markdown"].read_text(
        "utf-8"
    ).replace("\\<", "")
    assert ET.parse(files["svg"]).getroot().tag.endswith("svg")
    assert not pd.read_csv(files["csv"])["run"].str.startswith("=").any()


def test_python_s_results_show_themselves():
    scores = passes(np.random.default_rng(0), FALL, 200)
    series = history(nightly(scores))
    assert series.to_frame()["score"].tolist() == pytest.approx(scores.mean(axis=1))
    assert series.figure().data[0].y == pytest.approx(scores.mean(axis=1))
    runs = [run_of(name, run_scores) for name, run_scores in zip("abc", scores[4:7], strict=True)]
    ranking = rank(runs, baseline=runs[0])
    assert ranking.to_frame().set_index("run").loc["c", "verdict"] == "worse"
    assert sorted(ranking.figure().data[0].x) == pytest.approx(sorted(scores[4:7].mean(axis=1)))
    for result in (series, ranking):
        assert result.headline in result.to_html()
        assert "<svg" in result._repr_html_()
        json.dumps(result.to_dict(), allow_nan=False)


def test_corpus_metrics_rank_by_their_exact_values(command, real):
    folder = real / "translation" / "wmt22-de-en"
    (reference,) = folder.glob("*ref*")
    systems = [path for path in folder.iterdir() if path != reference and "src" not in path.name]
    flags = ["--reference", reference, "--metric", "bleu", "--json"]
    runs = command("rank", *systems, *flags).json["runs"]
    expected = [33.652516, 33.285398, 32.506794, 26.007051]  # From sacrebleu.
    assert [run["score"] for run in runs] == pytest.approx(expected, abs=1e-6)
    assert [run["may_be_best"] for run in (runs[0], *runs[2:])] == [True, False, False]


def written_nights(folder, **columns):
    """Nine steady nights, with more columns, each a function of the night and its scores."""
    for number, run_scores in enumerate(passes(np.random.default_rng(0), [0.7] * 9, 200)):
        more = {name: make(number, run_scores) for name, make in columns.items()}
        frame_of(run_scores).assign(**more).to_csv(folder / f"{night(number)}.csv", index=False)
    return folder


def questions(result):
    return [
        (assumption["code"], assumption["status"])
        for assumption in result["assumptions"]
        if assumption["matters"]
    ]


def test_clean_runs_raise_no_question(command, tmp_path):
    for name in ("rank", "history"):
        assert questions(command(name, written_nights(tmp_path), "--json").json) == []
    assert command("history", tmp_path, "--strict").status == 0


def test_a_left_out_metric_that_fell_stops_the_gate(command, tmp_path):
    folder = written_nights(tmp_path, faithfulness=lambda n, score: score * (0.9 if n < 5 else 0.4))
    outcome = command("history", folder, "--gate", "--json")
    assert (outcome.status, questions(outcome.json)) == (3, [("left_out", "doubted")])
    assert outcome.json["headline"].startswith("No answer yet")
    assert command("history", folder, "--gate", "--add-metric", "faithfulness").status == 1
    assert command("history", folder, "--gate", "--ignore", "faithfulness").status == 0


def test_a_guessed_direction_that_picks_the_winner_is_a_question(command, tmp_path):
    scores = passes(np.random.default_rng(0), [0.2, 0.5, 0.8], 200)
    frames = [
        frame_of(run_scores, model=name) for name, run_scores in zip("abc", scores, strict=True)
    ]
    pd.concat(frames).rename(columns={"score": "zorp"}).to_csv(tmp_path / "all.csv", index=False)
    result = command("rank", tmp_path, "--json").json
    assert questions(result) == [("direction", "assumed")]
    assert "depends on whether a higher “zorp” is better" in result["headline"]
    result = command("rank", tmp_path, "--json", "--lower-is-better", "zorp").json
    assert (result["headline"], questions(result)) == ("a is best", [])


def test_the_folders_of_one_model_are_ranked_under_their_names(command, tmp_path):
    for name, run_scores in zip(
        ("fp16", "int4"), passes(np.random.default_rng(0), [0.9, 0.5], 100), strict=True
    ):
        (tmp_path / name).mkdir()
        frame_of(run_scores, model="qwen").to_csv(tmp_path / name / "results.csv", index=False)
    assert command("rank", tmp_path, "--json").json["headline"] == "fp16/qwen is best"


def saved(space, folder):
    (path := folder / "study.evalstats").write_bytes(save_review(space))
    return path


def test_a_saved_history_keeps_its_order_and_its_series(command, tmp_path):
    # Named for their dates, they fall. They were loaded, and are followed, newest first.
    series = files(map(night, range(len(FALL))), FALL, model="bot")
    space = Workspace()
    for source in (*reversed(series), *files(["rival"], [0.9])):
        space = dropped([source], space)
    space = space.with_choices(order="(given)")
    outcome = command("history", saved(space, tmp_path), "--json", "--gate")
    assert outcome.json.items() >= studies.history(space).to_dict().items()
    assert ("rose" in outcome.json["headline"], outcome.status) == (True, 0)
    assert "Not in it: rival" in outcome.err
    assert "fell" in command("history", saved(space, tmp_path), "--order=(name)").out


def test_a_saved_ranking_keeps_its_baseline_names_and_resource(command, tmp_path):
    space = models().with_choices(resource="latency_ms").with_settings(confidence=0.9)
    space = choose_run(rename_run(space, space.runs[0], "production"), 0, space.runs[0])
    result = command("rank", saved(space, tmp_path), "--json").json
    assert result == studies.ranking(space).to_dict()
    assert result["baseline"] == "production"
    assert command("rank", saved(space, tmp_path), "--baseline=y", "--json").json["baseline"] == "y"


def test_a_ranking_leaves_out_the_leaked_items_that_a_review_does(command, tmp_path):
    scan = tmp_path / "scan.json"
    scan.write_text(command("contamination", SAMPLE[0], "--train", TRAINING, "--json").out)
    told = command("rank", *SAMPLE, "--scan", scan, "--json").json
    assert "leaked_items" in {note["code"] for note in told["notes"]}
    for source in (["--scan", scan], ["--train", TRAINING]):
        without = command("rank", *SAMPLE, *source, "--exclude-flagged", "--json").json
        assert (told["items"], without["items"]) == (1347, 1317)
    assert "needs a scan" in command("rank", *SAMPLE, "--exclude-flagged").err


@pytest.mark.parametrize(
    ("kind", "paths", "folders"),
    [
        (PureWindowsPath, [r"C:\evals\run.csv", r"D:\evals\run.csv"], ["C/evals", "D/evals"]),
        (PureWindowsPath, [r"C:\old.csv", r"D:\new.csv"], ["", ""]),
        (PureWindowsPath, [r"C:\Evals\a\run.csv", r"c:\evals\b\run.csv"], ["a", "b"]),
        (PurePosixPath, ["/x/a/run.csv", "/x/b/c/run.csv", "/x/run.csv"], ["a", "b/c", ""]),
    ],
)
def test_files_of_one_name_keep_the_folders_that_differ_on_any_drives(kind, paths, folders):
    assert telling_folders([*map(kind, paths)]) == folders
