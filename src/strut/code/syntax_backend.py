"""Answer code queries from the syntax alone. It matches by name, so it can't tell apart two things with one name."""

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

    def definition(self, target: SymbolPosition, report: Report) -> list[Location]:
        """The local variable at the position, or else the nearest definitions of its name."""
        source = self._parse(target.path)
        outline = symbols(source)
        for symbol in outline:
            if (symbol.line, symbol.column) == (target.line, target.column) and symbol.kind != "impl":
                return [Location.of(target.path, symbol)]
        matches = self.named(_name(target), report, like=target.path)
        if local := _local(source, outline, target, is_defined=bool(matches)):
            return [local]
        return [match for match in matches if match.path == target.path] or matches

    def named(self, name: str, report: Report, *, like: str = "") -> list[Location]:
        """The definitions of a name, which may be given with its container. Those nearest to the file `like` come first."""
        word = last_part(name)
        container = re.findall(r"\w+", name.partition("(")[0].strip().removesuffix(word))[-1:]
        matches = []
        for symbol in self._symbols_in(self.files_with([word], like), report):
            # What comes before the name is its class, or else its module.
            owners = {*symbol.container.split("."), *re.split(r"[/.]", symbol.path)}
            if symbol.name == word and symbol.kind != "impl" and set(container) <= owners:
                matches.append(symbol)
        return sorted(matches, key=lambda match: (match.kind == "key", -len(os.path.commonpath([match.path, like]))))

    def references(self, target: SymbolPosition) -> list[Location]:
        return [
            place for path in self.files_with([_name(target)], target.path) for place in self._uses(path, target.name)
        ]

    def hover(self, target: SymbolPosition, report: Report) -> list[Location]:
        """The head of the definition, with its comment or docstring."""
        for place in self.definition(target, report)[:1]:
            lines = str(self._workspace.text(place.path)).split("\n")
            outline = symbols(self._parse(place.path))
            first = next((symbol.first for symbol in outline if symbol.line == place.line), place.line)
            body = "\n".join(lines[place.line - 1 : place.end_line or place.line])
            docstring = place.path.endswith(".py") and place.kind != "variable" and _DOCSTRING.match(body)
            head = docstring[0].split("\n") if docstring else [lines[place.line - 1]]
            text = "\n".join([*lines[first - 1 : place.line - 1][-HOVER_LINES:], *head[:HOVER_LINES]])
            return [
                Location(target.path, target.line, target.column, target.name, place.kind, place.container, text=text)
            ]
        return []

    def symbols(self, path: str) -> list[Location]:
        return [Location.of(path, symbol) for symbol in symbols(self._parse(path))]

    def search(self, query: str, report: Report) -> list[Location]:
        """The symbols whose names hold the query, whatever its case. Whole names come first."""
        candidates = self._symbols_in(source_files(WorkspaceScan.of(self._workspace.root)), report)
        return sorted(
            (symbol for symbol in candidates if query.casefold() in symbol.name.casefold()),
            key=lambda symbol: (symbol.kind == "key", symbol.name != query, len(symbol.name)),
        )

    def diagnostics(self, path: str) -> list[Location]:
        return syntax_errors_in(path, str(self._workspace.text(path)))

    def find(self, text: str, under: str, report: Report) -> list[Location]:
        pattern, prefix, matches = Pattern(text), self._workspace.name(under), []
        if not (self._workspace.root / prefix).exists():
            raise InputError(f"There is no folder or file {under}.")
        for path in self.files_with(pattern.words, under=prefix):
            try:
                for node, matched, holes in pattern.matches(source := self._parse(path)):
                    name = holes.get("name") or next(iter(WORD.findall(matched[:LONGEST_MATCH])), "")
                    line, column = source.start(node)
                    end_line = line + matched.count("\n")
                    matches.append(Location(path, line, column, name, end_line=end_line, text=matched[:LONGEST_MATCH]))
            except TimeoutError:
                report(Notice(f"{path} takes too long to search, and is left out."))
        pattern.require_understood()
        return matches

    def rename(self, target: SymbolPosition, new: str, report: Report) -> list[Change]:
        """Rename only a top-level name that is defined once, since it is unlikely to mean anything else."""
        defined = self.named(_name(target), report, like=target.path)
        if len(defined) != 1 or defined[0].container or defined != self.definition(target, report):
            times = counted(len(defined), "time")
            why = f"is defined {times}" if len(defined) > 1 else "is not a top-level name in this project"
            raise Refused(f"{target.name} {why}, so only a language server can rename it.")
        if taken := self.references(SymbolPosition(target.path, 1, 1, new)):
            raise Refused(
                f"{new} is already used, at {taken[0].path}:{taken[0].line}. Only a language server can tell whether that matters."
            )
        uses = self.references(target)
        for path in self.files_with([target.name], target.path):
            if where := next(_ambiguous_uses(path, self._parse(path), target.name, defined[0].path), None):
                raise Refused(f"Only a language server can tell whether {target.name} at {where} is the same thing.")
        return [self._renamed(path, target.name, new) for path in dict.fromkeys(use.path for use in uses)]

    def map(self, focus: str, tokens: int, report: Report) -> list[Location]:
        from strut.code.repo_map import ranked_map

        scan = WorkspaceScan.of(self._workspace.root)
        paths = [path for path in source_files(scan) if not path.endswith((".yml", ".yaml"))]
        self._cache.refresh(scan, paths, report)
        names = self._cache.names()
        return ranked_map({path: names[path] for path in paths if path in names}, self._cache.symbols, focus, tokens)

    def files_with(self, words: Sequence[str], like: str = "", under: str = ".") -> list[str]:
        """The source files that contain all the words. With `like`, only those in that file's language."""
        paths = source_files(WorkspaceScan.of(self._workspace.root))
        paths = [path for path in paths if under in {".", path} or path.startswith(f"{under}/")]
        if like:
            family = language_for(like).family
            paths = [path for path in dict.fromkeys([like, *paths]) if language_for(path).family == family]
        return [path for path in paths if self._contains(path, words)]

    def close(self) -> None:
        if cache := vars(self).pop("_cache", None):
            cache.close()

    @cached_property
    def _cache(self) -> SymbolCache:
        return SymbolCache(self._workspace, self._state())

    def _contains(self, path: str, words: Sequence[str]) -> bool:
        with suppress(StrutError, OSError):
            # Most files are ruled out by their bytes, which is much faster than checking and decoding them.
            data = (self._workspace.root / path).read_bytes()
            if b"\0" in data[:100] or all(word.encode() in data for word in words if word.isascii()):
                text = self._workspace.text(path).raw
                return all(word in text for word in words)
        return False

    def _parse(self, path: str) -> ParsedFile:
        return ParsedFile(language_for(path), str(self._workspace.text(path)))

    def _symbols_in(self, paths: Sequence[str], report: Report) -> Iterator[Location]:
        scan = WorkspaceScan.of(self._workspace.root)
        self._cache.refresh(scan, [path for path in paths if path in scan.stamps], report)
        for path in paths:
            if path in scan.stamps:
                yield from (Location.of(path, symbol) for symbol in self._cache.symbols(path))
            else:
                yield from self.symbols(path)

    def _uses(self, path: str, name: str) -> list[Location]:
        source = self._parse(path)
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


