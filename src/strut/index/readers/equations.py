"""Write an equation on one line, from Word's markup or MathML: (a+b)/2, x², √(y)."""

import re
from collections.abc import Callable
from xml.etree.ElementTree import Element

from strut.index.text.notation import subscript, superscript

_CHARACTERS = str.maketrans("\u2061\u2062\u2063\u2064∘", "    °")
"""The invisible operators, and the ring that is raised to write degrees."""
_SEPARATORS = {
    **dict.fromkeys(["mtable", "mstack", "mlongdiv", "msgroup"], "; "),
    **dict.fromkeys(["mtr", "mlabeledtr", "mmultiscripts"], ", "),
}
_SIMPLE = re.compile(r"\d+(?:\.\d+)?|[^\W\d]")


def from_office(element: Element) -> str:
    """Of the markup in Word and PowerPoint, with its namespaces removed."""

    def part(name: str) -> str:
        return "".join(map(from_office, element.iterfind(name)))

    def sign(name: str, default: str) -> str:
        setting = element.find(f"{element.tag}Pr/{name}")
        return default if setting is None else setting.get("val", default)

    def each(name: str, separator: str) -> str:
        return separator.join(map(from_office, element.iterfind(name)))

    def scripts() -> str:
        return subscript(part("sub")) + superscript(part("sup"))

    forms: dict[str, Callable[[], str]] = {
        "t": lambda: (element.text or "").translate(_CHARACTERS),
        "del": lambda: "",
        "f": lambda: each("*", " ").strip() if sign("type", "") == "noBar" else fraction(part("num"), part("den")),
        **dict.fromkeys(["sSup", "sSub", "sSubSup"], lambda: part("e") + scripts()),
        "sPre": lambda: f" {scripts()}{part('e')}",
        "rad": lambda: _root(part("e"), part("deg")),
        "nary": lambda: f"{sign('chr', '∫')}{scripts()} {part('e')}",
        "d": lambda: sign("begChr", "(") + each("e", sign("sepChr", "|")) + sign("endChr", ")"),
        "func": lambda: f" {part('fName')} {part('e')}",
        "limLow": lambda: part("e") + subscript(part("lim")),
        "limUpp": lambda: part("e") + superscript(part("lim")),
        "acc": lambda: part("e") + sign("chr", "\u0302"),
        "bar": lambda: f"{_grouped(part('e'))}\u0305",
        "m": lambda: f"[{each('mr', '; ')}]",
        "mr": lambda: each("e", ", "),
        "eqArr": lambda: each("e", "; "),
        "oMathPara": lambda: each("oMath", "\n"),
    }
    return forms[element.tag]() if element.tag in forms else "".join(map(from_office, element))


def from_mathml(element: Element) -> str:
    if element.tag in {"mi", "mn", "mo", "mtext", "ms"}:
        return "".join(element.itertext()).strip().translate(_CHARACTERS)
    if element.tag in {"annotation", "annotation-xml", "mphantom"}:
        return ""
    parts = [from_mathml(child) for child in element if not child.tag.startswith("#")]
    first, second, third, *_ = [*parts, "", "", ""]
    match element.tag:
        case "mfrac":
            return fraction(first, second)
        case "msup" | "mover":
            return first + superscript(second)
        case "msub" | "munder" | "msubsup" | "munderover":
            return first + subscript(second) + superscript(third)
        case "msqrt":
            return _root("".join(parts), "")
        case "mroot":
            return _root(first, second)
        case "mfenced":
            return element.get("open", "(") + ", ".join(parts) + element.get("close", ")")
    return _SEPARATORS.get(element.tag, "").join(parts)


def fraction(above: str, below: str) -> str:
    """In brackets, so that 2 before ½ is not 21/2."""
    return f"({_grouped(above)}/{_grouped(below)})"


def _root(radicand: str, degree: str) -> str:
    return f" {superscript(degree)}√({radicand})" if degree.strip() else f"√({radicand})"


def _grouped(text: str) -> str:
    return text.strip() if _SIMPLE.fullmatch(text.strip()) else f"({text.strip()})"
