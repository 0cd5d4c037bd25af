"""The `Tool` base class, the permission policy, and the `ToolGateway` that every tool call goes through."""

from strut.tool_gateway.gateway import ToolGateway
from strut.tool_gateway.tool import EDITING, LOOKING, Capability, Contract, Risk, Tool

__all__ = ["EDITING", "LOOKING", "Capability", "Contract", "Risk", "Tool", "ToolGateway"]
