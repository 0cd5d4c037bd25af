"""The plan of one round of research: steps that gather passages, and an `answer` step that reads them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.errors import InputError
from strut.base.safe_text import only_if
from strut.evidence.answers.protocol import Move, Shape
from strut.evidence.backend_choice import Backends
from strut.evidence.document_scope import Scope
from strut.evidence.operator_rows import Texts
from strut.index.catalog.catalog import Catalog
from strut.index.catalog.where import parse
from strut.operators import OPERATORS
from strut.operators.search import Conditions
from strut.plans.plan import Plan, Step
from strut.plans.references import escaped
from strut.questions.interpretation import EFFORTS, Effort

WEIGHTY = Entry("research.criterion_for_findings", "{focus} that is specific and important")
ANY_FINDING = Entry("research.focus", 'help to answer "{question}"')
BY_EFFORT = {"quick": 0.6, "normal": 1, "thorough": 2.5}
BY_SHAPE = {"steps": 1.3, "explanation": 1.3, "briefing": 3, "comparison": 3, "survey": 4}
"""How much is read, against a lookup at normal effort."""
BATCHES = {"quick": 2, "normal": 6, "thorough": 60}
"""How many batches are read for a question about everything."""
MOST_CUES = 2
MOST_DOCUMENTS_LISTED = 200
ANSWER, OUTLINE, TABLES = "answer", "outline", "tables"
EARLIER, DOCUMENTS, TRIED, READ = "earlier", "documents", "tried", "read"
"""The bindings that carry a round's passages, outline, moves and citations to the next."""


class ResearchInput(Data):
    question: str = Field(pattern=r"\S")
    shape: Shape = "fact"
    query: Texts = Field([], description="Searches to make, besides the question itself.")
    prefer: Texts = Field([], description="Documents, by name or id, to look in first.")
    topics: Texts = Field([], description="Of a survey: what its documents are about.")
    focus: str = Field("", description='Of a survey: what a finding does, such as "state a risk".')
    about: Texts = Field([], description="Of a survey: what a finding must concern.")
    sides: Texts = Field([], description="Of a comparison: corpora, documents or things.")
    names: Texts = Field([], description="Names in the question, for which no other word will do.")
    where: Conditions = []
    effort: Effort = "normal"
    scope: Scope = Scope()


