"""usages: every line of the indexed code where a name is defined, called or used. Comments and strings don't count."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.decoding import decode
from strut.base.errors import Unreadable
from strut.base.progress import Report
from strut.base.safe_text import counted, only_if
from strut.code.syntax import usages
from strut.code.syntax.languages import language_of
from strut.code.syntax.parsed_file import ParsedFile as Program
from strut.evidence.document_scope import FAMILIES, Scope, selection
from strut.evidence.operator_output import View, columns_of
from strut.evidence.operator_rows import Row, Source, computed
from strut.index import Hit, Origin
from strut.index.documents import Excerpt
from strut.index.storage.document_store import DocumentStore
from strut.journal import CallContext
from strut.operators.base import Operator
from strut.operators.search import Conditions, LocatedRows, located

VERBS = {"definition": "defined", "call": "called", "use": "used"}


class UsagesInput(Data):
    name: str = Field(pattern=r"^[\w$]+[?!]?$")
    role: usages.Role = Field("use", description="A call is a use too.")
    where: Conditions = []
    scope: Scope = Scope()


class UsagesOutput(LocatedRows):
    summary: str

    def view(self) -> View:
        return View([computed(self.summary)], self.rows, columns_of(self.rows), counts=True)


class Usages(Operator[UsagesInput, UsagesOutput]):
    name = "usages"
    description = Entry("usages.description", "List where the code defines, calls or uses a name.")
    task_argument, rows_output = "name", "rows"

    async def work(self, arguments: UsagesInput, context: CallContext) -> UsagesOutput:
        return await context.blocking(partial(self._work, arguments))

    def _work(self, arguments: UsagesInput, report: Report) -> UsagesOutput:
        name = arguments.name
        chosen = selection(self.knowledge, arguments.scope, [], [*arguments.where, FAMILIES["code"]])
        uses: list[Row] = []
        unread: list[str] = []
        with self.knowledge.document_store() as store:
            origins = store.scan(chosen.corpora, chosen.where, chosen.add_notice)
            for origin in (origin for origin in origins if any(name in text for text in store.texts(origin))):
                try:
                    uses += _rows(name, origin, store)
                except (Unreadable, OSError):
                    unread.append(origin.document)
            roles = {"use", "call"} if arguments.role == "use" else {arguments.role}
            rows = [row for row in uses if row.fields["role"] in roles]
            places = located(rows, store)
        files, defined = len({row.origin for row in rows}), sum(row.fields["role"] == "definition" for row in uses)
        notes = only_if(defined > 1, f"{defined} things have this name, and their uses are listed together.")
        notes += [f"{document} has the word too, and could not be parsed." for document in unread]
        tally = chosen.tally(self.knowledge)
        where = f"on {counted(len(rows), 'line')} of {counted(files, 'file')}" if rows else "nowhere in the code"
        summary = f"`{name}` is {VERBS[arguments.role]} {where}."
        tally = tally.but(consulted=len(origins), notes=[*tally.notes, *notes])
        return UsagesOutput(rows=rows, summary=summary, tally=tally, **places)


def _rows(name: str, origin: Origin, store: DocumentStore) -> Iterator[Row]:
    passages = store.passages(origin)
    if not (language := language_of(origin.path)) or passages[0].stale:
        raise Unreadable
    for use in dict.fromkeys(usages.uses_of(name, Program(language, decode(Path(origin.path).read_bytes())))):
        if source := _line(use.line, name, passages):
            fields = {"line": use.line, "role": use.role, "in": ".".join(use.within), "code": source.quote}
            yield Row(sources=(source,), fields=fields)


def _line(number: int, name: str, passages: Sequence[Hit]) -> Source | None:
    for hit in (hit for hit in passages if hit.lines[0] <= number <= hit.lines[1]):
        *above, line = hit.text.split("\n")[: number - hit.lines[0] + 1]
        if name in line:
            end = sum(len(earlier) + 1 for earlier in above) + len(line.rstrip())
            return Source.of(hit, Excerpt(end - len(line.strip()), end, (number, number), "code", ()))
    return None
