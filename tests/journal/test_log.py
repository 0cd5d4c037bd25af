import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from strut.base.budget import Limits, Usage
from strut.base.errors import InputError, Refused
from strut.base.progress import ignore
from strut.journal import Failure, Run, events
from tests.support.runs import started

KEYS = st.sampled_from(["#", "##", "#a", "a", ""]) | st.text(max_size=5)
LEAVES = st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text().map(lambda t: t * 40)
OBJECTS = st.dictionaries(
    KEYS, st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=8), max_size=3
)
FAILURE = Failure(code="failed", message="no")


@st.composite
def steps(draw):
    path = draw(st.sampled_from(["a", "b", "a/c"]))
    call, effect = f"{path}:{draw(st.sampled_from('xy'))}:1", draw(st.sampled_from(["", "rm x"]))
    result = draw(OBJECTS | st.just({"changes": ["f"], "diff": "+x"}))
    middle = [
        events.CallStarted(call=call, kind="tool", request=draw(OBJECTS), idempotent=not effect, effect=effect),
        events.CallFinished(call=call, result=result, usage=Usage(1, draw(st.integers(0, 99)), 2, 0.1)),
        events.CallFailed(call=call, failure=FAILURE),
        events.PlanAdopted(path=draw(st.sampled_from(["", path])), plan=draw(OBJECTS), source="file", bindings={}),
        events.PlanFailed(reason="no"),
        events.MessageAdded(path=draw(st.sampled_from(["", path])), message=draw(OBJECTS), whole=draw(st.booleans())),
        events.Compacted(path=path, messages=1, account="short"),
        events.ModelChosen(model="m", reason="", scores={"m": 0.5}),
        events.Escalated(reason="hard"),
        events.PolicyDecided(path=path, tool="t", action="ask", rule="r", approved=True),
        events.StepFinished(path=path, output={"#": 1}),
        events.StepFailed(path=path, failure=FAILURE, stands=draw(st.booleans())),
        events.RunFinished(status="failed", failure=FAILURE),
        events.RunResumed(model="other", limits=Limits(calls=3)),
    ]
    return [events.StepStarted(path=path, tool="t"), *draw(st.lists(st.sampled_from(middle), max_size=8))]


@settings(max_examples=60)
@given(st.lists(steps(), max_size=3))
def test_replay_gives_the_state_that_the_live_run_had_at_every_event(journal, script):
    live, emitted = [], [event for step in script for event in step]
    with Run.start(journal, started(), live.append) as run:
        for event in emitted:
            run.emit(event)
    assert [journal.state(run.state.run, length) for length in range(1, len(emitted) + 2)] == live
    assert [event for event, _ in journal.events(run.state.run)][1:] == emitted


def test_a_large_value_is_stored_once(journal, context, tmp_path):
    text = "".join(str(hash((number, 1))) for number in range(3000))
    for number in range(100):
        context.run.emit(events.CallFinished(call=str(number), result={"number": number, "text": text}))
    journal.close()
    assert (tmp_path / "journal.db").stat().st_size < 3 * len(text)


def test_a_run_has_one_driver_at_a_time(journal, context):
    with (
        pytest.raises(Refused, match="another process"),
        Run.resume(journal, context.run.state.run, "none", Limits(), ignore),
    ):
        pass


def test_an_unknown_run_is_named(journal):
    with pytest.raises(InputError, match="no run nope"):
        journal.state("nope")