@dataclass(frozen=True)
class Rounds:
    asked: ResearchInput
    backends: Backends
    catalog: Catalog
    corpora: Sequence[str]

    @property
    def most(self) -> int:
        rounds = self.backends.budgets.rounds
        return {"quick": 1, "normal": rounds, "thorough": 2 * rounds}[self.asked.effort]

    @property
    def tokens(self) -> int:
        """How much a round gathers."""
        budgets, asked = self.backends.budgets, self.asked
        if asked.shape == "all":
            return budgets.tokens_in_a_batch * BATCHES[asked.effort]
        tokens = budgets.tokens_to_read * BY_EFFORT[asked.effort] * BY_SHAPE.get(asked.shape, 1)
        return min(int(tokens), budgets.most_tokens_in_a_call)

    @property
    def steers(self) -> bool:
        """Whether the model can choose what to read next from everything that there is."""
        return self.backends.batch_model is not None and self.asked.shape != "all"

    def first(self) -> Plan:
        asked = self.asked
        picks_sentences = asked.shape == "survey" and not self.steers
        steps = self._picked_sentences() if picks_sentences else list(self._gathering())
        evidence = [_rows_of(step) for step in (steps[-1:] if picks_sentences else steps)]
        searched = [asked.question, *asked.query] if any(step.tool == "retrieve" for step in steps) else []
        tried = [escaped(f"search: {query}") for query in dict.fromkeys(searched)]
        tried += [f"open {step.args['document']}. ${step.id}.remark" for step in steps if step.tool == "open_document"]
        files = [*asked.where, "content_type!=records"]
        outline = [_step(OUTLINE, "search", where=files, limit=MOST_DOCUMENTS_LISTED)] if self.steers else []
        documents = list(map(_rows_of, outline))
        if self.steers:
            outline.append(_step(TABLES, "query_tables", question=asked.question))
            tried.append(f"list the tables: ${TABLES}.remark")
        return self._plan(1, [*steps, *outline], evidence=evidence, tried=tried, documents=documents)

    def following(self, number: int, moves: Sequence[Move]) -> Plan:
        """A move that names nothing known is not made, and the model is told why."""
        steps, tried = [], [f"${TRIED}"]
        for at, move in enumerate(moves, 1):
            said = escaped(" ".join([f"{move.action}: {move.argument}", *only_if(move.within, f"(in {move.within})")]))
            try:
                steps.append(step := self._move(f"{move.action}{at}", move, self.tokens // min(len(moves), 3)))
            except InputError as error:
                tried.append(f"{said}. {escaped(str(error))}")
            else:
                has_remark = "remark" in OPERATORS[step.tool].output.model_fields
                tried.append(f"{said}. ${step.id}.remark" if has_remark else f"{said}. It gave ${step.id}.count.")
        evidence = [f"${EARLIER}", *map(_rows_of, steps)]
        return self._plan(number, steps, evidence=evidence, tried=tried, documents=f"${DOCUMENTS}")

    def _plan(self, number: int, steps: Sequence[Step], **references: object) -> Plan:
        task = self.asked.model_dump(include={"question", "shape", "sides", "names"})
        answer = _step(ANSWER, "answer", **task, may_continue=number < self.most and self.asked.shape != "all")
        return Plan(name=f"round {number}", steps=[*steps, answer.but(args=answer.args | references)])

    def _gathering(self) -> Iterator[Step]:
        asked, tokens = self.asked, self.tokens
        if asked.shape == "comparison" and len(asked.sides) > 1:
            for at, side in enumerate(asked.sides, 1):
                yield self._side(f"side{at}", side, tokens // len(asked.sides))
        elif asked.shape == "briefing" and asked.prefer:
            for at, document in enumerate(asked.prefer, 1):
                yield _step(f"open{at}", "open_document", document=document, tokens=tokens // len(asked.prefer))
        elif asked.shape in {"survey", "all"}:
            documents = 2 * self.backends.budgets.harness[EFFORTS[asked.effort]["documents"]]
            inside = {"topic": asked.topics, "documents": documents} if asked.shape == "survey" else {}
            queries = asked.query or [asked.question]
            yield self._retrieve(
                "retrieve", tokens, query=queries, prefer=asked.prefer, others=not asked.prefer, **inside
            )
        else:
            others = {"query": asked.query, "prefer": asked.prefer, "watch_for": asked.names}
            least = self.backends.budgets.least_share_of_the_best_score if asked.effort != "thorough" else 0
            yield self._retrieve("retrieve", tokens, question=asked.question, least_share=least, **others)

    def _side(self, name: str, side: str, tokens: int) -> Step:
        queries = self.asked.query or [self.asked.question]
        if place := self._place(side):
            return self._retrieve(name, tokens, query=queries, **place)
        return self._retrieve(name, tokens, question=side, query=[f"{side} {query}" for query in self.asked.query])

    def _picked_sentences(self) -> list[Step]:
        """Too much to read in one call: the encoders order the sentences, and a model says yes or no to each."""
        asked, harness = self.asked, self.backends.budgets.harness
        size = {name: harness[entry] for name, entry in EFFORTS[asked.effort].items()}
        focus, query = (
            asked.focus or harness[ANY_FINDING].format(question=asked.question),
            asked.query or asked.question,
        )
        inside = {"topic": asked.topics, "prefer": asked.prefer, "others": False, "documents": size["documents"]}
        search = _step("search", "search", query=query, **inside, where=asked.where, limit=size["passages"])
        subjects = {"about": asked.about or asked.topics, "in_scope": not asked.about}
        extract = _step("extract", "extract", focus=focus, query=query, read=size["excerpts"], **subjects)
        steps = [
            search.but(args=search.args | {"watch_for": list(map(escaped, asked.names))}),
            extract.but(args=extract.args | {"inputs": _rows_of(search), "enough": size["enough"]}),
        ]
        # Only a model can tell a finding from everything else that is said of a topic.
        for at, topic in enumerate(asked.topics if self.backends.model else (), 1):
            steps += self._on_topic(at, topic, focus, max(1, size["excerpts"] // len(asked.topics)))
        findings = [_rows_of(step) for step in steps if step.tool == "extract"]
        rank = _step("rank", "rank", criterion=harness[WEIGHTY].format(focus=focus), limit=size["findings"])
        return [*steps, rank.but(args=rank.args | {"items": findings, "varied": True, "settled": True})]

    def _on_topic(self, number: int, topic: str, focus: str, read: int) -> list[Step]:
        """A finding may stand where the topic is discussed, far from any heading such as "Trade-offs"."""
        asked = self.asked
        queries = [topic, *(f"{topic} {query}" for query in asked.query[:MOST_CUES])]
        inside = {"prefer": asked.prefer, "others": not asked.prefer, "where": asked.where}
        search = _step(f"search{number}", "search", query=queries, **inside, limit=3 * read)
        extract = _step(f"extract{number}", "extract", focus=focus, query=queries, about=[topic], read=read)
        return [search, extract.but(args=extract.args | {"inputs": _rows_of(search)})]

    def _move(self, name: str, move: Move, tokens: int) -> Step:
        match move.action:
            case "search":
                step = self._retrieve(name, tokens, question=move.argument, **self._place(move.within))
                return step.but(args=step.args | {"skip": f"${READ}"})
            case "open":
                place = {"document": move.argument, "section": move.within, "where": self.asked.where}
                return _step(name, "open_document", **place, tokens=tokens)
            case "find":
                return _step(name, "find_text", text=move.argument, where=self.asked.where, tokens=tokens)
            case "links":
                origin = self.catalog.find(move.argument, corpus=self.corpora)
                return _step(name, "traverse", seeds=f"{origin.corpus}:{origin.document}")
            case "query":
                return _step(name, "query_tables", query=move.argument, tokens=tokens)
            case "documents":
                parse(move.argument)
                return _step(name, "search", where=[*self.asked.where, move.argument], limit=MOST_DOCUMENTS_LISTED)

    def _retrieve(self, name: str, tokens: int, **arguments: Any) -> Step:
        sections = self.backends.budgets.tokens_in_a_section if self.asked.shape != "all" else 0
        if self.asked.shape == "steps":
            sections = max(sections, tokens // 2)
        return _step(name, "retrieve", where=self.asked.where, tokens=tokens, section_tokens=sections, **arguments)

    def _place(self, name: str) -> dict[str, Any]:
        """The arguments that keep a search inside the corpus or the document with this name, if there is one."""
        if name in self.corpora:
            return {"corpus": name}
        try:
            origin = self.catalog.find(name, corpus=self.corpora) if name.strip() else None
        except InputError:
            return {}
        return {"prefer": f"{origin.corpus}:{origin.document}", "others": False} if origin else {}


def _step(name: str, tool: str, /, **arguments: Any) -> Step:
    """Its texts stay text: none is taken for a reference."""

    def literal(value: Any) -> Any:
        return (
            escaped(value)
            if isinstance(value, str)
            else list(map(literal, value))
            if isinstance(value, list)
            else value
        )

    return Step(
        id=name, tool=tool, args={key: literal(value) for key, value in arguments.items() if value not in ([], "")}
    )


def _rows_of(step: Step) -> str:
    return f"${step.id}.{OPERATORS[step.tool].rows_output}"
