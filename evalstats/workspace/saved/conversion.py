"""Between the manifest's records and the program's own classes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import msgspec
import pandas as pd
from msgspec.structs import asdict

from evalstats import __version__
from evalstats.agreement.choices import Choices
from evalstats.model.assumption import Answer, Assumption
from evalstats.model.metric import Metric
from evalstats.model.notes import Note
from evalstats.model.run import InputFile, Reading, Run, Tally
from evalstats.model.settings import Settings
from evalstats.review import Display
from evalstats.review.annotations import Annotation, Annotations, Grade, ItemKey
from evalstats.review.sign_off import Basis, SignOff
from evalstats.workspace.choices import ChartEdits, ReviewChoices
from evalstats.workspace.saved import records
from evalstats.workspace.workspace import Workspace


def run_ids(space: Workspace) -> dict[Run, str]:
    return {run: f"run-{number}" for number, run in enumerate(space.runs, start=1)}


def manifest_of(space: Workspace) -> records.SavedReview:
    ids, review = run_ids(space), space.compared
    baseline, candidate = (run and ids[run] for run in space.chosen)

    def header(run: Run) -> dict[str, Any]:
        name = space.names.get(run, "")
        return vars(run) | {"id": ids[run], "given_name": name, "metrics": [*run.metrics.values()]}

    manifest = {
        "version": records.VERSION,
        "made_by": __version__,
        "answer": review and review.decision,
        "uploads": [
            {"options": upload.options, "runs": [*map(header, upload.runs)]}
            for upload in space.uploads
        ],
        "baseline": baseline,
        "candidate": candidate,
        "choices": space.choices,
        "screened_columns": space.screened_columns,
        "scan_applies": space.scan_applies,
        "synthetic": space.synthetic,
        "marks": [
            vars(own) | {"run": ids[run], "task": task, "item": item}
            for run in space.runs
            for (task, item), own in space.annotations.get(run, {}).items()
        ],
        "decision": space.sign_off,
    }
    return msgspec.convert(manifest, records.SavedReview, from_attributes=True)


def run_of(saved: records.SavedRun, lines: pd.DataFrame, scores: pd.DataFrame) -> Run:
    metrics = {own.name: Metric(**asdict(own)) for own in saved.metrics}
    reading: dict[str, Any] = asdict(saved.reading) | {
        "files": tuple(InputFile(own.name, own.sha256) for own in saved.reading.files),
        "account": tuple(Tally(**asdict(own)) for own in saved.reading.account),
    }
    run = Run.build(
        saved.name,
        lines,
        scores,
        metrics.values(),
        notes=tuple(Note(own.code, own.text) for own in saved.notes),
        assumptions=tuple(map(_assumption, saved.assumptions)),
        has_ids=saved.has_ids,
        shared_lines=saved.shared_lines,
        layout=saved.layout,
        reading=Reading(**reading),
    )
    return replace(run, metrics=metrics)  # As they were saved, whatever today's guess would be.


def _assumption(saved: records.SavedAssumption) -> Assumption:
    answers = tuple(Answer(own.label, own.flags, own.choices) for own in saved.answers)
    return replace(Assumption(**asdict(saved)), answers=answers)


def choices_of(saved: records.SavedChoices) -> ReviewChoices:
    return ReviewChoices(
        settings=Settings(**asdict(saved.settings)),
        display=Display(**asdict(saved.display)),
        exclude_flagged=saved.exclude_flagged,
        rater_choices=Choices(**asdict(saved.rater_choices)),
        judged_metric=saved.judged_metric,
        use_corrected=saved.use_corrected,
        order=saved.order,
        resource=saved.resource,
        spare_weights=saved.spare_weights,
        spare_edits={
            column: ChartEdits(own.title, own.hidden) for column, own in saved.spare_edits.items()
        },
    )


def annotations_of(
    saved: Iterable[records.SavedMark], runs: Mapping[str, Run]
) -> Mapping[Run, Annotations]:
    found: dict[Run, dict[ItemKey, Annotation]] = {}
    for mark in saved:
        grades = tuple(Grade(**asdict(own)) for own in mark.grades)
        found.setdefault(runs[mark.run], {})[mark.task, mark.item] = Annotation(
            starred=mark.starred, tags=mark.tags, comment=mark.comment, grades=grades
        )
    return found


def sign_off_of(saved: records.SavedDecision) -> SignOff:
    values: dict[str, Any] = asdict(saved) | {"basis": Basis(**asdict(saved.basis))}
    return SignOff(**values)
