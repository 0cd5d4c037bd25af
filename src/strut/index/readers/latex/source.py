"""Parse LaTeX into nodes, with what the parser needs to know of common macros and their arguments."""

import re
from typing import Any, NamedTuple

from pylatexenc import latexwalker, macrospec

from strut.index.documents import TextLimit
from strut.index.readers.latex.macros import Macros

Node = Any
"""One of the library's nodes, which have no types."""

LISTING = "strutlisting"
LIST_LABEL = "strutlistlabel"
SECTIONS = ("part", "chapter", "section", "subsection", "subsubsection", "paragraph", "subparagraph")
CITATIONS = {"cite", "citep", "citet", "citealp", "citeauthor", "parencite", "textcite", "autocite"}
TABLES = {"tabular": "[{", "tabular*": "{[{", "tabularx": "{[{", "tabulary": "{[{", "longtable": "[{"}
WRAPPERS = {
    **dict.fromkeys(["href", "textcolor", "colorbox", "scalebox", "rotatebox", "raisebox", "foreignlanguage"], "[{[{"),
    **dict.fromkeys(["makecell", "thead", "shortstack", "makebox", "framebox", "added", "hyperref"], "[[{"),
    **dict.fromkeys(["resizebox", "fcolorbox"], "*{{{"),
    **dict.fromkeys(["parbox", "adjustbox"], "[{{"),
    **dict.fromkeys(["hypertarget", "hyperlink"], "{{"),
    "multicolumn": "{{{",
    "multirow": "[{[*{[{",
}
"""Each shows only its last argument."""
SETTINGS = {
    **dict.fromkeys(
        """documentclass usepackage RequirePackage includegraphics label index bibliography bibliographystyle color
        cellcolor rowcolor arrayrulecolor pagestyle thispagestyle pagenumbering hypersetup captionsetup graphicspath
        geometry lstset tikzset usetikzlibrary cline phantom hphantom vphantom hspace vspace linespread bibitem
        selectlanguage setlist theoremstyle usetheme addbibresource nocite input include subfile""".split(),
        "*[{",
    ),
    **dict.fromkeys("setlength addtolength setcounter addtocounter fontsize rule".split(), "*[{{"),
    **dict.fromkeys("definecolor addcontentsline specialrule rowcolors".split(), "[{{{"),
    **dict.fromkeys(["toprule", "midrule", "bottomrule", "addlinespace"], "["),
    "newtheorem": "*{[{[",
    "newcolumntype": "{[{",
}
"""These show nothing."""

_WITH_TEXT = {
    **dict.fromkeys([*SECTIONS, "caption", "title", "author", "frametitle", "thanks", "footnotetext"], "*[{"),
    **dict.fromkeys(["textsuperscript", "textsubscript", "sout", "st", "xout", "deleted", "cancel", "pageref"], "[{"),
    **dict.fromkeys(CITATIONS, "*[[{"),
    "replaced": "[{{",
}
_ENVIRONMENTS = {**TABLES, "minipage": "[[[{", "wrapfigure": "[{[{", "wraptable": "[{[{", "subfigure": "[{"}
_ENVIRONMENTS |= {"thebibliography": "{", "multicols": "{", "adjustbox": "{", "column": "{", "frame": "["}
_NOT_FOR_THE_PARSER = re.compile(
    r"\\[\\%]|\\verb(?P<bar>[^\w\s*]).{0,200}?(?P=bar)|\\(?:url|href)\{[^{}\n]{0,500}\}|%.*"
    r"|\\begin\{(?P<name>verbatim|Verbatim|lstlisting|minted|comment|tikzpicture)\}[^\n]*+(?P<body>(?s:.*?))(?:\\end\{(?P=name)\}|\Z)"
    r"|\\(?:def|renewcommand)\{?\\labelenum(?P<depth>i{1,3}|iv)\}?(?=\{)"
    r"|(?P<skipped>\\iffalse\b(?s:.*?)(?:\\fi\b|\\else\b|\Z)|\\cmidrule(?:\[\w*\])?(?:\(\w*\))?\{[\d -]*\}"
    r"|\\(?:looseness|\w{0,20}(?:skip|penalty|indent|sep|margin|width|height)) *= *-?[\d.]+(?:pt|em|ex|[cm]m|in)?)"
)

_CONTEXT = latexwalker.get_default_latex_context_db()
_CONTEXT.add_context_category(
    "strut",
    macros=[
        macrospec.MacroSpec(*pair)
        for pair in {**WRAPPERS, **SETTINGS, **_WITH_TEXT, LISTING: "{", LIST_LABEL: "{{"}.items()
    ],
    environments=[macrospec.EnvironmentSpec(*pair) for pair in _ENVIRONMENTS.items()],
    prepend=True,
)


class Source(NamedTuple):
    text: str
    """With the same lines as the file."""
    listings: list[str]


def prepared(text: str, limit: TextLimit) -> Source:
    """Take out what the parser would misread: listings, text that is switched off, and the file's own macros."""
    listings: list[str] = []

    def replacement(match: re.Match[str]) -> str:
        breaks = "%\n" * match[0].count("\n")
        if match[0].startswith("%"):
            return "%"
        if match["skipped"] or match["name"] in {"comment", "tikzpicture"}:
            return breaks
        if match["depth"]:
            return f"\\{LIST_LABEL}{{{['i', 'ii', 'iii', 'iv'].index(match['depth'])}}}"
        if match["name"]:
            listings.append(match["body"])
            return f"\\{LISTING}{{{len(listings) - 1}}}{breaks}"
        return re.sub(r"(?<!\\)%", r"\\%", match[0]) if match[0].startswith(("\\url", "\\href")) else match[0]

    macros = Macros(limit, built_in={*_WITH_TEXT, *SETTINGS, *WRAPPERS, "item", "footnote", "maketitle"})
    return Source(macros.expanded(_NOT_FOR_THE_PARSER.sub(replacement, text)), listings)


def parse(text: str) -> list[Node]:
    return list(latexwalker.LatexWalker(text, _CONTEXT, tolerant_parsing=True).get_latex_nodes()[0])


def macro_name(node: Node) -> str:
    return str(getattr(node, "macroname", ""))


def arguments(node: Node) -> list[Node]:
    """With `None` for each optional one that is not given."""
    return list(node.nodeargd.argnlist) if node.nodeargd else []


def inner_source(node: Node) -> str:
    """An argument as it is written, without its braces."""
    source = "" if node is None else str(node.latex_verbatim())
    return source[1:-1] if isinstance(node, latexwalker.LatexGroupNode) else source
