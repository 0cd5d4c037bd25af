"""Repair or refuse a small model's faulty edit before it is made, since such a model seldom recovers from a broken file."""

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


class BrokenEdit(InputError):
    pass


def require_valid_syntax(name: str, before: EditableText, after: bytes) -> bytes:
    """Return `after`, unless it has a syntax error and the file had none before."""
    text = str(EditableText.of(after))
    errors = find_syntax_errors(name, text)
    if errors and not find_syntax_errors(name, str(before)):
        line = "".join(text.split("\n")[errors[0].line - 1 : errors[0].line])
        raise BrokenEdit(f"it would no longer parse: {errors[0].message}, at {line.strip()[:200]!r}")
    return after


def replace_with_repair(name: str, text: EditableText, old: str, new: str) -> bytes:
    try:
        after = _replace_flexibly(name, text, old, new)
        _refuse_overwriting(name, str(text), str(EditableText.of(after)), old, new)
    except BrokenEdit as error:
        advice = "Give the whole function as old and as new"
        if len(str(text)) <= SHORT_FILE:
            advice = "Use write_file to write the whole file anew"
        raise BrokenEdit(f"{error}. {advice}") from None
    return after


def _replace_flexibly(name: str, text: EditableText, old: str, new: str) -> bytes:
    """Try the edit as given, and then with the file's own indentation and with the lines that the model skipped."""
    try:
        return require_valid_syntax(name, text, text.replaced(old, new))
    except InputError:
        content, wanted = str(text), new.strip()
        if wanted and old.strip() not in content and content.count(wanted) == 1 and wanted not in old:
            raise InputError(
                "old is not in it, and new is. If you have made this edit already, go on or answer"
            ) from None
        for actual, repaired in chain(_reindented(content, old, new), _with_skipped_lines(content, old, new)):
            with suppress(InputError):
                return require_valid_syntax(name, text, text.replaced(actual, repaired))
        raise


def _refuse_overwriting(name: str, before: str, after: str, old: str, new: str) -> None:
    """Refuse an edit that writes a new function over an unrelated one. A rename keeps most words, and passes."""
    language = language_of(name)
    old_words, new_words = (re.findall(r"\w+", part)[:500] for part in (old, new))
    if language and "\n" in old.strip() and SequenceMatcher(None, old_words, new_words).ratio() < 0.5:
        try:
            had, has = (set(_names(definitions(language.parse(part.encode())))) for part in (before, after))
        except TimeoutError:
            return
        removed, added = sorted(had - has), sorted(has - had)
        if removed and added:
            raise BrokenEdit(f"it would remove {listed(removed)}. Keep that, and add {listed(added)}")


def _names(siblings: Sequence[Definition]) -> Iterator[str]:
    for definition in siblings:
        yield from (definition.name, *_names(definition.members))


def _reindented(text: str, old: str, new: str) -> Iterator[tuple[str, str]]:
    """If `old` appears once when indentation is ignored: the file's text, paired with each way to indent `new`."""
    old, new = old.strip("\n").rstrip(), new.strip("\n").rstrip()
    loosely = r"[ \t]*\n[ \t]*".join(re.escape(line.strip()) for line in old.split("\n"))
    matches = list(islice(re.finditer(rf"^[ \t]*{loosely}", text, re.MULTILINE), 2)) if old else []
    if len(matches) == 1:
        actual = matches[0][0]
        yield actual, "\n".join(_aligned(*(part.split("\n") for part in (actual, old, new))))
        yield actual, textwrap.indent(textwrap.dedent(new), indent_of(actual))
        yield actual, indent_of(actual) + new.lstrip()


def _with_skipped_lines(text: str, old: str, new: str) -> Iterator[tuple[str, str]]:
    """A model that copies a long list may drop the same lines from `old` and `new`. Keep them in the file."""
    lines, copied, wanted = text.split("\n"), old.strip("\n").split("\n"), new.strip("\n").split("\n")
    if lines.count(copied[0]) != 1:
        return
    start = lines.index(copied[0])
    near = enumerate(lines[start : start + len(copied) + len(copied) // 4], start)
    places = [next((at for at, line in near if line == part), -1) for part in copied]
    if -1 in places:
        return
    repaired: list[str] = []
    for tag, first, last, begin, end in SequenceMatcher(None, copied, wanted, autojunk=False).get_opcodes():
        if tag == "equal":
            repaired += lines[places[first] : places[last - 1] + 1]
        else:
            repaired += wanted[begin:end]
    # A line that was skipped beside a change may have been meant to go.
    actual = lines[start : places[-1] + 1]
    if len(actual) - len(copied) == len(repaired) - len(wanted):
        yield "\n".join(actual), "\n".join(repaired)


def _aligned(actual: list[str], old: list[str], new: list[str]) -> Iterator[str]:
    """Indent each new line relative to the file as it is indented relative to the old line that it replaces or follows."""
    matcher = SequenceMatcher(None, [line.strip() for line in old], [line.strip() for line in new], autojunk=False)
    for _, first, last, start, end in matcher.get_opcodes():
        for number, line in enumerate(new[start:end], first):
            anchor = max(0, min(number, last - 1))
            base, shift = indent_of(actual[anchor]), len(indent_of(line)) - len(indent_of(old[anchor]))
            indent = base + indent_of(line)[-shift:] if shift > 0 else base[: max(0, len(base) + shift)]
            yield indent + line.lstrip() if line.strip() else ""


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
