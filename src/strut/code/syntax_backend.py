"""Answers from the syntax alone. It goes by names, and so can't tell two things of one name apart."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from strut.base.errors import InputError, Refused, StrutError
from strut.base.progress import Notice, Report
from strut.base.safe_text import counted
from strut.code.position import WORD, SymbolPosition, language_for, last_part
from strut.code.results import Location
from strut.code.symbol_cache import SymbolCache, source_files
from strut.code.syntax.parsed_file import ParsedFile
from strut.code.syntax.patterns import Pattern
from strut.code.syntax.symbols import Symbol, symbols
from strut.code.syntax.syntax_errors import find_syntax_errors
from strut.workspace import Change, Workspace, WorkspaceScan

HOVER_LINES = 20
LONGEST_MATCH = 500

_DOCSTRING = re.compile(r"""(?s).*?:[ \t]*\n\s*[ru]?("{3}|'{3}).*?\1""")


class SyntaxBackend:
    def __init__(self, workspace: Workspace, state: Callable[[], Path]) -> None:
        self._workspace = workspace
        self._state = state

    def definition(self, spot: SymbolPosition, report: Report) -> list[Location]:
        """The first use of a name in the function around the spot, if nothing defines it; else the nearest definitions."""
        source = self._source(spot.path)
        own = symbols(source)
        if here := [
            each for each in own if (each.line, each.column) == (spot.line, spot.column) and each.kind != "impl"
        ]:
            return [_place(spot.path, here[0])]
        found = self.named(_name(spot), report, like=spot.path)
        if local := _local(source, own, spot, is_defined=bool(found)):
            return [local]
        return [each for each in found if each.path == spot.path] or found

    def named(self, name: str, report: Report, *, like: str = "") -> list[Location]:
        """The definitions of a name, which may be given with its container. Those nearest to the file `like` come first."""
        word = last_part(name)
        container = re.findall(r"\w+", name.partition("(")[0].strip().removesuffix(word))[-1:]
        found = [
            each
            for each in self._symbols_in(self.holding([word], like), report)
            if each.name == word and each.kind != "impl"
        ]
        # What stands before the name is its class, or else its module.
        found = [
            each for each in found if set(container) <= {*each.container.split("."), *re.split(r"[/.]", each.path)}
        ]
        return sorted(found, key=lambda each: (each.kind == "key", -len(os.path.commonpath([each.path, like]))))

    def references(self, spot: SymbolPosition) -> list[Location]:
        return [place for path in self.holding([_name(spot)], spot.path) for place in self._uses(path, spot.name)]

    def hover(self, spot: SymbolPosition, report: Report) -> list[Location]:
        """The head of the definition, with its comment or docstring."""
        for place in self.definition(spot, report)[:1]:
            lines = str(self._workspace.text(place.path)).split("\n")
            first = next(
                (each.first for each in symbols(self._source(place.path)) if each.line == place.line), place.line
            )
            body = "\n".join(lines[place.line - 1 : place.end_line or place.line])
            head = (
                found[0].split("\n")
                if place.path.endswith(".py") and place.kind != "variable" and (found := _DOCSTRING.match(body))
                else [lines[place.line - 1]]
            )
            text = "\n".join([*lines[first - 1 : place.line - 1][-HOVER_LINES:], *head[:HOVER_LINES]])
            return [Location(spot.path, spot.line, spot.column, spot.name, place.kind, place.container, text=text)]
        return []

    def symbols(self, path: str) -> list[Location]:
        return [_place(path, each) for each in symbols(self._source(path))]

    def search(self, query: str, report: Report) -> list[Location]:
        """The symbols whose names hold the query, whatever its case. Whole names come first."""
        found = self._symbols_in(source_files(WorkspaceScan.of(self._workspace.root)), report)
        return sorted(
            (each for each in found if query.casefold() in each.name.casefold()),
            key=lambda each: (each.kind == "key", each.name != query, len(each.name)),
        )

    def diagnostics(self, path: str) -> list[Location]:
        return faults_in(path, str(self._workspace.text(path)))

    def find(self, text: str, under: str, report: Report) -> list[Location]:
        pattern, prefix, found = Pattern(text), self._workspace.name(under), []
        if not (self._workspace.root / prefix).exists():
            raise InputError(f"There is no folder or file {under}.")
        for path in self.holding(pattern.words, under=prefix):
            try:
                for node, matched, holes in pattern.matches(source := self._source(path)):
                    name = holes.get("name") or next(iter(WORD.findall(matched[:LONGEST_MATCH])), "")
                    line, column = source.start(node)
                    found.append(
                        Location(
                            path, line, column, name, end_line=line + matched.count("\n"), text=matched[:LONGEST_MATCH]
                        )
                    )
            except TimeoutError:
                report(Notice(f"{path} takes too long to search, and is left out."))
        pattern.require_understood()
        return found

    def rename(self, spot: SymbolPosition, new: str, report: Report) -> list[Change]:
        """Only what is defined once and at the top of a file, where a name is the least likely to mean something else."""
        defined = self.named(_name(spot), report, like=spot.path)
        if len(defined) != 1 or defined[0].container or defined != self.definition(spot, report):
            why = (
                f"is defined {counted(len(defined), 'time')}"
                if len(defined) > 1
                else "is no top-level name of this project"
            )
            raise Refused(f"{spot.name} {why}, so only a language server can rename it.")
        if taken := self.references(SymbolPosition(spot.path, 1, 1, new)):
            raise Refused(
                f"{new} is already used, at {taken[0].path}:{taken[0].line}. Only a language server can tell whether that matters."
            )
        uses = self.references(spot)
        if doubt := next(
            (
                each
                for path in self.holding([spot.name], spot.path)
                for each in _doubts(path, self._source(path), spot.name, defined[0].path)
            ),
            None,
        ):
            raise Refused(f"Only a language server can tell whether {spot.name} at {doubt} is the same thing.")
        return [self._renamed(path, spot.name, new) for path in dict.fromkeys(each.path for each in uses)]

    def map(self, focus: str, tokens: int, report: Report) -> list[Location]:
        from strut.code.repo_map import ranked_map

        survey = WorkspaceScan.of(self._workspace.root)
        self._outlines.refresh(
            survey, programs := [each for each in source_files(survey) if not each.endswith((".yml", ".yaml"))], report
        )
        names = self._outlines.names()
        return ranked_map(
            {path: names[path] for path in programs if path in names}, self._outlines.symbols, focus, tokens
        )

    def holding(self, words: Sequence[str], like: str = "", under: str = ".") -> list[str]:
        """The source files with all these words in them. With `like`, those in that file's language."""
        root, family = self._workspace.root, like and language_for(like).family
        names = [
            name
            for name in source_files(WorkspaceScan.of(root))
            if under in {".", name} or name.startswith(f"{under}/")
        ]
        names = [
            name for name in dict.fromkeys([*filter(None, [like]), *names]) if family in {"", language_for(name).family}
        ]
        return [name for name in names if self._holds(name, words)]

    def close(self) -> None:
        if outlines := vars(self).pop("_outlines", None):
            outlines.close()

    @cached_property
    def _outlines(self) -> SymbolCache:
        return SymbolCache(self._workspace, self._state())

    def _holds(self, path: str, words: Sequence[str]) -> bool:
        with suppress(StrutError, OSError):
            # Most files are ruled out by their bytes, which is far quicker than to check and decode them.
            data = (self._workspace.root / path).read_bytes()
            if b"\0" in data[:100] or all(word.encode() in data for word in words if word.isascii()):
                text = self._workspace.text(path).raw
                return all(word in text for word in words)
        return False

    def _source(self, path: str) -> ParsedFile:
        return ParsedFile(language_for(path), str(self._workspace.text(path)))

    def _symbols_in(self, paths: Sequence[str], report: Report) -> Iterator[Location]:
        survey = WorkspaceScan.of(self._workspace.root)
        self._outlines.refresh(survey, [path for path in paths if path in survey.stamps], report)
        for path in paths:
            yield from (
                [_place(path, each) for each in self._outlines.symbols(path)]
                if path in survey.stamps
                else self.symbols(path)
            )

    def _uses(self, path: str, name: str) -> list[Location]:
        source = self._source(path)
        try:
            return [Location(path, *source.start(node), name, text=source.line_of(node)) for node in source.uses(name)]
        except TimeoutError:
            raise Refused(f"{path} has {name} in it, and can't be parsed within the limits.") from None

    def _renamed(self, path: str, old: str, new: str) -> Change:
        text = self._workspace.text(path)
        change, lines = self._workspace.untouched(path), text.raw.split("\n")
        for use in reversed(self._uses(path, old)):
            line, at = lines[use.line - 1], use.column - 1
            lines[use.line - 1] = line[:at] + new + line[at + len(old) :]
        return Change(path, change.before, text.encoded("\n".join(lines)))


