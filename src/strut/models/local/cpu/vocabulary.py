"""From messages to tokens and from tokens to text, by the vocabulary and chat template in a GGUF file."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any

from gguf import TokenType
from jinja2.sandbox import ImmutableSandboxedEnvironment
from llguidance import LLTokenizer

from strut.base.safe_text import encodable
from strut.models.llm.messages import Message

_LLAMA_3 = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
WORD_PATTERNS = {
    "smaug-bpe": _LLAMA_3,
    "llama-bpe": _LLAMA_3,
    "smollm": r"\p{N}|'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?[^\s\p{L}\p{N}]+|\s+(?![^\s\p{N}])|\s+",
}
"""How each tokenizer cuts text into words. A GGUF file has only the name."""

_VISIBLE = {*range(33, 127), *range(161, 173), *range(174, 256)}
_TO_BYTES = dict(enumerate(sorted(set(range(256)) - _VISIBLE), 256))
"""A vocabulary writes each invisible byte as a character from U+0100 on."""
_LONG_RUN = re.compile(r"\s{1000}|\S{1000}")
"""Is cut, since the tokenizer's time grows with the square of a word's length."""
_PLACEHOLDER = re.compile("\0([0-9]+)\0")


class Vocabulary:
    def __init__(self, metadata: dict[str, Any]) -> None:
        tokens, kinds = metadata["tokenizer.ggml.tokens"], metadata["tokenizer.ggml.token_type"]
        ordinary: dict[bytes, int] = {}
        self._special: dict[str, int] = {}
        for number, (token, kind) in enumerate(zip(tokens, kinds, strict=True)):
            if kind == TokenType.NORMAL:
                ordinary[token.translate(_TO_BYTES).encode("latin-1")] = number
            else:
                self._special[token] = number
        self._missing_bytes = bytes(byte for byte in range(256) if bytes([byte]) not in ordinary)
        self.tokenizer: LLTokenizer = LLTokenizer.from_tiktoken(  # type: ignore[attr-defined]
            encoder=ordinary,
            special_tokens=self._special,
            pattern=WORD_PATTERNS[metadata["tokenizer.ggml.pre"]],
            eos_token=metadata["tokenizer.ggml.eos_token_id"],
            n_vocab=len(tokens),
        )
        self._spellings = {number: token for token, number in ordinary.items()}
        self._spellings |= {
            n: token.encode() for token, n in self._special.items() if kinds[n] == TokenType.USER_DEFINED
        }
        self._special_pattern = re.compile(f"({'|'.join(map(re.escape, self._special))})")
        template = re.sub(r"(\{%-? *(?:end)?)generation", _as_if, metadata["tokenizer.chat_template"])
        self._template = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True).from_string(template)

    def prompt(self, messages: Sequence[Message]) -> list[int]:
        """The template is shown placeholders, so nothing in a message can be a special token or one of its switches."""
        rendered = self._template.render(
            messages=[{"role": message.role, "content": f"\0{place}\0"} for place, message in enumerate(messages)],
            add_generation_prompt=True,
            enable_thinking=False,
            strftime_now=datetime.now().strftime,
        )
        tokens = []
        for piece in self._special_pattern.split(rendered):
            if piece in self._special:
                tokens.append(self._special[piece])
            else:
                tokens += self.tokens(_PLACEHOLDER.sub(lambda match: messages[int(match[1])].content, piece))
        return tokens

    def tokens(self, text: str) -> list[int]:
        text = encodable(text).encode().translate(None, self._missing_bytes).decode(errors="ignore")
        cuts = [0, *(run.end() for run in _LONG_RUN.finditer(text)), len(text)]
        return [token for start, end in pairwise(cuts) for token in self.tokenizer.tokenize_str(text[start:end])]

    def is_end(self, token: int) -> bool:
        """Any control token ends a reply."""
        return token not in self._spellings

    def text(self, tokens: Sequence[int]) -> str:
        """Without control tokens, or half a character."""
        return b"".join(self._spellings.get(token, b"") for token in tokens).decode(errors="ignore")


def _as_if(tag: re.Match[str]) -> str:
    """`generation` marks text for training, and is no tag of Jinja's."""
    return f"{tag[1]}if" if tag[1].endswith("end") else f"{tag[1]}if true"
