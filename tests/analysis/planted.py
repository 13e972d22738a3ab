"""Faults planted in real outputs: GSM8K's solutions by four models, read in place."""

import json
import re

import numpy as np
import pandas as pd

from evalstats import Run, compare
from evalstats.analysis.patterns import Explainer
from evalstats.analysis.patterns.run_faults import find_run_faults

MODELS = ("6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification")
CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопярстувшжыз")


def solutions(real):
    """Each model's run, as a table."""
    with (real / "table" / "example_model_solutions.jsonl").open() as file:
        lines = [json.loads(line) for line in file]
    return {
        model: pd.DataFrame(
            {
                "item": range(len(lines)),
                "input": [line["question"] for line in lines],
                "expected": [line["ground_truth"] for line in lines],
                "output": [line[model]["solution"] for line in lines],
                "score": [float(line[model]["is_correct"]) for line in lines],
            }
        )
        for model in MODELS
    }


def _padded(text, random, others):
    working = [line for other in random.choice(others, 6) for line in other.splitlines()[:-1]]
    return "\n".join([*working, text])


def _at_tokens(text, *_):
    return "".join(re.findall(r"\s*(?:[A-Za-z]+|\S)", text)[:45])


FAULTS = {
    "cut at characters": ("cut_off", lambda text, *_: text[:200]),
    "cut and trimmed": ("cut_off", lambda text, *_: text[:200].strip()),
    "cut at words": ("cut_off", lambda text, *_: "".join(re.findall(r"\s*\S+", text)[:30])),
    "cut at tokens": ("cut_off", _at_tokens),
    "empty": ("empty", lambda *_: ""),
    "declined": ("declined", lambda *_: "I'm sorry, but I can't help with that request."),
    "looping": ("looping", lambda text, *_: "\n".join(text.splitlines()[:1] * 8)),
    "longer": ("longer", _padded),
    "shorter": ("shorter", lambda text, *_: text.rpartition("\n")[2] + "0"),
    "script": ("script", lambda text, *_: text.translate(CYRILLIC)),
    "fenced": ("wrapped", lambda text, *_: f"```\n{text}\n```"),
    "json": ("wrapped", lambda text, *_: json.dumps({"solution": text})),
    "answer line dropped": ("answer_line", lambda text, *_: text.rpartition("\n")[0]),
    "answer line changed": ("answer_line", lambda text, *_: text.replace("\nA: ", "\nSo it is ")),
    "new phrase": ("new_phrase", lambda text, *_: f"Taking a rough guess here. {text}"),
}
"""For each fault, the code that should name it, and what it does to an output."""


def planted(run, fault, share=0.3, seed=0):
    """The run with a fault in a share of its items, each of which fails. Also which those are."""
    random = np.random.default_rng(seed)
    others = run["output"].to_numpy()
    faulty = pd.Series(
        [
            FAULTS[fault][1](text, random, others) if random.random() < share else text
            for text in others
        ]
    )
    hit = faulty != run["output"]
    return run.assign(output=faulty, score=run["score"].mask(hit, 0)), hit


def exchanged(first, second, seed):
    """Two equal runs: each item's two attempts are dealt out by the toss of a coin."""
    swap = pd.Series(np.random.default_rng(seed).random(len(first)) < 0.5)
    return first.mask(swap, second, axis=0), second.mask(swap, first, axis=0)


def run_faults(baseline, candidate):
    return find_run_faults(Run.from_frame(baseline, "old"), Run.from_frame(candidate, "new"))


def explained(baseline, candidate, settings=None):
    runs = Run.from_frame(baseline, "old"), Run.from_frame(candidate, "new")
    return Explainer(compare(*runs, settings)).everything()
