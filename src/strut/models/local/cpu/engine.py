"""The engine: reads what is new in a prompt, and writes the likeliest reply that the request's grammar allows."""

from collections.abc import Iterator, Sequence
from threading import Event

import numpy as np

from strut.base.budget import Usage
from strut.base.errors import ContextOverflow
from strut.models.llm.messages import Reply, Request
from strut.models.llm.provider import Show
from strut.models.llm.reply_parsing import Token, odds_of
from strut.models.local.cpu.attention import PAGE
from strut.models.local.cpu.constraint import Constraint, constraint_of
from strut.models.local.cpu.drafts import draft
from strut.models.local.cpu.gguf_file import GgufFile
from strut.models.local.cpu.matrices import BATCH
from strut.models.local.cpu.network import Floats, Network
from strut.models.local.cpu.prefix_cache import PrefixCache, shared_length
from strut.models.local.cpu.saved_prefixes import SavedPrefixes
from strut.models.local.cpu.self_check import best_instructions
from strut.models.local.cpu.vocabulary import Vocabulary
from strut.models.local.engine import EngineOptions

CANDIDATES = 32
"""How many of the likeliest tokens get an exact logit."""


class CpuEngine:
    def __init__(self, options: EngineOptions) -> None:
        instructions = best_instructions()
        file = GgufFile(options.path)
        self.description = f"Strut's CPU engine, {instructions.name}"
        self._window = min(options.window, file.config["context_length"])
        self._vocabulary = Vocabulary(file.metadata)
        self.network = Network(file, instructions, self._window, options.threads)
        self._cache = PrefixCache(self.network.page_shape, self._window)
        self._saved = SavedPrefixes(options.cache_folder, options.path, instructions.lanes)

    def complete(self, request: Request, show: Show, cancelled: Event) -> Reply:
        prompt = self._vocabulary.prompt(request.messages)
        if len(prompt) >= self._window:
            raise ContextOverflow(
                f"The request has {len(prompt):,} tokens, and the model's window holds {self._window:,}."
            )
        constraint = constraint_of(request, self._vocabulary.tokenizer)
        instructions = prompt[: self._length_of_instructions(request, prompt)]
        self._cache.open(prompt[:-1])
        self._saved.restore(instructions, self._cache)
        cached = len(self._cache.tokens)

        written: list[int] = []
        odds = None
        most = min(request.max_tokens, self._window - len(prompt))
        for token in self._write(prompt, most, constraint, cancelled):
            if request.labels and not written:
                odds = odds_of(request.labels, [Token("", self._first_alternatives())])
            written.append(token)
            show(self._vocabulary.text(written))
        self._saved.save(instructions, self._cache)
        is_cut = not constraint.is_complete and not any(map(self._vocabulary.is_end, written))
        usage = Usage(1, len(prompt), len(written))
        return Reply(text=self._vocabulary.text(written), cut=is_cut, odds=odds, usage=usage, cached_tokens=(cached, 0))

    def _length_of_instructions(self, request: Request, prompt: list[int]) -> int:
        """How many tokens of the system message and the examples fill whole pages."""
        if request.messages[0].role != "system":
            return 0
        fixed = self._vocabulary.prompt(request.messages[: 1 + request.examples])
        return shared_length(prompt[:-1], fixed) // PAGE * PAGE

    def _write(self, prompt: list[int], most: int, constraint: Constraint, cancelled: Event) -> Iterator[int]:
        """Forced tokens need no choice, so they are read only when the next choice comes, in one batch."""
        text, limit = list(prompt), len(prompt) + most
        while len(text) < limit:
            for token in constraint.forced() or self._choose(text, limit, constraint, cancelled):
                yield token
                if self._vocabulary.is_end(token):
                    return
                text.append(token)
                constraint.advance(token)
                if constraint.is_complete or len(text) == limit:
                    return

    def _choose(self, text: list[int], limit: int, constraint: Constraint, cancelled: Event) -> Iterator[int]:
        """The next token, and one more for each guess that was right. The caller advances the constraint in between."""
        guesses = constraint.valid_start(draft(text)[: limit - len(text) - 1])
        self._read([*text, *guesses], 1 + len(guesses), cancelled)
        del self._cache.tokens[len(text) :]
        for row, guess in enumerate([*guesses, None]):
            candidates, logits = self._likeliest(constraint.allowed(self.network.logits[row]), row)
            yield (token := candidates[int(logits.argmax())])
            if token != guess:
                return
            self._cache.tokens.append(token)

    def _read(self, text: Sequence[int], wanted: int, cancelled: Event) -> None:
        """Read what the cache lacks of the text, and find the logits after each of its last `wanted` tokens."""
        pages = [page.ctypes.data for page in self._cache.reserve(len(text))]
        while (start := len(self._cache.tokens)) < len(text):
            is_last = len(text) - start <= BATCH
            batch = text[start:] if is_last else text[start : min(start + BATCH, len(text) - wanted)]
            self.network.read(batch, start, pages, wanted if is_last else 0, cancelled)
            self._cache.tokens += batch

    def _likeliest(self, logits: Floats, row: int) -> tuple[list[int], Floats]:
        best = np.argpartition(logits, -CANDIDATES)[-CANDIDATES:]
        candidates = sorted(best[logits[best] > -np.inf].tolist())
        return candidates, self.network.exact_logits(row, candidates)

    def _first_alternatives(self) -> list[tuple[str, float]]:
        """The likeliest first tokens of the reply, with their log probabilities."""
        logits = self.network.logits[0].copy()
        candidates, exact = self._likeliest(logits, 0)
        logits[candidates] = exact
        total = logits.max() + np.log(np.exp(logits - logits.max()).sum())
        return [(self._vocabulary.text([token]), float(logits[token] - total)) for token in candidates]
