from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from strut.journal.events import MessageAdded
from strut.presentation.plan_outline import OutlineNode
from strut.tui.text_lines import to_strip
from strut.tui.turn import Turn
from strut.tui.views.agent_activity import _call
from strut.tui.views.plan import lanes


def drawn(needs):
    nodes = [OutlineNode(name, "", list(own), "waiting", None, None, "") for name, own in needs.items()]
    return [f"{before}{node.id}{after}".rstrip() for node, (_, before, after) in zip(nodes, lanes(nodes), strict=True)]


def test_a_diamond_forks_and_joins():
    assert drawn({"a": "", "b": "a", "c": "a", "d": "bc"}) == ["a", "├─b", "c │", "d─╯"]


@given(st.lists(st.sets(st.integers(0, 7)), min_size=1, max_size=8))
def test_a_line_has_a_joint_or_a_lane_for_each_step_that_is_needed(picks):
    needs = {str(number): [str(each) for each in own if each < number] for number, own in enumerate(picks)}
    for row, own in zip(drawn(needs), needs.values(), strict=True):
        assert len(own) - sum(map(row.count, "├╰┼┴┤╯")) in {0, 1}


def test_a_plug_ins_result_is_shown_whatever_its_fields_are_called():
    result = MessageAdded(path="", message={"role": "tool", "content": "Built."})
    state = SimpleNamespace(output=lambda step: {"exit_status": 0, "diff": 0.5})
    rows = _call({"name": "ci_build", "id": "call0", "arguments": {}}, result, state, 80)
    assert [to_strip(row).text.strip() for row in rows] == ["→ ci_build", "Built."]


def test_advice_for_the_command_line_becomes_a_slash_command_that_works():
    (turn := Turn("")).end(error="Use `strut resume --yes`, `strut undo R` or `strut trust`. Pass --yes to approve it.")
    assert turn.error == "Use `/resume`, `/undo R` or `strut trust`."
