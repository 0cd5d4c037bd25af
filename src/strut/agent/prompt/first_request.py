"""Keep an agent's first request short. On a CPU the user waits while each token is read, and on a server pays for it.

The notes and the skills have fixed shares, so that the instructions are the same for every task, and stay in the prompt
cache. The code that is shown gets what is left.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from strut.base.config.harness import Entry, Harness
from strut.models.llm.fenced_tool_calls import as_fenced
from strut.models.llm.messages import Message, Request, ToolSpec

BRIEF_TOKENS = Entry("agent.tokens_in_a_small_first_request", 1500, within=(1000, 4000))
TOKENS = Entry("agent.tokens_in_a_first_request", 3000, within=(2000, 20_000))
BRIEF_NOTES = Entry("agent.characters_of_notes_in_a_small_first_request", 1200, within=(400, 8000))
NOTES = Entry("agent.characters_of_notes_in_a_first_request", 4000, within=(400, 32_000))
BRIEF_SKILLS, SKILLS = 500, 2000
FEWEST_TOKENS_FOR_THE_TASK = 100
CHAT_TEMPLATE_TOKENS = 60

_PIECE = re.compile(r"[ ._]?[A-Z]?[a-z]{1,7}| ?[A-Z]{1,3}|\d{1,3}| ?[!-/:-@\[-`{-~]{1,3}\n*|\s+|.")


def tokens_in(text: str) -> int:
    """Usually up to a tenth more than the tokenizer's count, which is known only in the model's process.

    `estimate_tokens` gives half as many again, and would leave no room for code.
    """
    return len(_PIECE.findall(text))


@dataclass(frozen=True)
class FirstRequest:
    harness: Harness
    is_brief: bool
    """For the embedded model."""

    @property
    def notes_characters(self) -> int:
        return self.harness[BRIEF_NOTES if self.is_brief else NOTES]

    @property
    def skills_characters(self) -> int:
        return BRIEF_SKILLS if self.is_brief else SKILLS

    def room_for_the_task(self, system: str, tools: Sequence[ToolSpec]) -> int:
        """The tokens that the instructions and the tools leave for the first message."""
        if self.is_brief:
            request = Request(messages=(Message(role="system", content=system),), tools=tuple(tools), max_tokens=0)
            taken = as_fenced(request, self.harness).system
        else:
            taken = system + json.dumps([{"type": "function", "function": tool.model_dump()} for tool in tools])
        return self.harness[BRIEF_TOKENS if self.is_brief else TOKENS] - CHAT_TEMPLATE_TOKENS - tokens_in(taken)
