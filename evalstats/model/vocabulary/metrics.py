"""Inference of a metric's direction, purpose and unit from its name.

Which way is better is settled by a published name, a compound that ends in one, or a name made
only of everyday words for success or failure. Other words make a guess likelier, and the guess is
then checked as an assumption.
"""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Literal

from evalstats.model.vocabulary.columns import PREDICTION_WORDS, word_set, words

Purpose = Literal["quality", "unknown", "description"]


_GRADING = word_set("score scores rating ratings")
_NEUTRAL = _GRADING | word_set(
    "rate pct percent percentage ratio is has was the avg average mean median max min total metric"
    " value result label flag llm judge human auto eval overall final weighted macro micro norm"
    " normalized at k p"
)
_PREPOSITIONS = word_set("of per in by for")
_MEASURES = word_set(
    "accuracy acc f1 precision recall correctness relevance relevancy faithfulness groundedness"
    " helpfulness coherence fluency completeness quality adherence compliance bleu rouge ndcg mrr"
    " auc pass passed correct clarity usefulness honesty truthfulness factuality harmlessness"
    " politeness empathy naturalness adequacy satisfaction csat"
)
"""A compound that ends in one of these is a kind of it, as `citation_accuracy` is."""
_SUCCESSES = word_set(
    "ok valid good right match matches matched hit hits win wins passes passing success successes"
    " successful solved resolved completed covered coverage satisfied supported grounded faithful"
    " relevant helpful safe points stars marks grade reward similarity won succeeded accurate"
    " useful truthful honest harmless coherent fluent polite concise compliant complete achieved"
    " solve resolution compiles compiled consistency consistent creativity following"
)
_SUBJECTS = word_set(
    "task tasks issue ticket case problem goal query question request answer response output reply"
    " summary test tests unit check checks json schema format syntax parse code sql build tool call"
    " user customer instruction policy factual citation out first try n num number count of"
)
"""What can succeed or fail without turning the meaning round, as "attack" would."""
_ERROR_SIZES = word_set(
    "loss error errors mae mse rmse mape wer cer ter perplexity ppl nll rank distance"
    " divergence entropy"
)
_FAULTS = word_set(
    "toxic hallucination hallucinations hallucinated harmful unsafe fail fails failed failure"
    " failures biased wrong invalid mistake mistakes violation violations defect defects bug bugs"
    " typos crash crashed crashes timeout timeouts timed leak leaks leaked leakage jailbroken"
    " fabricated fabrication complaints error errors errored broken bad"
)
"""Plain failures: nobody wants more of them."""
_HARMS = _ERROR_SIZES | _FAULTS | word_set("toxicity harm harmfulness bias false missed risk")
_REVERSALS = word_set(
    "no non not free without zero detection handling recovery recovered resistance resistant"
    " robustness avoidance avoided prevention prevented caught fixed reciprocal inverse ok match"
)
"""Beside a harm, these name its absence or its cure."""
_SHORTFALLS = word_set(
    "drop gap diff delta decay degradation attack jailbreak injection exploit no non not should"
)
_TIMES = word_set("latency duration elapsed runtime ttft latencia latence latenz")
CURRENCIES = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
"""The units of a cost, and their symbols."""
_TIME_UNITS = dict.fromkeys(word_set("ms millis milliseconds"), "ms") | dict.fromkeys(
    word_set("s sec secs seconds"), "s"
)
_SIZES = word_set(
    "length len size chars characters words wordcount sentences lines bytes steps turns rounds"
    " calls retries attempts iterations iters chunks docs documents sources kb mb gb mib gib"
)
_COUNTING = word_set("n num nb nr number count cnt")
_PROPERTIES = word_set(
    "threshold cutoff limit temperature temp weight window budget depth seed version difficulty"
    " confidence probability prob logprob logprobs round step turn readinglevel gradelevel"
    " readinggrade readingease readingage"
)
_READABILITY = word_set("flesch kincaid fk smog fog")
_SWITCHES = word_set("use enable enabled disabled cached mode")
_ANSWERS = word_set("response output answer completion")
"""What the model said is no grade of it, even where it is a number or a yes."""
_GRADERS = word_set("judge grader scorer evaluator eval evaluation grading scoring")
_BREAKDOWNS = word_set("fail failed failure error errored timeout exception crashed skipped")
_CODES = word_set("statuscode httpcode responsecode errorcode exitcode returncode")
_SERVICES = _GRADERS | word_set("api http server service provider infra network request")


