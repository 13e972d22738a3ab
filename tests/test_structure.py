"""What holds of the whole source: its layers, its types, and the codes that scripts match on."""

import ast
import re
import subprocess
import sys
from typing import get_args

import pytest

import evalstats
from evalstats.agreement.judges import StandingVerdict
from evalstats.analysis.verdict import Verdict
from evalstats.contamination.results import Flag, Status
from evalstats.model.assumption import Doubt
from evalstats.stats.judge_correction import CorrectedOutcome
from tests.conftest import ROOT

NOTE_CODES = ROOT / "tests" / "data" / "note_codes.txt"
MAKE_NOTES = ("Note", "note", "withheld")


@pytest.fixture(scope="module")
def modules():
    paths = sorted((ROOT / "evalstats").rglob("*.py"))
    return {path.relative_to(ROOT).as_posix(): ast.parse(path.read_bytes()) for path in paths}


def note_codes(module):
    """The literal codes that notes are made with, directly or in a loop over (code, …) pairs."""
    for node in ast.walk(module):
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [ast.Constant(code), _]):
                if name in MAKE_NOTES:
                    yield code
            case ast.For(ast.Tuple([ast.Name("code"), *_]), ast.Tuple(pairs)):
                yield from (ast.literal_eval(pair.elts[0]) for pair in pairs)


def test_working_arrays_stay_with_the_statistics(modules):
    readers = {
        path.split("/")[1]
        for path, module in modules.items()
        for node in ast.walk(module)
        if isinstance(node, ast.Attribute) and node.attr in {"aligned", "pairing", "row_test"}
    }
    assert readers == {"analysis"}


def test_note_codes_are_the_pinned_ones(modules):
    """Add lines to the pinned file deliberately, and never remove one that was released."""
    codes = {code for module in modules.values() for code in note_codes(module)}
    assert codes == set(NOTE_CODES.read_text("utf-8").split())


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (Verdict, "better worse no_meaningful_change leans_better leans_worse unclear mixed"),
        (StandingVerdict, "closer further as_close unclear"),
        (CorrectedOutcome, "holds unconfirmed reversed revealed no_change_found"),
        (Flag, "leaked partial template clean unscreened"),
        (Status, "not_screened low inspect stop"),
        (Doubt, "assumed doubted"),
    ],
    ids=["comparison", "judge", "corrected change", "item", "scan", "assumption"],
)
def test_verdict_values_are_the_pinned_ones(kind, values):
    assert set(get_args(kind)) == set(values.split())


def test_a_type_checker_sees_the_public_names(tmp_path):
    names = evalstats.__all__
    script = tmp_path / "script.py"
    lines = [f"reveal_type(evalstats.{name})" for name in names]
    script.write_text("\n".join(["import evalstats", *lines, "evalstats.wilson_ci('nine', 10)"]))
    # Other packages are left unread, since they would take most of the time.
    options = ["--config-file=", "--no-site-packages", "--follow-imports=silent"]
    command = [sys.executable, "-m", "mypy", *options, f"--cache-dir={tmp_path}", script]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False).stdout
    revealed = zip(names, re.findall(r'Revealed type is "(.*)"', output), strict=True)
    assert [name for name, kind in revealed if not re.search(r"\) -> (?!Any$)", kind)] == []
    assert re.findall(r"error: .*\[(.+)\]", output) == ["arg-type"]
