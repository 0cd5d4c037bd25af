"""What is known about a model, and how much work it is given at once."""

from dataclasses import dataclass

from strut.base.config.harness import Entry, Harness
from strut.base.config.settings import Reasoning
from strut.models.llm.prices import FREE, Price

BATCH = Entry("judging.batch", 16, within=(1, 32))
SMALL_DIGEST = Entry("operators.words_of_a_document_for_a_small_model", 110, within=(40, 400))
LARGE_DIGEST = Entry("operators.words_of_a_document", 1200)
SMALL_RECORDS = Entry("records.most_from_one_text_for_a_small_model", 6)
SMALL_WRITING_TOKENS = Entry("writing.tokens_in_a_batch_for_a_small_model", 2000)
LARGE_WRITING_TOKENS = 50_000
SMALL_READING = Entry("research.tokens_for_a_small_model", 900, within=(200, 3000))
SMALL_LEAST_SHARE = Entry("research.least_share_of_the_best_score_for_a_small_model", 0.45, within=(0, 0.8))
LARGE_READING = Entry("research.tokens", 8000, within=(1000, 50_000))
LARGE_ROUNDS = Entry("research.rounds", 4, within=(1, 10))
SMALL_ROUNDS = 2
LARGE_SECTION = 1200
MOST_TOKENS_IN_A_CALL = 100_000
SMALL_REPLY_TOKENS = 4000
LARGE_REPLY_TOKENS = 16_000
REASONING_TOKENS = {"off": 1000, "low": 4000, None: 4000, "medium": 12_000, "high": 24_000}
SMALL_OUTPUT_CHARACTERS = 4000
LARGE_OUTPUT_CHARACTERS = 32_000
SMALL_READ_CHARACTERS = 12_000
LARGE_READ_CHARACTERS = 50_000


@dataclass(frozen=True, kw_only=True)
class ModelProfile:
    identity: str
    """Differs whenever the same request could get another reply."""
    destination: str | None
    """Where requests go, if they leave this machine. Such a model is in the cloud tier."""
    small: bool
    """Loses track of several items in one prompt."""
    concurrency: int
    window: int | None
    """Tokens in and out, if known."""
    native_tools: bool
    vision: bool
    price: Price = FREE
    grammars: bool = False
    """Its output can be constrained by a llama.cpp GBNF grammar."""
    may_reason: bool = True
    """May think before it answers. If not, its first token is its verdict."""
    reasoning: Reasoning | None = None
    """How hard it is asked to think. `None` leaves that to the model."""
    tokens_per_second: float | None = None
    """About how fast it reads, if that is known and slow enough to matter."""
    costly_dispatch: bool = False
    """Each call has seconds of overhead, however little it asks."""

    @property
    def reply_tokens(self) -> int:
        """The longest reply of an agent, its tool calls included. Reasoning gets room on top of this."""
        most, share = (SMALL_REPLY_TOKENS, 4) if self.small else (LARGE_REPLY_TOKENS, 2)
        return min(most, self.window // share) if self.window else most

    @property
    def reasoning_tokens(self) -> int:
        """Room to think before a reply. Not every model can be kept from it."""
        return REASONING_TOKENS[self.reasoning] if self.may_reason else 0

    @property
    def tool_output_characters(self) -> int:
        """How much of a command's output a tool shows at once."""
        return self._characters(SMALL_OUTPUT_CHARACTERS, LARGE_OUTPUT_CHARACTERS)

    @property
    def read_characters(self) -> int:
        """How much of a file a tool shows at once."""
        return self._characters(SMALL_READ_CHARACTERS, LARGE_READ_CHARACTERS)

    def _characters(self, small: int, large: int) -> int:
        """At most about a sixth of the window, at three characters a token."""
        return small if self.small else max(small, min(large, self.window // 2 if self.window else large))

    def budgets(self, harness: Harness) -> "Budgets":
        return Budgets(harness, self.small, self.window)


@dataclass(frozen=True)
class Budgets:
    """How much goes into one call. These are properties because the harness records which entries a run used."""

    harness: Harness
    small: bool = True
    window: int | None = None

    @property
    def texts_per_call(self) -> int:
        return 1 if self.small else self.harness[BATCH]

    @property
    def words_per_document(self) -> int:
        return self.harness[SMALL_DIGEST if self.small else LARGE_DIGEST]

    @property
    def records_per_text(self) -> int | None:
        return self.harness[SMALL_RECORDS] if self.texts_per_call == 1 else None

    @property
    def tokens_to_write_from(self) -> int:
        tokens = self.harness[SMALL_WRITING_TOKENS] if self.small else LARGE_WRITING_TOKENS
        return self._within_window(tokens)

    @property
    def tokens_to_read(self) -> int:
        """For one round of a lookup at normal effort."""
        return self._within_window(self.harness[SMALL_READING if self.small else LARGE_READING])

    @property
    def least_share_of_the_best_score(self) -> float:
        """Passages that score far under the best take a small model's time, and mislead it."""
        return self.harness[SMALL_LEAST_SHARE] if self.small else 0

    @property
    def tokens_in_a_batch(self) -> int:
        """When everything is gone through, a part at a time."""
        return self.tokens_to_read if self.small else self._within_window(2 * self.tokens_to_read)

    @property
    def most_tokens_in_a_call(self) -> int:
        return self._within_window(4 * self.tokens_to_read if self.small else MOST_TOKENS_IN_A_CALL)

    @property
    def tokens_in_a_section(self) -> int:
        """A passage is read with all of its section, if that has no more."""
        return 0 if self.small else min(LARGE_SECTION, self.tokens_to_read // 4)

    @property
    def rounds(self) -> int:
        return SMALL_ROUNDS if self.small else self.harness[LARGE_ROUNDS]

    def _within_window(self, tokens: int) -> int:
        return min(tokens, self.window // 2) if self.window else tokens
