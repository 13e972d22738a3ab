"""Results as unrounded records, for CSV and data frames, and as JSON.

The keys are public, so each is written out here.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from evalstats.analysis.examples import ROLES, first_text, item_ids
from evalstats.analysis.findings import Finding, Row
from evalstats.analysis.gate import Gate
from evalstats.analysis.patterns import Explanation, Pattern
from evalstats.analysis.serialise import interval_json
from evalstats.model.notes import is_prose, short_id
from evalstats.report import exhibits
from evalstats.report.text import provenance
from evalstats.report.text.annotations import regrading_lines
from evalstats.review import Review
from evalstats.stats.intervals import Interval

if TYPE_CHECKING:
    from evalstats.agreement.estimation import Estimate
    from evalstats.agreement.judges import Judge, Lean, Standing
    from evalstats.agreement.reliability import Agreement
    from evalstats.analysis.history import History
    from evalstats.analysis.ranking import Ranking
    from evalstats.contamination import Scan


def review_records(review: Review) -> list[dict[str, Any]]:
    """Return a record for each row and the overall row, in its metric's own units."""
    baseline, candidate = review.run_names
    shared = {
        "baseline_run": baseline,
        "candidate_run": candidate,
        "flagged_items_left_out": review.excluded,
        "settings": provenance.settings_line(review.settings, review.decision.rows),
    }
    if review.regrading:
        shared["grades"] = " ".join(regrading_lines(review))
    records = [_finding_record(review, finding) for finding in review.decision.findings]
    if column := review.settings.by:  # The tasks stay, since a release is decided on them.
        slices = (_finding_record(review, row) for row in review.comparison.rows)
        records = [
            *({"group_by": None, "slice": None} | record for record in records),
            *(
                {"group_by": column, "slice": part["task"]} | part | {"task": None}
                for part in slices
            ),
        ]
    if review.settings.where:
        shared["filter"] = review.settings.scope
    return [record | shared for record in records]


def _finding_record(review: Review, finding: Finding) -> dict[str, Any]:
    row = finding if isinstance(finding, Row) else None
    intervals = {
        "interval": finding.interval,
        "bootstrap": finding.bootstrap,
        "baseline_wilson": finding.baseline.wilson,
        "baseline_bootstrap": finding.baseline.bootstrap,
        "candidate_wilson": finding.candidate.wilson,
        "candidate_bootstrap": finding.candidate.bootstrap,
    }
    row_fields = (
        "kind",
        "design",
        "improved",
        "worsened",
        "sign_p",
        "fisher_p",
        "normalized_gain",
        "must_pass",
    )
    return {
        "task": row.task if row else _overall_task(review),
        "metric": row and row.metric,
        "range": (
            f"{finding.scale.bounds[0]:g} to {finding.scale.bounds[1]:g}"
            if finding.scale.bounds
            else None
        ),
        "higher_is_better": finding.scale.higher_is_better,
        "items": None if finding.is_summary else finding.items,
        "baseline": finding.baseline.mean,
        "candidate": finding.candidate.mean,
        **{
            name: getattr(finding, name)
            for name in (
                "difference",
                "verdict",
                "test",
                "pvalue",
                "adjusted_p",
                "margin",
                "items_to_settle",
            )
        },
        **{name: getattr(row, name, None) for name in row_fields},
        **{
            f"{name}_{end}": getattr(interval, end, None)
            for name, interval in intervals.items()
            for end in ("low", "high")
        },
        "notes": " ".join(note.text for note in finding.notes),
    }


