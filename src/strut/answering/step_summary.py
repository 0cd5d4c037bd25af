"""Summarize a plan's edits, commands, questions and agents as a Markdown list."""

from collections.abc import Iterator, Mapping
from typing import Any

from strut.answering.content import AnswerContent
from strut.answering.layout import Layout
from strut.answering.step_outputs import StepOutputs
from strut.base.safe_text import escape_markdown, listed, one_line
from strut.plans.bundling import finished_outputs

OUTPUT_TAIL = 300


def summarize_actions(outputs: StepOutputs) -> str:
    """One line for each finished step that is not an operator."""
    finished, lines = finished_outputs(outputs.state), []
    for name, tool in outputs.tools.items():
        if name in finished and name not in outputs.results:
            summary = escape_markdown(" ".join(_sentences(finished[name])))
            if tool == "ask":
                summary = _first_statement(AnswerContent.of(StepOutputs(outputs.state.within(name))))
            lines.append(f"- {escape_markdown(name)}: {summary or escape_markdown(f'Called {tool}.')}")
    return "\n".join(lines)


def _first_statement(content: AnswerContent) -> str:
    """Without citation marks, since the outer answer does not list these sources."""
    statements = content.lead or content.findings or content.notes
    return Layout(content.sources, numbers={}).line(statements[0]) if statements else ""


def _sentences(output: Mapping[str, Any]) -> Iterator[str]:
    if answer := output.get("answer"):
        yield answer
    if {"exit_status", "output"} <= output.keys():
        yield f"Exit status {output['exit_status']}."
        yield one_line(output["output"])[-OUTPUT_TAIL:]
    if changes := output.get("changes"):
        yield f"Changed {listed(changes)}."
