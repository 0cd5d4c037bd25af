"""The baseline: one call of a model on the best search hits, or on a whole table."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from strut import Hit
from strut.base.config.settings import load_settings
from strut.base.progress import ignore
from strut.models.llm.messages import Reply, Request
from strut.models.llm.providers import connect

PASSAGES = 5
_DECLINE = 'If the passages do not give the answer, reply with the one word "unanswerable".'
BRIEF = (
    "Answer the question from the passages. Reply with the answer alone, in as few words as you can: a name, a figure, "
    f'a short phrase, items separated by commas, or "yes" or "no". Use the passages\' own words. {_DECLINE}'
)
FULL = (
    "Answer the question from the passages. Put the short answer alone on the first line: a name, a figure, items "
    'separated by commas, "yes" or "no", or one sentence. Then add any steps, reasons or other parts that the question '
    f"asks for. {_DECLINE}"
)
ON_A_TABLE = (
    "Answer the question from the table. Reply with the answer alone, in as few words as you can: a name, a figure, "
    'items separated by commas, or "yes" or "no". Use the table\'s own words.'
)
ANSWER_ALONE = "Give only the answer itself, in a few words and not as a sentence."
LONGEST_TABLE = 12_000
REMINDER = 'Give only the answer itself, in a few words and not as a sentence, or "unanswerable".'
"""Comes after the question. Without it, a small model restates the question in its answer, which lowers its F1."""


def request(instructions: str, question: str, hits: Sequence[Hit], max_tokens: int) -> Request:
    passages = [f"[{number}] {_heading(hit)}\n{hit.text}" for number, hit in enumerate(hits, 1)]
    closing = [f"Question: {question}", *([REMINDER] if instructions == BRIEF else [])]
    return Request.of(instructions, "\n\n".join([*passages, *closing]), max_tokens=max_tokens)


def table_request(question: str, table: Path, max_tokens: int) -> Request:
    """A table too long for the embedded model's window is cut short."""
    text = table.read_text("utf-8")[:LONGEST_TABLE]
    return Request.of(ON_A_TABLE, f"{text}\nQuestion: {question}\n\n{ANSWER_ALONE}", max_tokens=max_tokens)


def _heading(hit: Hit) -> str:
    """A file's name says something. A record's id does not."""
    name = hit.document if hit.path.endswith(hit.document) else ""
    return " > ".join(dict.fromkeys(filter(None, [name, hit.title, *hit.section])))


@contextmanager
def connected(model: str, work: Path) -> Iterator[Callable[[Request], Reply]]:
    """Calls the model directly, with no cache of replies. An embedded one is unloaded at the end."""
    provider = connect(model, load_settings(work, {"keep_warm_seconds": 0}))
    with asyncio.Runner() as runner:
        try:
            runner.run(provider.start(ignore))
            yield lambda request: runner.run(provider.complete(request, ignore))
        finally:
            runner.run(provider.close())
