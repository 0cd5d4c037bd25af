"""The page itself. It has no script, and its own policy forbids it any request."""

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
from strut.base.folders import place
from strut.base.safe_text import counted, printable
from strut.index import Passage
from strut.journal import RunState
from strut.presentation.answer_markup import answer_parser
from strut.presentation.csv_export import export_csv
from strut.presentation.html import plan_graph
from strut.presentation.html.bar_chart import chart_of
from strut.presentation.plan_outline import MARKS, duration, outline, started_steps
from strut.presentation.results import result_of

MOST_STEPS = 500


@dataclass(frozen=True)
class Shown:
    place: str
    citation: Citation
    parts: tuple[str, str, str]
    stale: bool


def as_html(state: RunState, cite: Callable[[str], Passage]) -> str:
    result, own = result_of(state), files(__package__)
    citations, rows = (result.citations, result.rows) if isinstance(result, Answer) else ([], [])
    style, nodes, steps = (
        (own / "report.css").read_text("utf-8"),
        outline(state, state.at),
        started_steps(state, state.at),
    )
    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    page = jinja.from_string((own / "report.html").read_text("utf-8")).render(
        state=state,
        title=state.start.request.get("text") or (state.plan.plan["name"] if state.plan else state.start.command),
        when=f"{datetime.fromtimestamp(state.at, UTC):%Y-%m-%d %H:%M} UTC",
        answer=Markup(answer_parser(len(citations)).render(getattr(result, "answer", ""))),
        warnings=getattr(result, "warnings", ()),
        chart=chart_of(StepOutputs(state).table()[0]) if rows else None,
        sheet=base64.b64encode(export_csv(state).encode()).decode() if rows else "",
        passages=list(_passages(citations, cite)),
        graph=plan_graph.graph_of(nodes) if nodes else None,
        box=(plan_graph.WIDTH, plan_graph.HEIGHT),
        steps=steps[:MOST_STEPS] if len(steps) > len(nodes) else [],
        more_steps=max(0, len(steps) - MOST_STEPS),
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        marks=MARKS,
        duration=duration,
        counted=counted,
    )
    return printable(page.replace("\r\n", "\n"))


def _passages(citations: list[Citation], cite: Callable[[str], Passage]) -> Iterator[Shown]:
    for each in citations:
        where = place(each.path, each.lines[0], each.page)
        try:
            passage = cite(each.chash)
            yield Shown(where, each, each.within(passage.text), passage.stale)
        except InputError:
            yield Shown(where, each, ("", each.quote, ""), stale=True)
