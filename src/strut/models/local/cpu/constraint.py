"""Hold a reply to its request's grammar or JSON schema."""

import numpy as np
from llguidance import LLMatcher, LLParserLimits, LLTokenizer
from numpy.typing import NDArray

from strut.base.errors import ModelError
from strut.base.safe_text import one_line
from strut.models.llm.messages import Request
from strut.models.local.cpu.gbnf import to_lark

# llguidance's own limits suit a GPU, where a token takes milliseconds.
LIMITS = LLParserLimits(
    max_items_in_row=50_000, initial_lexer_fuel=20_000_000, step_lexer_fuel=20_000_000, step_max_items=20_000_000
)


class Constraint:
    """This one allows anything."""

    is_complete = False

    def allowed(self, logits: NDArray[np.float32]) -> NDArray[np.float32]:
        """With minus infinity for each token that may not come next."""
        return logits

    def forced(self) -> list[int]:
        """The tokens that must come next."""
        return []

    def valid_start(self, tokens: list[int]) -> list[int]:
        return tokens

    def advance(self, token: int) -> None:
        pass


class Grammar(Constraint):
    def __init__(self, tokenizer: LLTokenizer, grammar: str) -> None:
        self._matcher = LLMatcher(tokenizer, grammar, log_level=0, limits=LIMITS)
        self._check()

    def allowed(self, logits: NDArray[np.float32]) -> NDArray[np.float32]:
        bias = np.frombuffer(self._matcher.compute_logit_bias(), np.uint8)
        self._check()
        return np.where(bias, logits, -np.inf)

    def forced(self) -> list[int]:
        return self._matcher.compute_ff_tokens()

    def valid_start(self, tokens: list[int]) -> list[int]:
        return tokens[: self._matcher.validate_tokens(tokens)]

    def advance(self, token: int) -> None:
        self._matcher.consume_token(token)
        self._check()
        self.is_complete = self._matcher.is_stopped()

    def _check(self) -> None:
        if error := self._matcher.get_error():
            raise ModelError(f"The embedded model can't follow the grammar or schema: {one_line(error)[:200]}")


def constraint_of(request: Request, tokenizer: LLTokenizer) -> Constraint:
    if request.json_schema:
        # With one way to space it, all that lies between two values is forced. The caller validates the reply, so
        # a keyword that llguidance lacks is skipped.
        grammar = LLMatcher.grammar_from_json_schema(
            request.json_schema,
            defaults={"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ", "lenient": True},
        )
        return Grammar(tokenizer, grammar)
    return Grammar(tokenizer, to_lark(request.grammar)) if request.grammar else Constraint()
