"""Stop an agent that repeats itself, or that has used up its turns."""

import re
from collections import Counter
from collections.abc import Sequence

from strut.agent.conversation import Conversation
from strut.base.config.harness import Entry
from strut.base.errors import BudgetExhausted, StepFailure
from strut.base.safe_text import fingerprint
from strut.journal import CallContext
from strut.models.llm.messages import Message

LOOPING = Entry("agent.looping", "You keep making the same calls, with the same results. Do something else, or answer.")
MAX_TURNS = Entry("agent.most_turns", 100)
LONGEST_CYCLE = 6
REPEATS_BEFORE_WARNING = 3

_NOISE = re.compile(
    r"""
    (?<!\d)\d++(?:\.\d++)?\ ?[mµun]?s(?:ec(?:ond)?s?)?\b               # a duration
    | (?<![\d:])\d\d?:[0-5]\d:[0-5]\d(?:[.,]\d++)?                     # a time of day
    | \b0x[0-9a-f]{8,16}\b                                             # an address in memory
    | \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b                  # a UUID
    | \b(?:pid|process|thread|goroutine|seed)[\ =:\#]{1,3}\d++         # a process, or a test runner's seed
    | /tmp[.\w-]{6,12}\b | \b(?:pytest-|go-build)\d++                  # a temporary file
    """,
    re.VERBOSE | re.IGNORECASE,
)


class Stuck(StepFailure):
    code = "stuck"


def require_progress(conversation: Conversation, context: CallContext) -> None:
    """An agent that repeats its calls gets one warning, and is then stopped."""
    if conversation.turns >= conversation.limit(MAX_TURNS):
        raise BudgetExhausted(f"The agent has taken {conversation.turns} turns. Continue with `strut resume`.")
    messages, allowed = conversation.own_messages, REPEATS_BEFORE_WARNING + context.run.state.endings
    repeats = _repeats(messages, allowed + 1) if messages[-1].answers else 0
    if repeats > allowed:
        raise Stuck("The agent was stopped: it kept making the same calls, with the same results.")
    if repeats >= REPEATS_BEFORE_WARNING:
        conversation.add_user(context.harness[LOOPING])


def _repeats(messages: Sequence[Message], limit: int) -> int:
    """How often the latest calls were made with the same results, in any order. A new result is progress."""
    results = [(message.answers, message.content) for message in messages if message.answers][-LONGEST_CYCLE * limit :]
    steps = [fingerprint([call.name, call.arguments, without_noise(content)]) for call, content in results]
    since_progress = steps[max(map(steps.index, steps), default=0) + 1 :]
    return 1 + max(Counter(since_progress).values(), default=0)


def without_noise(result: str) -> str:
    """Less what differs each time a command is run. Other figures stay: one failure fewer is progress."""
    return _NOISE.sub("", result)
