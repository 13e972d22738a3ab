"""What a table's column of conversations adds to its run."""

from dataclasses import replace

import pandas as pd

from evalstats.model.run import Run
from evalstats.readers.transcripts.messages import parse_transcript
from evalstats.readers.transcripts.transcript import ASSISTANT, COUNTS, USER, malformed_note


def with_conversations_read(run: Run, file: str) -> Run:
    """Note malformed conversations, and take counts and questions from the others."""
    if "transcript" not in run.records:
        return run
    lines, faults = {}, {}
    for record, text in run.records["transcript"].dropna().items():
        transcript = parse_transcript(text)
        if transcript.faults:
            faults[record] = transcript.faults[0]
        lines[record] = {
            "opening": next(transcript.said(USER), None),
            "turns": len(transcript.by(ASSISTANT)),
            "tool_calls": transcript.tool_calls,
            "replied": any(turn.speaker == ASSISTANT for turn in transcript.turns[-1:]),
        }
    found = pd.DataFrame.from_dict(lines, orient="index")
    run = replace(run, notes=(*run.notes, *malformed_note(file, run, faults)))
    return _with_counts(_with_questions(run, found["opening"]), found.drop(index=[*faults]))


def _with_questions(run: Run, openings: pd.Series) -> Run:
    """With nothing else to pair by, the user's first words serve, if they tell the items apart."""
    if run.has_ids or run.texts is not None:
        return run
    records = run.records.assign(input=openings.astype("str"))
    if records.duplicated(["task", "repeat", "input"]).any():
        return run
    return replace(run, records=records)


def _with_counts(run: Run, found: pd.DataFrame) -> Run:
    """Add turns and tool calls as resources, unless the table has its own or holds only prompts."""
    if "error" in run.records:
        found = found[run.records["error"].isna()[found.index]]
    only_history = "output" in run.records and not found["replied"].any()
    if only_history or not ((found["turns"] > 1) | (found["tool_calls"] > 0)).any():
        return run
    added = {metric.name: metric for metric in COUNTS if metric.name not in run.metrics}
    lines = found[list(added)].reset_index(names="record").melt("record", var_name="metric")
    scores = pd.concat([run.scores, lines.rename(columns={"value": "score"})], ignore_index=True)
    scores = scores.astype({"record": "int64", "metric": "category", "score": "float64"})
    return replace(run, scores=scores, metrics={**run.metrics, **added})
