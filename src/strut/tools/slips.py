"""Catch what a small model gets wrong in an edit before it is made: it seldom finds its way back from a broken file."""

import textwrap
from collections.abc import Iterator
from contextlib import suppress

from strut.base.errors import InputError
from strut.syntax.faults import first_fault
from strut.workspace.text import Text

SHORT_FILE = 1500
"""In characters. A small model that has misplaced its lines does so again, unless it writes those around them too."""


class Broken(InputError):
    pass


def well_formed(name: str, before: Text, after: bytes) -> bytes:
    """`after`, unless it breaks a file that parsed."""
    if (fault := first_fault(name, str(Text.of(after)))) and not first_fault(name, str(before)):
        raise Broken(f"it would no longer parse: {fault}")
    return after


def replaced_with_care(name: str, text: Text, old: str, new: str) -> bytes:
    """As given, or else with the indentation that the file has there."""
    try:
        return well_formed(name, text, text.replaced(old, new))
    except InputError as slip:
        for own, indented in _reindented(str(text), old, new):
            with suppress(InputError):
                return well_formed(name, text, text.replaced(own, indented))
        if not isinstance(slip, Broken):
            raise
        is_short = len(str(text)) <= SHORT_FILE
        way = "Use write_file to write the whole file anew" if is_short else "Give the whole function as old and as new"
        raise Broken(f"{slip}. {way}") from None


def _reindented(text: str, old: str, new: str) -> Iterator[tuple[str, str]]:
    lines, wanted = text.split("\n"), [line.strip() for line in old.strip().split("\n")]
    bare = [line.strip() for line in lines]
    starts = [at for at, line in enumerate(bare) if line == wanted[0] and bare[at : at + len(wanted)] == wanted]
    if len(starts) == 1 and wanted[0]:
        own = "\n".join(lines[starts[0] : starts[0] + len(wanted)])
        indent, new = own[: len(own) - len(own.lstrip())], new.strip("\n")
        yield own, textwrap.indent(textwrap.dedent(new), indent)
        yield own, indent + new.lstrip()
