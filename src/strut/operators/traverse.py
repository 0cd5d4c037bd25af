"""traverse: the documents that typed links lead to, each with the link that reached it."""

from functools import partial
from typing import Literal

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.progress import Report
from strut.base.safe_text import counted, listed
from strut.evidence.document_scope import Scope, selection
from strut.evidence.operator_output import View, columns_of
from strut.evidence.operator_rows import Row, Rows, Texts, computed
from strut.index import Origin
from strut.index.catalog.catalog import Catalog, Direction, Hop
from strut.journal import CallContext
from strut.operators.base import Operator, main_input
from strut.operators.search import LocatedRows, located

DECLARED = {"requires", "supersedes", "implements"}
"""Links of these types are declared by the author, so one with no target is reported."""


class TraverseInput(Data):
    seeds: Rows = Field(description="Documents, by name, path or id, or rows from them.")
    link_types: Texts = []
    purpose: Texts = Field([], description="A name for several link types.")
    depth: int = Field(1, ge=1)
    direction: Direction = "both"
    reached_from: Literal["any", "all"] = Field("any", description="Which of the seeds must lead to a document.")
    scope: Scope = Scope()


class TraverseOutput(LocatedRows):
    def view(self) -> View:
        statement = computed(f"The links lead to {counted(len(self.rows), 'document')}.")
        return View([statement], self.rows, columns_of(self.rows), counts=True)


class Traverse(Operator[TraverseInput, TraverseOutput]):
    name = "traverse"
    description = Entry(
        "traverse.description", "Follow typed links, such as requires or supersedes, from some documents."
    )
    rows_argument, task_argument, rows_output = "seeds", "link_types", "rows"
    text_outputs = ("ids",)
    aliases = main_input("seeds", link_type="link_types")

    async def work(self, arguments: TraverseInput, context: CallContext) -> TraverseOutput:
        return await context.blocking(partial(self._work, arguments))

    def _work(self, arguments: TraverseInput, report: Report) -> TraverseOutput:
        catalog, types = self.knowledge.catalog(report), [*arguments.link_types, *arguments.purpose]
        chosen = selection(self.knowledge, arguments.scope, [], [])
        seeds = dict.fromkeys(row.origin or catalog.find(row.wording, corpus=chosen.corpora) for row in arguments.seeds)
        reaches = [catalog.reach(seed, types, arguments.direction, arguments.depth) for seed in seeds]
        hops: dict[Origin, Hop] = {}
        reached = [pair for reach in reaches for pair in reach.items()]
        for origin, hop in sorted(reached, key=lambda pair: pair[1].depth):
            if arguments.reached_from == "any" or all(origin in reach for reach in reaches):
                hops.setdefault(origin, hop)
        if arguments.direction != "in":
            chosen.notes.extend(
                note for seed in seeds for kind in DECLARED & set(types) for note in _dangling(catalog, seed, kind)
            )

        with self.knowledge.document_store() as store:
            allowed = set(store.scan(chosen.corpora, chosen.where, chosen.add_notice))
            if (among := arguments.scope.origins) is not None:
                allowed &= among
            rows = [_row(origin, hop) for origin, hop in hops.items() if origin in allowed]
            tally = chosen.tally(self.knowledge)
            tally = tally.but(consulted=sum(tally.scope.values()))
            return TraverseOutput(rows=rows, tally=tally, **located(rows, store))


def _row(origin: Origin, hop: Hop) -> Row:
    fields = {"link_type": hop.link.type, "direction": hop.direction, "via": hop.near.name, "depth": hop.depth}
    return Row(document=origin, fields=fields)


def _dangling(catalog: Catalog, seed: Origin, link_type: str) -> list[str]:
    missing = catalog.dangling(seed, link_type)
    return [f"{seed.document} also {link_type} {listed(missing)}, which is not indexed."] if missing else []
