"""Render a run as an HTML page. The page has no script, and its content security policy forbids all requests."""

import base64
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from strut.answering.answer import Answer, Citation
from strut.answering.step_outputs import StepOutputs
from strut.base.errors import InputError
from strut.base.safe_text import counted, printable
from strut.index import Passage
from strut.journal import RunState
from strut.presentation.answer_markup import answer_parser
from strut.presentation.csv_export import export_csv
from strut.presentation.html import plan_graph
from strut.presentation.html.bar_chart import chart_of
from strut.presentation.plan_outline import MARKS, duration, outline_with_rounds, started_steps
from strut.presentation.results import result_of

MAX_STEPS = 500


@dataclass(frozen=True)
class CitedPassage:
    place: str
    citation: Citation
    parts: tuple[str, str, str]
    stale: bool


def as_html(state: RunState, cite: Callable[[str], Passage]) -> str:
    result, assets = result_of(state), files(__package__)
    citations, rows = (result.citations, result.rows) if isinstance(result, Answer) else ([], [])
    style = (assets / "report.css").read_text("utf-8")
    nodes, steps = outline_with_rounds(state, state.at), started_steps(state, state.at)
    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    page = jinja.from_string((assets / "report.html").read_text("utf-8")).render(
        state=state,
        title=state.start.request.get("text") or (state.plan.plan["name"] if state.plan else state.start.command),
        when=f"{datetime.fromtimestamp(state.at, UTC):%Y-%m-%d %H:%M} UTC",
        answer=Markup(answer_parser(len(citations)).render(getattr(result, "answer", ""))),
        warnings=getattr(result, "warnings", ()),
        verified=getattr(result, "verified", None),
        chart=chart_of(StepOutputs(state).table()[0]) if rows else None,
        sheet=base64.b64encode(export_csv(state).encode()).decode() if rows else "",
        passages=list(_passages(citations, cite)),
        graph=plan_graph.graph_of(nodes) if nodes else None,
        box=(plan_graph.WIDTH, plan_graph.HEIGHT),
        steps=steps[:MAX_STEPS] if len(steps) > len(nodes) else [],
        more_steps=max(0, len(steps) - MAX_STEPS),
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        marks=MARKS,
        duration=duration,
        counted=counted,
    )
    return printable(page.replace("\r\n", "\n"))


def _passages(citations: list[Citation], cite: Callable[[str], Passage]) -> Iterator[CitedPassage]:
    for citation in citations:
        try:
            passage = cite(citation.chash)
            yield CitedPassage(citation.place, citation, citation.within(passage.text), passage.stale)
        except InputError:
            yield CitedPassage(citation.place, citation, ("", citation.quote, ""), stale=True)
