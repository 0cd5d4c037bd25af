"""The words that LaTeX's nodes show. A formula stays as it is written, unless it has only symbols and scripts."""

import re
from collections.abc import Callable, Iterable, Sequence

from pylatexenc import latexwalker
from pylatexenc.latex2text import LatexNodes2Text

from strut.index.readers.latex.source import CITATIONS, SETTINGS, WRAPPERS, Node, arguments, inner_source, macro_name
from strut.index.text.notation import struck, subscript, superscript

_LIBRARY = LatexNodes2Text()
_MARKED: dict[str, Callable[[str], str]] = {
    "textsuperscript": superscript,
    "textsubscript": subscript,
    **dict.fromkeys(["sout", "st", "xout", "deleted", "cancel"], struck),
    **dict.fromkeys(["footnote", "footnotetext", "thanks"], lambda text: f" [Footnote: {text.strip()}]"),
    **dict.fromkeys([*CITATIONS, "ref", "eqref", "cref", "Cref", "autoref", "pageref"], "[{}]".format),
    **dict.fromkeys(WRAPPERS, str),
}
_LAYOUT = set(
    """centering raggedright raggedleft noindent indent maketitle tableofcontents listoffigures listoftables appendix
    newpage clearpage cleardoublepage pagebreak hline tiny scriptsize footnotesize small normalsize large Large LARGE huge
    Huge bf it em rm sc tt sf sl bfseries itshape rmfamily scshape ttfamily sffamily normalfont selectfont protect relax
    xspace smallskip medskip bigskip hfill vfill frontmatter mainmatter backmatter makeatletter makeatother fi else
    printbibliography newblock endhead endfirsthead endfoot endlastfoot sloppy footnotemark left right displaystyle
    noalign tightlist arraybackslash strut center boldmath today pause titlepage bgroup egroup begingroup endgroup
    beginR endR beginL endL""".split()
)
_SIGNS = {"%": "%", "textless": "<", "textgreater": ">", "textbar": "|", "textquotesingle": "'", "textquotedbl": '"'}
"""Those that the library lacks."""
_SCRIPT = re.compile(r"([_^])(?:\{([^{}\\_^]{1,30})\}|([^{}\\\s]))")
_FONT = re.compile(r"\\(?:text(?:rm|bf|it|tt)?|math(?:rm|bf|it|sf|tt)|bm|boldsymbol|operatorname|mbox)\s*\{([^{}]*)\}")
_MACRO = re.compile(r"\\([a-zA-Z]+|.)")


def text_of(nodes: Iterable[Node]) -> str:
    words: list[str] = []
    for node in nodes:
        append_words(words, _words(node))
    return "".join(words)


def append_words(words: list[str], more: str) -> None:
    """Two nodes are two figures, such as the arguments {1}{2} of an unknown macro."""
    if more:
        is_apart = words and (words[-1][-1:].isdecimal() or words[-1].startswith("[deleted:"))
        words.append(f" {more}" if more[0].isdecimal() and is_apart else more)


def formula(source: str) -> str:
    source = re.sub(r"(?<!\\)%.*|\\label\{[^{}]*\}|\\nonumber|\{\}(?![_^])", " ", source).strip()
    plain = _FONT.sub(r"\1", re.sub(r"\^(?:\\circ|\{\\circ\})", "°", source).replace("{,}", ",").replace("{}", ""))
    text = _MACRO.sub(lambda macro: "" if macro[1] in _LAYOUT else _symbol(macro[1]) or macro[0], plain)
    text = _SCRIPT.sub(lambda match: (superscript if match[1] == "^" else subscript)(match[2] or match[3]), text)
    return f"${source}$" if re.search(r"[\\{}&]", text) else text


def _words(node: Node) -> str:
    match node:
        case latexwalker.LatexCharsNode():
            return str(node.chars)
        case latexwalker.LatexMacroNode():
            return _macro(node, macro_name(node), arguments(node))
        case latexwalker.LatexMathNode():
            return formula(node.latex_verbatim()[len(node.delimiters[0]) :].removesuffix(node.delimiters[1]))
        case latexwalker.LatexGroupNode() | latexwalker.LatexEnvironmentNode():
            return text_of(node.nodelist or [])
        case latexwalker.LatexSpecialsNode():
            return str(_LIBRARY.specials_node_to_text(node))
    return ""


def _macro(node: Node, name: str, given: Sequence[Node]) -> str:
    if name in SETTINGS or name in _LAYOUT:
        return ""
    if not given:
        return _bare_macro(node, name)
    if name in _MARKED:
        return _MARKED[name](text_of(given[-1:]))
    match name:
        case "verb":
            return f"`{node.nodeargd.verbatim_text}`"
        case "url":
            return inner_source(given[0])
        case "ensuremath":
            return formula(inner_source(given[0]))
        case "replaced" | "texorpdfstring":
            return text_of(given[-2:-1])
        case "\\":
            return "\n"
    is_accent = len(name) == 1
    return str(_LIBRARY.macro_node_to_text(node)) if is_accent else " ".join(text_of([part]) for part in given if part)


def _bare_macro(node: Node, name: str) -> str:
    """One that another file defines keeps its name, unless it only wraps the group after it."""
    if symbol := _symbol(name):
        return symbol + (node.macro_post_space[:1] if len(symbol) > 1 else "")
    following = node.parsing_state.s[node.pos + node.len : node.pos + node.len + 2]
    is_wrapper = following.startswith(("{", "[")) and following != "{}"
    return "" if is_wrapper or not name.isalpha() else f"\\{name}{node.macro_post_space[:1]}"


def _symbol(name: str) -> str:
    """The text of a macro such as `\\alpha`, or nothing."""
    text = getattr(_LIBRARY.latex_context.get_macro_spec(name), "simplify_repl", None)
    if name in _SIGNS:
        return _SIGNS[name]
    return text if isinstance(text, str) and "%" not in text and name != "\\" else ""
