"""One made-up conversation, with the replies as the classes of each provider's SDK dump them."""

import json
from pathlib import Path

from anthropic.types import TextBlock, ThinkingBlock, ToolUseBlock
from openai.types.chat import ChatCompletionMessage
from openai.types.responses import (
    ResponseFunctionToolCall,
    ResponseOutputMessage,
    ResponseReasoningItem,
)

ASKED = {"role": "user", "content": "Is it warmer in Oslo or Rome?"}
FOUND = {"Oslo": "4", "Rome": "19"}
THOUGHT, BEFORE, AFTER = "I need both.", "Let me look.", "Rome."


def call(city):
    return {"name": "weather", "arguments": json.dumps({"city": city})}


def output(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return ResponseOutputMessage(
        id="m", type="message", role="assistant", status="completed", content=content
    )


calls = [{"id": city, "type": "function", "function": call(city)} for city in FOUND]
chat = [
    ASKED,
    ChatCompletionMessage(role="assistant", content=BEFORE, tool_calls=calls),
    *({"role": "tool", "tool_call_id": city, "content": FOUND[city]} for city in reversed(FOUND)),
    ChatCompletionMessage(role="assistant", content=AFTER),
]
summary = [{"type": "summary_text", "text": THOUGHT}]
responses = [
    ASKED,
    ResponseReasoningItem(id="r", type="reasoning", summary=summary),
    output(BEFORE),
    *(ResponseFunctionToolCall(type="function_call", call_id=c, **call(c)) for c in FOUND),
    *({"type": "function_call_output", "call_id": c, "output": FOUND[c]} for c in reversed(FOUND)),
    output(AFTER),
]
blocks = [
    ThinkingBlock(type="thinking", thinking=THOUGHT, signature="s"),
    TextBlock(type="text", text=BEFORE),
    *(ToolUseBlock(type="tool_use", id=c, name="weather", input={"city": c}) for c in FOUND),
]
results = [{"type": "tool_result", "tool_use_id": c, "content": FOUND[c]} for c in reversed(FOUND)]
anthropic = [
    ASKED,
    {"role": "assistant", "content": blocks},
    {"role": "user", "content": results},
    {"role": "assistant", "content": [TextBlock(type="text", text=AFTER)]},
]
shapes = {"chat": chat, "responses": responses, "anthropic": anthropic}
Path("shapes.json").write_text(json.dumps(shapes, indent=1, default=lambda own: own.model_dump()))
