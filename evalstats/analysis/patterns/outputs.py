"""Features of an output's text, such as a refusal or truncation: a function for each kind."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalstats.analysis.attempts import AttemptPairs, PairedTexts
from evalstats.analysis.patterns.pattern import FEWEST, Feature, Trait, quoted, regex_mask
from evalstats.stats.checks import Integers

_DECLINING = (
    r"(?i)\b(i|we)( a|['’])?(m|re)? ?(can(no|['’])t|can not|won['’]t|will not|unable to|not able to"
    r"|not allowed to|not going to)( be able to)? (help|assist|answer|provide|comply|do (that|this)"
    r"|fulfil|discuss|share|support|solve|engage|give|continue|complete|respond|process)"
    r"|\b(sorry|apologi[sz]e|afraid),? (but )?i( a|['’])?m? ?(can(no|['’])t|unable|not able|won)"
    r"|\bi (must|have to) (respectfully )?(decline|refuse)|\bi (decline|refuse) to"
)
_OPENING = 200
"""Characters in which a refusal is made. Later, the same words are a caveat."""
_SCRIPTS = {
    "Chinese, Japanese or Korean": r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}",
    **{
        name: rf"\p{{{name}}}"
        for name in (
            "Cyrillic",
            "Arabic",
            "Hebrew",
            "Greek",
            "Devanagari",
            "Bengali",
            "Tamil",
            "Thai",
        )
    },
}
_CLOSED = r"""([^.]\.|[!?。！？।؟)\]}>"”*`|\p{So}])$"""
_ANSWER_LABEL = re.compile(r"\\boxed|(?i:the (final )?answer is)|^#{3,}|^\**[^\W\d][\w ]{0,20}:")
_ENDING = 60
_SHORTEST_CUT = 20
"""Characters. Shorter outputs are labels or bare answers, which need no full stop."""
_TOKEN = r"[A-Za-z]+|\S"
_LOWEST_LIMIT, _LIMIT_SPREAD = 16, 1.25
"""A limit allows at least so many tokens. Counted as `_TOKEN`s, its outputs' quartiles are within
this factor of each other, where those of GSM8K's whole questions and solutions differ by 1.7."""
_MULTIPLES = {2: ("twice", "half"), 4: ("four times", "a quarter of")}
_NOTICEABLE = 40
"""An output is much longer at one of those multiples of the characters, and this many more."""
_PROBE, _LOOPS, _SHORTEST_LOOP = 16, 3, 60


@dataclass(frozen=True, eq=False)
class Outputs:
    """The baseline's outputs followed by the candidate's, with what several kinds need of them."""

    texts: pd.Series
    baseline_count: int

    @classmethod
    def of(cls, texts: PairedTexts) -> Self:
        return cls(pd.concat(texts, ignore_index=True), len(texts[0]))

    def feature(self, trait: Trait, having: np.ndarray | pd.Series) -> Feature:
        before, after = np.split(np.asarray(having, dtype=bool), [self.baseline_count])
        return Feature(trait, before, after)

    def relative_feature(self, trait: Trait, having: np.ndarray) -> Feature:
        before, after = having.reshape(2, -1)
        return Feature(trait, before, after, relative=True)

    def matching(self, pattern: str, among: np.ndarray | None = None) -> np.ndarray:
        if among is None:
            return regex_mask(self.texts, pattern)
        mask = among.copy()
        mask[among] = regex_mask(self.texts[among], pattern)
        return mask

    def where_true(self, test: Callable[[str], bool], among: np.ndarray) -> np.ndarray:
        mask = among.copy()
        mask[among] = [test(text) for text in self.texts[among].tolist()]
        return mask

    @cached_property
    def stripped(self) -> pd.Series:
        return self.texts.str.strip()

    @cached_property
    def lengths(self) -> Integers:
        return self.texts.str.len().to_numpy("int64")

    @cached_property
    def unfinished(self) -> np.ndarray:
        """No closing mark, and no stock ending such as "Answer: 18" or a signature."""
        closed = regex_mask(self.stripped.str.slice(-2), _CLOSED)
        is_cut = ~closed & (self.lengths >= _SHORTEST_CUT)
        codes, lines = pd.factorize(_last_lines(self.stripped[is_cut].str.slice(-_ENDING)))
        codes = pd.factorize(lines.str.replace("-?[0-9][0-9.,]*", "0", regex=True))[0][codes]
        is_cut[is_cut] = np.bincount(codes)[codes] < max(FEWEST, len(self.texts) / 200)
        return is_cut


def empty(outputs: Outputs) -> Iterator[Feature]:
    yield outputs.feature(Trait("empty", "have an empty output"), outputs.stripped == "")


