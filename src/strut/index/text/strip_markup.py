"""Remove the markup of Markdown and reStructuredText, and the HTML inside it, from text."""

import html
import re
from collections.abc import Callable
from itertools import zip_longest

from strut.index.text.notation import struck, subscript, superscript

_INLINE = re.compile(
    r"(?<!`)``(?P<literal>[^`]{1,500})``(?!`)"
    r"|(?<!\w):(?P<series>(?i:pep|rfc)):`(?P<number>\d{1,6})(?:#[^`]{0,200})?`"
    r"|(?:\\ )?:(?P<script>su[bp])(?:er)?(?:script)?:`(?P<scripted>[^`]{1,100})`(?:\\ )?"
    r"|(?:(?<!\w):[a-z][\w:-]{0,30}:(?=`)|(?=`[^`]{1,500}`__?(?!\w)))`[~!]?(?P<role>[^`]{1,500})`_{0,2}"
    r"|(?P<code>`[^`]{1,500}`)"
    r"|!?\[(?P<link>[^\[\]]{0,500})\]\([^()\s]{0,2000}\)"
    r"| \[(?:#[\w-]{0,50}|\d{1,3})\]_(?!\w)|\A\[\^(?P<note>[\w-]{1,50})\]:|\[\^[\w]{1,20}\](?![*+{])"
    r"|~~(?P<struck>[^\s~](?:[^~]{0,2000}[^\s~])?)~~"
    r"|<(?P<tag>su[bp]|del|s|strike|ins|em|strong|kbd|code|mark|small)>"
    r"(?P<tagged>(?:(?!<(?P=tag)>).){0,2000}?)</(?P=tag)>"
    r"|(?P<gap><br ?/?>)|(?P<entity>&#?\w{2,8};)"
    r"|\A\.\. (?P<change>version(?:added|changed|removed)|deprecated):: +(?P<version>\S{1,50})"
    r"|(?<![\w*])(?P<mark>\*{1,3}|__(?=\w+ ))(?=[^\s*])(?P<stressed>[^*]{1,500}?)(?<=\S)(?P=mark)(?![\w*])"
)
_LINE_START = re.compile(r"(?P<colon>:\**)?\n[\s>]*(?P<item>(?:[-*+]|\d{1,3}[.)]) +|(?=\*\*[^*\n]+(?::\*\*|\*\*:)))?")
_EDGES = re.compile(r"\A[•◦▪‣] |(?<=\w:):\Z")
_MARKED: dict[str, Callable[[str], str]] = {
    "sup": superscript,
    "sub": subscript,
    **dict.fromkeys(["del", "s", "strike"], struck),
}
_BAR = re.compile(r"(?<!\\)\|")


def plain(text: str) -> str:
    """One line, without emphasis, link targets or bullets. Code keeps a backtick at each end.

    Raised, lowered and struck text is written as `notation` writes it.
    """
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
    if match["script"]:
        return _MARKED[match["script"]](match["scripted"])
    if match["struck"] or match["tag"]:
        mark = _MARKED.get(match["tag"] or "del", str)
        is_touching = mark is struck and match.string[match.end() : match.end() + 1] not in " .,;:)"
        return mark(_INLINE.sub(_unmarked, match["struck"] or match["tagged"])) + " " * is_touching
    if match["change"]:
        return f"{match['change'].removeprefix('version').title()} in version {match['version']}."
    if match["note"]:
        return f"[Footnote {match['note']}]"
    if match["gap"] or match["entity"]:
        return html.unescape(match["entity"] or " ")
    if match["role"]:
        return re.sub(r"(?<=\s)<[^<>]*>\Z", "", match["role"]).strip()
    return match["code"] or _INLINE.sub(_unmarked, match["link"] or match["stressed"] or "")
