"""Permission profiles, and the policy that allows a tool call, denies it, or asks for approval.

The first rule that applies decides, and the journal records its name. No user rule or approval overrides a profile.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, reduce
from typing import Literal

from strut.base.config.settings import Rule
from strut.base.errors import InputError
from strut.base.safe_text import listed
from strut.tool_gateway.tool import Capability, Contract, Risk


@dataclass(frozen=True)
class Profile:
    grants: frozenset[Capability]
    network: bool = False
    keeps_changes: bool = True
    """Otherwise commands run on a copy of the workspace."""
    mutations_ask: bool = False


_READING = frozenset({Capability.READ, Capability.MODEL})
_WORKING = _READING | {Capability.WRITE, Capability.SHELL}
PROFILES = {
    "readonly": Profile(_READING, keeps_changes=False),
    "testing": Profile(_READING | {Capability.SHELL}, keeps_changes=False),
    "development": Profile(_WORKING),
    "devops": Profile(_WORKING, network=True),
    "networked": Profile(_WORKING | {Capability.EXTERNAL}, network=True),
    "production": Profile(frozenset(Capability), network=True, mutations_ask=True),
}

_COMPOUND = re.compile(r"[;&|<>`$(){}\n\\]")


@dataclass(frozen=True)
class Verdict:
    action: Literal["allow", "ask", "deny"]
    rule: str
    reason: str = ""


@cache
def profile_named(name: str) -> Profile:
    """Several names joined by `+` allow only what each of them does."""
    if unknown := [part for part in name.split("+") if part not in PROFILES]:
        raise InputError(f"There is no profile {unknown[0]}. Choose {listed(list(PROFILES), 'or')}.")
    parts = [PROFILES[part] for part in name.split("+")]
    return Profile(
        frozenset.intersection(*(part.grants for part in parts)),
        network=all(part.network for part in parts),
        keeps_changes=all(part.keeps_changes for part in parts),
        mutations_ask=any(part.mutations_ask for part in parts),
    )


def narrow_profile(name: str, by: str | None) -> str:
    """The name of the profile that allows only what both do."""
    both = f"{name}+{by or name}"
    return next(option for option in (name, by or name, both) if profile_named(option) == profile_named(both))


def simplify_profile(name: str) -> str:
    """Remove the parts of a `+` name that restrict nothing further."""
    return reduce(narrow_profile, name.split("+"), name.partition("+")[0])


def check_policy(tool: str, contract: Contract, subject: str, profile: str, rules: Sequence[Rule] = ()) -> Verdict:
    """`subject` is the command or the path that the call is about."""
    return next(_chain(tool, contract, subject, profile, rules))


def _chain(tool: str, contract: Contract, subject: str, name: str, rules: Sequence[Rule]) -> Iterator[Verdict]:  # noqa: C901 - one branch for each rule
    profile = profile_named(name)
    if missing := sorted(contract.capabilities - profile.grants):
        yield Verdict("deny", "capability", f"the {name} profile does not grant {listed(missing)}")
    if contract.side_effects and profile.grants == _READING:
        yield Verdict("deny", "side-effects", f"the {name} profile allows no side effects")
    if contract.network and not profile.network:
        yield Verdict("deny", "network", f"the {name} profile allows no network")
    matched = {rule.action: number for number, rule in enumerate(rules, 1) if _covers(rule, tool, contract, subject)}
    if "deny" in matched:
        yield Verdict("deny", f"rule {matched['deny']}", f"your rule {matched['deny']} denies it")
    if Capability.MONEY in contract.capabilities:
        yield Verdict("ask", "money", "it moves money")
    if contract.confirmation:
        yield Verdict("ask", "confirmation", "it needs approval each time")
    if "ask" in matched:
        yield Verdict("ask", f"rule {matched['ask']}", f"your rule {matched['ask']} asks for approval")
    if "allow" in matched:
        yield Verdict("allow", f"rule {matched['allow']}")
    if contract.network or Capability.EXTERNAL in contract.capabilities:
        yield Verdict("ask", "outside", "it reaches outside this machine")
    if contract.risk >= Risk.HIGH:
        yield Verdict("ask", "risk", "it needs approval")
    if contract.side_effects and (profile.mutations_ask or not contract.reversible):
        reason = f"the {name} profile asks before each change" if contract.reversible else "its effect can't be undone"
        yield Verdict("ask", "mutation", reason)
    yield Verdict("allow", "default")


def _covers(rule: Rule, tool: str, contract: Contract, subject: str) -> bool:
    """A rule that allows `ls*` does not cover `ls && touch m`. One that denies `rm*` covers `ls && rm m`."""
    if not fnmatchcase(tool, rule.tool):
        return False
    if Capability.SHELL not in contract.capabilities or rule.match == "*":
        return (all if rule.action == "allow" else any)(fnmatchcase(path, rule.match) for path in subject.split("\n"))
    if rule.action == "allow":
        return subject == rule.match or (not _COMPOUND.search(subject) and fnmatchcase(subject, rule.match))
    parts = [subject, *map(_unquoted, _COMPOUND.split(subject))]
    return any(fnmatchcase(part, rule.match) for part in parts)


def _unquoted(part: str) -> str:
    try:
        return " ".join(shlex.split(part))
    except ValueError:
        return part.strip()
