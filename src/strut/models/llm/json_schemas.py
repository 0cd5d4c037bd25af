"""JSON schemas for replies, and the narrower forms of them that servers enforce."""

from collections.abc import Iterator, Sequence
from typing import Any

Schema = dict[str, Any]

_COMBINATIONS = ("anyOf", "oneOf", "allOf")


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


def as_one_object(schema: Schema) -> Schema:
    """A tool's schema without `anyOf` or its like at the top, which vendors refuse. The tool still checks its arguments."""
    merged = {keyword: value for keyword, value in schema.items() if keyword not in _COMBINATIONS}
    members, required = dict(schema.get("properties", {})), list(schema.get("required", ()))
    for keyword in _COMBINATIONS:
        forms = [_resolved(form, schema) for form in schema.get(keyword, ()) if isinstance(form, dict)]
        for form in forms:
            for name, member in form.get("properties", {}).items():
                members[name] = member if members.get(name, member) == member else {"anyOf": [members[name], member]}
        needs = [form.get("required", ()) for form in forms]
        required += [name for names in needs for name in names if keyword == "allOf" or all(name in of for of in needs)]
    if merged == schema:
        return {"type": "object"} | schema
    merged.pop("additionalProperties", None)
    return merged | {"type": "object", "properties": members, "required": list(dict.fromkeys(required))}


def _resolved(form: Schema, root: Schema) -> Schema:
    group, _, name = form.get("$ref", "").removeprefix("#/").partition("/")
    return dict(root.get(group, {}).get(name, form))


def _parts(schema: Schema) -> Iterator[Schema]:
    yield from (*schema.get("properties", {}).values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ()))
    if "items" in schema:
        yield schema["items"]
