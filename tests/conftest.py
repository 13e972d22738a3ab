import json
import os
import re
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from evalstats.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
# Hypothesis also draws on the constants of whichever modules are loaded, so that a seeded test's
# examples would change with the order of the tests and with any edit.
providers.is_local_module_file = lambda path: False

ROOT = Path(__file__).parents[1]
SAMPLE = [ROOT / "sample_data" / f"{side}.csv" for side in ("baseline", "candidate")]
TRAINING = ROOT / "sample_data" / "training.jsonl"
REAL = Path(os.environ.get("EVALSTATS_REAL_DATA", ROOT.parent / "shared" / "real"))
RATINGS = ROOT / "sample_data" / "ratings.csv"


def pytest_xdist_auto_num_workers(config):
    """The whole suite takes every core. Tests that are named run in this process."""
    return 0 if config.args_source == config.ArgsSource.ARGS else None


def lacking(what):
    """Skip a test for want of something on this machine; in CI, fail it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


@pytest.fixture(scope="session")
def real():
    """The folder of public result files, which are read in place and never copied."""
    if not REAL.is_dir():
        lacking("the public result files are absent; set EVALSTATS_REAL_DATA to their folder")
    return REAL


@pytest.fixture
def command(capsys):
    """Run `evalstats` in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def no_server(monkeypatch):
    """Have `evalstats app` do all but start Streamlit."""
    monkeypatch.setattr("runpy.run_module", lambda *arguments, **options: None)
    monkeypatch.setattr(sys, "argv", [*sys.argv])


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not strict JSON")

        assert self.out, self.err
        return json.loads(self.out, parse_constant=refuse)


@pytest.fixture
def bag_of_words(monkeypatch):
    """In place of a sentence model, one to which texts with the same words mean the same."""

    class Embedder:
        is_multilingual = False
        revision = "synthetic"

        def __init__(self, model):
            pass

        def __call__(self, text):
            places = [zlib.crc32(word.encode()) % 4096 for word in re.findall(r"\w+", text.lower())]
            counts = np.bincount([*places, 4096], [*[1] * len(places), 1e-6])
            return counts / np.linalg.norm(counts)

    module = SimpleNamespace(Embedder=Embedder)
    monkeypatch.setitem(sys.modules, "evalstats.contamination.reworded.model", module)
