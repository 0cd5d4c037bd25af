"""The decision engines that need no server. Each returns probabilities or abstains, and none reads generated text."""

from collections.abc import Callable, Mapping
from string import ascii_lowercase

import numpy as np

from strut.base.budget import Usage
from strut.base.config.harness import Entry
from strut.base.progress import Report, ignore
from strut.journal import CallContext
from strut.models.decisions.decision_types import Decision, Engine, Question
from strut.models.encoders.embedder import Embedder, Vectors
from strut.models.llm.messages import Message, Request, estimate_tokens
from strut.models.llm.model import Model

UNRELATED = Entry("decisions.abstain_below", 0.15)
SHARPNESS = Entry("decisions.sharpness", 15.0)
ASKED = Entry("decisions.question", "Text: {state}\n\n{instructions}\n{options}")
WINDOW_TOKENS, MOST_WINDOWS = 340, 4

Questions = Mapping[str, Question]
Decided = tuple[dict[str, Decision], Usage]


class EmbeddingEngine(Engine):
    """The option whose description or examples lie nearest to the state. It abstains if none is near."""

    spec = "embedding"

    def __init__(self, embedder: Callable[[Report], Embedder]) -> None:
        self._load = embedder
        self._embedder: Embedder | None = None
        self._vectors: dict[str, Vectors] = {}

    def at_most(self, state: str, questions: Questions) -> Usage:
        return Usage()

    async def decide(self, state: str, questions: Questions, context: CallContext) -> Decided:
        def work(report: Report) -> dict[str, Decision]:
            embedder = self._embedder = self._embedder or self._load(report)
            if (windows := estimate_tokens(state) // WINDOW_TOKENS + 1) > MOST_WINDOWS or not state.strip():
                return dict.fromkeys(questions, Decision())
            size = len(state) // windows + 1
            seen = embedder.embed([state[start : start + size] for start in range(0, len(state), size)])
            return {name: self._nearest(seen, question, embedder, context) for name, question in questions.items()}

        return await context.blocking(work), Usage()

    def _nearest(self, seen: Vectors, question: Question, embedder: Embedder, context: CallContext) -> Decision:
        for text in set(question.options.values()) - self._vectors.keys():
            self._vectors[text] = embedder.embed(text.splitlines() or [""])
        nearness = np.array([(seen @ self._vectors[text].T).max() for text in question.options.values()], float)
        if nearness.max() < context.harness[UNRELATED]:
            return Decision()
        weights = np.exp(context.harness[SHARPNESS] * (nearness - nearness.max()))
        return Decision(odds=dict(zip(question.options, (weights / weights.sum()).tolist(), strict=True)))


class TokenOddsEngine(Engine):
    """The odds of an embedded model's first token. It abstains if they go to none of the options."""

    def __init__(self, model: Model) -> None:
        self.spec = model.spec
        self._model = model

    def at_most(self, state: str, questions: Questions) -> Usage:
        return sum(
            (Usage(1, estimate_tokens(state + question.model_dump_json()), 1) for question in questions.values()),
            Usage(),
        )

    async def decide(self, state: str, questions: Questions, context: CallContext) -> Decided:
        decisions, usage = {}, Usage()
        for name, question in questions.items():
            labels = tuple(question.options if question.kind == "yes_no" else ascii_lowercase[: len(question.options)])
            options = "\n".join(map("{}: {}".format, labels, question.descriptions.values()))
            prompt = context.harness[ASKED].format(state=state, instructions=question.instructions, options=options)
            request = Request(messages=(Message(role="user", content=prompt),), labels=labels, max_tokens=1)
            # Its server queues this. To wait for a slot here, with budget reserved, could deadlock with the slot's holder.
            reply = await self._model.complete(request, context.harness, context.report, ignore)
            decisions[name] = Decision(odds=dict(zip(question.options, (reply.odds or {}).values(), strict=False)))
            usage += reply.usage
        return decisions, usage
