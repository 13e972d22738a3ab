"""The table of options is all that a new option needs, and no command ignores a flag of it."""

import os
import shutil
import subprocess
import sys

import pytest
import typer

from evalstats import ReadOptions, Settings
from evalstats.cli import app
from evalstats.model.options import options_of
from tests.analysis.many_runs import nights
from tests.conftest import RATINGS, ROOT, SAMPLE

NEW_OPTION = """
    patience: int = option(
        3, "Patience", "A synthetic option.", "--patience N", limits=(1, 9), widget=True
    )

    def __post_init__("""

USES_OF_THE_NEW_OPTION = """
import contextlib, io, json, sys
from pathlib import Path
from evalstats.cli import main
from evalstats.readers.io.source import Source
from evalstats.workspace.saved import open_review
from tests.pages.test_pages import opened, widget

def run(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(SystemExit):
        main(arguments)
    return out.getvalue()

run("compare", *sys.argv[1:], "--patience=7", "--save=saved", "--html=report.html")
assert "Patience" in Path("report.html").read_text(encoding="utf-8")
assert json.loads(run("compare", "saved", "--json"))["settings"]["patience"] == 7
assert all("--patience" in run(name, "--help") for name in ("rank", "history"))
assert run("compare", "saved", "--patience=10") == ""

page = opened(open_review(Source.from_path("saved")))
assert widget(page.number_input, "Patience").value == 7
widget(page.number_input, "Patience").set_value(8).run()
assert page.session_state.workspace.review.settings.patience == 8
"""


def test_one_declaration_gives_a_flag_a_limit_a_saved_key_provenance_and_a_widget(tmp_path):
    for name in ("evalstats", "pages"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "app.py", tmp_path)
    table = tmp_path / "evalstats" / "model" / "settings.py"
    source = table.read_text(encoding="utf-8")
    table.write_text(source.replace("\n    def __post_init__(", NEW_OPTION), encoding="utf-8")
    script = [sys.executable, "-c", USES_OF_THE_NEW_OPTION, *nights(tmp_path / "runs")[:2]]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}  # The working folder comes before it.
    done = subprocess.run(
        script, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr


@pytest.fixture
def consulted(monkeypatch):
    """The options that code has looked at, other than to copy, check or list them all."""
    names = set()
    bookkeeping = {"entries", "replace", "_replace", "_asdict_inner", "__eq__", "__hash__"}

    def spy(table, name):
        caller = sys._getframe(1)
        callers = {caller.f_code.co_name, caller.f_back.f_code.co_name}
        if callers.isdisjoint({*bookkeeping, "__post_init__", "_unusable_values"}):
            names.add(name)
        return object.__getattribute__(table, name)

    for table in (Settings, ReadOptions):
        monkeypatch.setattr(table, "__getattribute__", spy, raising=False)
    return names


def options_taken_by(name):
    flags = {
        flag
        for parameter in typer.main.get_command(app).commands[name].params
        for flag in parameter.opts
    }
    return {
        option: declared
        for table in (Settings, ReadOptions)
        for option, declared in options_of(table).items()
        if name in declared.commands and flags & {flag.name for flag in declared.flags}
    }


@pytest.mark.parametrize("name", ["compare", "rank", "history", "summary", "agreement"])
def test_a_command_consults_each_option_that_it_takes_or_says_that_it_will_not(
    command, consulted, tmp_path, name
):
    series = nights(tmp_path / "nights")
    arguments = {
        "compare": SAMPLE,
        "rank": [*series, "--baseline", series[0]],
        "history": series,
        "summary": SAMPLE[:1],
        "agreement": [RATINGS],
    }
    assert command(name, *arguments[name], "--json").status == 0
    (report := tmp_path / "swe-bench.json").write_text('{"resolved": ["a__b-1"], "no_logs": []}')
    command(name, report)  # Only such a report needs --total.
    (card := tmp_path / "card.csv").write_text(
        "Benchmark,old,new\nMMLU,71 ± 2,75 ± 2\nARC,60 ± 1,61 ± 1", "utf-8"
    )
    command(name, card)  # And only such a table --plus-minus.
    taken = options_taken_by(name)
    unused = {option for option, declared in taken.items() if name in declared.unused_by}
    assert taken.keys() - consulted == unused


def test_a_flag_without_bearing_is_not_offered_and_never_passes_in_silence(command):
    assert "--resamples" not in command("rank", "--help").out
    assert "--resamples has no bearing" in command("rank", *SAMPLE, "--resamples=100").err


def test_the_app_refuses_flags_for_reading_without_files(command):
    outcome = command("app", "--column=score=grade")
    assert (outcome.status, "Give the files too" in outcome.err) == (2, True)
