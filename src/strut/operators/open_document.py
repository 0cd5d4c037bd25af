"""open_document: a document, or one of its sections or functions, in reading order. What does not fit is outlined."""

from functools import partial
from itertools import groupby

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.errors import InputError
from strut.base.progress import Report
from strut.evidence.document_scope import Scope, selection
from strut.evidence.operator_rows import Row, Source
from strut.evidence.whole_passages import Units, first_within
from strut.journal import CallContext
from strut.operators.base import Operator
from strut.operators.search import Conditions, LocatedRows, located

MOST_HEADINGS = 80


class OpenInput(Data):
    document: str = Field(pattern=r"\S", description="Its name, path or id.")
    section: str = Field("", description="A heading, or a function's name. With none, the document from its start.")
    tokens: int = Field(4000, ge=1, description="About how much text to return.")
    where: Conditions = []
    scope: Scope = Scope()


class OpenOutput(LocatedRows):
    remark: str = ""
    """Why there are no rows, or which sections were left out."""


class OpenDocument(Operator[OpenInput, OpenOutput]):
    name = "open_document"
    description = Entry("open_document.description", "Read a document, or one of its sections, in order.")
    task_argument, rows_output = "document", "rows"
    text_outputs = ("ids",)

    async def work(self, arguments: OpenInput, context: CallContext) -> OpenOutput:
        return await context.blocking(partial(self._work, arguments))

    def _work(self, arguments: OpenInput, report: Report) -> OpenOutput:
        chosen, wanted = (
            selection(self.knowledge, arguments.scope, [], arguments.where),
            arguments.section.strip().casefold(),
        )
        try:
            origin, remark = self.knowledge.catalog(report).find(arguments.document, corpus=chosen.corpora), ""
        except InputError as error:
            origin, remark = None, str(error)
        with self.knowledge.document_store() as store:
            if origin and origin not in chosen.documents(store, arguments.scope):
                origin, remark = None, f"{arguments.document} is outside what was asked about."
            units = Units(store)
            everything = units.of(origin) if origin else []
            paths = {unit.sources: " > ".join(units.pieces(unit)[0].headings) for unit in everything}
            exactly = [unit for unit in everything if wanted in paths[unit.sources].casefold().split(" > ")]
            inside = (exactly if wanted else []) or [
                unit for unit in everything if wanted in paths[unit.sources].casefold()
            ]
            shown = first_within(inside, arguments.tokens)
            if left_out := inside[len(shown) :] if inside else everything:
                headings = list(dict.fromkeys(paths[unit.sources] or "its text" for unit in left_out))
                remark = f"{'Left out' if inside else 'No such section. It has'}: {'; '.join(headings[:MOST_HEADINGS])}"
            rows = _by_section(shown, paths)
            return OpenOutput(rows=rows, remark=remark, tally=chosen.tally(self.knowledge), **located(rows, store))


def _by_section(units: list[Row], paths: dict[tuple[Source, ...], str]) -> list[Row]:
    sections = groupby(units, lambda unit: paths[unit.sources])
    return [
        Row(sources=tuple(source for unit in section for source in unit.sources), score=1) for _, section in sections
    ]
