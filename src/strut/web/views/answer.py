"""An answer: its own words, then its notices, its table or its evidence, and its sources."""

from collections.abc import Collection
from pathlib import PurePath
from typing import Any

from strut.answering.content import AnswerContent
from strut.answering.layout import Layout
from strut.answering.step_outputs import StepOutputs
from strut.answering.step_summary import summarize_actions
from strut.base.safe_text import listed
from strut.evidence.operator_rows import Source
from strut.index import Passage
from strut.journal import RunState
from strut.plans.validation import SCOPE
from strut.web.views.grid import Grid, place_view
from strut.web.views.markup import reply_tree
from strut.web.views.wording import for_the_page

MOST_EVIDENCE = 100
"""Besides what the answer's own words cite. A table's rows open their sources themselves."""
LONGEST_QUOTE = 700


def answer_view(state: RunState, corpora: Collection[str]) -> dict[str, Any]:
    """`corpora` are all that are indexed."""
    outputs = StepOutputs(state)
    content = AnswerContent.of(outputs)
    has_table = bool(content.rows and content.columns)
    is_written = any(statement.form for statement in content.lead)
    evidence = [] if has_table or is_written else content.rows[:MOST_EVIDENCE]
    wanted = {chash for statement in content.lead for chash in statement.citations}
    wanted |= {source.chash for row in evidence for source in row.sources}
    sources = [source for source in content.sources if source.chash in wanted]
    numbers = {source: number for number, source in enumerate(sources, 1)}
    is_inherited = state.start.request.get("follows") and not state.start.request.get("corpora")
    words = [*Layout(sources, numbers).blocks(content.lead), summarize_actions(outputs)]
    return {
        "tree": reply_tree("\n\n".join(words), len(sources)),
        "found": content.conclusion.found,
        "narrowed": _narrowed(state, corpora) if content.conclusion.found == "no" or is_inherited else None,
        "notices": [for_the_page(notice.text) for notice in content.notices],
        "has_table": has_table,
        "remarks": [row.wording for row in evidence if not row.sources],
        "sources": list(map(_source_view, sources)),
        "query": content.query,
        "query_in_words": content.query_in_words,
        "reading": content.reading,
        "notes": [for_the_page(note.text) for note in content.notes],
    }


def answer_grid(state: RunState) -> Grid:
    table, _ = StepOutputs(state).table()
    return Grid.of(table.rows or (), table.columns)


def located(source: Source | Passage) -> dict[str, Any]:
    where = source.part or (f"page {source.page}" if source.page else f"line {source.lines[0]}")
    return {"place": place_view(source), "file": PurePath(source.path).name, "where": where}


def _narrowed(state: RunState, corpora: Collection[str]) -> dict[str, str] | None:
    """A follow-up keeps to the folders of the answer before it, which the user may not have meant."""
    searched = state.plan.bindings.get(SCOPE, {}).get("corpora") if state.plan else None
    if not (searched and set(corpora) - set(searched) and (question := state.start.request.get("text"))):
        return None
    return {"text": f"Strut looked only in {listed(searched)}.", "question": question}


def _source_view(source: Source) -> dict[str, Any]:
    quote = source.code if source.kind == "code" else source.wording
    return located(source) | {
        "section": source.headings[-2:],
        "quote": quote if len(quote) <= LONGEST_QUOTE else f"{quote[:LONGEST_QUOTE]}…",
        "is_code": source.kind == "code",
        "recognised": source.recognised,
    }
