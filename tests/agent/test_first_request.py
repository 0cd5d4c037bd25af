"""An agent's first request stays short, whatever the project brings."""

import json

import pytest

from strut.agent.prompt.first_request import CHAT_TEMPLATE_TOKENS, tokens_in
from tests.support.agents import acting, results
from tests.support.files import write
from tests.support.stand_ins import Say

RULE = "- Write the simplest code that does the job, and run the tests before you answer.\n"
NOTES = f"# Shop\n{RULE * 12}```sh\n# not a heading\n{RULE * 4}# nor this\n```\n## Releases\n{RULE * 30}LAST"
CODE = "def total_{0}(prices):\n" + "    subtotal = sum(price.amount * price.count for price in prices)\n" * 8


@pytest.fixture
def project(workspace):
    write(workspace, {"AGENTS.md": NOTES, **{f"cart_module_{n}.py": CODE.format(n) for n in range(28)}})
    return workspace


@pytest.mark.parametrize("skills", [3, 40])
def test_long_notes_skills_code_and_a_failing_check_share_1500_tokens(skills, project, stand_in, sandboxed, cli):
    skill = f"---\ndescription: {'Use this when you prepare a release. ' * 25}\n---\nDo it."
    write(project / ".agents/skills", {f"kind-of-release-{n}/SKILL.md": skill for n in range(skills)})
    cli("trust")
    (model := stand_in("embedded")).replies = [Say("THOUGHT: Done.\nACTION: answer\nNo.")]
    check = "seq -f 'error: expected %g, and got nothing' 99; false"
    said = cli("do", "Fix the total of the prices", "--verify", check, "--model", model.spec, "--max-calls", 1).err
    system, first = (message["content"] for message in model.seen[0].body["messages"])
    assert 1300 < tokens_in(system) + tokens_in(first) + CHAT_TEMPLATE_TOKENS <= 1500
    assert f"{RULE}```\n[AGENTS.md goes on, with Releases. Read it for the rest.]" in system
    assert ("kind-of-release-1" in system, "Use this when" in system) == (True, skills == 3)
    assert ("expected 1," in first, first.endswith("Task: Fix the total of the prices")) == (True, True)
    assert "first 1,200 characters of AGENTS.md" in said


@pytest.mark.parametrize("model", ["openai:small-3b", "openai:large-70b"])
def test_a_model_on_a_server_starts_within_3000_tokens_and_gets_the_rest_of_the_notes_once(model, project, agents, cli):
    rules = [f"- Rule {number} is to run the tests before you answer." for number in range(140)]
    skill = f"---\ndescription: {'Use this when you prepare a release. ' * 25}\n---\nDo it."
    write(project / ".agents/skills", {f"kind-of-release-{n}/SKILL.md": skill for n in range(12)})
    write(project, {"AGENTS.md": "\n".join(rules)})
    cli("trust")
    agents.script = acting({"": [*(("read_file", {"path": f"cart_module_{n}.py"}) for n in range(2)), "Done."]})
    assert "AGENTS.md" not in cli("do", "Fix the total of the prices", "--model", model).err
    first = agents.requests[0]
    system, task = (message["content"] for message in first["messages"])
    assert tokens_in(system + task + json.dumps(first.get("tools", ""))) + CHAT_TEMPLATE_TOKENS <= 3000
    one, two = results(agents.requests[-1])
    assert [(system + one + two).count(rule) for rule in rules] == [1] * len(rules)
    assert rules[-1] in one


@pytest.mark.parametrize(("text", "counted"), [(RULE * 10, 180), (CODE.format(1), 119)])
def test_the_count_is_a_little_above_that_of_smollm3s_tokenizer(text, counted):
    assert counted <= tokens_in(text) <= 1.15 * counted
