"""compare: a matrix of where two sides, or several documents, agree and differ, and a checked synthesis of it."""

from collections.abc import Collection, Sequence
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.safe_text import listed, only_if
from strut.evidence.batch_request import NUMBER, TEXT, BatchStep, Numbered
from strut.evidence.generation.writer import GeneratedText, WritingTask
from strut.evidence.operator_output import OperatorOutput, Tally, View, tag
from strut.evidence.operator_rows import Row, Rows, Statement, computed
from strut.evidence.selection.sentence_pairs import pairs
from strut.evidence.verification.claim_verdicts import RELATION, Relation
from strut.index.text.terms import STOP_WORDS, stem, terms
from strut.journal import CallContext
from strut.models.llm.json_schemas import list_schema, object_schema
from strut.operators.base import Operator, main_input

SYNTHESIS = Entry(
    "compare.synthesis",
    "Compare {sides}{focus}. Write three sentences without figures. The first says what they have in common. "
    "The other two each name a choice on which they differ, in the form: one does this, while the other does that.",
)
TASK = Entry(
    "compare.task",
    "Pair items of different sides that address one concern{focus}. For each pair name that axis in a few words, and "
    "say whether the two agree, differ, or contradict each other. Then:",
)
FULL_SENTENCE_TERMS = 10


class CompareInput(Data):
    items: Rows = Field([], description="Each document, or each text, is a side.")
    items_a: Rows = []
    items_b: Rows = []
    label_a: str = "A"
    label_b: str = "B"
    focus: str = Field("", description="The axis to compare on.")
    axes: int = Field(6, ge=1, description="Between two sides, the most pairs that a small model weighs.")

    @model_validator(mode="after")
    def _has_sides(self) -> Self:
        if ("items" in self.model_fields_set) == self.model_fields_set.issuperset({"items_a", "items_b"}):
            raise ValueError("give either items, or items_a and items_b")
        return self


class CompareOutput(OperatorOutput):
    comparison: str
    matrix: list[Row]
    """For each pair: `axis`, `relation`, the sides `a` and `b`, and what each says."""
    shared: list[str]
    divergences: list[str]
    statements: list[Statement]
    citations: list[str]

    def view(self) -> View:
        sides = {(row.fields["a"], row.fields["b"]) for row in self.matrix}
        if len(sides) != 1:
            columns = {name: name for name in ("a", "b", "relation", "a_says", "b_says")}
            return View(self.statements, self.matrix, columns)
        ((a, b),) = sides
        return View(self.statements, self.matrix, {"axis": "axis", "relation": "relation", "a_says": a, "b_says": b})


