"""The embedded model's proposals for a fix are tried on a copy. Its replies here are scripted."""

import pytest

from strut.agent.small_model.failure_digest import digest
from strut.agent.small_model.gaps import gaps
from strut.agent.small_model.suspects import suspects
from strut.workspace import Workspace
from tests.support.files import write
from tests.support.stand_ins import Say

CODE = """def total(prices):
    if prices is None:
        return 0
    result = 0
    for price in prices[1:]:
        result += price
    return result
"""
FIXED = CODE.replace("[1:]", "")
ANSWER = "THOUGHT: Done.\nACTION: answer\nFixed."


@pytest.fixture
def fix(stand_in, sandboxed, workspace, cli, monkeypatch):
    monkeypatch.setenv("STRUT_DECISION", "false")
    model = stand_in("embedded")
    write(workspace, {"cart.py": CODE, "test_total.py": "from cart import total\nassert total([1, 2]) == 3\n"})

    def run(rewrite, line, *options, check="python3 test_total.py"):
        def reply(seen):
            model.files.append((workspace / "cart.py").read_text())
            if "<MISSING>" in seen.text:
                return Say(f"```\n{line if 'for price in <MISSING>' in seen.text else 'pass'}\n")
            return Say(f"```\n{rewrite}```" if "has a bug" in seen.text else ANSWER)

        model.replies, model.files = [reply], []
        arguments = ("--verify", check, "--model", model.spec, "--json", *options)
        return cli("do", "Make the test pass", *arguments).json, model

    return run


def test_a_filled_in_line_that_passes_is_the_only_change_that_reaches_the_file(fix, workspace):
    outcome, model = fix(CODE.replace("+=", "-="), "for price in prices:")
    assert (outcome["verified"], model.files[-1], set(model.files[:-1])) == (True, FIXED, {CODE})
    assert '"    for price in prices:\\n"' in model.seen[-1].body["grammar"]


def test_of_a_function_that_is_written_again_only_what_the_check_needs_is_kept(fix, workspace):
    rewritten = "def total(prices):\n    result = 0\n    for price in prices:\n        result += price\n    # Done\n    return result\n"
    outcome, model = fix(rewritten, "")
    assert (outcome["verified"], (workspace / "cart.py").read_text(), len(model.seen)) == (True, FIXED, 2)


def test_with_no_proposal_that_passes_the_agent_starts_on_untouched_files(fix):
    outcome, model = fix("def total(prices):\n    return (\n", "for price in []:")
    assert (outcome["error"]["code"], outcome["changes"], "ACTION" in model.seen[-1].text) == ("unverified", [], True)


def test_a_check_that_hung_is_searched_for_too_and_the_model_is_told_that_it_now_passes(fix):
    outcome, model = fix(FIXED, "", check="python3 test_total.py || timeout 0.1 sleep 9")
    assert (outcome["verified"], "It never ends." in model.seen[0].text, "now passes" in model.seen[-1].text) == (
        True,
        True,
        True,
    )


def test_text_between_functions_is_no_suspect(workspace):
    write(workspace, {"cart.py": f'{CODE}\n"""\nThe total of the prices in a test.\n"""\n'})
    assert [
        own.name for own in suspects("The test of total in cart.py fails", "", ["cart.py"], Workspace(workspace))
    ] == ["total"]


def test_nothing_is_tried_where_each_command_needs_approval(fix):
    _, model = fix(FIXED, "", "--profile", "production", "--yes")
    assert not any("has a bug" in seen.text for seen in model.seen)


def test_a_gap_hides_the_rest_of_a_line_a_new_line_or_what_brackets_hold():
    lines = [
        "def f(a):",
        '    """Text',
        "    that (goes) on.",
        '    """',
        "    if a:",
        "        a = g(a, 1)",
        "    return a",
    ]
    shown = [next(line.strip() for line in gap.shown if "<MISSING>" in line) for gap in gaps(lines)]
    assert [line for line in shown if line != "<MISSING>"] == [
        "a = <MISSING>",
        "if <MISSING>",
        "return <MISSING>",
        "a = g(<MISSING>)",
    ]
    assert all(set(lines[:4]) <= set(gap.shown) for gap in gaps(lines))


def test_a_long_failure_keeps_its_inputs_and_assertions():
    case = "____ test_sum ____\n\ngiven = [1, 2]\n\n    def test_sum(given):\n" + "        prepare()\n" * 30
    output = case + ">       assert total(given) == 3\nE       assert 2 == 3\n" + "1 failed in 0.1s"
    assert digest(output, 200).split("\n") == [
        "given = [1, 2]",
        ">       assert total(given) == 3",
        "E       assert 2 == 3",
        "[Run it to see the rest.]",
        "1 failed in 0.1s",
    ]
