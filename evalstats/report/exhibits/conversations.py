"""Two runs' conversations about one item, side by side, with the turn at which they part."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate, pairwise, zip_longest
from typing import Any, NamedTuple

from evalstats.analysis.examples import Attempt
from evalstats.readers.io.limits import parse_json
from evalstats.readers.transcripts import (
    ASSISTANT,
    USER,
    Step,
    Transcript,
    Turn,
    holds_messages,
    parse_transcript,
    read_messages,
)
from evalstats.report.text.words import excerpt

Pieces = list[tuple[str, bool]]
"""A text cut up, each piece with whether it is marked."""
Cut = Callable[[str], str]

_MOST_TURNS = 500
"""Before the parting, and from it on. More would stall a browser."""
_BRIEF_TURNS, _BRIEF_UNFOLDED = 40, 3
"""These keep a report of a dozen examples small enough to send, and short enough to skim."""
_LABELS = {"reasoning": "Reasoning", "result": "Tool result", "other": "Other content"}


class _PlacedCall(NamedTuple):
    turn: int
    call: Step


@dataclass(frozen=True)
class StepView:
    """One part of a turn as it is shown: words, reasoning, or a tool call with its result."""

    kind: str
    label: str
    text: Pieces
    result: str | None = None
    failed: bool = False
    first_to_differ: bool = False
    """The first tool call that the other run did not make at the same point."""


@dataclass(frozen=True)
class TurnView:
    """One speaker's turn as it is shown, numbered from 1."""

    number: int
    speaker: str
    steps: list[StepView]


@dataclass(frozen=True)
class ConversationView:
    """One run's half of the picture."""

    instructions: str
    shared: list[TurnView]
    apart: list[TurnView]
    """From the turn at which the runs part."""
    left_out: int
    """How many turns at the end are not shown."""


@dataclass(frozen=True)
class ConversationsView:
    """The baseline's and the candidate's conversations, and where they diverge."""

    sides: tuple[ConversationView | None, ...]
    shared: int
    """How many opening turns are the same in both. Only the last of them may be shown."""
    parting: str
    first_calls: str
    """Where the runs' tool calls first differ, if they do."""
    unfolded: int
    """How many turns from the parting on are in view at once."""


def is_conversation(attempt: Attempt) -> bool:
    """Tell whether an attempt has a transcript, or a list of messages in any of its texts."""
    texts = filter(None, (attempt.prompt, attempt.input, attempt.output))
    return bool(attempt.transcript) or any(map(holds_messages, texts))


def last_words(view: ConversationView | None) -> str:
    """Return the last thing that was said in a conversation, which stands for it in a list."""
    turns = [*view.shared, *view.apart] if view else []
    said = [step for turn in turns for step in turn.steps if step.kind == "words"]
    return "".join(piece for step in said[-1:] for piece, _ in step.text)


def transcript_of(attempt: Attempt) -> Transcript | None:
    """Return an attempt as turns. A plain question and its answer make two."""
    if attempt.transcript:
        sent = parse_transcript(attempt.transcript)
        if sent.faults or not _awaits_reply(sent, attempt.output):
            return sent
    else:
        prompt = attempt.prompt or ""
        sent = _as_transcript(prompt if holds_messages(prompt) else attempt.input or prompt, USER)
    replied = _as_transcript(attempt.output or "", ASSISTANT)
    # An agent's output often starts with what it was sent.
    repeats_prompt = any(turn.speaker == USER for turn in replied.turns[:1])
    turns = replied.turns if repeats_prompt else [*sent.turns, *replied.turns]
    return Transcript(replied.instructions or sent.instructions, turns) if turns else None


def shows_output(transcript: Transcript | None, output: str) -> bool:
    """Tell whether a transcript already contains this output."""
    if transcript is None:
        return False
    return holds_messages(output) or output.strip() in transcript.said(ASSISTANT)


def first_user_message(text: str) -> str:
    """Return the user's first words if a text is a list of messages, or else the text."""
    return next(parse_transcript(text).said(USER), "") if holds_messages(text) else text