class Compare(Operator[CompareInput, CompareOutput]):
    name = "compare"
    description = Entry("compare.description", "Show where documents, or two sets of rows, agree and differ.")
    rows_argument, task_argument, rows_output = "items", "focus", "matrix"
    text_outputs = ("comparison",)
    aliases = main_input("items", criterion="focus", axis="focus")

    async def work(self, arguments: CompareInput, context: CallContext) -> CompareOutput:
        if output := await self.in_one_request(arguments, context):
            return output
        paired = await self._paired(await self.rows_to_read(arguments, context), arguments, context)
        backends = await self.backends(context)
        relations, tally = await backends.entailment.relate(paired, context)
        cells = [
            _cell(a, b, *(relation or Relation(_common_words(a, b), "unknown")))
            for (a, b), relation in zip(paired, relations, strict=True)
        ]
        related = [pair for pair, cell in zip(paired, cells, strict=True) if cell.fields["relation"] != "unrelated"]
        rows = list({id(row): row for pair in related for row in pair}.values())
        written = await backends.writer.write(rows, _writing_task(rows, arguments, context), context)
        output = _output(cells, written)
        return output.but(tally=output.tally + tally)

    async def rows_to_read(self, arguments: CompareInput, context: CallContext) -> list[Row]:
        """Sentences, each with its `side`."""
        sides = [(arguments.label_a, arguments.items_a), (arguments.label_b, arguments.items_b), ("", arguments.items)]
        loaded = await self.index.read(
            lambda loader: [(label, loader.passages(rows)) for label, rows in sides], context
        )
        one_document = len({row.origin for row in arguments.items}) == 1
        several_corpora = len({row.origin.corpus for row in arguments.items if row.origin}) > 1

        def side(row: Row, number: int) -> str:
            return f"item {number}" if one_document and row.origin else tag(row) if several_corpora else _side(row)

        return [
            piece.having(side=label or side(row, number))
            for label, rows in loaded
            for number, row in enumerate(rows, 1)
            for piece in ([row] if row.fields else row.pieces())
        ]

    async def batch_step(
        self, arguments: CompareInput, keys: Collection[str], context: CallContext
    ) -> BatchStep[CompareOutput]:
        writing = _writing_task([], arguments, context)

        async def apply(reply: Any, items: Numbered) -> tuple[CompareOutput, Numbered]:
            cells = []
            for entry in reply["pairs"]:
                first, second = sorted([entry["a"], entry["b"]])
                if first != second:
                    cells.append(_cell(items[first], items[second], entry["axis"], entry["relation"]))
            checker = (await self.backends(context)).checker
            return _output(cells, await writing.checked(reply["statements"], items, checker, context)), items

        pair = object_schema(axis=TEXT, a=NUMBER, b=NUMBER, relation=RELATION)
        task = f"{context.harness[TASK].format(focus=_on(arguments))} {writing.batch_instruction(context)}"
        return BatchStep(task, object_schema(pairs=list_schema(pair), statements=writing.schema), apply, 10)

    async def _paired(
        self, rows: Sequence[Row], arguments: CompareInput, context: CallContext
    ) -> list[tuple[Row, Row]]:
        sides: dict[str, list[int]] = {}
        for at, row in enumerate(rows):
            sides.setdefault(row.fields["side"], []).append(at)
        if len(sides) < 2:
            return []
        focus, vectors = np.split(
            await self.index.embed([arguments.focus, *(row.wording for row in rows)], context), [1]
        )
        # Fragments and code look alike in any two projects, and say little.
        substance = [
            min(1, len(terms(row.wording)) / FULL_SENTENCE_TERMS)
            - any(source.kind != "prose" for source in row.sources)
            for row in rows
        ]
        worth = np.array(substance, np.float32) + (vectors @ focus[0] if arguments.focus else 0)
        positions = pairs(list(sides.values()), vectors, worth, arguments.axes, context.harness)
        return [(rows[a], rows[b]) for a, b in positions]


def _cell(a: Row, b: Row, axis: str, relation: str) -> Row:
    fields = {"axis": axis.strip(), "relation": relation, "a": _side(a), "b": _side(b)}
    return Row(fields=fields | {"a_says": a.wording, "b_says": b.wording}, sources=(*a.sources, *b.sources))


def _side(row: Row) -> str:
    return str(row.fields.get("side") or (row.origin.document if row.origin else row.id))


def _common_words(a: Row, b: Row) -> str:
    theirs = set(terms(b.wording))
    words = (word.strip(".,:;()`").lower() for word in a.wording.split())
    return ", ".join(list(dict.fromkeys(word for word in words if word not in STOP_WORDS and stem(word) in theirs))[:3])


def _on(arguments: CompareInput) -> str:
    return f" on {arguments.focus}" if arguments.focus else ""


def _writing_task(rows: Sequence[Row], arguments: CompareInput, context: CallContext) -> WritingTask:
    sides = listed(list(dict.fromkeys(map(_side, rows)))[:8]) or "the sides"
    return WritingTask(context.harness[SYNTHESIS].format(sides=sides, focus=_on(arguments)), 3, rows_to_quote=0)


def _output(cells: Sequence[Row], written: GeneratedText) -> CompareOutput:
    matrix = [cell for cell in cells if cell.fields["relation"] != "unrelated"]
    judged = [cell.fields for cell in matrix if cell.fields["relation"] != "unknown" and cell.fields["axis"]]
    shared = list(dict.fromkeys(cell["axis"] for cell in judged))
    apart = list(dict.fromkeys(cell["axis"] for cell in judged if cell["relation"] != "agree"))
    summary = only_if(shared, f"Shared axes: {'; '.join(shared)}.")
    summary += only_if(apart, f"They diverge on: {'; '.join(apart)}.")
    if not matrix:
        summary.append("Nothing was found on which the sides can be compared.")
    elif not judged:
        summary.append("These sentences are alike in meaning. No model has judged whether they agree.")
    citations = [*written.citations, *(source.chash for cell in matrix for source in cell.sources)]
    return CompareOutput(
        comparison=" ".join([written.prose(), *summary]).strip(),
        matrix=matrix,
        shared=shared,
        divergences=apart,
        statements=[*written.statements, *map(computed, summary)],
        citations=list(dict.fromkeys(citations)),
        tally=Tally(unknown=list(map(tag, written.unknown))),
    )