def refusals(outputs: Outputs) -> Iterator[Feature]:
    having = regex_mask(outputs.texts.str.slice(0, _OPENING), _DECLINING)
    yield outputs.feature(Trait("declined", "decline to answer"), having)


def loops(outputs: Outputs) -> Iterator[Feature]:
    having = outputs.where_true(_has_loop, outputs.lengths >= _SHORTEST_LOOP)
    yield outputs.feature(Trait("looping", "repeat themselves in a loop"), having)


def scripts(outputs: Outputs) -> Iterator[Feature]:
    """Outputs in a non-Latin script such as Cyrillic, or that switch from one to Latin."""
    foreign = outputs.matching(
        rf"[{''.join(_SCRIPTS.values())}]{{3}}", ~outputs.texts.str.isascii().to_numpy(bool)
    )
    if not foreign.any():
        return
    for name, letters in _SCRIPTS.items():
        trait = Trait("script", f"have text in {name} script")
        yield outputs.feature(trait, outputs.matching(f"[{letters}]{{3}}", foreign))
    latin = outputs.matching("[A-Za-z]{3}", ~foreign & _swap_runs(foreign))
    yield outputs.relative_feature(Trait("script", "switch to Latin script"), latin)


def length_caps(outputs: Outputs) -> Iterator[Feature]:
    """Truncation: lengths, in characters or words, at which many outputs stop unfinished."""
    if outputs.unfinished.sum() < FEWEST:
        return
    yield from _caps(outputs, outputs.lengths, "characters")
    words = pc.list_value_length(pc.ascii_split_whitespace(pa.array(outputs.stripped)))
    yield from _caps(outputs, words.to_numpy(), "words")


def formats(outputs: Outputs) -> Iterator[Feature]:
    """Outputs with or without a code fence, valid JSON or markup tags."""
    fenced = outputs.feature(
        Trait("wrapped", "are wrapped in a code fence"), outputs.matching("```")
    )
    yield fenced
    yield fenced.lacking(Trait("malformed", "have no code fence"))
    is_json = outputs.where_true(
        _is_json, outputs.stripped.str.startswith(("{", "[")).to_numpy(bool)
    )
    as_json = outputs.feature(Trait("wrapped", "are wrapped in JSON"), is_json)
    yield as_json
    yield as_json.lacking(Trait("malformed", "are not valid JSON"))
    tagged = Trait("wrapped", "have text wrapped in markup tags")
    yield outputs.feature(tagged, outputs.matching(r"</[A-Za-z][\w-]*>"))


def unfinished(outputs: Outputs) -> Iterator[Feature]:
    """Outputs that stop in mid-sentence at any length, as a limit on tokens makes them."""
    trait = Trait("cut_off", "stop in mid-sentence, as if cut off")
    yield outputs.feature(trait, outputs.unfinished)


def token_limit(outputs: Outputs) -> Iterator[Feature]:
    """Unfinished outputs, if their lengths are alike. Otherwise it is a habit of no full stop."""
    if outputs.unfinished.any():
        tokens = pc.count_substring_regex(pa.array(outputs.texts[outputs.unfinished]), _TOKEN)
        short, long = np.quantile(tokens.to_numpy(), [0.25, 0.75])
        if short >= _LOWEST_LIMIT and long <= _LIMIT_SPREAD * short:
            yield from unfinished(outputs)


def answer_lines(outputs: Outputs) -> Iterator[Feature]:
    """The lack of a label that often marks the last line, such as "Answer:" or "####"."""
    lines = _last_lines(outputs.stripped.sample(min(len(outputs.texts), 2_000), random_state=0))
    labels = pd.Series([match[0] for line in lines if (match := _ANSWER_LABEL.search(line))])
    for label, count in labels.value_counts().items():
        if count >= max(FEWEST, len(lines) / 10):
            trait = Trait(
                "answer_line",
                "lack the usual answer line",
                f"lack the answer line with {quoted(label)}",
            )
            start = r"(?m)^[ \t]*" if label.endswith((":", "#")) else ""
            yield outputs.feature(trait, ~outputs.matching(start + re.escape(label)))


def lengths(outputs: Outputs) -> Iterator[Feature]:
    """Outputs that are much longer or shorter than the other run's for the same item."""
    lengths, other = outputs.lengths, _swap_runs(outputs.lengths)
    for multiple, (times, part) in _MULTIPLES.items():
        longer = (lengths >= multiple * other) & (lengths >= other + _NOTICEABLE)
        grew = Trait("longer", f"are much longer (at least {times} the length)")
        shrank = Trait("shorter", f"are much shorter (at most {part} the length)")
        yield outputs.relative_feature(grew, longer)
        yield outputs.relative_feature(shrank, _swap_runs(longer))


