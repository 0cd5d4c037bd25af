"""Catch what a small model gets wrong in an edit before it is made: it seldom finds its way back from a broken file."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import chain, islice

from strut.base.errors import InputError
from strut.base.safe_text import listed
from strut.code.syntax.definitions import Definition, definitions
from strut.code.syntax.languages import language_of
from strut.code.syntax.syntax_errors import find_syntax_errors
from strut.workspace.editable_text import EditableText

SHORT_FILE = 1500
"""In characters. A small model that has misplaced its lines does so again, unless it writes those around them too."""


class Broken(InputError):
    pass


def well_formed(name: str, before: EditableText, after: bytes) -> bytes:
    """`after`, unless it breaks a file that parsed."""
    if (found := find_syntax_errors(name, text := str(EditableText.of(after)))) and not find_syntax_errors(
        name, str(before)
    ):
        line = "".join(text.split("\n")[found[0].line - 1 : found[0].line])
        raise Broken(f"it would no longer parse: {found[0].message}, at {line.strip()[:200]!r}")
    return after


def replaced_with_care(name: str, text: EditableText, old: str, new: str) -> bytes:
    try:
        after = _fitted(name, text, old, new)
        _refuse_displacing(name, str(text), str(EditableText.of(after)), old, new)
    except Broken as slip:
        is_short = len(str(text)) <= SHORT_FILE
        way = "Use write_file to write the whole file anew" if is_short else "Give the whole function as old and as new"
        raise Broken(f"{slip}. {way}") from None
    return after


def _fitted(name: str, text: EditableText, old: str, new: str) -> bytes:
    """As given, or else with the indentation and the lines that the file has there."""
    try:
        return well_formed(name, text, text.replaced(old, new))
    except InputError:
        if (
            new.strip()
            and old.strip() not in str(text)
            and str(text).count(new.strip()) == 1
            and new.strip() not in old
        ):
            raise InputError(
                "old is not in it, and new is. If you have made this edit already, go on or answer"
            ) from None
        for own, mended in chain(_reindented(str(text), old, new), _with_skipped_lines(str(text), old, new)):
            with suppress(InputError):
                return well_formed(name, text, text.replaced(own, mended))
        raise


def _refuse_displacing(name: str, before: str, after: str, old: str, new: str) -> None:
    """Meaning to add a function, it writes that over another. A rename keeps most of the words."""
    language = language_of(name)
    taken, given = (re.findall(r"\w+", each)[:500] for each in (old, new))
    if language and "\n" in old.strip() and SequenceMatcher(None, taken, given).ratio() < 0.5:
        try:
            had, has = (set(_names(definitions(language.parse(each.encode())))) for each in (before, after))
        except TimeoutError:
            return
        if had - has and has - had:
            raise Broken(f"it would remove {listed(sorted(had - has))}. Keep that, and add {listed(sorted(has - had))}")


def _names(found: Sequence[Definition]) -> Iterator[str]:
    for each in found:
        yield from (each.name, *_names(each.members))


def _reindented(text: str, old: str, new: str) -> Iterator[tuple[str, str]]:
    """If `old` stands once but for its indentation: the file's own text, with each reading of `new`."""
    old, new = old.strip("\n").rstrip(), new.strip("\n").rstrip()
    loosely = r"[ \t]*\n[ \t]*".join(re.escape(line.strip()) for line in old.split("\n"))
    found = list(islice(re.finditer(rf"^[ \t]*{loosely}", text, re.MULTILINE), 2)) if old else []
    if len(found) == 1:
        own = found[0][0]
        yield own, "\n".join(_aligned(*(each.split("\n") for each in (own, old, new))))
        yield own, textwrap.indent(textwrap.dedent(new), _indent(own))
        yield own, _indent(own) + new.lstrip()


def _with_skipped_lines(text: str, old: str, new: str) -> Iterator[tuple[str, str]]:
    """Copying a long list, it drops a line or two from `old` and `new` alike. Those stay where they are."""
    lines, copied, wanted = text.split("\n"), old.strip("\n").split("\n"), new.strip("\n").split("\n")
    if lines.count(copied[0]) != 1:
        return
    start = lines.index(copied[0])
    near = enumerate(lines[start : start + len(copied) + len(copied) // 4], start)
    places = [next((at for at, line in near if line == each), -1) for each in copied]
    if -1 in places:
        return
    mended: list[str] = []
    for tag, first, last, begin, end in SequenceMatcher(None, copied, wanted, autojunk=False).get_opcodes():
        if tag == "equal":
            mended += lines[places[first] : places[last - 1] + 1]
        else:
            mended += wanted[begin:end]
    # A line that was skipped beside a change may have been meant to go.
    own = lines[start : places[-1] + 1]
    if len(own) - len(copied) == len(mended) - len(wanted):
        yield "\n".join(own), "\n".join(mended)


def _aligned(own: list[str], old: list[str], new: list[str]) -> Iterator[str]:
    """Each new line is set off from the file's as far as it is from the old one that it stands for, or follows."""
    matcher = SequenceMatcher(None, [line.strip() for line in old], [line.strip() for line in new], autojunk=False)
    for _, first, last, start, end in matcher.get_opcodes():
        for number, line in enumerate(new[start:end], first):
            anchor = max(0, min(number, last - 1))
            base, shift = _indent(own[anchor]), len(_indent(line)) - len(_indent(old[anchor]))
            indent = base + _indent(line)[-shift:] if shift > 0 else base[: max(0, len(base) + shift)]
            yield indent + line.lstrip() if line.strip() else ""


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
