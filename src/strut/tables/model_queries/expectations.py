"""What a question's own words demand of its query: the values and figures to use, and the kind of result."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from strut.index.sheets.column_types import NUMBERS
from strut.index.text.terms import stem
from strut.tables.model_queries.named_values import NamedValue, header_stems, named_values, question_words
from strut.tables.phrasing.vocabulary import FILLER
from strut.tables.samples import TableSample
from strut.tables.table import Column

_NUMBER = re.compile(r"(?<![\w.])(\d+(?:,\d{3})*(?:\.\d+)?)(?: ?(k|m|thousand|million|billion)\b)?", re.IGNORECASE)
_SCALES = {"": 1, "k": 10**3, "thousand": 10**3, "m": 10**6, "million": 10**6, "billion": 10**9}
_BOUND = re.compile(r"\b(?:than|least|most|over|under|above|below|before|after|since|until|exactly)\W+(?:the year )?$")
_FIGURE_WORDS = r"number|amount|total|difference|count|sum|average|mean|median|share|percent\w*|proportion|ratio"
_WANTS_A_FIGURE = re.compile(r"^(?:\w+ ){0,3}?how many\b|^(?:what (?:is|was|are) )?the (?:total )?number of\b")
_WANTS_A_NAME = re.compile(rf"^(?:(?:in|on|at) )?(?:who|when|where|which(?! (?:\w+ )?(?:{_FIGURE_WORDS})\b))\b")
_WANTS_SEVERAL = re.compile(
    r"\b(?:all|list the|each|every|(?:wh\w+) (?:were|are)|(?:which|what) (?:\w+ )?\w{2,}[^sue\W]s|(?:which|what) \w{3,}es)\b"
)
_WANTS_A_DIFFERENCE = re.compile(
    r"^(?:what (?:is|was|s) )?the (?:\w+ )?difference\b|^how (?:many|much) (?:more|fewer|less)\b"
)
_COUNTED = re.compile(r"^(?:how many|(?:what (?:is|was) )?(?:the )?(?:total )?number of) (?!years|times)(\w+s)\b")
_WANTS_A_SHARE = re.compile(
    r"\b(?:share|percent|percentage|fraction|proportion) of\b|\bwhat (?:share|percent|percentage)\b"
)
_IS_A_CHANGE = re.compile(r"\b(?:change|differ|increase|decrease|gr[eo]w|rise|rose|fall|fell|drop)")
_WANTS_AN_EXTREME = re.compile(r"\bthe (?:most|least|(?:larg|bigg|great|high|small|low|steep|sharp)est)\b")
_HOLDS_A_SHARE = re.compile(r"share|percent|pct|fraction|proportion")
_COMPARES_NEIGHBOURS = re.compile(
    r"\b(?:from|than|over|versus|vs|compared (?:with|to))(?: in| on| at)? the (?:(?:previous|preceding|prior) \w+|\w+ before)"
    r"(?: it)?(?: in \w+)?$|\b(year|quarter|month|week|day) (?:on|over) \1\b"
)
_IS_ABOUT_GROUPS = re.compile(r"\b(?:each|every)\b|\b(?:have|has|with) an? (?:average|mean|median|total)\b")
_STATISTICS = {"median": "median", "deviation": "stddev", "percentile": "percentile", "correlation": "corr"}
_ASKS_FOR_A_STATISTIC = re.compile(
    rf"^(?:what (?:is|was|s) )?(?:the )?(?:standard |\d+ ?\w\w )?(?:{'|'.join(_STATISTICS)})\b"
)
_PROPER_NAME = re.compile(r"(?<=[a-z,] )[A-Z][\w’'-]+(?: [A-Z][\w’'-]+)*")


@dataclass(frozen=True)
class Figure:
    text: str
    value: float
    is_bound: bool
    """It follows a word such as "over" or "before"."""
    is_scaled: bool


@dataclass(frozen=True)
class Expectations:
    question: str
    samples: Sequence[TableSample]

    @cached_property
    def words(self) -> tuple[str, ...]:
        return question_words(self.question)

    @cached_property
    def named(self) -> list[NamedValue]:
        return named_values(self.question, self.samples)

    @cached_property
    def figures(self) -> list[Figure]:
        return [
            Figure(
                match[1],
                float(match[1].replace(",", "")) * _SCALES[(match[2] or "").lower()],
                bool(_BOUND.search(self.question[: match.start()].lower())),
                bool(match[2]),
            )
            for match in _NUMBER.finditer(self.question)
        ]

    @cached_property
    def proper_names(self) -> list[str]:
        """Words in capitals that are neither a cell nor part of a table's own names."""
        known = header_stems(self.samples) | {stem(self.words[at]) for value in self.named for at in value.span}
        known |= {stem(word) for sample in self.samples for word in question_words(sample.table.title)}
        known |= set(self.quarters)
        names = [] if self.question.istitle() else _PROPER_NAME.findall(self.question)
        return [name for name in names if any(stem(w) not in known and w not in FILLER for w in question_words(name))]

    @cached_property
    def quarters(self) -> list[str]:
        """Those, such as q3, that only a column of dates can tell."""
        named = header_stems(self.samples) | {self.words[at] for value in self.named for at in value.span}
        has_dates = any(column.type == "date" for sample in self.samples for column in sample.table.columns)
        return [word for word in self.words if has_dates and re.fullmatch("q[1-4]", word) and word not in named]

    @property
    def wants_a_figure(self) -> bool:
        return bool(_WANTS_A_FIGURE.search(" ".join(self.words)))

    @property
    def wants_a_name(self) -> bool:
        return bool(_WANTS_A_NAME.search(" ".join(self.words)))

    @property
    def wants_a_difference(self) -> bool:
        return bool(_WANTS_A_DIFFERENCE.search(" ".join(self.words)))

    @property
    def wants_several(self) -> bool:
        return bool(_WANTS_SEVERAL.search(" ".join(self.words)))

    @property
    def wants_a_share(self) -> bool:
        """One that has to be worked out, since no column holds it."""
        columns = (column for sample in self.samples for column in sample.table.columns)
        is_held = any(column.unit == "%" or _HOLDS_A_SHARE.search(column.name) for column in columns)
        text = " ".join(self.words)
        return bool(_WANTS_A_SHARE.search(text)) and not (is_held or self.wants_a_name or _IS_A_CHANGE.search(text))

    @property
    def wants_an_extreme(self) -> bool:
        return bool(_WANTS_AN_EXTREME.search(" ".join(self.words)))

    @property
    def statistics(self) -> list[str]:
        """The functions for those that it names and no column holds."""
        held = header_stems(self.samples)
        named = (word for word in self.words if word != "deviation" or "standard" in self.words)
        return [_STATISTICS[word] for word in named if word in _STATISTICS and stem(word) not in held]

    @property
    def asks_for_a_statistic(self) -> bool:
        """As its result, and not as a bound."""
        return bool(self.statistics and _ASKS_FOR_A_STATISTIC.search(" ".join(self.words)))

    @property
    def compares_neighbours(self) -> bool:
        return bool(_COMPARES_NEIGHBOURS.search(" ".join(self.words)))

    @property
    def is_about_groups(self) -> bool:
        return bool(_IS_ABOUT_GROUPS.search(" ".join(self.words)))

    @cached_property
    def counted_column(self) -> Column | None:
        """The column of figures that "how many visitors" names, where counting the rows would be wrong."""
        match = _COUNTED.search(" ".join(self.words))
        columns = (column for sample in self.samples for column in sample.table.columns if column.type in NUMBERS)
        return next((column for column in columns if match and column.name.split("_")[0] == match[1]), None)

    @cached_property
    def choice(self) -> Column | None:
        """The column that has both options, in "who came first, Ada or Ben?"."""
        for one, other in combinations(self.named, 2):
            between = set(self.words[one.span.stop : other.span.start]) - {"the"}
            if (
                self.wants_a_name
                and one.column is other.column
                and between == {"or"}
                and other.span.stop == len(self.words)
            ):
                return one.column
        return None
