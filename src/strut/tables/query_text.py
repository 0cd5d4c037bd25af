"""What can be told from a query's words, without parsing it."""

import re
from collections.abc import Iterator
from itertools import pairwise

_TOKEN = re.compile(
    r"""(?P<skipped>--.*|/\*[\s\S]*?(?:\*/|\Z)|\s+)|'(?P<text>(?:[^']|'')*+)'|"(?P<double>(?:[^"]|"")*+)"
    |`(?P<back>(?:[^`]|``)*+)`|\[(?P<square>[^\[\]]*+)\]|(?P<word>(?:[\w$]|[^\x00-\x7f])++)|(?P<sign>.)""",
    re.VERBOSE,
)
_QUOTES = {"text": "'", "double": '"', "back": "`"}
_BEFORE_A_STAR = {"select", "distinct", "all", ",", "."}
_OPENS_A_TABLE = {"from", "join"}


def names_in(sql: str) -> list[str]:
    """Its words, signs and quoted names, in lower case. A string counts only where it names a table."""
    names: list[str] = []
    for kind, text in _tokens(sql):
        if kind != "skipped":
            names.append(text.lower() if kind != "text" or _OPENS_A_TABLE.intersection(names[-1:]) else "''")
    return names


def has_star(names: list[str]) -> bool:
    """Whether it takes all the columns of some table."""
    return "natural" in names or any(name == "*" and before in _BEFORE_A_STAR for before, name in pairwise(names))


def with_strict_names(sql: str) -> str:
    """SQLite takes an unknown name in double quotes for a string, so that a mistyped one sums to 0. In backticks it can't."""

    def strict(match: re.Match[str]) -> str:
        name = match["double"]
        return match[0] if name is None else "`" + name.replace('""', '"').replace("`", "``") + "`"

    return _TOKEN.sub(strict, sql)


def _tokens(sql: str) -> Iterator[tuple[str, str]]:
    for match in _TOKEN.finditer(sql):
        kind = match.lastgroup or ""
        yield kind, match[kind].replace(2 * _QUOTES[kind], _QUOTES[kind]) if kind in _QUOTES else match[kind]
