"""When a document's silence is an answer.

A handbook that does not mention dogs leaves it open whether you may bring one. A report that mentions no survey does
answer whether it has one.
"""

from typing import TypeVar

from strut.answering.rounds import ResearchInput
from strut.base.config.harness import Entry
from strut.evidence.batch_request import TEXT
from strut.evidence.operator_rows import computed
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway
from strut.models.llm.json_schemas import object_schema, one_of
from strut.operators.answer import AnswerOutput

SUBJECT = Entry(
    "understand.subject",
    """A question is asked of one document. Reply in JSON. Copy the question's "subject". Say whether that "is" the document \
itself, the authors who report their work in it, or something else. Then say whether it "wants" yes or no.

Question: Does the report include a budget?
{"subject": "the report", "is": "the document", "wants": "yes or no"}
Question: can i park in the yard
{"subject": "i", "is": "something else", "wants": "yes or no"}
Question: Which sites did they visit?
{"subject": "they", "is": "the authors", "wants": "more"}
Question: Did they interview any nurses?
{"subject": "they", "is": "the authors", "wants": "yes or no"}
Question: Does the drug cause headaches?
{"subject": "the drug", "is": "something else", "wants": "yes or no"}
Question: do they give us a signing bonus
{"subject": "they", "is": "something else", "wants": "yes or no"}
Question: Does the package work on a Mac?
{"subject": "the package", "is": "something else", "wants": "yes or no"}
Question: what does the memo say about pay
{"subject": "the memo", "is": "the document", "wants": "more"}
Question: Could their method work on other metals?
{"subject": "their method", "is": "something else", "wants": "yes or no"}
Question: Do the researchers use a control group?
{"subject": "the researchers", "is": "the authors", "wants": "yes or no"}""",
)
ELSE, VERDICT = "something else", "yes or no"
SCHEMA = object_schema(
    subject=TEXT, **{"is": one_of(["the document", "the authors", ELSE])}, wants=one_of([VERDICT, "more"])
)
NO = "No, as far as the document says: a search of it found no mention of this."
REPLY_TOKENS = 60

Output = TypeVar("Output", bound=AnswerOutput)


async def with_silence_as_no(output: Output, asked: ResearchInput, model: ModelGateway, context: CallContext) -> Output:
    """Only if one document was searched, and the model read its best passages and claimed nothing."""
    tally = output.tally
    is_silent = output.found == "no" and not (output.statements or tally.unknown) and (tally.whole or tally.partly)
    if not is_silent or sum(tally.scope.values()) != 1 or asked.shape not in {"fact", "yes_no"}:
        return output
    question = f"Question: {asked.question}"
    reply = await model.structured(context.harness[SUBJECT], question, SCHEMA, context, max_tokens=REPLY_TOKENS)
    if not reply or reply["is"] == ELSE or reply["wants"] != VERDICT:
        return output
    if reply["subject"].lower() not in asked.question.lower():
        return output
    return output.but(statements=[computed(NO).but(form="paragraph")], text=NO, found="partly", short_answer="no")