def conversations_view(
    transcripts: Sequence[Transcript | None], *, highlight: bool, cut: Cut, brief: bool
) -> ConversationsView:
    """Align two transcripts turn by turn. `highlight` marks the words that differ."""
    most_turns = _BRIEF_TURNS if brief else _MOST_TURNS
    before, after = transcripts
    shared, parting = 0, ""
    odd_calls: list[_PlacedCall | None] = []
    if before and after:
        shared = _common_prefix_length(
            *([_turn_key(turn) for turn in transcript.turns] for transcript in (before, after))
        )
        odd_calls = _first_different_calls(before, after)
        parting = _divergence_sentence(before, after, shared)
    marks = _highlights(transcripts, shared, cut) if highlight else {}
    odd_steps = [placed.call for placed in odd_calls if placed]

    def side(transcript: Transcript) -> ConversationView:
        turns = [
            TurnView(
                number,
                turn.speaker.capitalize(),
                [_step_view(step, cut, marks, odd_steps) for step in turn.steps],
            )
            for number, turn in enumerate(transcript.turns, start=1)
            if shared - most_turns < number <= shared + most_turns
        ]
        return ConversationView(
            cut(transcript.instructions),
            [turn for turn in turns if turn.number <= shared],
            [turn for turn in turns if turn.number > shared],
            max(0, len(transcript.turns) - shared - most_turns),
        )

    sides = tuple(side(transcript) if transcript else None for transcript in transcripts)
    unfolded = _BRIEF_UNFOLDED if brief else most_turns
    return ConversationsView(sides, shared, parting, _first_calls_sentence(odd_calls), unfolded)


def _awaits_reply(transcript: Transcript, output: str | None) -> bool:
    """Tell whether a transcript holds only what was sent, so that the output follows it."""
    if not output or any(turn.speaker == ASSISTANT for turn in transcript.turns[-1:]):
        return False
    return holds_messages(output) or not shows_output(transcript, output)


def _as_transcript(text: str, speaker: str) -> Transcript:
    if holds_messages(text):
        return parse_transcript(text)
    return read_messages([{"role": speaker, "content": text}] if text else [])


def _common_prefix_length(first: Sequence[Any], second: Sequence[Any]) -> int:
    """Count the leading elements that are equal in both sequences."""
    unequal = (n for n, (a, b) in enumerate(zip_longest(first, second)) if a != b)
    return next(unequal, len(first))


def _turn_key(turn: Turn) -> tuple[Any, ...]:
    """Return what equal turns share, which leaves out ids, reasoning and JSON's layout."""
    steps = [
        (step.kind, step.name, _step_text(step), step.result and _step_text(step.result))
        for step in turn.steps
        if step.kind not in ("reasoning", "words")
    ]
    return turn.speaker, turn.words, steps


def _first_different_calls(*transcripts: Transcript) -> list[_PlacedCall | None]:
    """Find each run's first tool call that differs. A simulated user's words always do."""
    calls = [
        [
            _PlacedCall(number, call)
            for number, turn in enumerate(transcript.turns, start=1)
            for call in turn.calls
            if turn.speaker == ASSISTANT
        ]
        for transcript in transcripts
    ]
    same = _common_prefix_length(
        *([(call.name, _step_text(call)) for _, call in side] for side in calls)
    )
    return [side[same] if same < len(side) else None for side in calls]


def _first_calls_sentence(calls: Sequence[_PlacedCall | None]) -> str:
    made = [
        f"the {role} calls “{excerpt(placed.call.name, 60)}” in turn {placed.turn}"
        for role, placed in zip(("baseline", "candidate"), calls, strict=False)
        if placed
    ]
    if len(made) == 1:
        made.append(f"the {'candidate' if calls[0] else 'baseline'} has no call to match")
    alike = len({placed and placed.call.name for placed in calls}) == 1
    ending = ", with other arguments." if alike else "."
    return f"First different tool call: {', and '.join(made)}{ending}" if made else ""