def review_dict(review: Review, gate: Gate | None = None, *, texts: bool = True) -> dict[str, Any]:
    """Return a review's JSON: its comparison, and its scan, corrections, decision and gate."""
    shown = {"baseline": review.baseline.shown_name, "candidate": review.candidate.shown_name}
    names = {} if texts else shown
    data = review.comparison.to_dict(texts=texts) | names
    if gate and gate.checklist:
        data |= gate.to_criteria_dict(texts=texts) | {"headline": gate.headline or data["headline"]}
    if impact := review.impact:
        data["impact"] = impact.to_list()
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
            "all_items": leaks.everything.to_dict(texts=texts) | names,
            "without_flagged": leaks.remaining.to_dict(texts=texts) | names
            if leaks.remaining
            else None,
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
                name: {"difference": interval.estimate, "interval": interval_json(interval)}
                for name, interval in (("judged", change.judged), ("corrected", change.corrected))
            },
        }
    if faults := review.run_faults:
        data["run_faults"] = [{"code": fault.trait.code, "text": fault.text} for fault in faults]
    if regrading := review.regrading:
        data["regrading"] = {
            "count": regrading.count,
            "wrong_questions": regrading.wrong_questions,
            "in_use": review.choices.use_corrected,
            "favours": None if regrading.favoured is None else ROLES[regrading.favoured],
            "as_scored": regrading.as_scored.to_dict(texts=texts) | names,
            "corrected": regrading.corrected.to_dict(texts=texts) | names,
        }
    if made := review.sign_off:
        data["sign_off"] = {
            "course": made.course,
            "accepted": [{"task": task, "metric": metric} for task, metric in made.accepted],
            "criteria": [vars(line) for line in made.checklist],
            "note": made.note,
            "name": made.name,
            "date": made.date.isoformat(),
            "changed_since": made.basis.differences(review.basis),
        }
    if gate:
        data["gate"] = gate.to_dict(texts=texts)
    return data


def patterns_dict(review: Review, *, texts: bool = True) -> dict[str, Any]:
    """Return the keys that `--explain` adds to a review's JSON."""

    def record(explanation: Explanation, pattern: Pattern) -> dict[str, Any]:
        numbers = pd.Series(pattern.items)
        ids = item_ids(review.comparison, numbers, across_tasks=explanation.task is None)
        is_named = not first_text(review.comparison, numbers, "item").map(is_prose).any()
        return {
            "code": pattern.code,
            "text": pattern.sentence(texts=texts),
            "task": explanation.task,
            "metric": explanation.metric,
            "items": ids.tolist() if texts or is_named else [*map(short_id, ids)],
        }

    every = review.explainer.everything()
    return {
        "patterns": [
            record(explanation, pattern)
            for explanation in every
            for pattern in explanation.patterns
        ],
        "holds_expected": [
            record(explanation, explanation.holds_expected)
            for explanation in every
            if explanation.holds_expected
        ],
    }


def agreement_json(agreement: Agreement) -> dict[str, Any]:
    """Return the JSON of raters' agreement."""
    return {
        "schema": 1,
        "items": agreement.items,
        "raters": list(agreement.raters),
        "people": list(agreement.people),
        "reference": agreement.reference,
        "level": agreement.level,
        "confidence": agreement.confidence,
        "main": agreement.main,
        "coefficients": {
            name: _estimate_json(estimate) for name, estimate in agreement.coefficients.items()
        },
        "pairs": [
            {"first": pair.first, "second": pair.second, **_beside_raw(pair.agreement, pair.raw)}
            for pair in agreement.pairs
        ],
        "fields": [
            {"name": field.name, **_beside_raw(field.agreement, field.raw)}
            for field in agreement.fields
        ],
        "judges": [_judge_json(judge) for judge in agreement.judges],
        "duels": [
            {
                "first": duel.first,
                "second": duel.second,
                "difference": _estimate_json(duel.difference),
                "adjusted_p": duel.adjusted_p,
                "better": duel.better,
            }
            for duel in agreement.duels
        ],
        "stray_labels": [
            {"label": stray.label, "raters": list(stray.raters), "count": stray.count}
            for stray in agreement.stray_labels
        ],
        "notes": [{"code": note.code, "text": note.text} for note in agreement.notes],
        "assumptions": [assumption.to_dict() for assumption in agreement.assumptions],
    }


def _estimate_json(estimate: Estimate) -> dict[str, Any]:
    ends = estimate.interval
    return {
        "estimate": estimate.value,
        "interval": ends and {"low": ends.low, "high": ends.high, "method": ends.method},
        "coefficient": estimate.coefficient,
        "items": estimate.items,
        "standard_error": estimate.standard_error,
        "pvalue": estimate.pvalue,
        "caveat": estimate.caveat,
    }


def _beside_raw(agreement: Estimate, raw: Estimate) -> dict[str, Any]:
    return {"agreement": _estimate_json(agreement), "raw": _estimate_json(raw)}


def _judge_json(judge: Judge) -> dict[str, Any]:
    return {
        "name": judge.name,
        **_beside_raw(judge.agreement, judge.raw),
        "trust": judge.trust.verdict,
        "standing": judge.standing and _standing_json(judge.standing),
        "lean": judge.lean and _lean_json(judge.lean),
    }


def _standing_json(standing: Standing) -> dict[str, Any]:
    return {
        "with_people": _estimate_json(standing.with_people),
        "among_people": _estimate_json(standing.among_people),
        "gap": _estimate_json(standing.gap),
        "verdict": standing.verdict,
    }


