"""The decision engine that asks a System One server."""

from strut.base.budget import Usage
from strut.base.errors import InputError
from strut.journal import CallContext
from strut.models.decisions.decision_types import Decision, Question
from strut.models.decisions.engines import Decided, Questions
from strut.models.llm.messages import estimate_tokens
from strut.models.llm.providers.local_or_cloud import hosted_by
from strut.models.llm.providers.transport import Body, Transport


class SystemOneEngine:
    """A System One server on this machine, which answers all the questions in one request."""

    def __init__(self, name: str, transport: Transport) -> None:
        if transport.remote or hosted_by(name):
            raise InputError(
                f"Decisions are made on this machine only, and {name} at {transport.address} is not on it."
            )
        self.spec = f"systemone:{name}"
        self._name = name
        self._transport = transport

    def at_most(self, state: str, questions: Questions) -> Usage:
        return Usage(1, estimate_tokens(state + "".join(map(Question.model_dump_json, questions.values()))))

    async def decide(self, state: str, questions: Questions, context: CallContext) -> Decided:
        body = {
            "model": self._name,
            "state": state,
            "questions": {name: _question_body(question) for name, question in questions.items()},
        }
        reply = await self._transport.fetch("v1/systemone", body, once=True)
        try:
            decisions = {name: _read_answer(reply["answers"][name], question) for name, question in questions.items()}
            counted = reply.get("usage") or {}
            return decisions, Usage(1, int(counted.get("input_tokens", 0)), int(counted.get("output_tokens", 0)))
        except (LookupError, TypeError, ValueError, AttributeError):
            return {}, Usage(1)

    async def close(self) -> None:
        await self._transport.close()


def _question_body(question: Question) -> Body:
    if question.kind == "yes_no":
        return {"type": "noul", "instructions": question.instructions}
    criteria = question.descriptions if question.kind == "choice" else list(question.descriptions.values())
    return {"type": question.kind, "instructions": question.instructions, "criteria": criteria}


def _read_answer(answer: Body, question: Question) -> Decision:
    if question.kind == "yes_no":
        return Decision(odds={"yes": answer["noul"], "no": 1 - answer["noul"]})
    odds = answer["probabilities"]
    return Decision(odds=dict(zip(question.options, odds, strict=True)) if isinstance(odds, list) else odds)