def faults_in(path: str, text: str) -> list[Location]:
    return [
        Location(path, line, column, "syntax", "error", text=message)
        for line, column, message in find_syntax_errors(path, text)
    ]


def _name(spot: SymbolPosition) -> str:
    if not spot.name:
        raise InputError(f"There is no name at {spot.path}:{spot.line}:{spot.column}.")
    return spot.name


def _place(path: str, symbol: Symbol) -> Location:
    return Location(
        path, symbol.line, symbol.column, symbol.name, symbol.kind, symbol.container, symbol.last, symbol.text
    )


def _local(source: ParsedFile, own: Sequence[Symbol], spot: SymbolPosition, *, is_defined: bool) -> Location | None:
    """Where the name is a parameter or is assigned, or, if nothing defines it, where the file first has it."""
    around = [
        each
        for each in own
        if each.line <= spot.line <= each.last and each.kind in {"function", "method", "constructor"}
    ]
    uses = [(node, source.start(node)) for node in source.uses(spot.name)]
    bound = (
        (node, start)
        for node, start in uses
        if around
        and around[-1].line <= start[0] <= spot.line
        and node.parent
        and re.search("parameter|declarat|assignment|pattern", node.parent.type)
        and node.parent.child_by_field_name("value") != node != node.parent.child_by_field_name("right")
        and start != (around[-1].line, around[-1].column)
    )
    for node, start in [*bound, *([] if is_defined else uses)][:1]:
        return Location(spot.path, *start, spot.name, "variable", text=source.line_of(node))
    return None


def _doubts(path: str, source: ParsedFile, name: str, home: str) -> Iterator[str]:
    """Where a name may be a member of something else, a key, a symbol or another kind of thing. `module.name` is none."""
    module = re.escape(Path(home).stem.encode(errors="replace"))
    for found in re.finditer(rb"(?<!\w)%s(?!\w)" % re.escape(name.encode()), source.data):
        if (node := source.root.named_descendant_for_byte_range(*found.span())) and not re.search(
            "comment|string|content", node.type
        ):
            before = source.data[max(0, found.start() - 200) : found.start()]
            is_member = re.search(rb"(?:\.|->|\$)\Z", before) and not re.search(rb"\b%s\.\Z" % module, before)
            is_keyword = node.parent and node.parent.type == "keyword_argument" and node.prev_sibling is None
            if is_member or is_keyword or re.search("symbol|shorthand|property|field", node.type):
                yield f"{path}:{source.start(node)[0]}"
