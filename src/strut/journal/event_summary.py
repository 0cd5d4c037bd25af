"""A one-line summary of an event, for the logs that people read."""

from typing import NamedTuple, assert_never

from strut.journal import events
from strut.journal.events import Event

MAX_CHARACTERS = 300


class EventSummary(NamedTuple):
    at: float
    type: str
    path: str
    text: str


def summarize_event(event: Event, at: float) -> EventSummary:
    path = getattr(event, "path", "") or getattr(event, "call", "").partition(":")[0]
    text = _text(event)[:MAX_CHARACTERS]
    return EventSummary(at, event.type, path, "" if text == path else text)


def _text(event: Event) -> str:  # noqa: C901 - a case for each event
    match event:
        case events.RunStarted():
            return f"{event.command} {event.request.get('text', '')}"
        case events.RunResumed():
            return event.model
        case events.PlanAdopted():
            return f"{event.plan.get('name')}, from the {event.source}"
        case events.ModelChosen():
            return f"{event.model}: {event.reason}"
        case events.PlanFailed() | events.Escalated():
            return event.reason
        case events.PolicyDecided():
            return f"{event.tool}: {'approved' if event.approved else event.action} ({event.rule})"
        case events.MessageAdded():
            content = str(event.message.get("content") or ("calls a tool" if "tool_calls" in event.message else ""))
            return f"{event.message.get('role')}: {content[:MAX_CHARACTERS]}"
        case events.Steered():
            return event.text
        case events.Compacted():
            return f"the first {event.messages} messages"
        case events.StepStarted():
            return event.tool
        case events.StepFinished():
            return ""
        case events.CallStarted():
            return event.effect or event.model or str(event.request.get("tool", event.kind))
        case events.CallFinished():
            usage = event.usage
            return f"{usage.input_tokens} tokens in, {usage.output_tokens} out" if usage.model_calls else ""
        case events.StepFailed() | events.CallFailed():
            return event.failure.message
        case events.RunFinished():
            return event.status
        case _:
            assert_never(event)
