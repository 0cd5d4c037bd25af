import asyncio

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from strut.base.errors import InputError
from strut.plans.plan import Plan
from strut.plans.references import resolve
from strut.plans.scheduler import run_plan
from strut.plans.validation import prepare_plan, validate
from strut.tool_gateway import ToolGateway
from tests.support.runs import Add


def plan_of(**steps):
    return Plan(
        name="p", steps=[{"id": name, "tool": "add", "args": {"numbers": value}} for name, value in steps.items()]
    )


def run(plan, tool, context, **bindings):
    async def in_time():
        async with asyncio.timeout(10):
            return await run_plan(plan, bindings, ToolGateway([tool]), context)

    return asyncio.run(in_time())


def test_outputs_and_bindings_flow_along_references(context):
    plan = plan_of(last=["$left.total", "$right.total"], left="$start", right=["$start", 10])
    assert run(plan, Add(), context, start=[1, 2])["last"] == {"total": 16}


def test_a_step_starts_when_its_own_inputs_are_ready(context):
    released = asyncio.Event()

    async def slow_one_waits_for_the_grandchild(numbers):
        if numbers == [100]:
            await released.wait()
        if numbers == [1, 1]:
            released.set()

    plan = plan_of(slow=[100], quick=[1], after_quick=["$quick.total", 1])
    assert run(plan, Add(slow_one_waits_for_the_grandchild), context)["slow"] == {"total": 100}


def test_a_failure_keeps_its_siblings_and_only_the_rest_runs_again(context):
    async def fail_on_one(numbers):
        await asyncio.sleep(0 if numbers == [1] else 0.01)
        if numbers == [1]:
            raise InputError("broken")

    plan = plan_of(a=[1], b=[2], c=["$a.total", "$b.total"])
    with pytest.raises(InputError, match="broken"):
        run(plan, Add(fail_on_one), context)
    assert {path: step.status for path, step in context.run.state.steps.items()} == {"a": "failed", "b": "completed"}
    mended = Add()
    assert run(plan, mended, context)["c"] == {"total": 3}
    assert mended.calls == [[1], [1, 2]]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("{tool: sum}", "step step2, tool: there is no tool sum"),
        ("{tool: add}", "step step2, numbers: Field required"),
        ("{tool: add, args: {numbers: [x]}}", "step step2, numbers: .*integer"),
        ("{tool: add, args: {numbers: $nope}}", r"step step2, numbers: \$nope is neither"),
        ("{tool: add, args: {numbers: [$step1.sum]}}", "step step2, numbers: add has no output sum, only total"),
        ("{tool: add, args: {numbers: [$step2.total]}}", "step step2, numbers: a cycle"),
        ("{id: step1, tool: add, args: {numbers: []}}", "step step1: another step"),
        ("{tool: add", "p.yml is not valid YAML"),
        ("{args: {}}", r"p.yml is not a plan: step 2, tool"),
        ("{tool: add, arg: {}}", "step 2, arg: Extra"),
    ],
)
def test_a_bad_plan_is_refused_before_anything_runs(context, step, message):
    tool = Add()
    text = f"name: p\nsteps:\n- {{tool: add, args: {{numbers: [1]}}}}\n- {step}"
    with pytest.raises(InputError, match=message):
        run(Plan.parse(text, "p.yml"), tool, context)
    assert tool.calls == []


def test_a_missing_binding_is_named(context):
    with pytest.raises(InputError, match="binding start is missing"):
        run(plan_of(a=[1]).model_copy(update={"required_bindings": ["start"]}), Add(), context)


def test_an_unset_optional_binding_leaves_its_argument_out_and_is_nothing_inside_a_text():
    step = {"tool": "add", "args": {"numbers": "$maybe"}}
    plan, bindings = prepare_plan(Plan(name="p", optional_bindings=["maybe"], steps=[step]), {}, {"add": Add()})
    assert (plan.steps[0].args, resolve("<$maybe>", bindings)) == ({}, "<>")


def test_eight_independent_steps_are_all_under_way_at_once(context):
    everyone = asyncio.Barrier(8)
    outputs = run(plan_of(**{f"s{n}": [n] for n in range(8)}), Add(lambda numbers: everyone.wait()), context)
    assert [output["total"] for output in outputs.values()] == list(range(8))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "a: &a [x, x, x]\n"
            + "".join(f"{chr(98 + n)}: &{chr(98 + n)} [{f'*{chr(97 + n)}, ' * 9}]\n" for n in range(12)),
            "aliases that expand",
        ),
        ("steps: &loop [*loop]", "never ends"),
        (f"a: &a [{'x,' * 300}]\nb: [{'*a,' * 200}]", "parts"),
        ("[" * 5000, "nested too deeply|not valid YAML"),
        ("#" * 300_000, "longer than"),
        ("version: 2\nsteps: []", "Upgrade Strut"),
        ("- just a list", "must be a mapping"),
        ("plan_json: '{'", "not a plan"),
    ],
)
def test_a_file_that_is_no_plan_is_refused_quickly(text, message):
    with pytest.raises(InputError, match=message):
        Plan.parse(text, "p.yml")


KEYS = st.sampled_from(
    ["steps", "plan_json", "tool", "args", "id", "scope", "purpose", "tags", "numbers", "add", "$step1"]
)
VALUES = st.recursive(
    KEYS | st.integers() | st.none(), lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=12
)


@given(
    st.dictionaries(KEYS, VALUES)
    | st.builds(lambda step: {"steps": [{"tool": "add"} | step]}, st.dictionaries(KEYS, VALUES))
)
def test_any_yaml_is_refused_clearly_or_is_a_plan_that_survives_saving(document):
    try:
        plan = Plan.parse(yaml.safe_dump(document), "p.yml")
    except InputError as error:
        refusal = str(error)
    else:
        refusal = "p.yml"
        assert Plan.parse(plan.as_yaml(), "p.yml") == plan
        assert (found := validate(plan, None, {"add": Add()})).ok == (not found.errors)
    assert refusal.startswith("p.yml")


@given(st.text("$ab._ {}"))
def test_what_a_reference_brings_is_never_read_as_a_reference(text):
    assert resolve({"whole": "$a", "inside": ["<$a>"]}, {"a": text}) == {"whole": text, "inside": [f"<{text}>"]}
    assert resolve(text.replace("$", "$$"), {}) == text
