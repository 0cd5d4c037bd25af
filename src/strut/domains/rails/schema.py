"""The tables: from `db/schema.rb`, or else `db/structure.sql`, or else by going through the migrations."""

import re
from collections.abc import Iterator
from typing import Any

from tree_sitter import Node

from strut.domains.rails.application import Application
from strut.domains.rails.ruby_literals import Call, calls, is_literal, parsed
from strut.plugin import Data

Table = dict[str, "Column"]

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


class Column(Data):
    name: str
    type: str
    null: bool = True
    default: Any = None


class Schema:
    def __init__(self, app: Application) -> None:
        self.tables: dict[str, Table] = {}
        self._app = app
        dumps = [name for name in app.files if re.fullmatch(r"db/(?:\w+_)?schema\.rb", name)]
        self.source = (
            "db/schema.rb" if dumps else "db/structure.sql" if "db/structure.sql" in app.files else "db/migrate"
        )
        if self.source == "db/structure.sql":
            self.tables = {name: dict(_from_sql(body)) for name, body in _SQL_TABLE.findall(app.text(self.source))}
        elif dumps:
            for call in (inner for path in dumps for outer in app.calls_in(path) for inner in outer.inner()):
                self._run(call)
        else:
            for call in (each for path in migrations(app) for each in operations(app, path)):
                self._run(call)

    def _run(self, call: Call) -> None:
        name, *rest = call.words or [""]
        match call.name, rest:
            case "create_table", _:
                kind, key = call.options.get("id", "integer"), call.options.get("primary_key", "id")
                has_key = kind is not False and is_literal(key)
                self.tables[name] = (
                    {key: Column(name=key, type=kind if is_literal(kind) else "integer", null=False)} if has_key else {}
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

    def _change(self, name: str, block: Call) -> None:
        for call in block.inner():
            self._alter(self.tables.setdefault(name, {}), call.name, call.words, call.options)

    def _alter(self, table: Table, how: str, words: list[str], options: dict[str, Any]) -> None:  # noqa: C901 - a way to a branch
        def add(name: str, kind: str) -> None:
            table[name] = Column(
                name=name, type=kind, null=options.get("null") is not False, default=options.get("default")
            )

        if how == "timestamps":
            how, words, options = "datetime", ["created_at", "updated_at"], {"null": False} | options
        if how in {"column", "change"}:
            how, words = "".join(words[1:2]), words[:1]
        if how == "rename" and len(words) == 2 and words[0] in table:
            table[words[1]] = table.pop(words[0]).but(name=words[1])
        elif how in {"remove", "remove_one", "remove_references"}:
            for name in (
                [f"{words[0]}_id", f"{words[0]}_type"]
                if how == "remove_references" and words
                else words[: 1 if how == "remove_one" else None]
            ):
                table.pop(name, None)
        elif how in {"references", "belongs_to"}:
            for name, ending in (
                (word, ending) for word in words for ending in ["type"] * bool(options.get("polymorphic")) + ["id"]
            ):
                add(f"{name}_{ending}", "string" if ending == "type" else str(options.get("type", "bigint")))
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


def operations(app: Application, migration: str) -> Iterator[Call]:
    """What it does on its way up."""

    def within(node: Node) -> Iterator[Call]:
        for child in node.named_children:
            if child.type in {"class", "body_statement"}:
                yield from within(child)
            elif (
                child.type.endswith("method")
                and (name := child.child_by_field_name("name"))
                and name.text in {b"change", b"up"}
            ):
                yield from calls(child.child_by_field_name("body") or name)

    return within(parsed(app.text(migration)))


def _from_sql(body: str) -> Iterator[tuple[str, Column]]:
    for part in re.sub(r"'[^']*'|\([^()]*\)", "", body).split(","):
        if found := _SQL_COLUMN.match(part):
            yield (
                found[1],
                Column(
                    name=found[1],
                    type=_SQL_TYPES.get(kind := found[2].lower(), kind),
                    null="NOT NULL" not in part.upper(),
                ),
            )
