"""Importing is most of a small comparison's time, so it loads no feature that it does not use."""

import subprocess
import sys

import pytest

from tests.conftest import ROOT, SAMPLE, TRAINING

LIST_MODULES = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from evalstats.cli import main
main()
"""
OTHER_FEATURES = (
    *("bs4", "jinja2", "jiwer", "plotly", "pptx", "sacrebleu", "streamlit", "xlsxwriter"),
    *("pyarrow.parquet", "scipy.fft", "scipy.optimize", "scipy.stats"),
    "evalstats.agreement.",
    "evalstats.analysis.audit",
    "evalstats.analysis.history",
    "evalstats.analysis.panel",
    "evalstats.analysis.rank",
    "evalstats.contamination.",
    "evalstats.readers.harnesses.catalogue",
    "evalstats.readers.ratings",
    "evalstats.report.charts.drawing",
    "evalstats.workspace.saved",
)


def modules_loaded(*arguments):
    command = [sys.executable, "-c", LIST_MODULES, *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stderr.decode()


def features_loaded(*flags):
    modules = modules_loaded("compare", *SAMPLE, *flags)
    return {name for name in OTHER_FEATURES if f" {name}" in modules}


@pytest.mark.parametrize("flags", [[], ["--json", "--gate", "--where", "task=Troubleshooting"]])
def test_a_plain_comparison_loads_no_other_feature(flags):
    assert features_loaded(*flags) == set()


def test_a_feature_is_loaded_when_it_is_asked_for():
    assert features_loaded("--train", TRAINING, "--json") >= {"evalstats.contamination."}


def test_a_scan_loads_no_statistics():
    modules = modules_loaded("contamination", SAMPLE[0], "--train", TRAINING).split()
    assert "evalstats.contamination.scanning" in modules
    assert {"scipy.special", "scipy.sparse"}.isdisjoint(modules)
