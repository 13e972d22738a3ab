"""A review as the JSON that `evalstats compare` prints."""

from typing import Any

import pandas as pd

from evalstats.analysis.examples import ROLES, item_ids
from evalstats.analysis.patterns import Explanation, Pattern
from evalstats.analysis.serialise import interval_json
from evalstats.review import Review
from evalstats.review.gate import Gate


def review_dict(review: Review, gate: Gate | None = None, *, texts: bool = True) -> dict[str, Any]:
    """`Comparison.to_dict`, with a key for each check, corrected grades, a decision and a gate."""
    shown = {"baseline": review.baseline.shown_name, "candidate": review.candidate.shown_name}
    names = {} if texts else shown
    data = review.comparison.to_dict() | names
    if (scan := review.scan) and (leaks := review.leaks):
        data["contamination"] = {
            "n": scan.n,
            "status": scan.status,
            "overlap": scan.overlap,
            "exact_duplicates": scan.exact_duplicates,
            "eval_items": scan.eval_items,
            "notes": [note.to_dict() for note in scan.notes],
            "screened": int(leaks.screened.sum()),
            "leaked": int(leaks.leaked.sum()),
            "flagged": int(leaks.flagged.sum()),
            "excluded": review.excluded,
            "all_items": leaks.everything.to_dict() | names,
            "without_flagged": leaks.remaining.to_dict() | names if leaks.remaining else None,
        }
    if correction := review.usable_judge_check:
        change = correction.change
        data["correction"] = {
            "metric": correction.metric,
            "tasks": [*correction.tasks],
            "items": change.items,
            "labelled": change.labelled,
            "outcome": change.outcome,
            **{
                name: {"difference": own.estimate, "interval": interval_json(own)}
                for name, own in (("judged", change.judged), ("corrected", change.corrected))
            },
        }
    if regrading := review.regrading:
        data["regrading"] = {
            "count": regrading.count,
            "in_use": review.use_corrected,
            "favours": None if regrading.favoured is None else ROLES[regrading.favoured],
            "as_scored": regrading.as_scored.to_dict() | names,
            "corrected": regrading.corrected.to_dict() | names,
        }
    if made := review.sign_off:
        data["sign_off"] = {
            "course": made.course,
            "accepted": [{"task": task, "metric": metric} for task, metric in made.accepted],
            "note": made.note,
            "name": made.name,
            "date": made.date.isoformat(),
            "changed_since": made.basis.differences(review.basis),
        }
    if gate:
        data["gate"] = {"status": gate.status.name.lower(), "reasons": gate.sentences}
    return data


def patterns_dict(review: Review, *, texts: bool = True) -> dict[str, Any]:
    """The keys that `--explain` adds."""

    def record(found: Explanation, pattern: Pattern) -> dict[str, Any]:
        numbers = pd.Series(pattern.items)
        return {
            "code": pattern.code,
            "text": pattern.sentence(texts=texts),
            "task": found.task,
            "metric": found.metric,
            "items": item_ids(review.comparison, numbers, across_tasks=found.task is None).tolist(),
        }

    every = review.explainer.everything()
    return {
        "patterns": [record(found, pattern) for found in every for pattern in found.patterns],
        "holds_expected": [record(own, own.holds_expected) for own in every if own.holds_expected],
    }
