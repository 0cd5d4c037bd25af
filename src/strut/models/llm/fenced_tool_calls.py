"""Tool calls as lines and fenced blocks, for a model that can be constrained by a grammar.

Under a JSON schema a small model forgets to escape the first quote in a line of code, and that ends the string. Here
code needs no escaping.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from strut.base.config.harness import Entry, Harness
from strut.models.llm.copied_lines import any_line_but, can_be_held_to, literal, runs_of_lines
from strut.models.llm.messages import Message, Reply, Request, ToolCall, ToolSpec
from strut.models.llm.text_tool_calls import result_as_text, signature

INSTRUCTIONS = Entry(
    "fenced.instructions",
    "Reply with one line of thought and one action, like this:\nTHOUGHT: The area must multiply the sides.\n"
    "ACTION: edit_file\npath: shapes.py\nold:\n```\n    return width + height\n```\nnew:\n```\n    return width * height\n```\n"
    "The actions:\n{tools}\n- answer: End with your reply to the user.",
)
LONGEST_THOUGHT = 400
LONGEST_HELD_PATH = 80
ANSWER = "answer"

# The grammar allows what a model writes by habit: a language after a fence, and line ends after the last. Denied those,
# it takes the next best token, which opens a longer fence or leaves the block open.
_RULES = r"""
end ::= "\n"{0,2}
line ::= [^\n]+
language ::= [a-z+#]{0,12} "\n"
block ::= "\n```" (language (("`"{0,2} ([^`\n] [^\n]*)?) "\n")* | "`" language (("`"{0,3} ([^`\n] [^\n]*)?) "\n")* "`") "```"
"""
_VALUES = {
    "integer": '" " [0-9]{1,9}',
    "number": '" " [0-9]{1,9}',
    "boolean": '(" true" | " false")',
    "string": '" " line',
}
_REPLY = re.compile(r"THOUGHT: ([^\n]*)\nACTION: (\S+)(.*)", re.DOTALL)
_QUOTED = re.compile(r"""(["'`])((?:(?!\1).)+)\1""")
_ARGUMENT = re.compile(r"\n([^\s:]+):(?: ([^\n]*)|\n(`{3,})[a-z+#]*\n(.*?)(?<=\n)\3)", re.DOTALL)


def as_fenced(request: Request, harness: Harness) -> Request:
    tools = {tool.name: tool for tool in request.tools}
    messages = tuple(
        _as_written(message, tools) if message.role == "assistant" else result_as_text(message, harness)
        for message in request.messages
    )
    rules: list[str] = []
    actions = [_rule(tool, rules) for tool in request.tools if tool.name != request.resting]
    actions += [] if request.must_act and actions else [rf'"{ANSWER}\n" .+']
    grammar = rf'root ::= "THOUGHT: " [^\n]{{1,{LONGEST_THOUGHT}}} "\nACTION: " ({" | ".join(actions)}) end{_RULES}'
    grammar += "\n".join(rules)
    listing = "\n".join(map(signature, request.tools))
    request = request.but(messages=messages, tools=(), grammar=grammar)
    return request.instructed(harness[INSTRUCTIONS].format(tools=listing))


def read_fenced(reply: Reply, request: Request) -> Reply:
    if reply.cut or not (match := _REPLY.fullmatch(reply.text.strip())):
        return reply.but(flaw="it was cut off" if reply.cut else "it has no THOUGHT and ACTION")
    thought, name, rest = match.groups()
    if (tool := next((tool for tool in request.tools if tool.name == name), None)) is None:
        return reply.but(text=rest.strip() or thought)
    arguments = {}
    for key, line, fence, block in _ARGUMENT.findall(rest):
        code = block.removesuffix("\n") + tool.blocks.get(key, "") if block else ""
        arguments[key] = code if fence else _value(line, tool, key)
    return reply.but(text=thought, tool_calls=(ToolCall(name=name, arguments=arguments),))


def _rule(tool: ToolSpec, rules: list[str]) -> str:
    """It adds the rules that it refers to. For a file whose text is known, an argument that copies from it can't stray."""

    def call(fixed: Mapping[str, str]) -> str:
        parts = []
        for name, schema in tool.parameters.get("properties", {}).items():
            value = "block" if name in tool.blocks else _VALUES.get(str(schema.get("type")), _VALUES["string"])
            part = f"{json.dumps(chr(10) + name + ':')} {fixed.get(name, value)}"
            parts.append(part if name in tool.parameters.get("required", ()) else f"({part})?")
        return " ".join([json.dumps(tool.name), *parts])

    calls, paths = [], []
    for argument, texts in tool.copies.items():
        for path, text in texts.items():
            if can_be_held_to(text) and len(path) <= LONGEST_HELD_PATH and path.isprintable():
                rules += runs_of_lines(name := f"copy{len(rules)}", text)
                calls.append(call({"path": literal(f" {path}"), argument: rf'"\n```" language {name} "```"'}))
                paths.append(path)
    return " | ".join([*calls, call({"path": f'" " {any_line_but(paths)}'} if paths else {})])


def _value(line: str, tool: ToolSpec, name: str) -> Any:
    if tool.parameters.get("properties", {}).get(name, {}).get("type") != "string":
        with suppress(ValueError):
            return json.loads(line)
    # It is apt to put a value in quotes, and a command in quotes is the name of no program.
    return quoted[2] if (quoted := _QUOTED.fullmatch(line.strip())) else line.strip()


def _as_written(message: Message, tools: dict[str, ToolSpec]) -> Message:
    """Exactly as the model wrote it, so that its prompt cache stays valid."""
    thought = " ".join(message.content.split()) if message.tool_calls else "I can answer."
    actions = ["\n".join([call.name, *_arguments(call, tools.get(call.name))]) for call in message.tool_calls]
    lines = (f"ACTION: {action}" for action in actions or [f"{ANSWER}\n{message.content}"])
    return Message(role="assistant", content="\n".join([f"THOUGHT: {thought}", *lines]))


def _arguments(call: ToolCall, tool: ToolSpec | None) -> Iterator[str]:
    blocks = tool.blocks if tool else {}
    for name, value in call.arguments.items():
        text = value if isinstance(value, str) else json.dumps(value)
        if name in blocks or "\n" in text:
            fence = "````" if "```" in text else "```"
            yield "\n".join([f"{name}:", fence, *([text.removesuffix(blocks.get(name, ""))] if text else []), fence])
        else:
            yield f"{name}: {text}"
