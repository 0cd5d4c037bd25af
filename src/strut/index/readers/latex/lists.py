"""The numbers of LaTeX's lists, as `enumitem`'s options, `\\labelenumi` and `\\setcounter` have them shown."""

import re
from dataclasses import dataclass

from strut.index.readers.list_numbers import numeral

LONGEST_FORMAT = 200

_FIRST_NUMBERS = {"arabic": "1", "alph": "a", "Alph": "A", "roman": "i", "Roman": "I"}
_COUNTER = re.compile(rf"\\({'|'.join(_FIRST_NUMBERS)})(?:\*|\{{enum[iv]+\}})")
_SHORT_FORMAT = re.compile(r"([(\[]?)([1aAiI])([.)\]]?)")
_LABEL = re.compile(r"label *= *([^,]*)")
_START = re.compile(r"start *= *(\d{1,6})")
_MARKUP = re.compile(r"\\[a-zA-Z]+|[{}]")


@dataclass
class Numbering:
    first: str
    count: int = 0
    before: str = ""
    after: str = "."

    @classmethod
    def of(cls, depth: int, label: str, options: str) -> "Numbering":
        """`label` is the file's own for lists at this depth."""
        numbering, options = cls("1aiA"[depth % 4]), options[:LONGEST_FORMAT]
        numbering.show_as(own[1] if (own := _LABEL.search(options)) else label)
        if short := _SHORT_FORMAT.fullmatch(options.partition(",")[0].strip()):
            numbering.before, numbering.first, numbering.after = short.groups()
        if start := _START.search(options):
            numbering.count = int(start[1]) - 1
        return numbering

    def show_as(self, label: str) -> None:
        if len(parts := _COUNTER.split(label[:LONGEST_FORMAT].strip())) == 3:
            self.before, self.after = _MARKUP.sub("", parts[0]), _MARKUP.sub("", parts[2])
            self.first = _FIRST_NUMBERS[parts[1]]

    def next(self) -> str:
        self.count += 1
        return f"{self.before}{numeral(self.count, self.first)}{self.after} "
