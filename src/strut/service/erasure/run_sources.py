"""Read from a run's events which files its text came from, and which of its text has no named source."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from strut.answering.research import Research
from strut.journal import Journal, events
from strut.operators import OPERATORS
from strut.operators.sql import Sql
from strut.plans.bundling import BUNDLE
from strut.plans.validation import SCOPE

SHELL = "run_shell"

_OVER_THE_INDEX = {*OPERATORS, BUNDLE, Research.name}
_READ_NO_FILE = {
    "list_files",
    "search_docs",
    "get_doc",
    "plan_search",
    "open_tools",
    "escalate_task",
    "reflect",
    "todo",
}
_NAME_THEIR_SOURCES = {
    *_OVER_THE_INDEX,
    *"ask delegate scratch skill undo read_file grep edit_file write_file format_file rename_symbol apply_action".split(),
    *"find_definition find_references find_code list_symbols repo_map".split(),
}
_PATH_KEYS = {"path", "paths", "file", "files", "changes"}
_PLACE = re.compile(r"^([^:\n]{1,500}):(?:\d|$)", re.MULTILINE)
_SAVED_OUTPUT = re.compile(r"output:[0-9a-f]{8}")
_ADDED_LINE = re.compile(r"^\+(?!\+\+ ).*", re.MULTILINE)


@dataclass
class OpaqueCall:
    """A call of a tool that does not say what it read: a command, an MCP tool, a plug-in's."""

    tool: str
    at: float
    arguments: str
    output: str = ""


@dataclass
class RunSources:
    paths: set[str] = field(default_factory=set)
    """Absolute, or relative to the workspace."""
    reads: list[tuple[str, str]] = field(default_factory=list)
    """Each path that was read or searched as a file, with the text that it gave."""
    calls: list[OpaqueCall] = field(default_factory=list)
    other_texts: list[str] = field(default_factory=list)
    """The request, the plan's bindings and error messages."""
    had_agent: bool = False
    had_planner: bool = False
    """The planner is shown aspects of every document in scope, and not where they are from."""
    had_failed_query: bool = False
    """Its message may quote a column's name or cell, and not say where that is from."""
    corpora: set[str] = field(default_factory=set)


def sources_of(journal: Journal, run: str) -> RunSources:  # noqa: C901 - a case for each event
    sources = RunSources()
    tools: dict[str, str] = {}
    opaque: dict[str, OpaqueCall] = {}
    for event, at in journal.events(run):
        match event:
            case events.RunStarted():
                given = [event.request.get(key) for key in ("text", "bindings", "where", "verify", "background")]
                sources.other_texts += _texts(given)
                sources.paths.update(_PLACE.findall(event.request.get("background", "")))
            case events.PlanAdopted():
                sources.other_texts += _texts([event.reading, event.bindings])
                sources.paths.update(_absolute_paths(event.bindings))
                sources.corpora.update(event.bindings.get(SCOPE, {}).get("corpora", ()))
            case events.MessageAdded():
                sources.had_agent = True
                sources.paths.update(event.hashes, event.notes)
            case events.Steered():
                sources.other_texts.append(event.text)
            case events.CallStarted(kind="model"):
                sources.had_planner |= "planner" in event.call.partition(":")[0].split("/")
            case events.CallStarted(kind="tool") if (tool := event.request["tool"]) not in _READ_NO_FILE:
                tools[event.call], arguments = tool, event.request.get("arguments")
                sources.paths.update(_paths(tool, arguments))
                if tool not in _NAME_THEIR_SOURCES:
                    sources.calls.append(call := OpaqueCall(tool, at, "\n".join(_texts(arguments))))
                    opaque[event.call] = call
            case events.CallFinished() if event.call in tools:
                _add_result(sources, tools[event.call], event.result, opaque.get(event.call))
            case events.StepFinished():
                sources.paths.update(_absolute_paths(event.output))
            case events.CallFailed() if tools.get(event.call) == Sql.name:
                sources.had_failed_query = True
            case events.StepFailed() | events.CallFailed():
                sources.other_texts.append(event.failure.message)
    return sources


def _add_result(sources: RunSources, tool: str, result: dict[str, Any], call: OpaqueCall | None) -> None:
    sources.paths.update(_paths(tool, result))
    if tool in {"read_file", "grep"}:
        # A long output is judged by the call that gave it, in this run or one that it continues.
        parts = (part for part in result.get("matches", [result]) if not _SAVED_OUTPUT.fullmatch(part["path"]))
        sources.reads += [
            (part["path"], "\n".join([*part.get("before", ()), part["text"], *part.get("after", ())])) for part in parts
        ]
    else:
        sources.paths.update(_PLACE.findall(str(result.get("text") or result.get("output") or "")))
    if call and tool == SHELL:
        call.output = "\n".join([result.get("output", ""), *_ADDED_LINE.findall(result.get("diff", ""))])
    elif call:
        call.output = "\n".join(_texts(result))


def _paths(tool: str, value: object) -> list[str]:
    """An operator's rows have absolute paths. A relative one there is an aspect, and starts at its corpus's root."""
    if tool in _OVER_THE_INDEX:
        return _absolute_paths(value)
    return [text for key, text in _strings(value) if key in _PATH_KEYS and text]


def _absolute_paths(value: object) -> list[str]:
    return [
        text for key, text in _strings(value) if key in {"path", "document", "table_files"} and text.startswith("/")
    ]


def _texts(value: object) -> list[str]:
    return [text for _, text in _strings(value)]


def _strings(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Each string in a JSON value, after the nearest key above it."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, member in value.items():
            yield from _strings(member, name)
    elif isinstance(value, list | tuple):
        for member in value:
            yield from _strings(member, key)