@dataclass(frozen=True)
class Meaning:
    """What a metric's name implies about it."""

    purpose: Purpose = "unknown"
    higher_is_better: bool = True
    settled: bool = False
    """Whether the direction is known, and not merely likely."""
    unbounded: bool = False
    unit: str | None = None
    """A resource's unit, or "" when its name gives none. None for any other metric."""


_PUBLISHED_MEANINGS = {
    "higher": Meaning("quality", settled=True),
    "lower": Meaning("quality", higher_is_better=False, settled=True),
    "size": Meaning("quality", higher_is_better=False, settled=True, unbounded=True),
    "description": Meaning("description"),
}


def meaning_of(name: str, *, yes_no: bool = False) -> Meaning:
    """Infer a metric's meaning from its name. `yes_no` scores are no time, cost or length."""
    parts = _name_words(name)
    if is_failure_flag(name) and _GRADERS.intersection(parts):
        return Meaning("description", higher_is_better=False)
    if is_status_code(name) and not yes_no and _GRADING.isdisjoint(parts):
        return Meaning("description")
    if published := _published_metrics().get("".join(core := _content_words(parts))):
        # Teams' own "hallucination_score" runs either way.
        either_way = not published.higher_is_better and _GRADING.intersection(parts)
        return replace(published, settled=published.settled and not either_way)
    if not core:
        return _PUBLISHED_MEANINGS["higher"] if _GRADING.intersection(parts) else _as_neutral(parts)
    said = core[0] in PREDICTION_WORDS or (core[-1] == "raw" and core[0] in _ANSWERS)
    if (said or _SWITCHES.intersection((core[0], core[-1]))) and not _is_graded(parts):
        return Meaning("description")
    if not yes_no and (meaning := _as_resource(parts, core) or _as_description(parts, core)):
        return meaning
    return _as_quality(parts, core)


def is_failure_flag(name: str) -> bool:
    """Whether a name says that the grader or the service broke down, and not the model."""
    parts = set(_name_words(name))
    if parts & {"timeout", "timed", "throttled", "limited"}:
        return True
    return bool(parts & _BREAKDOWNS and parts & _SERVICES)


def is_status_code(name: str) -> bool:
    """Whether a column of numbers holds the codes that a service or a program answered with."""
    parts = _name_words(name)
    return parts[-1:] == ["status"] or "".join(parts[-2:]) in _CODES


def names_a_harm(text: str) -> bool:
    """Whether a text, such as a file's name, holds a published metric that should be low."""
    known = map(_published_metrics().get, {*_name_words(text)} - _BREAKDOWNS)
    return any(harm and not harm.higher_is_better and not harm.unbounded for harm in known)


def counts_something_unknown(name: str) -> bool:
    """Whether a name counts things that may be good or bad, unlike a length or a setting."""
    core = _content_words(_name_words(name))
    return len(core) > 1 and bool(_COUNTING.intersection(core)) and _SIZES.isdisjoint(core)


def _name_words(name: str) -> list[str]:
    """The words, without the digits of "rouge1", "hit@5" or "p95"."""
    if "cost" in name.casefold():
        name = name.translate({ord(symbol): f" {code} " for code, symbol in CURRENCIES.items()})
    parts = (w if w in ("f1", "r2") else re.sub(r"\d+$", "", w) for w in words(name))
    return [part for part in parts if part]


def _content_words(parts: Sequence[str]) -> list[str]:
    return [part for part in parts if part not in _NEUTRAL]


