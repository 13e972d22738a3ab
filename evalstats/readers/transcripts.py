"""A conversation as turns, whichever tool wrote it."""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from evalstats.model.metric import Metric
from evalstats.model.notes import Note, counted, short_id
from evalstats.model.run import Run
from evalstats.readers.grids.fields import cell_text
from evalstats.readers.io.limits import parse_json

ASSISTANT, USER, SYSTEM = "assistant", "user", "system"
COUNTS = tuple(
    Metric(name=name, unit=unit, resource=True, unbounded=True, higher_is_better=False)
    for name, unit in (("turns", "turns"), ("tool_calls", "calls"))
)
"""The assistant's. They are resources of a run in which some attempt went beyond one reply."""

_OPENING = re.compile(r"""\s*(\{\s*["']messages["']:\s*)?\[\s*\{""")
_SPEAKER = re.compile(
    r"""["'](role|from)["']:\s*["'](system|developer|user|human|assistant|gpt)["']"""
    r"""|["']type["']:\s*["'](human|ai)["']"""
)
_TOOL = "tool"
_SPEAKERS = {"developer": SYSTEM, "human": USER, "function": _TOOL}
_SPEAKING_TYPES = (SYSTEM, "human", "ai", _TOOL)
_CALLS = ("_call", "tool_use")
_RESULTS = ("_call_output", "_call_result", "tool_result")
_REASONING = ("reasoning", "thinking", "redacted_thinking")
_BOOKKEEPING = {"type", "id", "call_id", "status", "name"}

Message = dict[str, Any]


@dataclass
class Step:
    """A part of a turn. A `result` is one that answers no known call; `other` is an image, say."""

    kind: Literal["words", "reasoning", "call", "result", "other", "malformed"]
    value: Any
    """Words, a call's arguments or a result, as the file has them."""
    name: str = ""
    """The tool, the type of other content, or what is malformed."""
    call_id: str = ""
    failed: bool = False
    result: "Step | None" = None


@dataclass
class Turn:
    """What one speaker said and called before anyone answered, with the calls' results."""

    speaker: str
    steps: list[Step]

    @property
    def words(self) -> str:
        return "\n\n".join(step.value for step in self.steps if step.kind == "words")

    @property
    def calls(self) -> list[Step]:
        return [step for step in self.steps if step.kind == "call"]


@dataclass
class Transcript:
    """The opening instructions are no turn, so runs with different ones can be lined up."""

    instructions: str = ""
    turns: list[Turn] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """Each names a message and says what is wrong with it. Its text stays among the turns."""

    def by(self, speaker: str) -> list[Turn]:
        return [turn for turn in self.turns if turn.speaker == speaker]

    def said(self, speaker: str) -> Iterator[str]:
        """A speaker's words, turn by turn."""
        return filter(None, (turn.words for turn in self.by(speaker)))

    @property
    def tool_calls(self) -> int:
        """The assistant's. A simulated user may have tools too."""
        return sum(len(turn.calls) for turn in self.by(ASSISTANT))


def malformed_note(file: str, run: Run, faults: Mapping[int, str]) -> list[Note]:
    """One note for a run's malformed conversations, given the first fault in each record's."""
    if not faults:
        return []
    record = run.records.loc[first := min(faults)]
    place = f"item {short_id(record['item'])}"
    if len(run.tasks) > 1:
        place += f" of {record['task']}"
    if str(repeat := record.get("repeat")).isdigit():
        place += f", repeat {repeat}"
    text = (
        f"{file}: {counted(len(faults), 'conversation is', 'conversations are')} malformed. In "
        f"{place}, {faults[first]}. Scores are unaffected, and the text is shown as written."
    )
    return [Note("malformed_turn", text)]


_SPEAKERS |= dict.fromkeys(("gpt", "model", "ai"), ASSISTANT)


def holds_messages(text: str) -> bool:
    """Whether a text looks like a list of messages, in JSON or as Python prints it."""
    return bool(_OPENING.match(text) and _SPEAKER.search(text))


def parse_transcript(text: str) -> Transcript:
    """The conversation in a text. One that is no list of messages is a single malformed turn."""
    messages = _parse_literal(text)
    if isinstance(messages, dict):
        messages = messages.get("messages")
    if isinstance(messages, list):
        return read_messages(messages)
    fault = "it is cut short, or is no list of messages"
    turn = Turn("", [Step("malformed", text, f"The conversation could not be read: {fault}.")])
    return Transcript(turns=[turn], faults=[fault])


def read_messages(messages: Iterable[Any]) -> Transcript:
    """Join the assistant's consecutive messages into turns, and give each call its result."""
    transcript = Transcript()
    unanswered: list[Step] = []
    speaking = False
    for position, message in enumerate(messages, start=1):
        speaker, steps = _message(message)
        kept = []
        for step in steps:
            if step.kind == "malformed":
                transcript.faults.append(f"message {position} {step.name}")
                step.name = f"Message {position} {step.name}, so it is shown as written."
            if step.kind == "call" and step.result is None:
                unanswered.append(step)
            if step.kind != "result" or not _answer(unanswered, step):
                kept.append(step)
        if speaker == ASSISTANT and speaking:
            transcript.turns[-1].steps += kept
        elif speaker == SYSTEM and not transcript.turns and all(s.kind == "words" for s in kept):
            said = (transcript.instructions, Turn(speaker, kept).words)
            transcript.instructions = "\n\n".join(filter(None, said))
        elif kept or not steps:
            transcript.turns.append(Turn(speaker, kept))
        speaking = speaker == ASSISTANT
    return transcript


