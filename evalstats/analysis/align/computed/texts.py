"""The counts behind BLEU, chrF and the word error rate, from sacrebleu and jiwer."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.metadata import version
from types import ModuleType

import msgspec
import numpy as np

from evalstats.errors import InputError
from evalstats.stats.checks import Floats
from evalstats.stats.corpus import bleu, chrf, error_rate

Counter = Callable[[Sequence[str], Sequence[str]], list[list[int]]]
"""From one item's references and some outputs for it to the counts of each output."""


@dataclass(frozen=True)
class TextMetric:
    of_corpus: Callable[[Floats], Floats]
    of_sentence: Callable[[Floats], Floats]
    tool: Callable[[set[int]], tuple[Counter, str]]
    """Given how many references the items have, the counter and its signature."""

    def count(self, outputs: Sequence[str], references: Sequence[str]) -> tuple[Floats, str]:
        """A row of counts for each output, and the signature. A blank reference counts nothing."""
        lines: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for line, (output, reference) in enumerate(zip(outputs, references, strict=True)):
            lines[reference][output].append(line)
        listed = {reference: _listed(reference) for reference in lines if reference.strip()}
        counter, signature = self.tool({len(own) for own in listed.values()})
        counts = np.zeros((len(outputs), len(counter(["a"], [""])[0])))
        for reference, own in listed.items():
            answers = lines[reference]
            for places, found in zip(answers.values(), counter(own, [*answers]), strict=True):
                for place in places:
                    counts[place] = found
        return counts, signature


def _listed(reference: str) -> list[str]:
    """Several references are written as a JSON list."""
    if reference.startswith("["):
        with suppress(msgspec.MsgspecError):
            return [*filter(None, msgspec.json.decode(reference, type=list[str]))] or [reference]
    return [reference]


def _sacrebleu(name: str, reference_counts: set[int]) -> tuple[Counter, str]:
    metric = getattr(_extra("sacrebleu"), name)()
    metric.num_refs = min(reference_counts) if len(reference_counts) == 1 else -1
    signature = f"sacrebleu {metric.get_signature()}"

    # Its public scores hide chrF's counts, and would read a reference again for every output.
    def counter(references: Sequence[str], outputs: Sequence[str]) -> list[list[int]]:
        (known,) = metric._cache_references([[reference] for reference in references])
        tokenized = map(metric._preprocess_segment, outputs)
        return [metric._compute_segment_statistics(output, known) for output in tokenized]

    return counter, signature


def _jiwer(_: set[int]) -> tuple[Counter, str]:
    process_words = _extra("jiwer").process_words

    def counter(references: Sequence[str], outputs: Sequence[str]) -> list[list[int]]:
        aligned = (process_words(references[0], output) for output in outputs)
        return [
            [
                own.substitutions + own.deletions + own.insertions,
                own.substitutions + own.deletions + own.hits,
            ]
            for own in aligned
        ]

    return counter, f"jiwer {version('jiwer')}, in which case and punctuation count"


def _extra(package: str) -> ModuleType:
    try:
        return import_module(package)
    except ImportError as error:
        raise InputError(
            f"This metric needs {package}, which is not installed. Install evalstats with its"
            " text extra (pip install '.[text]' in its folder)."
        ) from error


TEXT_METRICS: Mapping[str, TextMetric] = {
    "bleu": TextMetric(bleu, partial(bleu, effective_order=True), partial(_sacrebleu, "BLEU")),
    "chrf": TextMetric(chrf, chrf, partial(_sacrebleu, "CHRF")),
    "wer": TextMetric(error_rate, error_rate, _jiwer),
}
