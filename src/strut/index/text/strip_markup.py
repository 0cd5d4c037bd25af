"""What Markdown or reStructuredText says, without its marks."""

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
        lambda found: f"{found['colon']} " if found["colon"] else " " if found["item"] is None else " – ", text
    )
    return _EDGES.sub("", " ".join(_INLINE.sub(_unmarked, joined).split()))


def cells(row: str) -> list[str]:
    """Those of a table's row, which are set apart by bars, as the items of a list, or by spaces."""
    if (row := row.strip()).startswith("* -"):
        parts = re.split(r"\n *-(?= |$)", row.removeprefix("* -"), flags=re.MULTILINE)
    elif row.startswith("|") or ("|" in row and not re.search(r"[^\s|] {2,}[^\s|]", row)):
        lines = (_BAR.split(line.strip().removeprefix("|").removesuffix("|")) for line in row.split("\n"))
        parts = [" ".join(column) for column in zip_longest(*lines, fillvalue="")]
    else:
        parts = re.split(r"(?<=\S) {2,}(?=\S)", row)
    return [plain(part).replace("\\|", "|") for part in parts]


def _unmarked(found: re.Match[str]) -> str:
    if found["literal"]:
        return f"`{found['literal']}`"
    if found["series"]:
        return f"{found['series'].upper()} {found['number']}"
    if found["role"]:
        return re.sub(r"(?<=\s)<[^<>]*>\Z", "", found["role"]).strip()
    return found["code"] or _INLINE.sub(_unmarked, found["link"] or found["stressed"] or "")