def _parse_literal(text: str) -> Any:
    try:
        return parse_json(text, "A conversation")
    except ValueError:
        try:
            return parse_json(json.dumps(ast.literal_eval(text)), "A conversation")
        except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            return None


def _answer(unanswered: list[Step], result: Step) -> bool:
    """Give a result to the latest call with its id. Without ids, calls are answered in order."""
    positions = [n for n, call in enumerate(unanswered) if call.call_id == result.call_id]
    if not result.call_id:
        positions = [n for n, call in enumerate(unanswered) if result.name in ("", call.name)][:1]
    if positions:
        unanswered.pop(positions[-1]).result = result
    return bool(positions)


def _message(message: Any) -> tuple[str, list[Step]]:
    if not isinstance(message, dict):
        return "", [Step("malformed", message, "is not an object with a role")]
    kind = cell_text(message.get("type"))
    role = _first(message, "role", "from") or (kind if kind in _SPEAKING_TYPES else None)
    if not isinstance(role, str):
        if kind.endswith((*_CALLS, *_REASONING, *_RESULTS)):
            return _TOOL if kind.endswith(_RESULTS) else ASSISTANT, list(_block(message))
        return "", [Step("malformed", message, "does not say who speaks")]
    role = role.strip().lower()
    speaker = _SPEAKERS.get(role, role)
    if speaker == _TOOL:
        return speaker, [_result(message)]
    return speaker, list(_steps(message))


def _steps(message: Message) -> Iterator[Step]:
    if reasoning := _first(message, "reasoning_content", "reasoning"):
        yield Step("reasoning", _words(reasoning))
    content = _first(message, "content", "value", "parts", "text", "refusal")
    for block in content if isinstance(content, list) else [content]:
        yield from _block(block)
    calls = _first(message, "tool_calls", "toolsCalled") or []
    if message.get("function_call"):
        calls = [message["function_call"]]
    if isinstance(calls, list) and all(isinstance(call, dict) for call in calls):
        yield from map(_call, calls)
    else:
        yield Step("malformed", calls, "has tool calls that are no list of objects")
    if content is None and not (calls or reasoning or "content" in message):
        yield Step("malformed", message, "has no content")


def _block(block: Any) -> Iterator[Step]:
    if not isinstance(block, dict):
        if words := cell_text(block).strip():
            yield Step("words", words)
        return
    kind = cell_text(block.get("type"))
    if kind.endswith(_CALLS):
        yield _call(block)
    elif kind.endswith(_RESULTS):
        yield _result(block)
    elif kind in _REASONING:
        shown = () if block.get("redacted") else ("thinking", "reasoning", "content")
        if words := _words(next(filter(None, map(block.get, (*shown, "summary"))), None)):
            yield Step("reasoning", words)
    elif isinstance(said := _first(block, "text", "refusal"), str):
        yield from _block(said)
    else:
        yield Step("other", block, kind)


def _call(call: Message) -> Step:
    inner = _first(call, "function", "custom")
    fields = call | inner if isinstance(inner, dict) else call
    # Inspect names the tool in `function`, and OpenAI's own tools have only a type.
    name = cell_text(_first(fields, "name", "function", "type"))
    arguments = _first(fields, "arguments", "input", "inputParameters", "args", "action")
    outcome = _first(fields, "output", "result")
    if arguments is None and outcome is None:
        arguments = {k: v for k, v in fields.items() if k not in {*_BOOKKEEPING, "function"}}
    return Step(
        "call",
        arguments,
        name,
        cell_text(_first(fields, "call_id", "provider_tool_call_id", "id")),
        result=None if outcome is None else Step("result", outcome),
    )


def _result(result: Message) -> Step:
    error = result.get("error")
    value = _words(_first(result, "content", "output", "result", "value"))
    explanation = error.get("message", error) if isinstance(error, dict) else error
    if error and error is not True:
        value = "\n\n".join(filter(None, (value, cell_text(explanation))))
    call_id = _first(
        result, "tool_call_id", "tool_use_id", "call_id", "provider_tool_call_id", "id"
    )
    name = cell_text(_first(result, "name", "function"))
    return Step("result", value, name, cell_text(call_id), bool(error or result.get("is_error")))


def _words(content: Any) -> str:
    """Content that is text or a list of text blocks as text, and any other as JSON."""
    if isinstance(content, list) and all(isinstance(b, dict) and b.get("text") for b in content):
        return "\n\n".join(cell_text(block["text"]) for block in content)
    return cell_text(content)


def _first(fields: Message, *keys: str) -> Any:
    """The first of these fields that is not null. Parquet gives every message every field."""
    return next((fields[key] for key in keys if fields.get(key) is not None), None)
