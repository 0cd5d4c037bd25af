"""Whether a profile lets a tool run, judged from its contract alone."""

from dataclasses import dataclass
from typing import Literal

from strut.base.errors import InputError
from strut.base.text import listed
from strut.tool_gateway.tool import Capability, Contract, Risk

PROFILES = {
    "readonly": frozenset({Capability.READ, Capability.MODEL}),
    "development": frozenset(Capability),
}


@dataclass(frozen=True)
class Verdict:
    action: Literal["allow", "ask", "deny"]
    reason: str = ""


def judge(contract: Contract, profile: str) -> Verdict:
    """The first rule that applies decides."""
    if profile not in PROFILES:
        raise InputError(f"There is no profile {profile}. Choose {listed(list(PROFILES), 'or')}.")
    if missing := sorted(contract.capabilities - PROFILES[profile]):
        return Verdict("deny", f"the {profile} profile does not grant {listed(missing)}")
    if contract.side_effects and profile == "readonly":
        return Verdict("deny", "the readonly profile allows no side effects")
    if contract.network:
        return Verdict("deny", f"the {profile} profile allows no network")
    if contract.confirmation or contract.risk >= Risk.HIGH:
        return Verdict("ask", "it needs a person's approval")
    if contract.side_effects and not contract.reversible:
        return Verdict("ask", "its effect can't be undone")
    return Verdict("allow")
