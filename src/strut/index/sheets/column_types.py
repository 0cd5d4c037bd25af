"""Find what each column holds, and how its cells are to be read. What could be read two ways stays text, with a doubt."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import filterfalse, islice
from typing import Literal, NamedTuple

from strut.base.safe_text import counted, one_line
from strut.index.sheets.cells import BOOLEANS, EMPTY_TEXTS, figure_in, is_empty, moment_in, seconds_in, value_of
from strut.index.sheets.sheet import BETWEEN, MOST_COLUMNS, Sheet
from strut.index.sheets.spellings import other_spellings
from strut.index.sheets.units import CURRENCY_SIGNS, known_unit
from strut.index.text.numbers_and_dates import is_ambiguous_date

TypeName = Literal["integer", "real", "date", "time", "boolean", "list", "text"]
NUMBERS = ("integer", "real")

SAMPLE = 300
EXAMPLES = 3
LONGEST_EXAMPLE = 60
MOST_MISTYPED = 0.2
"""If a larger share of the cells have digits and are no figures, the column is text."""

_ZERO_FIRST = "\1"
_SHAPES = bytes.maketrans(b"0123456789\1", b"11111111110")
_HARMLESS = set(f",.' \xa0\u202f%+{CURRENCY_SIGNS}")
_DIGIT = re.compile(r"\d")
_CODE = re.compile(r"0\d{2,}|\+\d{9,}|\d{16,}")
MOST_SEARCHED_KINDS = 12
_NAMES_A_CODE = re.compile(r"(?:^|[\W_])(?:id|code|zip|postcode|phone|sku|isbn|ref|reference)$", re.IGNORECASE)
_NAMES_A_VERSION = re.compile(r"(?:^|[\W_])versions?$", re.IGNORECASE)
_NAMES_A_TIME = re.compile(r"time|duration|gap|lap|pace|split|sec|latency", re.IGNORECASE)
_HEIGHT = re.compile(r"[1-8] ?['′’] ?-?(?:1[01]|\d)(?:\.\d+)? ?[\"″]")
"""Minutes and seconds are written alike, but their second part has two digits, and is seldom always under 12."""
_YEAR = re.compile(r"(?<![\d.,])(?:1[5-9]|20)\d\d(?![\d.,])")
_SPAN_OF_YEARS = re.compile(r"\d{3}0s\b|^[-–] ?(?:19|20)\d\d$")
"""A decade is no number of seconds, and "-2005" among years means until then."""
_NAMES_A_DATE = re.compile(r"(?:\b|_)(?:date|created|updated|modified|due)(?:\b|_)", re.IGNORECASE)
_DAY_NUMBER = re.compile(r"[34]\d{4}(?:\.\d+)?")
_PLAIN_NUMBER = re.compile(r"-?[\d.]+(?:[eE][-+]?\d+)?")
_PAIR = re.compile(r"(?:\D{0,6} )?\d{1,4} ?[-–—:] ?\d{1,4}(?!\d|[:/.]\d).{0,20}", re.DOTALL)
_CLOCK = re.compile(r"\d:\d\d|\d ?(?:h|m|min|['′]) ?\d")


@dataclass(frozen=True)
class ColumnType:
    name: TypeName
    filled: int = 0
    examples: Sequence[str] = ()
    has_gaps: bool = False
    """Some cells have no value of this type."""
    decimal: str = "."
    noun: str = ""
    """What its figures count, if that is no known unit: `floor` for "12 floors"."""
    units: Sequence[str] = ()
    """Several if they are mixed."""
    units_from: int | None = None
    """The column that gives each row's unit, if the cells don't."""
    day_first: bool | None = None
    noise: str | None = None
    """The characters to delete from a cell to get its value, if that is enough for every cell that has a digit."""
    is_rewritten: bool = False
    has_pairs: bool = False
    """Its texts are scores or ranges."""
    respelled: Mapping[str, str] = field(default_factory=dict)
    """Texts that differ from a more usual one only as "PAID" does from "paid", each with that one."""
    doubt: str = ""
    notes: Sequence[str] = ()

    def numbers(self, cells: Iterable[str]) -> Iterable[float | None]:
        if self.noise == "" and self.decimal == "." and not self.has_gaps:
            return map(float, cells)
        return (value_of(cell, self.decimal, self.noun) for cell in cells)


class _Kind(NamedTuple):
    """One cell, which stands for those of its column that are read in the same way."""

    cell: str
    line: int
    times: int


def column_types(sheet: Sheet) -> list[ColumnType]:
    """A column that can't show its decimal mark, or the order of day and month, follows the others."""
    columns = [_Column(sheet, at) for at in range(min(len(sheet.header), MOST_COLUMNS))]
    marks = {column.decimal_mark() for column in columns} - {None}
    orders = {column.day_first() for column in columns} - {None}
    decimal = sheet.decimal if not marks else marks.pop() if len(marks) == 1 else ""
    day_first = orders.pop() if len(orders) == 1 else None
    rest = [ColumnType("text")] * (len(sheet.header) - len(columns))
    return [column.read(decimal or "", day_first) for column in columns] + rest


