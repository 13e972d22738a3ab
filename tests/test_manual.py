"""The manual's commands and examples run, and its links lead somewhere."""

import re
import shlex
import shutil
import sysconfig

import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(language):
    return [
        pytest.param(block, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, block in enumerate(
            re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S)
        )
    ]


@pytest.fixture(autouse=True)
def in_a_clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("block", blocks("python"))
def test_an_example_runs(block):
    exec(compile(block, "the example", "exec"), {})


@pytest.mark.parametrize("block", blocks("sh"))
def test_a_command_exits_as_the_manual_says(block, command, tmp_path):
    for line in block.splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "uv":
            run, program, *arguments = arguments
            assert run == "run"
            if program != "evalstats" or arguments[:1] in ([], ["app"]):  # These would not end.
                assert shutil.which(program, path=sysconfig.get_path("scripts"))
                continue
        if program == "make":
            assert f"\n{arguments[0]}:" in (ROOT / "Makefile").read_text("utf-8")
            continue
        assert program == "evalstats"
        arguments, output = (
            (arguments[:-2], arguments[-1]) if ">" in arguments else (arguments, "out")
        )
        result = command(*arguments)
        (tmp_path / output).write_text(result.out, encoding="utf-8")
        assert result.status == int(line.partition("# exits ")[2] or 0), result.err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings
            ]
