"""Build the JSON schema of a record from a list of fields, a template, or the caller's own schema."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from strut.models.llm.json_schemas import Schema, list_schema, object_schema

MOST_PARTS = 2000

_TYPES = {
    **{name: name for name in ("string", "number", "integer", "boolean")},
    "str": "string",
    "text": "string",
    "float": "number",
    "int": "integer",
    "bool": "boolean",
}


def record_schema(fields: Sequence[str], template: Mapping[str, Any] | None) -> Schema:
    """A field may be null unless the caller's own schema requires it. Raises `ValueError` for a bad one."""
    if not (template and _is_schema(template)):
        wanted = dict.fromkeys(fields, "") | dict(template or {})
        return object_schema({name: _nullable(_from_example(example)) for name, example in wanted.items()})
    from jsonschema import Draft202012Validator, SchemaError

    try:
        Draft202012Validator.check_schema(dict(template))
    except SchemaError as error:
        raise ValueError(f"it is no valid JSON schema: {error.message}") from None
    schema = _inlined(template.get("items", template), template, count())
    if not schema.get("properties"):
        raise ValueError("the schema must be of objects with properties")
    required = schema.get("required", ())
    return object_schema(
        {name: part if name in required else _nullable(part) for name, part in schema["properties"].items()}
    )


def _is_schema(template: Mapping[str, Any]) -> bool:
    """A template may have fields named `items` or `properties` too."""
    properties = template.get("properties")
    has_properties = isinstance(properties, dict) and all(isinstance(part, dict) for part in properties.values())
    return has_properties or (template.get("type") == "array" and isinstance(template.get("items"), dict))


def describe(schema: Schema) -> str:
    """The fields as a prompt names them."""
    parts = {name: _without_null(part) for name, part in schema["properties"].items()}
    return ", ".join(
        f"{name} ({part['description']})" if part.get("description") else name for name, part in parts.items()
    )


def type_of(schema: Schema, field: str) -> object:
    return _without_null(schema["properties"][field]).get("type")


def _without_null(part: Schema) -> Schema:
    if not isinstance(part, dict):
        return {}
    return dict(part["anyOf"][0]) if "anyOf" in part else part


def _nullable(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}


def _from_example(example: Any) -> Schema:
    """A type's name, a description, or a value of the kind that is wanted."""
    if isinstance(example, list):
        return list_schema(_from_example(example[0] if example else ""))
    if isinstance(example, dict):
        return example if example.get("type") in (*_TYPES.values(), "array") else record_schema((), example)
    if isinstance(example, bool | int | float):
        return {"type": "boolean" if isinstance(example, bool) else "number"}
    if (word := str(example or "text").strip().lower()) in _TYPES:
        return {"type": _TYPES[word]}
    return {"type": "string", "description": str(example)}


def _inlined(part: Any, root: Mapping[str, Any], parts: "count[int]", depth: int = 0) -> Any:
    """References are replaced by what they name: the schema is nested in another, and none may be fetched."""
    if next(parts) > MOST_PARTS or depth > 40:
        raise ValueError(f"the schema refers to itself, or has more than {MOST_PARTS:,} parts")
    if isinstance(part, list):
        return [_inlined(item, root, parts, depth + 1) for item in part]
    if not isinstance(part, dict):
        return part
    if isinstance(reference := part.get("$ref", part.get("$dynamicRef")), str):
        anchor, _, name = reference.rpartition("/")
        if anchor not in {"#/$defs", "#/definitions"} or name not in root.get(anchor[2:], ()):
            raise ValueError(f"{reference} is not among the schema's own $defs")
        return _inlined(root[anchor[2:]][name], root, parts, depth + 1)
    return {
        key: _inlined(value, root, parts, depth + 1)
        for key, value in part.items()
        if key not in {"$defs", "definitions", "$schema"}
    }
