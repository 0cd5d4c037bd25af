import pytest
from hypothesis import given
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
    path, call = draw(st.sampled_from("abc")), draw(st.sampled_from("xyz"))
    script = [
        events.StepStarted(path=path, tool="t"),
        events.CallStarted(call=call, kind="model", request=draw(OBJECTS), idempotent=True),
        events.CallFinished(call=call, result=draw(OBJECTS), usage=Usage(1, draw(st.integers(0, 99)), 2, 0.1)),
        draw(
            st.sampled_from(
                [events.StepFinished(path=path, output={"#": 1}), events.StepFailed(path=path, failure=FAILURE)]
            )
        ),
        events.RunFinished(status="failed", failure=FAILURE),
        events.RunResumed(model="other", limits=Limits(calls=3)),
    ]
    return script[: draw(st.integers(1, len(script)))]


@given(st.lists(steps(), max_size=3))
def test_the_stored_events_fold_to_the_state_that_the_live_run_had(journal, script):
    with Run.start(journal, started(), ignore) as run:
        emitted = [event for step in script for event in step]
        for event in emitted:
            run.emit(event)
    assert journal.state(run.state.run) == run.state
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
