"""One tool of an MCP server. The server's own claim that a tool only reads is not trusted."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

import mcp
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from pydantic import ConfigDict
from referencing import Registry

from strut.base.config.harness import Harness
from strut.base.config.settings import McpServer
from strut.base.data_model import Data
from strut.base.errors import InputError
from strut.base.safe_text import one_line
from strut.journal import CallContext
from strut.tool_gateway import LOOKING, Capability, Contract, Risk, Tool
from strut.tool_gateway.tool import Masks
from strut.tools.mcp_client.connection import McpConnection
from strut.tools.read_files import READ_CHARACTERS

LONGEST_DESCRIPTION = 400
LONGEST_RESULT = 1_000_000


class RemoteInput(Data):
    model_config = ConfigDict(extra="allow")


class RemoteOutput(Data):
    text: str
    data: Any = None
    """Its structured content, if it has any."""


class RemoteTool(Tool[RemoteInput, RemoteOutput]):
    masks = Masks.REFUSED
    long_field = "text"

    def __init__(self, prefix: str, definition: mcp.Tool, server: McpServer, connection: McpConnection) -> None:
        self.name = re.sub(r"[^\w-]", "_", prefix + definition.name, flags=re.ASCII)[:64]
        self.contract = _contract(
            server, only_reads=any(fnmatchcase(definition.name, pattern) for pattern in server.read_only)
        )
        self._definition = definition
        self._connection = connection

    def describe(self, harness: Harness) -> str:
        return one_line(self._connection.scrub(self._definition.description or ""))[:LONGEST_DESCRIPTION]

    def parameters(self) -> dict[str, Any]:
        properties = (schema := self._definition.input_schema).get("properties", {})
        return schema | {
            "properties": {name: kind if isinstance(kind, dict) else {} for name, kind in properties.items()}
        }

    def accepts(self, argument: str) -> bool:
        return True

    def validate_arguments(self, arguments: Mapping[str, Any]) -> RemoteInput:
        # With an empty registry, a schema can't have anything fetched.
        validator = Draft202012Validator(self._definition.input_schema, registry=Registry())
        try:
            problem = best_match(validator.iter_errors(dict(arguments)))
        except Exception:  # noqa: BLE001 - a schema that can't be applied leaves the check to its server
            problem = None
        if problem:
            raise InputError(f"Wrong arguments for {self.name}: {problem.json_path}: {problem.message[:300]}.")
        return super().validate_arguments(arguments)

    def preview(self, arguments: RemoteInput) -> str:
        return json.dumps(arguments.model_extra, indent=2, ensure_ascii=False)

    async def run(self, arguments: RemoteInput, context: CallContext) -> RemoteOutput:
        scrub = self._connection.scrub
        result = await self._connection.call(
            self._definition.name, arguments.model_extra or {}, context.idempotency_key
        )
        masker = context.run.secrets.masker
        data = scrub(json.dumps(masker.data(result.structured_content), ensure_ascii=False))
        parts = (getattr(getattr(part, "resource", part), "text", f"[{part.type}]") for part in result.content)
        text = scrub(masker.text("\n".join(parts))) or (data if result.structured_content else "")
        if len(text) > (room := context.harness[READ_CHARACTERS] if result.is_error else LONGEST_RESULT):
            text = f"{text[:room]}\n[It goes on for {len(text) - room:,} characters.]"
        if result.is_error:
            raise InputError(f"{self.name} failed: {text}")
        return RemoteOutput(text=text, data=json.loads(data) if len(data) <= LONGEST_RESULT else None)

    def render(self, output: RemoteOutput) -> str:
        return output.text or "[Done.]"


def _contract(server: McpServer, *, only_reads: bool) -> Contract:
    contract = replace(LOOKING, timeout=None, network=server.is_remote)
    if only_reads:
        return contract
    needs = frozenset({Capability.EXTERNAL if server.is_remote else Capability.WRITE})
    return replace(contract, risk=Risk.HIGH, capabilities=needs, side_effects=True, idempotent=False, reversible=False)
