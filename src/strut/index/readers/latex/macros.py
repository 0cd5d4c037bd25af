"""Expand the macros that a LaTeX file defines. It is done before parsing, since one may open what another closes."""

import re
from typing import NamedTuple

from strut.index.documents import TextLimit

DEEPEST = 10
PARSING_COST = 4
"""How many characters of text an expanded character counts for, since it is parsed as well."""

_MACRO = re.compile(r"\\verb([^\w\s*]).{0,200}?\1|\\(?P<name>[a-zA-Z@]+)|\\.")
_DEFINITION = re.compile(
    r"\\(?:(?:(?:re)?new|provide)command|DeclareRobustCommand|DeclareMathOperator|[egx]?def)\*?\s*+"
    r"\{?\s*+\\(?P<name>[a-zA-Z@]+)\s*+\}?\s*+(?:\[(?P<count>\d)\]|(?P<parameters>(?:#\d){1,9}))?"
    r"(?:\[(?P<default>[^\[\]]{0,200})\])?[\s%]*+(?=\{)"
)
_ENVIRONMENT = re.compile(r"\\(?:re)?newenvironment\*?\s*+\{[^{}]{1,100}\}\s*+(?:\[[^\[\]]{0,200}\]){0,2}")
_OPTION = re.compile(r"\[([^\[\]]{0,500})\]")
_TOKEN = re.compile(r"[\s%]*+(\\[a-zA-Z]+|\\?.)")
_BRACE = re.compile(r"\\.|[{}]")


class _Definition(NamedTuple):
    arguments: int
    default: str | None
    body: str


class Macros:
    def __init__(self, limit: TextLimit, built_in: set[str]) -> None:
        """The macros that are `built_in` keep their meaning, whatever looks a file gives them."""
        self._definitions: dict[str, _Definition] = {}
        self._built_in = built_in
        self._limit = limit
        self._cost = 0

    def expanded(self, text: str, depth: int = 0) -> str:
        """With the same lines, and without the definitions. The text's comments must be empty."""
        parts, copied, position = [], 0, 0
        while macro := _MACRO.search(text, position):
            position, shown = macro.end(), ""
            if definition := _DEFINITION.match(text, macro.start()):
                position = self._define(text, definition)
            elif environment := _ENVIRONMENT.match(text, macro.start()):
                position = self._argument(text, self._argument(text, environment.end())[1])[1]
            elif macro["name"] in self._definitions and depth < DEEPEST:
                body, position = self._call(text, macro)
                shown = self.expanded(body, depth + 1)
                # An empty group keeps a macro's name apart from the letters after it, and the space after it.
                shown += (
                    "{}" if re.search(r"\\[a-zA-Z]+\Z", shown[-50:]) and text[position : position + 1] != "{" else ""
                )
            else:
                continue
            parts += [text[copied : macro.start()], shown, "%\n" * text.count("\n", macro.start(), position)]
            copied = position
        return "".join([*parts, text[copied:]])

    def _define(self, text: str, head: re.Match[str]) -> int:
        body, end = self._argument(text, head.end())
        if head["name"] not in self._built_in and "\\@" not in body:
            count = int(head["count"] or len(head["parameters"] or "") // 2)
            self._definitions[head["name"]] = _Definition(count, head["default"], body)
        return end

    def _call(self, text: str, macro: re.Match[str]) -> tuple[str, int]:
        """Its body with its arguments in place, and where they end."""
        count, default, body = self._definitions[macro["name"]]
        values, position = [], macro.end()
        if default is not None:
            option = _OPTION.match(text, position)
            values.append(_one_line(option[1]) if option else default)
            position = option.end() if option else position
        while len(values) < count:
            value, position = self._argument(text, position)
            values.append(value)
        self._spend(PARSING_COST * (1 + len(body) + body.count("#") * max(map(len, values), default=0)))
        return re.sub(r"#([1-9])", lambda number: "".join(values[int(number[1]) - 1 :][:1]), body), position

    def _argument(self, text: str, position: int) -> tuple[str, int]:
        """A group without its braces, or else one token; and where it ends."""
        if not (token := _TOKEN.match(text, position)):
            return "", position
        if token[1] != "{":
            return token[1], token.end()
        depth = 1
        for brace in _BRACE.finditer(text, token.end()):
            if not (depth := depth + (brace[0] == "{") - (brace[0] == "}")):
                return _one_line(text[token.end() : brace.start()]), brace.end()
        self._spend(len(text) - position)
        return "", position

    def _spend(self, characters: int) -> None:
        self._cost += characters
        self._limit.check(self._cost)


def _one_line(text: str) -> str:
    return re.sub(r"(?<!\\)%\n[ \t]*", "", text).replace("\n", " ")
