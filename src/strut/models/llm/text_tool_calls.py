"""Tool calls written as JSON text, for models without native tool calls or that fail to use them."""

import json
import re
from collections.abc import Sequence
from typing import Any

from strut.base.config.harness import Entry, Harness
from strut.models.llm.json_schemas import object_schema, one_of
from strut.models.llm.messages import Message, Reply, Request, ToolCall, ToolSpec
from strut.models.llm.reply_parsing import BadReply, parse_json, without_thinking

INSTRUCTIONS = Entry(
    "actions.instructions",
    'Reply in JSON. To use a tool: {{"action": {{"tool": NAME, "arguments": {{...}}}}}}. '
    'When you are done: {{"action": {{"answer": TEXT}}}}. The tools:\n{tools}',
)
RESULT = Entry("actions.result", "Result of {tool}:\n{result}")

_FENCED = re.compile(r"```\w*\s*(.*?)\s*```", re.DOTALL)
_EXAMPLE = re.compile(r"example|e\.g\.|such as|look(s)? like|format|syntax|```|:\s*\Z", re.IGNORECASE)


def as_actions(request: Request, harness: Harness) -> Request:
    """The same conversation for a model with no working tool calls of its own."""
    choices = [object_schema(tool=one_of([tool.name]), arguments=tool.parameters) for tool in request.tools]
    schema = object_schema(action={"anyOf": [*choices, object_schema(answer={"type": "string"})]})
    listing = "\n".join(map(signature, request.tools))
    messages = tuple(_as_text(message, harness) for message in request.messages)
    request = request.but(messages=messages, tools=(), json_schema=schema)
    return request.instructed(harness[INSTRUCTIONS].format(tools=listing))


def read_action(reply: Reply) -> Reply:
    """Arguments are left for the tool gateway to check, whose refusal the model can act on."""
    try:
        action = parse_json(reply.text, object_schema(action={"type": "object"}))["action"]
    except BadReply as problem:
        # A server that does not enforce the schema lets a model answer in plain words.
        return reply.but(flaw=str(problem)) if reply.cut or '"action"' in reply.text else reply
    if without_thinking(reply.text).strip()[:1] not in "{`":
        return reply
    if call := _as_call(action):
        return reply.but(text="", tool_calls=(call,))
    if isinstance(answer := action.get("answer"), str):
        return reply.but(text=answer)
    return reply.but(flaw="the action is neither a tool call nor an answer")


def calls_in_text(text: str, tools: Sequence[ToolSpec]) -> tuple[str, tuple[ToolCall, ...]]:
    """Split a reply into its words and the calls that it wrote as JSON: bare, fenced or in `<tool_call>` tags.

    A call must be the whole reply, or close it in tags on lines of their own. One inside prose is an example.
    """
    body = without_thinking(text).strip()
    words, tag, tagged = body.partition("<tool_call>")
    if tag and (not words or (words.endswith("\n") and not _EXAMPLE.search(words))):
        pieces = [piece.strip().removesuffix("</tool_call>") for piece in tagged.split("<tool_call>")]
    else:
        words, pieces = "", [fenced[1] if (fenced := _FENCED.fullmatch(body)) else body]
    try:
        values = [json.loads(piece, strict=False) for piece in pieces]
    except (ValueError, RecursionError):
        return text, ()
    parsed = [_as_call(item) for value in values for item in (value if isinstance(value, list) else [value])]
    calls = tuple(call for call in parsed if call and (tag or call.name in {tool.name for tool in tools}))
    return (words.strip(), calls) if calls and len(calls) == len(parsed) else (text, ())


def parse_call(name: Any, arguments: Any) -> ToolCall | None:
    """Arguments may be an object, its JSON text, or nothing."""
    try:
        arguments = json.loads(arguments or "{}", strict=False) if isinstance(arguments, str | None) else arguments
    except (ValueError, RecursionError):
        return None
    is_valid = name and isinstance(name, str) and isinstance(arguments, dict)
    return ToolCall(name=name, arguments=arguments) if is_valid else None


def _as_call(value: Any) -> ToolCall | None:
    if not isinstance(value, dict):
        return None
    if isinstance(inner := value.get("function"), dict):
        return _as_call(inner)
    arguments = [value[key] for key in ("arguments", "parameters", "input") if key in value]
    return parse_call(value.get("name") or value.get("tool"), arguments[0]) if arguments else None


def signature(tool: ToolSpec) -> str:
    required = tool.parameters.get("required", ())
    names = [name if name in required else f"{name}?" for name in tool.parameters.get("properties", ())]
    return f"- {tool.name}({', '.join(names)}): {tool.description}"


def result_as_text(message: Message, harness: Harness) -> Message:
    if not message.answers:
        return message
    content = harness[RESULT].format(tool=message.answers.name, result=message.content)
    return Message(role="user", content=content, images=message.images)


def _as_text(message: Message, harness: Harness) -> Message:
    if message.role != "assistant":
        return result_as_text(message, harness)
    actions = [{"tool": call.name, "arguments": call.arguments} for call in message.tool_calls]
    written = (
        json.dumps({"action": action}, ensure_ascii=False) for action in actions or [{"answer": message.content}]
    )
    return Message(role="assistant", content="\n".join(written))
