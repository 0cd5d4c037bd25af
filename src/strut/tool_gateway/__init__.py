"""Everything callable is a `Tool`, and every call to one crosses the `ToolGateway`."""

from strut.tool_gateway.gateway import Approver, ToolGateway
from strut.tool_gateway.tool import Capability, Contract, Risk, Tool

__all__ = ["Approver", "Capability", "Contract", "Risk", "Tool", "ToolGateway"]
