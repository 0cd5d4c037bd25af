"""The lines around the prompt: the views' tabs, a hint about what Enter will do, and the session's status."""

import time

from rich.style import Style
from rich.text import Text

from strut.journal import RunState
from strut.presentation.plan_outline import duration
from strut.tui.commands import COMMANDS
from strut.tui.completion import completions
from strut.tui.session import Session
from strut.tui.text_lines import joined
from strut.tui.views import VIEWS

SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
SCRUBBER_WIDTH = 16
ENTER_HINTS = {
    "question": ("Enter asks", "/do for a task"),
    "task": ("Enter starts a task", "/ask to only ask"),
    "question for the agent": ("Enter asks the agent, which changes nothing", "/ask or /do"),
    "unclear": ("Enter lets the model choose: question or task", "/ask or /do"),
}


def tabs(shown: str) -> Text:
    text = Text(no_wrap=True)
    for number, name in enumerate(VIEWS, 1):
        style = Style.parse("bold reverse" if name == shown else "dim") + Style.from_meta({"view": name})
        text.append(f" F{number} {name.capitalize()} ", style)
    return text


def hint(session: Session, typed: str) -> Text:
    name = typed.partition(" ")[0].removeprefix("/")
    if typed.startswith("/") and (command := COMMANDS.get(name)) and typed.strip() == f"/{name}":
        return joined((f"/{name} {command.usage}  ", "cyan"), (command.summary, "dim"))
    word, options = completions(typed, session) if "/" in typed or "@" in typed else ("", [])
    if (options and options != [word]) if word.startswith("@") else ("/" in typed and len(options) > (" " in typed)):
        return joined(("Tab: ", "dim"), (" ".join(option.strip() for option in options[:40]), "cyan"))
    if session.is_busy:
        taken = time.time() - session.turns[-1].began
        return joined(
            (f"{SPINNER[int(taken * 4) % len(SPINNER)]} Working, {duration(taken // 1).replace('.0', '')}", "cyan"),
            (f"  Enter {'tells the agent' if session.can_steer else 'sends this next'} ·" if typed else "", "dim"),
            (f"  {len(session.waiting)} waiting ·" if session.waiting else "", "dim"),
            ("  Esc cancels", "dim"),
        )
    if session.is_proposing and not typed.startswith("/"):
        return joined(("Enter revises the plan", "cyan"), ("  /do carries it out.", "dim"))
    if not typed or typed.startswith("/"):
        return Text()
    action, other = ENTER_HINTS[session.expected_kind(typed)]
    return joined((action, "cyan"), (f"  Start with {other}.", "dim"))


def scrubber(state: RunState, events: int) -> Text:
    done, event = SCRUBBER_WIDTH * state.length // events, list(state.log)[-1]
    where = joined(
        ("━" * done, "cyan"),
        ("─" * (SCRUBBER_WIDTH - done), "dim"),
        (f" {state.length:,} of {events:,}  ", "bold"),
        f"{event.type} {event.path} {event.text}",
    )
    return Text("\n").join([where, Text("← → one event · ↑ ↓ a tenth · Home End · Esc leaves the replay", "dim")])


def status(session: Session, width: int) -> Text:
    if not (workspace := session.status):
        return Text()
    usage, model = session.usage, workspace.model
    state = next((turn.state for turn in session.turns[-1:] if turn.state), None)
    # The router may have moved this turn to another model.
    model = next(
        (other for other in workspace.others if state and state.routing and other.spec == state.routing[-1].model),
        model,
    )
    rest = f" · {workspace.profile} · {workspace.sandbox or 'no sandbox'} · {usage.tokens:,} tokens · ${usage.usd:.2f}"
    spec = joined((model.spec, "bold"))
    spec.truncate(max(8, width - len(rest) - len(model.tier) - 3), overflow="ellipsis")
    return spec + joined((" · ", "dim"), (model.tier, "yellow" if model.tier == "cloud" else "green"), (rest, "dim"))
