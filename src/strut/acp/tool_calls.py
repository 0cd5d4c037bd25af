"""Describe a step as the protocol's tool call: its kind, its title, its files, and what it gave."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from acp import schema

from strut.acp.markdown import inert
from strut.answering.layout import fenced
from strut.base.diffs import Hunk, hunks
from strut.base.progress import Approval
from strut.base.safe_text import counted, encodable, one_line, printable
from strut.presentation.plan_outline import call_subject

LONGEST_TITLE = 120
LONGEST_OUTPUT = 4000
MOST_FILES = 100
GAP = "⋯\n"

Content = schema.ContentToolCallContent | schema.FileEditToolCallContent | schema.TerminalToolCallContent

_KINDS: dict[schema.ToolKind, str] = {
    "read": "read_file list_files get_doc skill hover diagnostics open_document",
    "edit": "edit_file write_file rename_symbol apply_action format_file undo",
    "search": "grep search retrieve find_text usages search_docs find_definition find_references find_code "
    "list_symbols repo_map ask sql compute query_tables traverse",
    "execute": "run_shell check_process update_git",
    "think": "delegate answer summarize generate compare verify check filter rank extract",
}
_KIND_OF = {tool: kind for kind, tools in _KINDS.items() for tool in tools.split()}


def kind_of(tool: str) -> schema.ToolKind:
    return _KIND_OF.get(tool, "other")


def started(call_id: str, tool: str, arguments: Mapping[str, Any], root: Path) -> schema.ToolCallStart:
    path = arguments.get("path")
    subject = path if isinstance(path, str) and kind_of(tool) != "search" else call_subject({"arguments": arguments})
    is_on_a_file = isinstance(path, str) and kind_of(tool) in {"read", "edit"} and tool != "list_files"
    line = arguments.get("start") or arguments.get("line")
    location = schema.ToolCallLocation(
        path=encodable(str(root / str(path))), line=line if isinstance(line, int) and 0 < line < 2**31 else None
    )
    return schema.ToolCallStart(
        tool_call_id=call_id,
        title=_title(tool, subject),
        kind=kind_of(tool),
        status="pending",
        locations=[location] if is_on_a_file else None,
        raw_input=dict(arguments) or None,
    )


def _title(tool: str, subject: str) -> str:
    text = one_line(f"{tool} {subject}")
    return _as_label(text if len(text) <= LONGEST_TITLE else f"{text[: LONGEST_TITLE - 1]}…")


def _as_label(text: str) -> str:
    """Some editors render a title as Markdown. A space of no width stops an image or a tag, and the others don't show it."""
    return re.sub(r"!(?=\[)|<(?=[A-Za-z!])", "\\g<0>\u200b", printable(text))


def ended(
    call_id: str, output: Mapping[str, Any], said: str, root: Path, *, has_failed: bool
) -> schema.ToolCallProgress:
    """`said` is the result in words. An edit that worked needs none."""
    diff = output.get("diff")
    changes = diffs(diff, root) if isinstance(diff, str) and diff else []
    is_plain_edit = changes and not has_failed and "exit_status" not in output and "\n" not in said.strip()
    words = [] if is_plain_edit or not said.strip() else [exact(_ends(said.strip()))]
    return schema.ToolCallProgress(
        tool_call_id=call_id,
        status="failed" if has_failed or output.get("exit_status") else "completed",
        content=[*changes, *words],
    )


def summary(output: Mapping[str, Any]) -> str:
    """Of a step that no model was told about."""
    if "exit_status" in output:
        return f"{output.get('output', '')}\n[Exit status {output['exit_status']}.]"
    if isinstance(documents := output.get("tumblers"), list) and documents:
        return f"Found {counted(len(documents), 'passage')} in {', '.join(dict.fromkeys(documents))}"
    return ""


def diffs(diff: str, root: Path, *, is_whole: bool = False) -> list[Content]:
    """One for each file, of its changed parts, since the journal holds no whole files. What is no diff is shown as it is."""
    files: dict[str, list[Hunk]] = {}
    try:
        for hunk in hunks(diff):
            files.setdefault(hunk.name, []).append(hunk)
    except ValueError:
        files = {}
    if not files or len(files) > MOST_FILES:
        return [exact(diff if is_whole else _ends(diff))]
    return [
        schema.FileEditToolCallContent(
            path=encodable(str(root / name)),
            old_text=None if parts[0].is_of_new_file else GAP.join(_joined(part.old) for part in parts),
            new_text=GAP.join(_joined(part.new) for part in parts),
        )
        for name, parts in files.items()
    ]


def to_approve(call_id: str, approval: Approval, kind: schema.ToolKind, root: Path) -> schema.ToolCallUpdate:
    """Some editors show only the title and a diff that comes first, so the title says all that the diffs do not."""
    if approval.is_markdown:
        content, subject = [prose(inert(approval.detail))], ""
    else:
        content = diffs(approval.detail, root, is_whole=True) if kind == "edit" else [exact(approval.detail)]
        paths = [item.path for item in content if isinstance(item, schema.FileEditToolCallContent)]
        subject = ", ".join(path.removeprefix(f"{root}/") for path in paths) or approval.detail.strip()
    return schema.ToolCallUpdate(
        tool_call_id=call_id,
        title=_as_label(f"{approval.question} {subject}".strip().replace("\n", " ⏎ ")),
        kind=kind,
        status="pending",
        content=content if approval.detail else [],
    )


def prose(markdown: str) -> Content:
    return schema.ContentToolCallContent(content=schema.TextContentBlock(text=markdown))


def exact(text: str) -> Content:
    return prose(fenced(text))


def _ends(text: str) -> str:
    """Mostly the end, where a command gives its verdict."""
    if (left_out := len(text) - LONGEST_OUTPUT) <= 0:
        return text
    head = LONGEST_OUTPUT // 4
    return f"{text[:head]}\n[{left_out:,} characters are left out.]\n{text[head + left_out :]}"


def _joined(lines: list[str]) -> str:
    return printable("".join(f"{line}\n" for line in lines))
