from tests.support.files import write

PLAN = 'steps: [{id: owner, tool: ask, args: {question: "What is the owner of RFC 1?"}}]'


def test_an_ask_step_is_summarized_by_its_first_statement_escaped_once(workspace, cli):
    write(workspace, {"p.yml": PLAN, "rfc-1.md": '---\nowner: "a*b"\n---\n# Cache\n\nIt holds 10 entries.\n'})
    answer = cli("plan", "run", "p.yml", "--model", "none", "--json").json["answer"]
    assert answer == r"- owner: rfc-1.md – owner: a\*b."
