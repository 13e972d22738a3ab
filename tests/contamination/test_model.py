"""The sentence model: finding it, failing to, and what it finds in GSM8K."""

import os
import shutil
import subprocess
import sys

import pytest

from evalstats.contamination.results import DEFAULT_MODEL
from evalstats.contamination.reworded import model
from evalstats.contamination.reworded.search import THRESHOLD
from evalstats.errors import InputError
from tests.benchmarks import reworded
from tests.conftest import SAMPLE, TRAINING


@pytest.fixture(scope="module")
def downloaded():
    """The default model's folder."""
    try:
        return model._from_hub(DEFAULT_MODEL)[0].parent
    except InputError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


def refuse_requests(monkeypatch, cached):
    download = model.huggingface_hub.hf_hub_download

    def without_network(*arguments, local_files_only=False):
        if cached and local_files_only:
            return download(*arguments, local_files_only=True)
        raise ConnectionError("No route to host")

    monkeypatch.setattr(model.huggingface_hub, "hf_hub_download", without_network)


def test_a_folder_and_a_downloaded_name_need_no_network(downloaded, tmp_path, monkeypatch):
    refuse_requests(monkeypatch, cached=True)
    shutil.copy(downloaded / "tokenizer.json", tmp_path)
    shutil.copy(downloaded / "onnx/model_quantized.onnx", tmp_path / "model.onnx")
    by_name, in_folder = model.Embedder(DEFAULT_MODEL), model.Embedder(str(tmp_path))
    assert by_name("A cat sat. " * 300) @ in_folder("A cat sat. " * 300) == pytest.approx(1)
    assert not by_name.is_multilingual
    (tmp_path / "model.onnx").write_bytes(b"cut short")
    with pytest.raises(InputError, match="cannot be used as a sentence-embedding model"):
        model.Embedder(str(tmp_path))


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--reworded", f"{DEFAULT_MODEL} could not be downloaded from Hugging Face (No route"),
        ("--model=./absent", "absent is not a model’s folder"),
        ("--model=any/name", "reworded extra"),
    ],
)
def test_without_a_model_the_scan_is_still_given(command, monkeypatch, flag, message):
    refuse_requests(monkeypatch, cached=False)
    if "extra" in message:
        monkeypatch.delitem(sys.modules, model.__name__)
        monkeypatch.setitem(sys.modules, "onnxruntime", None)
    arguments = ["contamination", SAMPLE[0], "--train", TRAINING, "--json"]
    outcome = command(*arguments, flag)
    assert outcome.status == 2
    assert message in outcome.err
    assert outcome.json == command(*arguments).json


def test_telemetry_is_off_before_the_libraries_load(tmp_path):
    """They are mocked, so that a failure here contacts nobody."""
    for library, switch in (("onnxruntime", "ORT"), ("huggingface_hub", "HF_HUB")):
        code = f"import os; print(os.environ['{switch}_DISABLE_TELEMETRY'])"
        (tmp_path / f"{library}.py").write_text(code)
    code = f"import sys; sys.path.insert(0, sys.argv[1]); import {model.__name__}"
    switches = {"ORT_DISABLE_TELEMETRY": "0", "HF_HUB_DISABLE_TELEMETRY": "0"}
    said = subprocess.check_output(
        [sys.executable, "-c", code, tmp_path], env=os.environ | switches
    )
    assert said.split() == [b"1", b"1"]


def test_a_sample_of_gsm8k_is_found(real, downloaded):
    """The benchmark has the rates, on all of it."""
    copies, others = reworded.gsm8k(range(660, 760))
    assert (copies >= THRESHOLD).sum() >= 46
    assert (others >= THRESHOLD).sum() <= 1
