from dataclasses import replace
from itertools import product

import pytest

from strut.base.config.settings import Rule
from strut.operators import OPERATORS
from strut.tool_gateway import Capability, Contract
from strut.tool_gateway.policy import check_policy, narrow_profile
from strut.tools.edit_files import EditFile
from strut.tools.git.update_git import UpdateGit
from strut.tools.shell.run_shell import RunShell, ShellInput
from tests.support.runs import HARMLESS

PROFILES = ("readonly", "testing", "development", "devops", "networked", "production")
READS, WRITES = "allow allow allow allow allow allow", "deny deny allow allow allow ask"
EXPECTED = {
    **dict.fromkeys([*OPERATORS, "plan_search", "bundle", "read_file", "list_files", "grep", "delegate", "ask"], READS),
    "research": READS,
    **dict.fromkeys(["edit_file", "write_file", "store_aspects", "undo"], WRITES),
    **dict.fromkeys("find_definition find_references hover list_symbols diagnostics code_actions".split(), READS),
    **dict.fromkeys(["reflect", "find_code", "repo_map", "search_docs", "get_doc"], READS),
    **dict.fromkeys(["rename_symbol", "apply_action", "format_file"], WRITES),
    "run_shell": "deny allow allow allow allow ask",
    "check_process": "deny allow allow allow allow allow",
    "update_git": "deny deny ask ask ask ask",
    "run_shell, with the network": "deny deny deny ask ask ask",
    "run_shell, unguarded": "deny ask ask ask ask ask",
    "an external mutation": "deny deny deny deny ask ask",
    "a payment": "deny deny deny deny deny ask",
}
EXTERNAL = Contract(
    **HARMLESS | {"capabilities": frozenset({Capability.EXTERNAL}), "side_effects": True, "network": True}
)
PAYMENT = replace(EXTERNAL, capabilities=frozenset({Capability.EXTERNAL, Capability.MONEY}))


def test_every_profile_against_every_tool(strut):
    tools = strut._service.container.services.tools
    contracts = {name: tool.contract for name, tool in tools.items()} | {
        "an external mutation": EXTERNAL,
        "a payment": PAYMENT,
        "update_git": UpdateGit.contract,
    }
    contracts["run_shell, with the network"] = tools["run_shell"].contract_for(ShellInput(command="x", network=True))
    contracts["run_shell, unguarded"] = tools["run_shell"].contract_for(ShellInput(command="x", unguarded=True))
    assert {
        name: " ".join(check_policy(name, each, "", profile).action for profile in PROFILES)
        for name, each in contracts.items()
    } == EXPECTED


@pytest.mark.parametrize(
    "command", ["ls && touch m", "ls $(touch m)", "ls > m", "ls `touch m`", "ls\ntouch m", "ls | sh", "ls;rm m"]
)
def test_a_rule_that_allows_a_command_does_not_cover_what_is_chained_to_it(command):
    rules = [Rule("allow", "run_shell", "ls*")]
    assert [
        check_policy("run_shell", RunShell.contract, each, "production", rules).action for each in ("ls -l", command)
    ] == [
        "allow",
        "ask",
    ]


def test_a_denial_covers_any_part_and_no_rule_lifts_a_profiles_or_spares_a_payment():
    rules = [Rule("deny", match="git push*"), Rule("allow")]
    assert check_policy("run_shell", RunShell.contract, "cd a && 'git'  push -f", "development", rules).rule == "rule 1"
    assert check_policy("run_shell", RunShell.contract, "ls", "readonly", rules).action == "deny"
    assert check_policy("pay", PAYMENT, "", "production", rules).action == "ask"


@pytest.mark.parametrize("parent", PROFILES)
def test_a_child_is_never_allowed_more_than_its_parent_or_its_own_profile(parent):
    strictness = ["allow", "ask", "deny"].index
    for child, contract in product(PROFILES, (EditFile.contract, RunShell.contract, EXTERNAL, PAYMENT)):
        *bounds, own = (
            strictness(check_policy("t", contract, "", each).action)
            for each in (parent, child, narrow_profile(parent, child))
        )
        assert own >= max(bounds)
    assert narrow_profile(parent, None) == narrow_profile(parent, parent) == parent
