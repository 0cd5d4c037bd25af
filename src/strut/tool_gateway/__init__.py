"""Everything callable is a `Tool`, and every call to one crosses the `ToolGateway`."""

from strut.tool_gateway.gateway import ToolGateway
from strut.tool_gateway.tool import Capability, Contract, Risk, Tool

__all__ = ["Capability", "Contract", "Risk", "Tool", "ToolGateway"]