class _Column:
    def __init__(self, sheet: Sheet, at: int) -> None:
        self._sheet, self._at, self._label = sheet, at, sheet.header[at]
        self._sample = list(_sample(sheet, at))
        self._likely = (
            "list" if at in sheet.lists else "text" if at in sheet.texts else _likely_type(self._label, self._sample)
        )
        self._kinds: list[_Kind] = []
        if self._likely not in {"text", "list"}:
            self._kinds = _kinds(sheet, at, by_shape=True)
        # Only its digits can tell whether a date has the day first.
        if self._likely == "date" and any(moment_in(kind.cell) != kind.cell for kind in self._filled()):
            self._kinds = _kinds(sheet, at, by_shape=False)

    def decimal_mark(self) -> str | None:
        point, comma, either = self._spellings()
        if point >= max(either, 10 * comma, 1):
            return "."
        return "," if comma >= max(either, 10 * point, 1) else None

    def day_first(self) -> bool | None:
        if self._likely != "date":
            return None
        day = self._count(lambda cell: moment_in(cell, True) and not moment_in(cell, False))
        month = self._count(lambda cell: moment_in(cell, False) and not moment_in(cell, True))
        return True if day > 10 * month else False if month > 10 * day else None

    def read(self, decimal: str, day_first: bool | None) -> ColumnType:
        if self._likely == "real":
            read = self._as_numbers(decimal)
        elif self._likely == "date":
            read = self._as_dates(day_first)
        elif self._likely == "time":
            read = self._as("time", "time", lambda cell: seconds_in(cell) is not None)
        elif self._likely == "boolean" and not self._count(lambda cell: cell.lower() not in BOOLEANS):
            read = self._as("boolean", "boolean", bool)
        else:
            read = self._as_text()
        examples = list(dict.fromkeys(map(_shown, self._sample[: 20 * EXAMPLES])))[:EXAMPLES]
        return replace(read, examples=examples)

    def _as_text(self, doubt: str = "") -> ColumnType:
        rows = len(self._sheet)
        filled = rows - sum(_count_empty(block.text(self._at)) for block in self._sheet.blocks)
        has_pairs = not doubt and 2 * sum(_PAIR.fullmatch(cell) is not None for cell in self._sample) > len(
            self._sample
        )
        name: TypeName = "list" if self._likely == "list" else "text"
        column = ColumnType(name, filled, has_gaps=filled < rows, has_pairs=has_pairs, doubt=doubt)
        if name == "list" or self._at in self._sheet.texts or not (respelled := other_spellings(self._sheet, self._at)):
            return column
        pairs = ", ".join(
            f"“{_shown(cell)}” as “{_shown(usual)}”" for cell, usual in islice(respelled.items(), EXAMPLES)
        )
        note = f"{self._label} has other spellings of its values, and counts {pairs}{', …' if len(respelled) > EXAMPLES else '.'}"
        return replace(column, respelled=respelled, is_rewritten=True, notes=[note])

    def _as(self, name: TypeName, noun: str, is_read: Callable[[str], object]) -> ColumnType:
        """Text after all if too many cells are not read."""
        unread = [kind for kind in self._filled() if not is_read(kind.cell)]
        filled = self._count(is_read)
        mistyped = sum(kind.times for kind in unread if _DIGIT.search(kind.cell))
        if filled < max(1, sum(kind.times for kind in unread)) or mistyped > max(
            1, MOST_MISTYPED * (filled + mistyped)
        ):
            return self._as_text()
        if unread and _NAMES_A_CODE.search(self._label):
            return self._as_text()
        notes = []
        if total := sum(kind.times for kind in unread):
            places = [f"“{_shown(kind.cell)}” ({self._sheet.place(kind.line)})" for kind in unread[:EXAMPLES]]
            notes.append(
                f"{self._label} has {counted(total, 'cell')} with no readable {noun}, "
                f"left out of its figures: {', '.join(places)}{', …' if total > len(places) else '.'}"
            )
        return ColumnType(name, filled, has_gaps=filled < len(self._sheet), is_rewritten=bool(unread), notes=notes)

    def _as_numbers(self, expected: str) -> ColumnType:
        if self._count(_CODE.fullmatch):
            return self._as_text()
        if (decimal := self._decimal(expected)) is None:
            cell = next(kind.cell for kind in self._kinds if _marks(kind.cell) == ".,")
            return self._as_text(f"{cell} may have a decimal mark or a thousands separator")
        figures = {kind: figure for kind in self._kinds if (figure := figure_in(kind.cell, decimal))}
        words = Counter[str]()
        for kind, figure in figures.items():
            words["" if known_unit(figure.unit) else figure.unit] += kind.times
        noun = max(words, key=words.__getitem__, default="")
        figures = {kind: figure for kind, figure in figures.items() if value_of(kind.cell, decimal, noun) is not None}
        is_whole = not any(figure.value % 1 or _has_fraction(kind.cell, decimal) for kind, figure in figures.items())
        column = self._as(
            "integer" if is_whole else "real", "number", lambda cell: value_of(cell, decimal, noun) is not None
        )
        if column.name == "text":
            return column
        units = dict.fromkeys(figure.unit for figure in figures.values() if figure.unit)
        # A bare figure is in the unit of the others. But 0.05 among percentages may be 5%, and 512B among sizes bytes.
        if units and any(
            not figure.unit and (figure.is_scaled or (figure.value and "%" in units)) for figure in figures.values()
        ):
            units[""] = None
        values = {kind.cell: figures[kind].value if kind in figures else None for kind in self._kinds}
        notes = list(column.notes)
        if _NAMES_A_DATE.search(self._label) and all(map(_DAY_NUMBER.fullmatch, self._sample)):
            notes.append(f"{self._label}: {self._sample[0]} may be a spreadsheet's day number. Save it as a date.")
        is_rewritten = column.is_rewritten or not all(_PLAIN_NUMBER.fullmatch(kind.cell) for kind in figures)
        return replace(
            column,
            decimal=decimal,
            noun=noun,
            units=list(units),
            noise=_noise(values, decimal),
            is_rewritten=is_rewritten,
            notes=notes,
        )

    def _decimal(self, expected: str) -> str | None:
        """A few cells that disagree with the rest are mistakes, and no evidence. `None` if it can't be told."""
        point, comma, either = self._spellings()
        if not either:
            return ".," if point and comma else "," if comma else "."
        if self._at in self._sheet.numbers:
            return "."
        if own := self.decimal_mark():
            return own
        if not expected:
            return (
                ("." if point else ",") if bool(point) != bool(comma) and point + comma > max(1, either / 50) else None
            )
        return expected if (comma if expected == "." else point) <= max(1, either / 50) else None

    def _spellings(self) -> tuple[int, int, int]:
        """How many cells need a decimal point, how many a comma, and how many mean something else with each."""
        counts = Counter[str]()
        for kind in self._kinds if self._likely == "real" else ():
            counts[_marks(kind.cell)] += kind.times
        return counts["."], counts[","], counts[".,"]

    def _as_dates(self, usual: bool | None) -> ColumnType:
        day_first = usual if self.day_first() is None else self.day_first()
        if day_first is None and (cell := next(filter(is_ambiguous_date, (kind.cell for kind in self._kinds)), None)):
            return self._as_text(f"{cell} may have the day or the month first")
        column = self._as("date", "date", lambda cell: moment_in(cell, day_first))
        is_iso = all(moment_in(kind.cell) == kind.cell or not _DIGIT.search(kind.cell) for kind in self._kinds)
        if column.name == "text":
            return column
        return replace(
            column, day_first=day_first, noise="" if is_iso else None, is_rewritten=column.is_rewritten or not is_iso
        )

    def _filled(self) -> Iterator[_Kind]:
        return (kind for kind in self._kinds if not is_empty(kind.cell))

    def _count(self, test: Callable[[str], object]) -> int:
        return sum(kind.times for kind in self._filled() if test(kind.cell))


