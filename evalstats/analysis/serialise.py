"""The public JSON of results. Every key is spelled out, so renaming a field changes none."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from evalstats.analysis.findings import Finding, Overall, Row, Side
from evalstats.analysis.hidden_losses import Collapse, ConfusionChange
from evalstats.analysis.resources import Resource, Usage
from evalstats.model.settings import Settings
from evalstats.stats.intervals import Interval

if TYPE_CHECKING:
    from evalstats.analysis.suite import Suite


SCHEMA = 1
Json = dict[str, Any]


def interval_json(interval: Interval | None) -> Json | None:
    if interval is None:
        return None
    low, high = (end if math.isfinite(end) else None for end in (interval.low, interval.high))
    return {"low": low, "high": high, "method": interval.method}


def row_json(row: Row) -> Json:
    return {
        "task": row.task,
        "metric": row.metric,
        "kind": row.kind,
        "design": row.design,
        "higher_is_better": row.higher_is_better,
        "prob_positive": row.prob_positive,
        "improved": row.improved,
        "worsened": row.worsened,
        "sign_p": row.sign_p,
        "fisher_p": row.fisher_p,
        "normalized_gain": row.normalized_gain,
        "missing": row.missing,
        "effective_items": row.effective_items,
        "win_rate": interval_json(row.win_rate),
        "must_pass": row.must_pass,
        **_finding(row),
        "bounds": row.scale.bounds and [*row.scale.bounds],
    }


def overall_json(overall: Overall, settings: Settings) -> Json:
    return {
        **_finding(overall),
        "standard_error": overall.standard_error if overall.interval else None,
        "weights": dict(overall.weights),
        "weighting": settings.weights if isinstance(settings.weights, str) else "custom",
    }


def resource_json(resource: Resource) -> Json:
    return {
        "metric": resource.metric,
        "design": resource.design,
        "items": resource.items,
        "baseline": _usage(resource.baseline),
        "candidate": _usage(resource.candidate),
        "difference": resource.difference,
        "relative": resource.relative,
        "interval": interval_json(resource.interval),
        "verdict": resource.verdict,
        "unit": resource.scale.unit,
    }


def collapse_json(collapse: Collapse) -> Json:
    return {
        "task": collapse.task,
        "metric": collapse.metric,
        "baseline": collapse.baseline,
        "candidate": collapse.candidate,
        "adjusted_p": collapse.adjusted_p,
    }


def confusion_json(confusion: ConfusionChange) -> Json:
    def by_run(figures: tuple[float | None, ...]) -> Json:
        return dict(zip(("baseline", "candidate"), figures, strict=True))

    return {
        "classes": [
            {
                "task": change.task,
                "label": change.name,
                "items": change.items,
                "recall": by_run(change.recall),
                "precision": by_run(change.precision),
            }
            for change in confusion.classes
        ],
        "cells": [
            {
                "task": cell.task,
                "true": cell.true,
                "predicted": cell.predicted,
                **by_run((cell.baseline, cell.candidate)),
            }
            for cell in confusion.cells
        ],
    }


def change_json(change: Resource, texts: bool) -> Json:
    """The JSON of a non-deciding column that moved, which has no verdict."""
    return {
        "metric": change.name(texts=texts),
        "baseline": change.baseline.mean,
        "candidate": change.candidate.mean,
        "difference": change.difference,
        "interval": interval_json(change.interval),
    }


def suite_json(suite: Suite) -> Json:
    rerun, guarantee = suite.rerun, suite.guarantee
    return {
        "baseline": suite.baseline,
        "candidate": suite.candidate,
        "difference": suite.difference,
        "parts": [
            {
                "task": part.task,
                "weight": part.weight,
                "baseline": part.baseline,
                "candidate": part.candidate,
                "contribution": part.contribution,
                "variance": part.variance if math.isfinite(part.variance) else None,
            }
            for part in suite.parts
        ],
        "new_items": interval_json(suite.new_items),
        "rerun": {
            "interval": interval_json(rerun.interval),
            "withheld": rerun.withheld and rerun.withheld.to_dict(),
            "degrees_of_freedom": rerun.degrees_of_freedom,
            "contributions": {
                task: {
                    "weight": part.weight,
                    "baseline": part.baseline,
                    "candidate": part.candidate,
                }
                for task, part in rerun.contributions.items()
            },
            "left_out": dict(rerun.left_out),
        },
        "guarantee": {
            "interval": interval_json(guarantee.interval),
            "withheld": guarantee.withheld and guarantee.withheld.to_dict(),
            "effective_clusters": guarantee.effective_clusters,
        },
    }


def _finding(finding: Finding) -> Json:
    return {
        "items": None if finding.is_summary else finding.items,
        "baseline": _side(finding.baseline),
        "candidate": _side(finding.candidate),
        "difference": finding.difference,
        "interval": interval_json(finding.interval),
        "bootstrap": interval_json(finding.bootstrap),
        "margin": finding.margin,
        "test": finding.test,
        "pvalue": finding.pvalue,
        "adjusted_p": finding.adjusted_p,
        "verdict": finding.verdict,
        "withheld": finding.withheld,
        "items_to_settle": finding.items_to_settle,
        "notes": [note.to_dict() for note in finding.notes],
    }


def _side(side: Side) -> Json:
    return {
        "mean": side.mean,
        "items": side.items or (0 if side.mean is None else None),
        "unscored": side.unscored,
        "wilson": interval_json(side.wilson),
        "bootstrap": interval_json(side.bootstrap),
    }


def _usage(usage: Usage) -> Json:
    return {"mean": usage.mean, "median": usage.median, "p95": usage.p95}
