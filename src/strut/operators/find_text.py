"""find_text: every passage that has some exact words, in any case. It goes through every document in scope."""

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.safe_text import counted
from strut.evidence.document_scope import Scope, selection
from strut.evidence.operator_rows import Row
from strut.evidence.row_loader import RowLoader
from strut.evidence.whole_passages import Units, first_within
from strut.journal import CallContext
from strut.operators.base import Operator
from strut.operators.open_document import OpenOutput
from strut.operators.search import Conditions, located

MOST_NAMED = 60


class FindTextInput(Data):
    text: str = Field(pattern=r"\S")
    where: Conditions = []
    tokens: int = Field(4000, ge=1, description="About how much text to return.")
    scope: Scope = Scope()


class FindText(Operator[FindTextInput, OpenOutput]):
    name = "find_text"
    description = Entry("find_text.description", "Find every passage that has some exact words.")
    task_argument, rows_output = "text", "rows"
    text_outputs = ("ids",)

    async def work(self, arguments: FindTextInput, context: CallContext) -> OpenOutput:
        wanted = _folded(arguments.text)

        def has(row: Row) -> bool:
            return any(wanted in _folded(text) for source in row.sources for text in (source.quote, *source.section))

        def find(loader: RowLoader) -> OpenOutput:
            chosen, store = selection(self.knowledge, arguments.scope, [], arguments.where), loader.store
            origins, units = chosen.documents(store, arguments.scope), Units(store)
            having = [origin for origin in origins if any(wanted in _folded(text) for text in store.texts(origin))]
            found = [unit.but(score=1) for origin in having for unit in units.of(origin) if has(unit)]
            rows = first_within(found, arguments.tokens)
            remark = f"It is in {counted(len(found), 'passage')} of {counted(len(having), 'document')}."
            if rest := list(dict.fromkeys(unit.sources[0].document for unit in found[len(rows) :])):
                remark += f" Those left out are in {', '.join(rest[:MOST_NAMED])}{', …' * (len(rest) > MOST_NAMED)}"
            return OpenOutput(rows=rows, remark=remark, tally=chosen.tally(self.knowledge), **located(rows, store))

        return await self.index.read(find, context)


def _folded(text: str) -> str:
    return " ".join(text.split()).casefold()
