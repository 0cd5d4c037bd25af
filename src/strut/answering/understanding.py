"""Have the model say what a question asks for: how it reads on its own, the shape of its answer, and what to search for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

from strut.answering.previous_turn import Turn
from strut.base.config.harness import Entry
from strut.base.errors import ContextOverflow
from strut.base.safe_text import listed, one_line
from strut.evidence.answers.protocol import Shape
from strut.evidence.batch_request import TEXT
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway
from strut.models.llm.json_schemas import Schema, list_schema, object_schema, one_of
from strut.questions import Interpretation, QuestionContext
from strut.tables.phrasing.vocabulary import words_of

STANDALONE = Entry(
    "understand.follow_up",
    """Rewrite the last question of a conversation so that it can be understood on its own. Take what it leaves out from the \
earlier questions and answers, and change nothing else. If it starts a new subject, repeat it as it is. Reply in JSON.

Q: How many days of leave does an engineer get?
A: 25 days.
Last: what about a director
{"question": "How many days of leave does a director get?"}

Q: How many tickets were closed in May?
A: 14
Last: and reopened?
{"question": "How many tickets were reopened in May?"}

Q: Which queue did we choose?
A: We chose SQS.
Last: why?
{"question": "Why did we choose SQS as the queue?"}""",
)
SHAPE = Entry(
    "understand.instructions",
    """You prepare a question for a search of the user's documents. Reply in JSON. In "searches", write it again in plain, \
correctly spelled words: once, or once for each thing that it asks. Then give the "kind" of answer that it wants:
fact: a name, figure, date, place or short phrase, or which of two things
yes_no: yes or no
list: a few things of one sort
steps: how to do something
explanation: why, or how something works
all: every case of something, collected from all the documents
survey: the trade-offs, risks, lessons or themes across many documents
comparison: how things differ, at length
briefing: a summary or an overview

Question: Which opened first, the Tate or the Louvre?
{"searches": ["When did the Tate open?", "When did the Louvre open?"], "kind": "fact"}
Question: badge is busted need a new one
{"searches": ["How do I replace a broken badge?"], "kind": "steps"}
Question: ok to expense a cab?
{"searches": ["Can I claim expenses for a taxi?"], "kind": "yes_no"}
Question: why did we ditch redis
{"searches": ["Why was Redis replaced?"], "kind": "explanation"}
Question: how long is parentl leave and who signs off
{"searches": ["How long is parental leave?", "Who approves parental leave?"], "kind": "fact"}
Question: what formats does it take
{"searches": ["Which formats are supported?"], "kind": "list"}
Question: List every deadline in all the contracts
{"searches": ["What are the deadlines?"], "kind": "all"}
Question: How are the scores combined?
{"searches": ["How are the scores combined?"], "kind": "explanation"}
Question: What risks come up across the audits?
{"searches": ["What are the risks?"], "kind": "survey"}
Question: How do north and south differ on storage?
{"searches": ["How is data stored?"], "kind": "comparison"}
Question: Give me an overview of billing
{"searches": ["How does billing work?"], "kind": "briefing"}
Question: Who founded the firm that built the Elbe bridge?
{"searches": ["Which firm built the Elbe bridge?"], "kind": "fact"}""",
)
COLLECTED = Entry(
    "understand.survey",
    """A question asks to collect something from many documents. Reply in JSON with what is "wanted", and the "topics" that \
the documents should be about, if it names any.

Question: What risks come up across the audits of payroll and hiring?
{"wanted": "a risk", "topics": ["payroll", "hiring"]}
Question: List every deadline in all the contracts
{"wanted": "a deadline", "topics": []}""",
)
COMPARED = Entry(
    "understand.comparison",
    """A question asks for a comparison. Reply in JSON with its "sides", and the "aspects" to compare them on, if it names any. \
Where a side is one of the user's collections, give the collection's name.

