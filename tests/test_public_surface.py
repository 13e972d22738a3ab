"""What users may build on. Add lines to the pinned file deliberately, and never remove one."""

import dataclasses
import doctest
import inspect
import re
import subprocess
import sys

import pytest
import typer

import app
import evalstats
from evalstats import cli
from evalstats.workspace.saved import save_review
from tests.analysis.many_runs import nights
from tests.conftest import RATINGS, ROOT, SAMPLE, TRAINING
from tests.review.test_run_faults import CUT, SOUND
from tests.synthetic import classifiers, flips, tables, written
from tests.workspace.test_marking import DECIDED

PINNED = ROOT / "tests" / "data" / "public_surface.txt"
SHOWN = ["headline", "to_dict", "to_frame", "to_html", "figure"]
# Users receive these and never construct them, so only the documented attributes are promised.
RECEIVED = {
    "Comparison": [*SHOWN, "verdict", "rows", "examples"],
    "Run": ["name", "format", "tasks", "notes", "metrics", "observations", "from_frame"],
    "Metric": ["name", "kind", "bounds", "higher_is_better", "resource", "unit"],
    "InputError": [],
}
COMPARISONS = (".all_items", ".without_flagged", ".as_scored", ".regrading.corrected")
KEYED_BY_DATA = r"\.(weights|coefficients|contributions|left_out|set_aside)$"


def parameters(name, function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        yield f"python {name}({place}: {parameter.name}{default})"


def python_surface():
    for name in evalstats.__all__:
        value = getattr(evalstats, name)
        yield f"python {name}"
        if name in RECEIVED:
            have = {*dir(value), *getattr(value, "__dataclass_fields__", ())}
            yield from (f"python {name}.{part}" for part in RECEIVED[name] if part in have)
            continue
        yield from parameters(name, value)
        result = inspect.signature(value, eval_str=True).return_annotation
        for kind in getattr(result, "__args__", [result]):
            if name in ("rank", "history", "audit"):
                yield from (f"python {name}().{part}" for part in SHOWN if hasattr(kind, part))
            elif dataclasses.is_dataclass(kind) and kind.__name__ not in RECEIVED:
                yield from (f"python {name}().{field.name}" for field in dataclasses.fields(kind))
    yield from parameters("Run.from_frame", evalstats.Run.from_frame)


def flags():
    group = typer.main.get_command(cli.app)
    for name, command in {"evalstats": group, **group.commands}.items():
        for parameter in command.params:
            yield from ((name, flag) for flag in parameter.opts if flag.startswith("-"))


def keys(value, path):
    if isinstance(value, list):
        for part in value:
            yield from keys(part, f"{path}[]")
    elif isinstance(value, dict) and not path.endswith(COMPARISONS):
        for key, part in value.items():
            key_path = f"{path}.{'*' if re.search(KEYED_BY_DATA, path) else key}"
            yield from [f"json {key_path}", *keys(part, key_path)]


def test_the_public_surface_is_the_pinned_one(command, tmp_path):
    frames = tables({"maths": flips(fixed=9, passing=9), "law": flips(broken=2, passing=9)})
    frames = [
        frame.merge(frame[:2].assign(repeat=[1, 2])["repeat"], how="cross") for frame in frames
    ]
    frames[0].loc[0, "score"] = 1
    (tmp_path / "labels").mkdir()
    labels = [frame.assign(correct=frame["label"] == frame["predicted"]) for frame in classifiers()]
    (tmp_path / "decided.evalstats").write_bytes(save_review(DECIDED))
    (tmp_path / "cut").mkdir()
    calls = [
        ("compare", *written(tmp_path / "cut", [SOUND, CUT])),
        ("compare", tmp_path / "decided.evalstats"),
        ("compare", *written(tmp_path / "labels", labels)),
        ("compare", *SAMPLE, "--train", TRAINING, "--ratings", RATINGS, "--gate", "--explain"),
        ("compare", *written(tmp_path, frames)),
        ("summary", SAMPLE[0]),
        ("rank", *SAMPLE, "--baseline", "baseline"),
        *(
            (name, *SAMPLE, "--criteria", ROOT / "sample_data" / "release.toml")
            for name in ("compare", "rank", "history")
        ),
        ("history", *nights(tmp_path / "nights")),
        ("audit", *SAMPLE),
        ("contamination", SAMPLE[0], "--train", TRAINING),
        ("agreement", RATINGS),
    ]
    surface = {
        *python_surface(),
        *(f"flag {name} {flag}" for name, flag in flags()),
        *(key for call in calls for key in keys(command(*call, "--json").json, call[0])),
        *(f"page {name}" for pages in app.MENU.values() for name in pages),
    }
    (tmp_path / PINNED.name).write_text("\n".join(sorted(surface)) + "\n")
    assert surface == set(PINNED.read_text("utf-8").splitlines()), (
        f"The current one is in {tmp_path}."
    )


def test_the_manual_lists_every_name_and_flag():
    python, commands = (
        (ROOT / "docs" / name).read_text(encoding="utf-8")
        for name in ("python.md", "command-line.md")
    )
    assert [name for name in evalstats.__all__ if not re.search(rf"`{name}\b", python)] == []
    assert [flag for _, flag in flags() if not re.search(rf"{flag}(?![\w-])", commands)] == []


@pytest.mark.parametrize("name", evalstats.__all__)
def test_the_example_in_a_docstring_runs(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    public = {other: getattr(evalstats, other) for other in evalstats.__all__}
    runner = doctest.DocTestRunner()
    for examples in doctest.DocTestFinder().find(public[name], name, extraglobs=public):
        runner.run(examples)
    assert runner.failures == 0
    assert runner.tries or not public[name].__module__.startswith(
        ("evalstats.stats", "evalstats.agreement")
    )


def test_the_library_loads_neither_streamlit_nor_plotly():
    code = "import sys; from evalstats import *; print({'streamlit', 'plotly'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"
