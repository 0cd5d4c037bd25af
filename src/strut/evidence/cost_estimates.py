"""Estimate the time and cost of many model calls, and ask for approval if they are high."""

from collections.abc import Sequence

from strut.base.config.harness import Entry
from strut.base.errors import NotApproved
from strut.base.progress import Approval, Notice
from strut.base.safe_text import counted, only_if
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway
from strut.workers.pool import cores

CALLS = Entry("estimates.ask_above_calls", 200)
DOLLARS = Entry("estimates.ask_above_usd", 1.0)
MINUTES = Entry("estimates.ask_above_minutes", 15)
CHARACTERS_PER_TOKEN = 4
TOKENS_PER_CALL = 50
WRITING_IS_SLOWER = 3
ENTAILMENT_TOKENS_PER_SECOND = 230
"""On one core."""


async def confirm(
    model: ModelGateway, texts: Sequence[str], context: CallContext, *, per_call: int = 1, reply_tokens: int = 1
) -> None:
    """Raises `NotApproved` unless sending these texts is cheap, or a person agrees."""
    profile, harness = await model.profile(context), context.harness
    calls = -(-len(texts) // per_call)
    read, written = sum(map(len, texts)) // CHARACTERS_PER_TOKEN + TOKENS_PER_CALL * calls, reply_tokens * len(texts)
    dollars = profile.price.cost(read, written, (0, 0))
    minutes = (read + WRITING_IS_SLOWER * written) / profile.tokens_per_second / 60 if profile.tokens_per_second else 0
    if calls <= harness[CALLS] and dollars <= harness[DOLLARS] and minutes <= harness[MINUTES]:
        return
    costs = [counted(calls, "model call"), f"{read + written:,} tokens"]
    costs += only_if(dollars > 0, f"${dollars:.2f}") + only_if(minutes >= 1, f"{minutes:.0f} minutes")
    await _ask(costs, context)


async def confirm_reading(texts: Sequence[str], context: CallContext) -> None:
    """The same for the entailment model."""
    minutes = sum(map(len, texts)) / CHARACTERS_PER_TOKEN / ENTAILMENT_TOKENS_PER_SECOND / cores() / 60
    if minutes > context.harness[MINUTES]:
        await _ask([f"{minutes:.0f} minutes to read {counted(len(texts), 'clause')}"], context)


async def _ask(costs: Sequence[str], context: CallContext) -> None:
    estimate = f"Step {context.path} may take up to about {', '.join(costs)}."
    context.report(Notice(estimate))
    if not await context.approved(Approval("Go on?")):
        raise NotApproved(f"{estimate} Continue with `strut resume --yes`, or narrow it with --where.")