def _head_word(core: Sequence[str]) -> str:
    """The word that the others qualify: the last, or the one before "of" or "per"."""
    return next((a for a, b in pairwise(core) if b in _PREPOSITIONS), core[-1])


@cache
def _published_metrics() -> Mapping[str, Meaning]:
    sources = tomllib.loads(
        files(__package__).joinpath("published_metrics.toml").read_text("utf-8")
    )
    return {
        "".join(_content_words(_name_words(name))): _PUBLISHED_MEANINGS[kind]
        for kinds in sources.values()
        for kind, names in kinds.items()
        for name in names
    }


def _as_neutral(parts: Sequence[str]) -> Meaning:
    return Meaning("description" if parts in (["total"], ["k"]) else "unknown")


def _is_graded(parts: Sequence[str]) -> bool:
    return not (_GRADING | _MEASURES | _SUCCESSES | _HARMS | {"verdict"}).isdisjoint(parts)


def _as_resource(parts: Sequence[str], core: Sequence[str]) -> Meaning | None:
    head, names = _head_word(core), set(core)
    unit = next((_TIME_UNITS[word] for word in core if word in _TIME_UNITS), "")
    if _is_graded(parts) or head in _PROPERTIES or parts[0] == "max":
        return None
    if "throughput" in names or ("per" in names and (unit or "second" in names)):
        return Meaning("description", settled=True, unbounded=True, unit="")
    if names & _TIMES or head == "time" or (unit and ("time" in names or len(core) > 1)):
        plain = bool(unit) or head in _TIMES or head == "time"
    elif names & {"cost", "usd"}:
        unit = next((code for code in CURRENCIES if code.lower() in names), "")
        plain = head in ("cost", unit.lower())
    elif "tokens" in names or ("token" in names and head in ("count", "usage")):
        unit, plain = "tokens", True
    elif "time" in names and core[0] == "time" and head in ("taken", "spent"):
        plain = True
    else:
        return None
    # "cost_awareness" may be a grade, for all that the name says.
    return Meaning("description" if plain else "unknown", False, plain, unbounded=True, unit=unit)


def _as_description(parts: Sequence[str], core: Sequence[str]) -> Meaning | None:
    """Lengths, counts, thresholds and settings. A count of successes or faults is quality."""
    head = _head_word(core)
    if head in _PROPERTIES or "".join(core[-2:]) in _PROPERTIES or _READABILITY.intersection(core):
        described = head == "confidence" or _GRADING.isdisjoint(parts)
    else:
        sized = head in _SIZES or core[0] in _SIZES or not _COUNTING.isdisjoint((core[0], head))
        setting = (
            parts[0] in ("max", "min")
            or core == ["top"]
            or (parts[-1] == "k" and "at" not in parts)
        )
        described = (sized or setting) and not _is_graded(parts)
    return Meaning("description") if described else None


def _as_quality(parts: Sequence[str], core: Sequence[str]) -> Meaning:
    names = set(core)
    said = names - _SUBJECTS
    harmful = bool(names & _HARMS) or any(map(_is_negated_success, core))
    if harmful and not names & (_REVERSALS | _MEASURES):
        plainly = all(word in _FAULTS or _is_negated_success(word) for word in said - {"pii"})
        settled = plainly and _GRADING.isdisjoint(parts)  # A "bug score" may run either way.
        return Meaning("quality", False, settled, unbounded=bool(names & _ERROR_SIZES))
    plainly = bool(said) and said <= _SUCCESSES | _MEASURES
    measured = _head_word(core) in _MEASURES or "correct" in names
    if plainly or (measured and not (harmful or names & _SHORTFALLS)):
        return _PUBLISHED_MEANINGS["higher"]
    return Meaning("quality" if _is_graded(parts) else "unknown")


def _is_negated_success(word: str) -> bool:
    """As "unfaithful", "irrelevant" and "incorrect" are."""
    return word.startswith(("un", "in", "ir")) and word[2:] in _SUCCESSES | _MEASURES
