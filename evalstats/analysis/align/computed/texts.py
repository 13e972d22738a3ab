"""The counts behind BLEU, chrF and the word error rate, from sacrebleu and jiwer."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Literal

import msgspec
import numpy as np

from evalstats.stats.checks import Floats
from evalstats.stats.corpus import bleu, chrf, error_rate

Counter = Callable[[Sequence[str], Sequence[str]], list[list[int]]]
"""From one item's references and some outputs for it to the counts of each output."""
Tokenizer = Literal["13a", "zh", "char"]
"""sacrebleu's names for splitting at spaces, Chinese into characters, and all into characters."""

_AT_SPACES: Tokenizer = "13a"
_HAN = "\u3400-\u4dbf\u4e00-\u9fff"
_KANA_THAI_AND_OTHERS = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff"
"""Thai, Lao, Tibetan, Burmese, Khmer and Japanese kana, none of which puts spaces between words."""
_UNSPACED = re.compile(f"[{_HAN}{_KANA_THAI_AND_OTHERS}]")
_LONGEST_WORDS = 3
"""Characters. Chinese or Japanese whose words were already separated averages under two."""
_STRAY_SHARE = 0.05
"""Chinese may quote a little kana. Japanese is about half kana."""
_STRAIGHT_QUOTES = str.maketrans("‘’ʼ“”", "'''\"\"")


@dataclass(frozen=True)
class TextMetric:
    """A metric of outputs and references: its formulas, and the library that does the counting."""

    of_corpus: Callable[[Floats], Floats]
    of_sentence: Callable[[Floats], Floats]
    tool: Callable[[set[int], Tokenizer], tuple[Counter, str]]
    """Given how many references the items have and a tokenizer, the counter and its signature."""

    def count(
        self, outputs: Sequence[str], references: Sequence[str], tasks: Sequence[int]
    ) -> tuple[Floats, list[str]]:
        """A row of counts for each output, and the signatures. A blank reference counts nothing."""
        lines: dict[tuple[int, str], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for line, (output, reference, task) in enumerate(
            zip(outputs, references, tasks, strict=True)
        ):
            if reference.strip():
                lines[task, reference][output].append(line)
        listed = {key: _split_references(key[1]) for key in lines}
        tokenizers = _tokenizers({key: texts[0] for key, texts in listed.items()})
        sizes = {len(texts) for texts in listed.values()}
        used: list[Tokenizer] = sorted({*tokenizers.values()})
        tools = {name: self.tool(sizes, name) for name in used or [_AT_SPACES]}
        counters, signatures = zip(*tools.values(), strict=True)
        counts = np.zeros((len(outputs), len(counters[0](["a"], [""])[0])))
        for key, answers in lines.items():
            counter, _ = tools[tokenizers[key]]
            for places, row in zip(answers.values(), counter(listed[key], [*answers]), strict=True):
                for place in places:
                    counts[place] = row
        return counts, [*dict.fromkeys(signatures)]


def _tokenizers(references: Mapping[tuple[int, str], str]) -> dict[tuple[int, str], Tokenizer]:
    """A tokenizer for each task's references, or for each reference where most have spaces."""
    by_task = defaultdict(list)
    for (task, _), text in references.items():
        by_task[task].append(text)
    usual = {task: _tokenizer(texts) for task, texts in by_task.items()}
    return {
        key: _tokenizer([text]) if usual[key[0]] == _AT_SPACES else usual[key[0]]
        for key, text in references.items()
    }


def _tokenizer(texts: Sequence[str]) -> Tokenizer:
    """The tokenizer that suits the script of these texts."""
    joined = " ".join(texts)
    if joined.isascii() or not (characters := "".join(_UNSPACED.findall(joined))):
        return _AT_SPACES
    words = len(joined.split())
    is_unbroken = words == len(texts) and len(characters) > words
    if len(characters) <= _LONGEST_WORDS * words and not is_unbroken:
        return _AT_SPACES
    others = re.sub(f"[{_HAN}]", "", characters)
    return "char" if len(others) > _STRAY_SHARE * len(characters) else "zh"


def _split_references(reference: str) -> list[str]:
    """Several references are written as a JSON list."""
    if reference.startswith("["):
        with suppress(msgspec.MsgspecError):
            return [*filter(None, msgspec.json.decode(reference, type=list[str]))] or [reference]
    return [reference]


def _sacrebleu(name: str, reference_counts: set[int], tokenizer: Tokenizer) -> tuple[Counter, str]:
    import sacrebleu

    options = {"tokenize": tokenizer} if name == "BLEU" else {}  # chrF counts characters.
    metric = getattr(sacrebleu, name)(**options)
    metric.num_refs = min(reference_counts) if len(reference_counts) == 1 else -1
    signature = f"sacrebleu {metric.get_signature()}"
    if options and tokenizer != _AT_SPACES:
        signature += ", which counts characters, since the script has no spaces between words"

    # Its public scores hide chrF's counts, and would read a reference again for every output.
    def counter(references: Sequence[str], outputs: Sequence[str]) -> list[list[int]]:
        (known,) = metric._cache_references([[reference] for reference in references])
        tokenized = map(metric._preprocess_segment, outputs)
        return [metric._compute_segment_statistics(output, known) for output in tokenized]

    return counter, signature


def _jiwer(_: set[int], tokenizer: Tokenizer) -> tuple[Counter, str]:
    from jiwer import process_words

    def as_words(text: str) -> str:
        text = unicodedata.normalize("NFC", text).translate(_STRAIGHT_QUOTES)
        if tokenizer != _AT_SPACES:
            text = _UNSPACED.sub(r" \g<0> ", text)
        return " ".join(text.split())  # jiwer splits at spaces alone, and not at a line break.

    def counter(references: Sequence[str], outputs: Sequence[str]) -> list[list[int]]:
        reference = as_words(references[0])
        alignments = (process_words(reference, as_words(output)) for output in outputs)
        return [
            [
                edits.substitutions + edits.deletions + edits.insertions,
                edits.substitutions + edits.deletions + edits.hits,
            ]
            for edits in alignments
        ]

    signature = f"jiwer {version('jiwer')}, in which case and punctuation count"
    if tokenizer != _AT_SPACES:
        signature += ", and each character of a script without spaces is a word"
    return counter, signature


TEXT_METRICS: Mapping[str, TextMetric] = {
    "bleu": TextMetric(bleu, partial(bleu, effective_order=True), partial(_sacrebleu, "BLEU")),
    "chrf": TextMetric(chrf, chrf, partial(_sacrebleu, "CHRF")),
    "wer": TextMetric(error_rate, error_rate, _jiwer),
}