Collections: north-docs, south-docs, minutes
Question: How do north and south differ on storage?
{"sides": ["north-docs", "south-docs"], "aspects": ["storage"]}
Question: compare polling with webhooks
{"sides": ["polling", "webhooks"], "aspects": []}""",
)
STATES = Entry("understand.focus", "state {wanted}")
ANY_ASPECT = Entry("understand.cues_for_a_comparison", "decision, chosen approach and its rationale")
MOST_SEARCHES = 3
MOST_SIDES = 6
REPLY_TOKENS = 200
SAID: dict[str, str] = {
    "fact": "look the answer up",
    "yes_no": "look up whether it is so",
    "list": "look up a list",
    "steps": "look up the steps",
    "explanation": "look up an explanation",
    "briefing": "write a briefing",
}

_EVERYTHING = re.compile(r"\b(?:all|every\w*)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Understanding:
    """Whenever the model gives no usable reply, the question stays as the rules read it."""

    model: ModelGateway
    context: CallContext

    async def standalone(self, question: str, turns: Sequence[Turn]) -> str:
        earlier = "".join(f"Q: {turn.question}\nA: {turn.answer}\n" for turn in turns)
        reply = await self._ask(STANDALONE, f"{earlier}Last: {question}", object_schema(question=TEXT))
        return one_line(reply.get("question", "")) or question

    async def interpret(self, readings: Sequence[Interpretation], setting: QuestionContext) -> Interpretation | None:
        """`readings` are the rules' own. They supply the conditions, and the documents that the question names."""
        by_plan = {reading.plan: reading for reading in readings}
        lookup = by_plan["lookup"]
        question = lookup.bindings["question"]
        schema = object_schema(searches=list_schema(TEXT, MOST_SEARCHES), kind=one_of(get_args(Shape)))
        if not (reply := await self._ask(SHAPE, f"Question: {question}", schema)):
            return None
        # A small model often takes these for their nearest kind.
        shape = "all" if reply["kind"] == "list" and _EVERYTHING.search(question) else reply["kind"]
        shape = lookup.bindings["shape"] if shape == "fact" else shape
        bindings = {**lookup.bindings, "shape": shape, "query": reply["searches"]}
        if shape in {"survey", "all"}:
            plan, (more, said) = "survey", await self._collected(bindings, by_plan.get("survey"))
        elif shape == "comparison":
            plan, (more, said) = "overview", await self._compared(question, setting)
        else:
            plan, more, said = "overview" if shape == "briefing" else "lookup", {}, SAID[shape]
        prefer, conditions = lookup.bindings["prefer"], " and ".join(map(str, lookup.conditions))
        said += f", from {listed(prefer)} first" if prefer and shape != "comparison" else ""
        said += f", where {conditions}" if conditions else ""
        return Interpretation(plan, bindings | more, said, lookup.confidence, lookup.conditions)

    async def _collected(self, bindings: dict[str, Any], by_rules: Interpretation | None) -> tuple[dict[str, Any], str]:
        """The rules know other words for the commonest things to collect, such as trade-offs and risks."""
        schema = object_schema(wanted=TEXT, topics=list_schema(TEXT, MOST_SEARCHES))
        reply = await self._ask(COLLECTED, f"Question: {bindings['question']}", schema)
        wanted, topics = one_line(reply.get("wanted", "")) or "an answer", reply.get("topics", [])
        more = {"focus": self.context.harness[STATES].format(wanted=wanted), "topics": topics}
        more["query"] = [" ".join([wanted, *topics]) if bindings["shape"] == "all" else wanted, *bindings["query"]]
        if by_rules and bindings["shape"] == "survey":
            more |= {name: by_rules.bindings[name] for name in ("focus", "query", "about")}
            more["query"] = [*more["query"], *bindings["query"]]
            # A small model takes a word for the documents themselves for one of their topics.
            more["topics"] = topics = by_rules.bindings["topics"] or topics
        within = f", in documents on {' | '.join(topics)}" if topics else ""
        return more, f"collect {'everything that' if bindings['shape'] == 'all' else 'what'} states {wanted}{within}"

    async def _compared(self, question: str, setting: QuestionContext) -> tuple[dict[str, Any], str]:
        schema = object_schema(sides=list_schema(TEXT, MOST_SIDES), aspects=list_schema(TEXT, MOST_SEARCHES))
        reply = await self._ask(COMPARED, f"Collections: {', '.join(setting.corpora)}\nQuestion: {question}", schema)
        sides = list(dict.fromkeys(_side(one_line(side), setting) for side in reply.get("sides", ()) if side.strip()))
        aspects = reply.get("aspects", [])
        # Searched for a bare word, a whole corpus gives its boilerplate.
        cues = self.context.harness[ANY_ASPECT]
        of_corpora = [f"{aspect} {cues}".strip() for aspect in aspects or [""]]
        said = f"compare {listed(sides) or 'them'}{f' on {listed(aspects)}' if aspects else ''}"
        return {
            "sides": sides,
            "query": of_corpora if all(side in setting.corpora for side in sides) else aspects,
        }, said

    async def _ask(self, instructions: Entry[str], text: str, schema: Schema) -> dict[str, Any]:
        try:
            reply = await self.model.structured(
                self.context.harness[instructions], text, schema, self.context, max_tokens=REPLY_TOKENS
            )
        except ContextOverflow:
            return {}
        return reply or {}


def _side(name: str, setting: QuestionContext) -> str:
    """A corpus's name or a document's address, if the side is one."""
    words = set(words_of(name))
    corpora = [corpus for corpus in setting.corpora if words and words <= set(words_of(corpus))]
    if name in setting.corpora or len(corpora) == 1 < len(setting.corpora):
        return name if name in setting.corpora else corpora[0]
    return f"{origin.corpus}:{origin.document}" if (origin := setting.find(name)) else name
