"""Find passwords in a column of a Markdown table, a database shell's output or a CSV file."""

import re
from collections.abc import Iterator

from strut.base.secrets.secret_settings import Secrecy, is_no_variable, is_secret_value, secrecy_of
from strut.base.secrets.tokens import Span

_HEADING = re.compile(r"[ *`\"]*([A-Za-z][\w -]{0,40}?)[ *`\"\r]*")
_TELLING = re.compile(r"passw|secret|token|key")
_CELL = re.compile(r"[ *`\"]*([^\s`\"]{1,512}?)[ *`\"\r]*")
_RULE = re.compile(r"[ \d:|+=\r-]*-[ :|+=\r-]*")
LONGEST_HEADER = 1000


def find_in_tables(text: str) -> Iterator[Span]:
    """A cell may only describe a password, as `required` does, so it counts if it is too odd for a word."""
    separator, width, offset = "", 0, 0
    columns: dict[int, str] = {}
    for line in text.split("\n"):
        if columns and line.count(separator) >= width:
            start = offset
            for number, cell in enumerate(line.split(separator)):
                value = _CELL.fullmatch(cell) if number in columns and len(cell) < LONGEST_HEADER else None
                if value and is_no_variable(value[1]) and is_secret_value(columns[number], value[1], Secrecy.CERTAIN):
                    yield start + value.start(1), start + value.end(1)
                start += len(cell) + 1
        elif not (columns and len(line) < LONGEST_HEADER and _RULE.fullmatch(line)):
            separator = "|" if "|" in line else ","
            columns, width = _secret_columns(line, separator), line.count(separator)
        offset += len(line) + 1


def _secret_columns(line: str, separator: str) -> dict[int, str]:
    if separator not in line or len(line) > LONGEST_HEADER or not _TELLING.search(line.lower()):
        return {}
    headings = [_HEADING.fullmatch(cell) for cell in line.split(separator)]
    # Code has commas too, but with spaces after them, or brackets.
    if separator == "," and (", " in line or not all(headings[1:])):
        return {}
    return {at: name[1] for at, name in enumerate(headings) if name and secrecy_of(name[1]) is Secrecy.CERTAIN}
