"""Keep the embedded model's first request short: on a CPU, the user waits while each token is read.

The notes and the skills have fixed shares, so that the instructions are the same for every task, and are read once a
day. The code that is shown gets what is left.
"""

import re
from collections.abc import Sequence

from strut.base.config.harness import Entry, Harness
from strut.models.llm.fenced_tool_calls import as_fenced
from strut.models.llm.messages import Message, Request, ToolSpec

TOKENS = Entry("agent.tokens_in_a_small_first_request", 1500, within=(1000, 4000))
NOTES_CHARACTERS = Entry("agent.characters_of_notes_in_a_small_first_request", 1200, within=(400, 8000))
SKILLS_CHARACTERS = 500
CHAT_TEMPLATE_TOKENS = 60

_PIECE = re.compile(r"[ ._]?[A-Z]?[a-z]{1,7}| ?[A-Z]{1,3}|\d{1,3}| ?[!-/:-@\[-`{-~]{1,3}\n*|\s+|.")


def tokens_in(text: str) -> int:
    """Usually up to a tenth more than the tokenizer's count, which is known only in the model's process.

    `estimate_tokens` gives half as many again, and would leave no room for code.
    """
    return len(_PIECE.findall(text))


def room_for_the_task(system: str, tools: Sequence[ToolSpec], harness: Harness) -> int:
    """The tokens that the instructions and the tools leave for the first message."""
    request = Request(messages=(Message(role="system", content=system),), tools=tuple(tools), max_tokens=0)
    return harness[TOKENS] - CHAT_TEMPLATE_TOKENS - tokens_in(as_fenced(request, harness).system)
