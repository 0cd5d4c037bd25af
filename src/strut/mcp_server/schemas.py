"""Describe a tool to an MCP client."""

from typing import Any

from mcp import types
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from strut.evidence.operator_rows import Row
from strut.mcp_server.tools import McpTool, RunInput
from strut.operators.groupby import Group

_ROW = {
    "description": "A row as another tool gave it, a chash, a document's name, an object of fields, or a text.",
    "anyOf": [{"type": "object"}, {"type": "string"}],
}


class _ShortSchema(GenerateJsonSchema):
    """A client's model reads these, so a row is what a caller may pass, and not how it is stored."""

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        return (
            dict(_ROW) if schema["cls"] in {Row, Group} and self.mode == "validation" else super().model_schema(schema)
        )

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def describe(tool: McpTool) -> types.Tool:
    arguments = tool.input.model_json_schema(schema_generator=_ShortSchema)
    if tool.is_operator:
        arguments["properties"]["yes"] = {"type": "boolean", "description": RunInput.model_fields["yes"].description}
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=arguments,
        output_schema=TypeAdapter(tool.output).json_schema(mode="serialization", schema_generator=_ShortSchema),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.only_reads, destructive_hint=False, open_world_hint=False
        ),
    )
