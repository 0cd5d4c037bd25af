"""An application's tables: from `db/schema.rb`, or else `db/structure.sql`, or else by replaying the migrations."""

import re
from collections.abc import Iterator
from typing import Any

from tree_sitter import Node

from strut.domains.rails.application import Application
from strut.domains.rails.ruby_literals import RubyCall, calls, is_literal, parsed
from strut.plugin import Data

DbTable = dict[str, "DbColumn"]

_NO_COLUMN = {"index", "foreign_key", "check_constraint", "unique_constraint", "exclusion_constraint", "remove_index"}
_SQL_TABLE = re.compile(
    r"""(?is)CREATE (?:UNLOGGED )?TABLE (?:IF NOT EXISTS )?(?:\w+\.)?["`]?(\w+)["`]?\s*\((.*?)\)[^()]*?;"""
)
_SQL_COLUMN = re.compile(
    r"""(?i)\s*(?!(?:CONSTRAINT|PRIMARY|UNIQUE|FOREIGN|CHECK|FULLTEXT)\b|KEY `)["`]?(\w+)["`]?\s+([\w.]+(?: varying)?)"""
)
_SQL_TYPES = {
    "character varying": "string",
    "varchar": "string",
    "timestamp": "datetime",
    "int": "integer",
    "numeric": "decimal",
    "double": "float",
}


class DbColumn(Data):
    name: str
    type: str
    null: bool = True
    default: Any = None


class Schema:
    def __init__(self, app: Application) -> None:
        self.tables: dict[str, DbTable] = {}
        self._app = app
        dumps = [name for name in app.files if re.fullmatch(r"db/(?:\w+_)?schema\.rb", name)]
        self.source = "db/schema.rb" if dumps else "db/migrate"
        if not dumps and "db/structure.sql" in app.files:
            self.source = "db/structure.sql"
            self.tables = {name: dict(_from_sql(body)) for name, body in _SQL_TABLE.findall(app.text(self.source))}
        elif dumps:
            for call in (inner for path in dumps for outer in app.calls_in(path) for inner in outer.inner()):
                self._run(call)
        else:
            for call in (step for path in migrations(app) for step in operations(app, path)):
                self._run(call)

    def _run(self, call: RubyCall) -> None:
        name, *rest = call.words or [""]
        match call.name, rest:
            case "create_table", _:
                kind, key = call.options.get("id", "integer"), call.options.get("primary_key", "id")
                self.tables[name] = {}
                if kind is not False and is_literal(key):
                    self.tables[name][key] = DbColumn(
                        name=key, type=kind if is_literal(kind) else "integer", null=False
                    )
                self._change(name, call)
            case "change_table", _:
                self._change(name, call)
            case "drop_table", _:
                self.tables.pop(name, None)
            case "rename_table", [new]:
                self.tables[new] = self.tables.pop(name, {})
            case _ if name in self.tables and (short := _IN_A_TABLE.get(call.name)):
                self._alter(self.tables[name], short, rest, call.options)

    def _change(self, name: str, block: RubyCall) -> None:
        for call in block.inner():
            self._alter(self.tables.setdefault(name, {}), call.name, call.words, call.options)

    def _alter(self, table: DbTable, how: str, words: list[str], options: dict[str, Any]) -> None:  # noqa: C901 - one branch for each operation
        def add(name: str, kind: str) -> None:
            null = options.get("null") is not False
            table[name] = DbColumn(name=name, type=kind, null=null, default=options.get("default"))

        if how == "timestamps":
            how, words, options = "datetime", ["created_at", "updated_at"], {"null": False} | options
        if how in {"column", "change"}:
            how, words = "".join(words[1:2]), words[:1]
        if how == "rename" and len(words) == 2 and words[0] in table:
            table[words[1]] = table.pop(words[0]).but(name=words[1])
        elif how in {"remove", "remove_one", "remove_references"}:
            if how == "remove_references" and words:
                words = [f"{words[0]}_id", f"{words[0]}_type"]
            for name in words[:1] if how == "remove_one" else words:
                table.pop(name, None)
        elif how in {"references", "belongs_to"}:
            for name in words:
                if options.get("polymorphic"):
                    add(f"{name}_type", "string")
                add(f"{name}_id", str(options.get("type", "bigint")))
        elif how not in _NO_COLUMN and not how.startswith(("change_", "rename")):
            for name in words:
                add(name, how)


_IN_A_TABLE = {
    **dict.fromkeys(["add_column", "change_column"], "column"),
    **dict.fromkeys(["add_reference", "add_belongs_to"], "references"),
    "add_timestamps": "timestamps",
    "rename_column": "rename",
    "remove_column": "remove_one",
    "remove_columns": "remove",
    "remove_reference": "remove_references",
}


def migrations(app: Application) -> list[str]:
    return [name for name in app.files if re.fullmatch(r"db/migrate/\d+_\w+\.rb", name)]


def operations(app: Application, migration: str) -> Iterator[RubyCall]:
    """The calls in a migration's `change` or `up` method."""

    def within(node: Node) -> Iterator[RubyCall]:
        for child in node.named_children:
            name = child.child_by_field_name("name")
            if child.type in {"class", "body_statement"}:
                yield from within(child)
            elif child.type.endswith("method") and name and name.text in {b"change", b"up"}:
                yield from calls(child.child_by_field_name("body") or name)

    return within(parsed(app.text(migration)))


def _from_sql(body: str) -> Iterator[tuple[str, DbColumn]]:
    for part in re.sub(r"'[^']*'|\([^()]*\)", "", body).split(","):
        if match := _SQL_COLUMN.match(part):
            name, kind = match[1], match[2].lower()
            yield name, DbColumn(name=name, type=_SQL_TYPES.get(kind, kind), null="NOT NULL" not in part.upper())