def _divergence_sentence(before: Transcript, after: Transcript, shared: int) -> str:
    ended = [len(side.turns) == shared for side in (before, after)]
    if all(ended):
        return "Every turn is the same in both runs."
    if any(ended):
        shorter = "baseline" if ended[0] else "candidate"
        return f"They part at turn {shared + 1}: the {shorter} has stopped."
    if {side.turns[shared].speaker for side in (before, after)} == {USER}:
        return f"They part at turn {shared + 1}, in what the user says."
    return f"They part at turn {shared + 1}."


def _highlights(
    transcripts: Sequence[Transcript | None], shared: int, cut: Cut
) -> dict[int, Pieces]:
    """Mark the differing words in the first turn that differs, by each step's `id`."""
    turns = [side.turns[shared] for side in transcripts if side and shared < len(side.turns)]
    marks: dict[int, Pieces] = {}
    for kind in ("words", "call") if len(turns) == 2 else ():
        alike = ([step for step in turn.steps if step.kind == kind] for turn in turns)
        for pair in zip(*alike, strict=False):
            pieces = differences(*(cut(_step_text(step)) for step in pair))
            marks |= dict(zip(map(id, pair), pieces, strict=True))
    return marks


def _step_view(step: Step, cut: Cut, marks: dict[int, Pieces], odd_calls: list[Step]) -> StepView:
    name = excerpt(step.name, 120)
    label = f"{_LABELS[step.kind]} {name}".strip() if step.kind in _LABELS else name
    return StepView(
        step.kind,
        label,
        marks.get(id(step)) or mark_spans(cut(_step_text(step))),
        cut(_step_text(step.result)) if step.result else None,
        (step.result or step).failed,
        any(step is call for call in odd_calls),
    )


def _step_text(step: Step) -> str:
    """Write a step: words as they are, and arguments or a result with a line for each field."""
    value = step.value
    if step.kind in ("call", "result") and isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError):
            value = parse_json(value, "A tool call")
    if isinstance(value, dict) and step.kind in ("call", "result"):
        return "\n".join(f"{name}: {_value_text(value[name])}" for name in sorted(value))
    return "" if value is None and step.kind == "call" else _value_text(value)


def _value_text(value: Any) -> str:
    return (
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
    )


_WORDS = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+\s*|\W\s*")
_SENTENCES = re.compile(r"[^.\n]*[.\n]\s*|[^.\n]+")
_MOST_TOKENS = 2_500
"""Matching takes quadratic time, so longer texts are compared in larger units."""


def mark_spans(text: str, spans: Iterable[tuple[int, int]] = ()) -> Pieces:
    """Cut a text at these slices, which are in order and apart."""
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return [
        (text[start:end], bool(index % 2))
        for index, (start, end) in enumerate(pairwise(edges))
        if start < end
    ]


def differences(first: str, second: str) -> tuple[Pieces, Pieces]:
    """Diff two texts by word, and return each with what the other lacks marked."""
    spans: tuple[list[tuple[int, int]], ...] = ([], [])
    _compare((first, second), (0, 0), [_WORDS, _SENTENCES], spans)
    return mark_spans(first, spans[0]), mark_spans(second, spans[1])


def _compare(
    texts: tuple[str, str],
    offsets: tuple[int, int],
    units: list[re.Pattern[str]],
    spans: tuple[list[tuple[int, int]], ...],
) -> None:
    """Compare in the finest unit that is quick, and then what differs in finer ones."""
    for number, unit in enumerate(units):
        before, after = (unit.findall(text) for text in texts)
        if max(len(before), len(after)) > _MOST_TOKENS:
            continue
        left, right = (list(accumulate(map(len, tokens), initial=0)) for tokens in (before, after))
        matcher = SequenceMatcher(None, [*map(str.strip, before)], [*map(str.strip, after)])
        for change, i, j, k, m in matcher.get_opcodes():
            if change != "equal":
                parts = texts[0][left[i] : left[j]], texts[1][right[k] : right[m]]
                _compare(
                    parts, (offsets[0] + left[i], offsets[1] + right[k]), units[:number], spans
                )
        return
    if texts[0] != texts[1]:
        for text, offset, side_spans in zip(texts, offsets, spans, strict=True):
            side_spans.append((offset, offset + len(text.rstrip())))
