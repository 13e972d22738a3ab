"""Markdown on standard output, and the manual's workflow, whose steps run beside a stub of gh."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.conftest import ROOT
from tests.synthetic import flips, tables, written

WORKFLOW = ROOT / "docs" / "pull-request.yml"
STEPS = {
    step.get("name"): step
    for step in yaml.safe_load(WORKFLOW.read_text("utf-8"))["jobs"]["eval"]["steps"]
}
GH = """#!/bin/bash
if [ "${*: -2:1}" = --jq ]; then jq -r "${*: -1}" answer.json; else echo "$*" >> calls; fi
"""
BOT = {"login": "github-actions[bot]"}


def needs(program):
    lacks = sys.platform == "win32" or not shutil.which(program)
    return pytest.mark.skipif(lacks, reason=f"the workflow needs a Unix shell and {program}")


@pytest.fixture
def files(tmp_path):
    return written(tmp_path, tables({"maths": flips(broken=20, passing=20)}))


@pytest.mark.parametrize("name", ["compare", "rank", "history"])
def test_a_dash_prints_the_markdown_and_nothing_else(name, files, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    call = (name, *files, *([] if name == "rank" else ["--gate"]), "--markdown")
    printed, saved = command(*call, "-"), command(*call, "review.md")
    assert printed.out == (tmp_path / "review.md").read_text(encoding="utf-8")
    assert printed.status == saved.status
    assert printed.err.startswith("Gate") == (name != "rank")
    assert not (tmp_path / "-").exists()


@pytest.mark.parametrize("flags", [("--markdown", "-", "--json"), ("--csv", "-")])
def test_other_uses_of_a_dash_are_refused(flags, files, command):
    result = command("compare", *files, *flags)
    assert (result.status, result.out, "--markdown" in result.err) == (2, "", True)


@needs("actionlint")
def test_actionlint_accepts_the_workflow():
    subprocess.run(["actionlint", WORKFLOW], check=True)


@pytest.fixture
def step(tmp_path):
    """Run a step as GitHub's bash does. Gives its status and the calls that change something."""
    for name, script in (("gh", GH), ("evalstats", f'{sys.executable} -m evalstats "$@"')):
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)

    def run(name, answer=()):
        (tmp_path / "answer.json").write_text(json.dumps(answer))
        (tmp_path / "calls").write_text("")
        given = {"NUMBER": "7", "GITHUB_REPOSITORY": "o/r", "GITHUB_STEP_SUMMARY": "summary"}
        paths = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "PYTHONPATH": str(ROOT)}
        env = os.environ | STEPS[name].get("env", {}) | given | paths
        shell = ["bash", "-eo", "pipefail", "-c", STEPS[name]["run"]]
        done = subprocess.run(shell, cwd=tmp_path, env=env, check=False)
        return done.returncode, (tmp_path / "calls").read_text("utf-8")

    return run


@needs("jq")
def test_the_workflow_fetches_a_baseline_or_fails(step):
    assert step("Fetch main's baseline") == (1, "")
    _, call = step("Fetch main's baseline", [{"databaseId": 42}])
    assert call.startswith("run download 42")


@needs("jq")
def test_the_workflow_fails_on_a_regression_and_keeps_one_comment(step, files, tmp_path):
    for path, folder in zip(files, ("baseline", "results"), strict=True):
        (tmp_path / folder).mkdir()
        path.rename(tmp_path / folder / "run.csv")
    assert step("Compare") == (1, "")
    assert step("Update the comment")[1].startswith("api repos/o/r/issues/7/comments --field")
    body = (tmp_path / "comment.md").read_text(encoding="utf-8")
    assert "Gate failed" in body
    comments = [
        {"id": 1, "user": {"login": "someone"}, "body": body},
        {"id": 2, "user": BOT, "body": "Coverage fell."},
        {"id": 3, "user": BOT, "body": body},
    ]
    _, call = step("Update the comment", comments)
    assert call.startswith("api repos/o/r/issues/comments/3 --method PATCH")


@needs("git")
def test_the_workflow_checks_the_criteria_that_main_has(step, files, tmp_path):
    for path, folder in zip(files, ("baseline", "results"), strict=True):
        (tmp_path / folder).mkdir()
        path.rename(tmp_path / folder / "run.csv")
    criteria = tmp_path / "release.toml"
    criteria.write_text("[[criteria]]\nat_least = 0.9")
    setup = "git init -qb main; git remote add origin .; git add release.toml"
    setup += "; git -c user.name=A -c user.email=a@example.com commit -qm Criteria"
    subprocess.run(["bash", "-ec", setup], cwd=tmp_path, check=True)
    criteria.write_text("[[criteria]]\nloses_at_most = 0.9")
    assert (step("Take main's criteria"), step("Compare")) == ((0, ""), (1, ""))
    assert "## Not ready: Score misses the bar" in (tmp_path / "review.md").read_text("utf-8")
