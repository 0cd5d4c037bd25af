"""Rails's inflections, with the irregular words and acronyms that an application adds."""

import re
from collections.abc import Iterable

import inflection

from strut.domains.rails.ruby_literals import RubyCall


class Inflector:
    def __init__(self, rules: Iterable[RubyCall] = ()) -> None:
        self._plurals: dict[str, str] = {}
        self._acronyms: list[str] = []
        for call in rules:
            if call.name == "irregular" and len(call.words) == 2:
                self._plurals[call.words[0]] = call.words[1]
            elif call.name == "uncountable":
                self._plurals |= {word: word for word in call.words}
            elif call.name == "acronym":
                self._acronyms += call.words

    def plural(self, name: str) -> str:
        head, mark, last = name.rpartition("_")
        is_known = last in self._plurals or last in self._plurals.values()
        return head + mark + self._plurals.get(last, last) if is_known else inflection.pluralize(name)

    def singular(self, name: str) -> str:
        head, mark, last = name.rpartition("_")
        singular = next((one for one, many in self._plurals.items() if last in {one, many}), None)
        return head + mark + singular if singular else inflection.singularize(name)

    def underscored(self, name: str) -> str:
        for acronym in self._acronyms:
            name = re.sub(rf"{re.escape(acronym)}(?![a-z])", acronym.capitalize(), name)
        return inflection.underscore(name.replace("::", "/"))

    def camelized(self, name: str) -> str:
        acronyms = {word.lower(): word for word in self._acronyms}
        return "::".join(
            "".join(acronyms.get(word, word[:1].upper() + word[1:]) for word in part.split("_"))
            for part in name.split("/")
        )
