"""Write what the command prints for every case and trap, to compare two versions of the code.

    make snapshots ARGS=before; ...change the code...; make snapshots ARGS=after
    diff -r before after

The snapshots show what a change did to the output. They are no test: they do not say what is right.
"""

import json
import os
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

from evalstats.cli import main
from tests.conftest import ROOT

DATA = ROOT / "tests" / "data"
MEDIA = {"json": ["--json"], "md": ["--markdown", "-"], "txt": []}
SAMPLE = {
    "compare": "compare baseline.csv candidate.csv --train training.jsonl --explain --gate",
    "slices": "compare baseline.csv candidate.csv --by difficulty --ratings ratings.csv",
    "rank": "rank baseline.csv candidates.csv.gz --baseline support-bot-v1",
    "history": "history nightly.csv.gz --gate",
}


def commands():
    """Each snapshot's name, the folder to run in, and the command's arguments."""
    for name, line in SAMPLE.items():
        yield f"sample-{name}", ROOT / "sample_data", line.split()
    for case in json.loads((DATA / "cases" / "expected.json").read_text("utf-8")):
        folder = DATA / "cases" / case["case"]
        files = sorted(path.name for path in folder.iterdir())
        yield f"cases-{case['case']}", folder, ["compare", *files, *case["args"]]
    for listing in sorted(DATA.glob("traps/*/expected.json")):
        for trap in json.loads(listing.read_text("utf-8")):
            folder = listing.parent / trap["trap"]
            yield f"{listing.parent.name}-{trap['trap']}", folder, trap["args"]


def printed(folder, arguments):
    output = StringIO()
    with chdir(folder), redirect_stdout(output), redirect_stderr(output):
        try:
            main(arguments)
        except SystemExit as stopped:
            print(f"exit status {stopped.code}")
    return output.getvalue()


if __name__ == "__main__":
    os.environ["COLUMNS"] = "120"
    target = Path(sys.argv[1])
    target.mkdir(parents=True, exist_ok=True)
    for name, folder, arguments in commands():
        for medium, flags in MEDIA.items():
            if medium != "md" or arguments[0] != "summary":
                (target / f"{name}.{medium}").write_text(
                    printed(folder, [*arguments, *flags]), "utf-8"
                )