def _sample(sheet: Sheet, column: int) -> Iterator[str]:
    """Filled cells from all along the column."""
    blocks = [block for block in sheet.blocks if block.text(column).strip(BETWEEN)]
    blocks = blocks[:: len(blocks) // 10 + 1]
    for block in blocks:
        cells = list(filter(None, block.cells(column)))
        step = len(cells) * len(blocks) // SAMPLE + 1
        yield from list(filterfalse(is_empty, cells[::step])) or islice(filterfalse(is_empty, cells), SAMPLE)


def _likely_type(label: str, sample: Sequence[str]) -> TypeName:
    """`real` stands for any number."""
    if sample and all(cell.lower() in BOOLEANS for cell in sample):
        return "boolean"
    cells = [cell for cell in sample if _DIGIT.search(cell)]
    if not cells or 2 * len(cells) < len(sample) or _NAMES_A_VERSION.search(label):
        return "text"
    if not _NAMES_A_TIME.search(label):
        if all(_HEIGHT.match(cell) for cell in cells):
            return "real"
        years = [cell for cell in cells if _YEAR.search(cell)]
        if 2 * len(years) > len(cells) and any(map(_SPAN_OF_YEARS.search, years)):
            return "text"
    # Neither a year alone nor a season such as 2000-01 shows that a column has dates.
    dates = sum(len(cell) > len("2000-01") and bool(moment_in(cell, True) or moment_in(cell, False)) for cell in cells)
    times = sum(bool(_CLOCK.search(cell)) and seconds_in(cell) is not None for cell in cells)
    figures = sum(figure_in(cell, ".,") is not None for cell in cells)
    if dates and dates + sum(len(cell) == len("2000") for cell in cells) > len(cells) / 2 and 5 * dates >= len(cells):
        return "date"
    if times and times + figures > len(cells) / 2 and 5 * times >= len(cells):
        return "time"
    return "real" if 2 * figures >= len(cells) else "text"


def _kinds(sheet: Sheet, column: int, *, by_shape: bool) -> list[_Kind]:
    """Cells that differ only in their digits have one shape, so a million figures come to a few kinds."""
    counts = Counter[bytes]()
    first: dict[bytes, tuple[str, int]] = {}
    for block in sheet.blocks:
        data = (BETWEEN + block.text(column)).encode()
        if by_shape:
            data = data.replace(f"{BETWEEN}0".encode(), f"{BETWEEN}{_ZERO_FIRST}".encode()).translate(_SHAPES)
        if known := _counted_by_search(data, counts, len(block.first_lines)):
            counts.update(known)
            continue
        counts.update(keys := data[1:].split(BETWEEN.encode()))
        if len(counts) > len(first):
            for key, cell, line in zip(keys, block.cells(column), block.first_lines, strict=True):
                first.setdefault(key, (cell, line))
    return [_Kind(*first[key], times) for key, times in counts.items()]


def _counted_by_search(data: bytes, usual: Counter[bytes], cells: int) -> dict[bytes, int] | None:
    """If the cells are all of a few kinds that are known, searching for each is quicker than splitting them."""
    if not 0 < len(usual) <= MOST_SEARCHED_KINDS:
        return None
    mark, found = BETWEEN.encode(), {}
    enclosed = data.replace(mark, 2 * mark)[1:] + mark
    for key, _ in usual.most_common():
        # An empty cell can't be told from the marks between two others.
        found[key] = enclosed.count(mark + key + mark) if key else 0
        if (cells := cells - found[key]) == 0:
            return found
    return None


def _count_empty(text: str) -> int:
    enclosed = f"{BETWEEN}{text}{BETWEEN}"
    present = [mark for mark in EMPTY_TEXTS if mark[:1] in text and f"{BETWEEN}{mark}{BETWEEN}" in enclosed]
    return sum(map(text.split(BETWEEN).count, present)) if present else 0


def _marks(cell: str) -> str:
    """The decimal marks with which it is a figure, or none if the mark makes no difference."""
    point, comma = figure_in(cell, "."), figure_in(cell, ",")
    return "" if point == comma else "." * (point is not None) + "," * (comma is not None)


def _has_fraction(cell: str, decimal: str) -> bool:
    """The cell stands for others of its shape, so 12.0 counts."""
    return re.search(rf"[{decimal}]\d|\d[eE]-|(?:ft|['′]) ?-?\d", cell.partition(" (")[0]) is not None


def _noise(values: Mapping[str, float | None], decimal: str) -> str | None:
    cells = [cell for cell in values if _DIGIT.search(cell)]
    noise = "".join(sorted({sign for cell in cells for sign in cell} - set(f"0123456789-{decimal}")))
    if decimal == ".," or not set(noise) <= _HARMLESS:
        return None
    cleaning = str.maketrans(decimal, ".", noise)
    with suppress(ValueError):
        if all(float(cell.translate(cleaning)) == values[cell] for cell in cells):
            return noise
    return None


def _shown(cell: str) -> str:
    text = one_line(cell[: 2 * LONGEST_EXAMPLE])
    return text if len(text) <= LONGEST_EXAMPLE else f"{text[: LONGEST_EXAMPLE - 1]}…"