def _lean_json(lean: Lean) -> dict[str, Any]:
    interval = lean.difference
    return {
        "difference": {
            "estimate": interval.estimate,
            "low": interval.low,
            "high": interval.high,
            "confidence": interval.confidence,
            "method": interval.method,
        },
        "label": lean.label,
        "direction": lean.direction,
    }


def agreement_records(agreement: Agreement) -> list[dict[str, Any]]:
    """Return a record for every estimate: of all raters, each pair, each field and each judge."""
    estimates = [("all raters", estimate) for estimate in agreement.coefficients.values()]
    for pair in agreement.pairs:
        between = f"{pair.first} and {pair.second or 'all the others'}"
        estimates += [(between, pair.agreement), (between, pair.raw)]
    for field in agreement.fields:
        estimates += [(f"field {field.name}", field.agreement), (f"field {field.name}", field.raw)]
    for judge in agreement.judges:
        between = f"{judge.name} and {agreement.reference}"
        estimates += [(between, judge.agreement), (between, judge.raw)]
    return [
        {
            "between": between,
            "coefficient": estimate.coefficient,
            "items": estimate.items,
            "value": estimate.value,
            **_ends(estimate.interval),
            "standard_error": estimate.standard_error,
            "pvalue": estimate.pvalue,
            "caveat": estimate.caveat,
            "level": agreement.level,
            "confidence": agreement.confidence,
        }
        for between, estimate in estimates
    ]


def ranking_records(ranking: Ranking) -> list[dict[str, Any]]:
    """Return a record for each run, best first."""
    records = []
    for values in ranking.to_dict()["runs"]:
        against, interval = values["against_baseline"] or {}, values["interval"] or {}
        usage = {resource["metric"]: resource["mean"] for resource in values["resources"]}
        records.append(
            {
                "run": values["name"],
                "score": values["score"],
                **{end: interval.get(end) for end in ("low", "high")},
                **{key: values[key] for key in ("rank", "rank_low", "rank_high", "may_be_best")},
                "on_frontier": values["on_frontier"],
                "verdict": against.get("verdict"),
                "difference": against.get("difference"),
                "worse_rows": "; ".join(against.get("worse_rows", ())),
                **{f"mean {name}": usage.get(name) for name in ranking.resources},
                **{f"{row['task']}/{row['metric']}": row["score"] for row in values["tasks"]},
            }
        )
    return records


def history_records(history: History) -> list[dict[str, Any]]:
    """Return a record for each row of each run, with any step that came at that run."""
    records = []
    for track in history.tracks:
        steps = {step.end: step for step in track.steps}
        for position, (run, interval) in enumerate(zip(history.runs, track.intervals, strict=True)):
            step = steps.get(position)
            records.append(
                {
                    "task": track.task or track.name,
                    "metric": track.metric,
                    "run": run.name,
                    "items": track.items,
                    "score": track.scores[position],
                    **_ends(interval),
                    "step": step and step.verdict,
                    "step_difference": step and step.difference,
                    "trend": track.trend and track.trend.verdict,
                }
            )
    return records


def scan_records(scan: Scan) -> list[dict[str, Any]]:
    """Return a record for each eval item, the gravest flags first."""
    records, searched = [], scan.reworded_model or scan.rewordings
    for item in exhibits.contamination.gravest_first(scan.items):
        passage = item.passage
        record: dict[str, Any] = {
            "task": item.task,
            "item": item.item,
            "flag": item.flag,
            "covered": item.covered,
            "longest_match": item.longest_match,
            "duplicate": item.duplicate,
            "training_file": passage and passage.file,
            "training_line": passage and passage.line,
            "text": item.text,
            "training_text": passage and passage.text,
        }
        if searched:
            for name in ("similarity", "file", "line", "text"):
                record[f"reworded_{name}"] = getattr(item.reworded, name, None)
            record["reworded_confirmed"] = item.confirmed
        records.append(record)
    return records


def _ends(interval: Interval | None) -> dict[str, float | None]:
    return {"low": interval.low if interval else None, "high": interval.high if interval else None}


def _overall_task(review: Review) -> str:
    """The overall row's cell in the task column, by which scripts find it."""
    weights = review.settings.weights
    if review.comparison.by_task.overall is None:
        return "All items"
    return f"Overall, {weights} equal" if isinstance(weights, str) else "Overall, own weights"
