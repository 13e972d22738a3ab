"""The JSON of `evalstats agreement`. Its keys are public, so each is written out here."""

from typing import Any

from evalstats.agreement.estimation import Estimate
from evalstats.agreement.judge_accuracy import Judge, Lean, Standing
from evalstats.agreement.reliability import Agreement


def agreement_json(agreement: Agreement) -> dict[str, Any]:
    return {
        "schema": 1,
        "items": agreement.items,
        "raters": list(agreement.raters),
        "people": list(agreement.people),
        "reference": agreement.reference,
        "level": agreement.level,
        "confidence": agreement.confidence,
        "main": agreement.main,
        "coefficients": {name: _estimate(own) for name, own in agreement.coefficients.items()},
        "pairs": [
            {"first": pair.first, "second": pair.second, **_beside_raw(pair.agreement, pair.raw)}
            for pair in agreement.pairs
        ],
        "fields": [
            {"name": field.name, **_beside_raw(field.agreement, field.raw)}
            for field in agreement.fields
        ],
        "judges": [_judge(judge) for judge in agreement.judges],
        "duels": [
            {
                "first": own.first,
                "second": own.second,
                "difference": _estimate(own.difference),
                "adjusted_p": own.adjusted_p,
                "better": own.better,
            }
            for own in agreement.duels
        ],
        "stray_labels": [
            {"label": stray.label, "raters": list(stray.raters), "count": stray.count}
            for stray in agreement.stray_labels
        ],
        "notes": [{"code": note.code, "text": note.text} for note in agreement.notes],
        "assumptions": [own.to_dict() for own in agreement.assumptions],
    }


def _estimate(own: Estimate) -> dict[str, Any]:
    ends = own.interval
    return {
        "estimate": own.value,
        "interval": ends and {"low": ends.low, "high": ends.high, "method": ends.method},
        "coefficient": own.coefficient,
        "items": own.items,
        "standard_error": own.standard_error,
        "pvalue": own.pvalue,
        "caveat": own.caveat,
    }


def _beside_raw(agreement: Estimate, raw: Estimate) -> dict[str, Any]:
    return {"agreement": _estimate(agreement), "raw": _estimate(raw)}


def _judge(judge: Judge) -> dict[str, Any]:
    return {
        "name": judge.name,
        **_beside_raw(judge.agreement, judge.raw),
        "trust": judge.trust.verdict,
        "standing": judge.standing and _standing(judge.standing),
        "lean": judge.lean and _lean(judge.lean),
    }


def _standing(standing: Standing) -> dict[str, Any]:
    return {
        "with_people": _estimate(standing.with_people),
        "among_people": _estimate(standing.among_people),
        "gap": _estimate(standing.gap),
        "verdict": standing.verdict,
    }


def _lean(lean: Lean) -> dict[str, Any]:
    own = lean.difference
    return {
        "difference": {
            "estimate": own.estimate,
            "low": own.low,
            "high": own.high,
            "confidence": own.confidence,
            "method": own.method,
        },
        "label": lean.label,
        "direction": lean.direction,
    }
