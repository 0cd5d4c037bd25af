"""JSON schemas for replies, and the narrower forms of them that servers enforce."""

from collections.abc import Iterator, Sequence
from typing import Any

Schema = dict[str, Any]

_BOUNDS = frozenset(
    "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems".split()
)


def object_schema(properties: dict[str, Schema] | None = None, /, **named: Schema) -> Schema:
    """An object with exactly these members, which is the form that strict servers require."""
    members = {**(properties or {}), **named}
    return {"type": "object", "properties": members, "required": list(members), "additionalProperties": False}


def list_schema(items: Schema, most: int | None = None) -> Schema:
    return {"type": "array", "items": items} | ({} if most is None else {"maxItems": most})


def one_of(words: Sequence[str]) -> Schema:
    return {"type": "string", "enum": list(words)}


def label_schema(labels: Sequence[str]) -> Schema:
    return object_schema(answer=one_of(labels))


def is_strict(schema: Schema) -> bool:
    """Whether every object in it is closed, and requires all of its members."""
    closed = "properties" not in schema and schema.get("type") != "object"
    closed = closed or (
        schema.get("additionalProperties") is False
        and set(schema.get("required", ())) == set(schema.get("properties", ()))
    )
    return closed and all(map(is_strict, _parts(schema)))


def unbounded(schema: Schema) -> Schema:
    """Without bounds on numbers and lengths, which some servers refuse. Replies are still checked against them."""
    plain = {keyword: value for keyword, value in schema.items() if keyword not in _BOUNDS}
    for keyword, value in plain.items():
        if keyword in {"properties", "$defs"}:
            plain[keyword] = {name: unbounded(part) for name, part in value.items()}
        elif keyword in {"anyOf", "allOf"}:
            plain[keyword] = list(map(unbounded, value))
        elif keyword == "items":
            plain[keyword] = unbounded(value)
    return plain | ({"additionalProperties": False} if "properties" in plain else {})


def _parts(schema: Schema) -> Iterator[Schema]:
    yield from (*schema.get("properties", {}).values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ()))
    if "items" in schema:
        yield schema["items"]