def _swap_runs(values: np.ndarray) -> np.ndarray:
    """For each output, the value of the other run's output for the same item."""
    return np.roll(values, len(values) // 2)


def _caps(outputs: Outputs, sizes: Integers, unit: str) -> Iterator[Feature]:
    """The commonest size of unfinished outputs, if it stands out from the sizes around it."""
    counts = np.bincount(sizes[outputs.unfinished])
    for cap in np.argsort(-counts, kind="stable")[:3].tolist():
        around = np.r_[counts[max(0, cap - 6) : max(0, cap - 1)], counts[cap + 1 : cap + 6], 0]
        if counts[cap] < max(FEWEST, 3 * around.max()):
            continue
        having, place = sizes == cap, f"exactly {cap:,}"
        # Some harnesses trim the space that a cut leaves at the end.
        if counts[cap - 1] >= max(3, counts[cap] / 10, 3 * around.max()):
            having, place = having | (sizes == cap - 1), f"{cap - 1:,} or {cap:,}"
        yield outputs.feature(Trait("cut_off", f"stop at {place} {unit}"), having)


def _has_loop(text: str) -> bool:
    """Whether a stretch at the end or in the middle comes several times in a row."""
    for start in (len(text) - 2 * _PROBE, len(text) // 2):
        probe = text[start : start + _PROBE]
        if text.count(probe) >= _LOOPS:
            earlier = text.rfind(probe, 0, start + _PROBE - 1)
            unit = text[earlier:start] if earlier >= 0 else ""
            is_rule = not unit.strip(" \n\t-=_*#|:─")
            if not is_rule and unit * max(_LOOPS, _SHORTEST_LOOP // len(unit)) in text:
                return True
    return False


def _last_lines(texts: pd.Series) -> pd.Series:
    return pd.Series([text.rpartition("\n")[2] for text in texts.tolist()], dtype="str")


def _is_json(text: str) -> bool:
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


_NUMBER = re.compile(r"(?:(?<![\w)])-)?\d+(?:,\d{3})*(?:\.\d+)?")
_LABELLED = re.compile(r"\n(?:#{3,}|[^\W\d][\w ]{0,20}:)[ \t]*(\S.*)\Z")
_WORD = re.compile(r"\w+")
_CHOICE = re.compile(r"\b(?:[B-HJ]|[AI](?! [a-z]))\b")
_EVERYDAY_WORDS = {"yes", "no", "true", "false"}
_ANSWER_REACH = 300
"""Characters in which a final answer is sought."""


def expected_in_output(attempts: AttemptPairs) -> Feature:
    """Suspected grader errors: attempts with the worst score that give the expected answer."""
    having = np.zeros((2, len(attempts)), dtype=bool)
    if attempts.outputs is not None:
        expected = attempts.shared("expected")
        for side, lower in enumerate((attempts.fixed, attempts.broken)):
            failed = (
                lower & (attempts.merits[side] <= attempts.floors) & (expected != "").to_numpy()
            )
            pairs = zip(
                attempts.outputs[side][failed].tolist(), expected[failed].tolist(), strict=True
            )
            having[side, failed] = [gives_answer(*pair) for pair in pairs]
    trait = Trait("holds_expected", "failed with the expected answer in the output")
    return Feature(trait, having[0], having[1])


def gives_answer(output: str, expected: str) -> bool:
    """Whether an output gives the expected answer, or the last line of a worked solution.

    Numbers, letters and words like "no" turn up by chance, so they count only as the conclusion.
    """
    expected = expected.strip()
    if labelled := _LABELLED.search(expected):
        expected = labelled[1]
    answer = expected.strip("$%(). ")
    if _NUMBER.fullmatch(answer):
        numbers = _NUMBER.findall(output[-_ANSWER_REACH:])
        return bool(numbers) and _parse_number(numbers[-1]) == _parse_number(answer)
    if re.fullmatch("[A-J]", answer):
        return set(_CHOICE.findall(output.strip().rpartition("\n")[2])) == {answer}
    wanted, words = (_WORD.findall(text.casefold()) for text in (answer, output))
    if len(wanted) == 1 and wanted[0] in _EVERYDAY_WORDS:
        return {*words[:1], *words[-1:]} & _EVERYDAY_WORDS == {*wanted}
    as_a_word = rf"(?<![a-z0-9]){re.escape(' '.join(answer.casefold().split()))}(?![a-z0-9])"
    return (
        bool(wanted)
        and " ".join(wanted) in " ".join(words)
        and re.search(as_a_word, " ".join(output.casefold().split())) is not None
    )


def _parse_number(number: str) -> float:
    return float(number.replace(",", ""))
