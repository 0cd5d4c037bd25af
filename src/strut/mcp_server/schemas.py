"""Describe a tool to an MCP client."""

from typing import Any

from mcp import types
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from strut.evidence.operator_rows import Row
from strut.mcp_server.tools import SEARCH_ARGUMENTS, McpTool, RunInput
from strut.operators.groupby import Group

_ROW = {
    "description": "A row as another tool gave it, a chash, a document's name, an object of fields, or a text.",
    "anyOf": [{"type": "object"}, {"type": "string"}],
}
_DETAIL = {
    "type": "string",
    "enum": ["brief", "full"],
    "description": "Use brief, which is a page of text. full is all of the JSON, and is many times longer.",
}
_BRIEF = {"run": {"type": "string"}, "status": {"type": "string"}, "text": {"type": "string"}}


class _ShortSchema(GenerateJsonSchema):
    """A client's model reads these, so a row is what a caller may pass, and not how it is stored."""

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        return (
            dict(_ROW) if schema["cls"] in {Row, Group} and self.mode == "validation" else super().model_schema(schema)
        )

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def describe(tool: McpTool, *, among_all: bool) -> types.Tool:
    """In the short list an agent must choose a `detail`. A program that leaves it out gets all of the JSON."""
    arguments = tool.input.model_json_schema(schema_generator=_ShortSchema)
    output = TypeAdapter(tool.output).json_schema(mode="serialization", schema_generator=_ShortSchema)
    if tool.name == "search" and not among_all:
        arguments = {"type": "object", "properties": dict(SEARCH_ARGUMENTS), "required": ["query"]}
    elif tool.is_operator:
        arguments["properties"]["yes"] = {"type": "boolean", "description": RunInput.model_fields["yes"].description}
    if tool.has_detail:
        arguments["properties"]["detail"] = _DETAIL
        if tool.request and not among_all:
            arguments["required"].append("detail")
        output["properties"] = _BRIEF | output.get("properties", {})
        output["anyOf"] = [{"required": output.pop("required", [])}, {"required": list(_BRIEF)}]
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=arguments,
        output_schema=output,
        annotations=types.ToolAnnotations(
            read_only_hint=tool.effect is None, destructive_hint=tool.effect == "removes", open_world_hint=False
        ),
    )
