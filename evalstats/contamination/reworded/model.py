"""A sentence-embedding model in ONNX form, from Hugging Face or from a folder."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from evalstats.contamination.ngrams.text import printable
from evalstats.contamination.results import DEFAULT_MODEL
from evalstats.errors import InputError
from evalstats.stats.checks import Floats

# Both libraries read these as they are imported. ONNX Runtime would report to its makers at once.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
try:
    import huggingface_hub
    import onnxruntime
    from tokenizers import Tokenizer, Truncation
except ImportError:
    raise InputError(
        "Looking for reworded copies needs more packages. Install evalstats with its reworded "
        "extra (pip install '.[reworded]' in its folder)."
    ) from None

_REVISIONS = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}
"""The commit that the search's threshold was chosen with. Other models are taken as they are."""
_TOKENIZER = "tokenizer.json"
_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TRUNCATION = Truncation(256)  # The length that sentence models are commonly used up to.
_FOREIGN_SHARE = 0.1  # Of an English vocabulary, about 6% is other alphabets' single letters.


class Embedder:
    """Turns a text into a unit vector: the mean of the model's outputs for its word pieces."""

    def __init__(self, model: str) -> None:
        tokenizer, network = _in_folder(Path(model)) if _is_path(model) else _from_hub(model)
        # The hub's cache keeps each commit's files in a folder of that name.
        self.revision = None if _is_path(model) else tokenizer.parent.name
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
            self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
            self("A trial")
        except Exception as error:  # Neither library has a narrower class for its errors.
            raise InputError(
                f"{model} cannot be used as a sentence-embedding model ({_summary(error)}). "
                "Copy it again, or choose another."
            ) from error

    def __call__(self, text: str) -> Floats:
        # One at a time: in a quantized model, the texts of a batch would affect each other.
        pieces = self._tokenizer.encode(printable(text), padding=None, truncation=_TRUNCATION)
        ids = np.array([pieces.ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        wanted = {port.name: inputs[port.name] for port in self._session.get_inputs()}
        output = self._session.run(None, wanted)[0]
        vector = output.reshape(-1, output.shape[-1]).mean(axis=0, dtype=np.float64)
        return vector / np.linalg.norm(vector)

    @cached_property
    def is_multilingual(self) -> bool:
        """Whether it has words in other alphabets. Without them, all such texts look alike."""
        pieces = self._tokenizer.get_vocab()
        return sum(not piece.isascii() for piece in pieces) > _FOREIGN_SHARE * len(pieces)


def _is_path(model: str) -> bool:
    return Path(model).exists() or Path(model).is_absolute() or model.startswith(".")


def _in_folder(folder: Path) -> tuple[Path, Path]:
    networks = [folder / name for name in _NETWORKS if (folder / name).is_file()]
    if not networks or not (folder / _TOKENIZER).is_file():
        raise InputError(
            f"{folder} is not a model’s folder, which holds {_TOKENIZER} and {_NETWORKS[0]} or "
            "model.onnx."
        )
    return folder / _TOKENIZER, networks[0]


def _from_hub(model: str) -> tuple[Path, Path]:
    """Only a model that has not been downloaded before causes a request, which has no token."""
    revision = _REVISIONS.get(model)
    download = partial(huggingface_hub.hf_hub_download, model, revision=revision, token=False)
    with suppress(OSError, ValueError):
        return _download_files(partial(download, local_files_only=True))
    try:
        return _download_files(download)
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise InputError(
            f"The model {model} could not be downloaded from Hugging Face ({_summary(error)}). "
            "Check the network, and that a public model of this name has ONNX weights; or copy it "
            "to this machine and give the command its folder."
        ) from error


def _download_files(download: Callable[[str], Any]) -> tuple[Path, Path]:
    tokenizer, failures = Path(download(_TOKENIZER)), []
    for name in _NETWORKS:
        try:
            return tokenizer, Path(download(name))
        except huggingface_hub.errors.EntryNotFoundError as error:
            failures.append(error)
    raise failures[0]


def _summary(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