def syntax_errors_in(path: str, text: str) -> list[Location]:
    return [
        Location(path, line, column, "syntax", "error", text=message)
        for line, column, message in find_syntax_errors(path, text)
    ]


def _name(target: SymbolPosition) -> str:
    if not target.name:
        raise InputError(f"There is no name at {target.path}:{target.line}:{target.column}.")
    return target.name


def _local(
    source: ParsedFile, outline: Sequence[Symbol], target: SymbolPosition, *, is_defined: bool
) -> Location | None:
    """Where the name is a parameter or is assigned. If nothing defines it, its first use in the file."""
    functions = (symbol for symbol in outline if symbol.kind in {"function", "method", "constructor"})
    around = [function for function in functions if function.line <= target.line <= function.last]
    uses = [(node, source.start(node)) for node in source.uses(target.name)]
    bound = (
        (node, start)
        for node, start in uses
        if around
        and around[-1].line <= start[0] <= target.line
        and node.parent
        and re.search("parameter|declarat|assignment|pattern", node.parent.type)
        and node.parent.child_by_field_name("value") != node != node.parent.child_by_field_name("right")
        and start != (around[-1].line, around[-1].column)
    )
    for node, start in [*bound, *([] if is_defined else uses)][:1]:
        return Location(target.path, *start, target.name, "variable", text=source.line_of(node))
    return None


def _ambiguous_uses(path: str, source: ParsedFile, name: str, home: str) -> Iterator[str]:
    """Where the name may mean something else, such as a member, key or symbol. `module.name` is not ambiguous."""
    module = re.escape(Path(home).stem.encode(errors="replace"))
    for match in re.finditer(rb"(?<!\w)%s(?!\w)" % re.escape(name.encode()), source.data):
        node = source.root.named_descendant_for_byte_range(*match.span())
        if node and not re.search("comment|string|content", node.type):
            before = source.data[max(0, match.start() - 200) : match.start()]
            is_member = re.search(rb"(?:\.|->|\$)\Z", before) and not re.search(rb"\b%s\.\Z" % module, before)
            is_keyword = node.parent and node.parent.type == "keyword_argument" and node.prev_sibling is None
            if is_member or is_keyword or re.search("symbol|shorthand|property|field", node.type):
                yield f"{path}:{source.start(node)[0]}"
