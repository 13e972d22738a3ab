"""What a table's column of conversations adds to its run."""

from dataclasses import replace

import pandas as pd

from evalstats.readers.transcripts.messages import parse_transcript
from evalstats.readers.transcripts.transcript import ASSISTANT, COUNTS, malformed_note
from evalstats.run import Run


def with_conversations_counted(run: Run) -> Run:
    """Add turns and tool calls as resources, unless the table has its own or holds only prompts."""
    if "transcript" not in run.records:
        return run
    records = run.records
    counts, faults, replied = {}, [], False
    for record, text in records["transcript"].dropna().items():
        transcript = parse_transcript(text)
        if transcript.faults:
            faults.append((records["item"][record], transcript.faults[0]))
        else:
            counts[record] = len(transcript.by(ASSISTANT)), transcript.tool_calls
            replied |= any(turn.speaker == ASSISTANT for turn in transcript.turns[-1:])
    run = replace(run, notes=(*run.notes, *malformed_note(run.name, faults)))
    table = pd.DataFrame.from_dict(counts, orient="index", columns=[m.name for m in COUNTS])
    if "error" in records:
        table = table[records["error"].isna()[table.index]]
    only_history = "output" in records and not replied
    if only_history or not ((table["turns"] > 1) | (table["tool_calls"] > 0)).any():
        return run
    added = {metric.name: metric for metric in COUNTS if metric.name not in run.metrics}
    lines = table[list(added)].reset_index(names="record").melt("record", var_name="metric")
    scores = pd.concat([run.scores, lines.rename(columns={"value": "score"})], ignore_index=True)
    scores = scores.astype({"record": "int64", "metric": "category", "score": "float64"})
    return replace(run, scores=scores, metrics={**run.metrics, **added})
