"""Remove Markdown and reStructuredText markup from text."""

import re
from itertools import zip_longest

_INLINE = re.compile(
    r"(?<!`)``(?P<literal>[^`]{1,500})``(?!`)"
    r"|(?<!\w):(?P<series>(?i:pep|rfc)):`(?P<number>\d{1,6})(?:#[^`]{0,200})?`"
    r"|(?:(?<!\w):[a-z][\w:-]{0,30}:(?=`)|(?=`[^`]{1,500}`__?(?!\w)))`[~!]?(?P<role>[^`]{1,500})`_{0,2}"
    r"|(?P<code>`[^`]{1,500}`)"
    r"|!?\[(?P<link>[^\[\]]{0,500})\]\([^()\s]{0,2000}\)"
    r"| \[(?:#[\w-]{0,50}|\d{1,3})\]_(?!\w)"
    r"|(?<![\w*])(?P<mark>\*{1,3}|__(?=\w+ ))(?=[^\s*])(?P<stressed>[^*]{1,500}?)(?<=\S)(?P=mark)(?![\w*])"
)
_LINE_START = re.compile(r"(?P<colon>:\**)?\n[\s>]*(?P<item>(?:[-*+]|\d{1,3}[.)]) +|(?=\*\*[^*\n]+(?::\*\*|\*\*:)))?")
_EDGES = re.compile(r"\A[•◦▪‣] |(?<=\w:):\Z")
_BAR = re.compile(r"(?<!\\)\|")


def plain(text: str) -> str:
    """One line, without emphasis, link targets or bullets. Code keeps a backtick at each end."""
    joined = _LINE_START.sub(
        lambda match: f"{match['colon']} " if match["colon"] else " " if match["item"] is None else " – ", text
    )
    return _EDGES.sub("", " ".join(_INLINE.sub(_unmarked, joined).split()))


def cells(row: str) -> list[str]:
    """Split a table row into cells, which are separated by bars, list bullets or runs of spaces."""
    if (row := row.strip()).startswith("* -"):
        parts = re.split(r"\n *-(?= |$)", row.removeprefix("* -"), flags=re.MULTILINE)
    elif row.startswith("|") or ("|" in row and not re.search(r"[^\s|] {2,}[^\s|]", row)):
        lines = (_BAR.split(line.strip().removeprefix("|").removesuffix("|")) for line in row.split("\n"))
        parts = [" ".join(column) for column in zip_longest(*lines, fillvalue="")]
    else:
        parts = re.split(r"(?<=\S) {2,}(?=\S)", row)
    return [plain(part).replace("\\|", "|") for part in parts]


def _unmarked(match: re.Match[str]) -> str:
    if match["literal"]:
        return f"`{match['literal']}`"
    if match["series"]:
        return f"{match['series'].upper()} {match['number']}"
    if match["role"]:
        return re.sub(r"(?<=\s)<[^<>]*>\Z", "", match["role"]).strip()
    return match["code"] or _INLINE.sub(_unmarked, match["link"] or match["stressed"] or "")
