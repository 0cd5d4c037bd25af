"""Which of OpenAI's two APIs a request goes to.

Its models keep their reasoning between calls only on the Responses API, and the latest take tools only there unless
reasoning is off. Most other servers have only chat completions.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from strut.base.config.settings import Reasoning
from strut.base.errors import ModelError
from strut.models.llm.messages import Request
from strut.models.llm.providers.failures import NoAnswer, NotFound
from strut.models.llm.providers.hosted.services import Api

_ASKS_FOR_RESPONSES = re.compile(r"v1/responses|responses api", re.IGNORECASE)


@dataclass
class ApiChoice:
    profile: Mapping[str, Any]
    """The library's, of the model."""
    is_openais_own: bool
    has_responses: bool | None = None
    """`None` until the server has shown it."""
    needs_responses: bool = False
    needs_reasoning_off: bool = False
    """For tools, on a server without the Responses API."""

    def api(self, request: Request) -> Api:
        keeps_reasoning = self.is_openais_own and self.profile.get("openai_supports_reasoning")
        for_tools = request.tools and self.profile.get("openai_chat_function_tools_require_reasoning_off")
        is_better = keeps_reasoning or for_tools or self.needs_responses
        return "responses" if is_better and self.has_responses is not False else "chat"

    def learn(self, api: Api, request: Request, reasoning: Reasoning | None, error: ModelError) -> bool:
        """Whether the error shows another way to ask. `api` and `reasoning` are those of the request that failed."""
        if api == "responses":
            # A server that has no such route may also hang up without reading the request.
            is_missing = isinstance(error, NotFound | NoAnswer) and not (self.has_responses or self.is_openais_own)
            self.has_responses = False if is_missing else self.has_responses
            return is_missing
        if isinstance(error, NoAnswer):
            self.has_responses = self.has_responses or None
        if not _ASKS_FOR_RESPONSES.search(str(error)):
            return False
        if self.has_responses is not False:
            self.needs_responses = True
            return True
        self.needs_reasoning_off = True
        return bool(request.tools) and reasoning != "off"
