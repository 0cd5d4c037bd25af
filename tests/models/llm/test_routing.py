from dataclasses import replace

import pytest

from strut.base.config.harness import Harness
from strut.base.errors import ModelError, Refused
from strut.base.progress import ignore
from strut.journal import CallContext, Run
from strut.models.llm.messages import Image, Message
from strut.models.llm.model_selection import CandidateModel, Needs, route
from strut.models.llm.prices import per_million
from strut.models.llm.profile import ModelProfile
from tests.support.http import unserved_url
from tests.support.model_server import Fault
from tests.support.runs import started, using
from tests.support.stand_ins import Say

LOCAL = ModelProfile(
    identity="", destination=None, small=True, concurrency=1, window=1000, native_tools=False, vision=False
)
AWAY = replace(LOCAL, destination="far", window=10**6, native_tools=True, vision=True)
QUESTION = "How many entries does the cache hold?"
SURVEY = "What trade-offs are named?"
HISTORY = [
    Message(role="user", content="My name is Ada."),
    Message(role="assistant", content="Hi."),
    Message(role="user", content="Go on."),
]


def spare(name, profile=LOCAL, **changes):
    return CandidateModel(name, "spare", replace(profile, **changes))


@pytest.mark.parametrize(
    ("failures", "spares", "needs", "chosen", "reason"),
    [
        (1, [spare("a", native_tools=True)], Needs(tools=True), "main", "it is the main model"),
        (0, [spare("a", AWAY)], Needs(tokens=5000), "main", "it is the main model"),
        (0, [spare("a"), spare("b", window=9000)], Needs(tokens=5000), "b", "main has too small a window"),
        (0, [spare("a", AWAY), spare("b", vision=True)], Needs(vision=True), "b", "main can't see images"),
        (0, [spare("a")], Needs(vision=True), "cloud", "main can't see images"),
        (2, [spare("a"), spare("b")], Needs(), "a", "main failed 2 times in a row"),
        (
            2,
            [spare("a", price=per_million(900, 0)), spare("b")],
            Needs(tokens=900),
            "b",
            "main failed 2 times in a row",
        ),
        (2, [], Needs(), "cloud", "main failed 2 times in a row"),
    ],
)
def test_the_router_chooses_and_says_why(failures, spares, needs, chosen, reason):
    candidates = [CandidateModel("main", "main", LOCAL, failures), *spares, CandidateModel("cloud", "cloud", AWAY)]
    selection = route(candidates, needs, 2, Harness())
    assert (selection.spec, selection.reason) == (chosen, reason)


@pytest.fixture
def local(stand_in):
    return stand_in("ollama")


@pytest.fixture
def cloud(stand_in):
    served = stand_in("anthropic")
    served.replies = [Say("from the cloud")]
    return served


def talk(gateway, context, messages=HISTORY):
    return gateway.chat(messages, (), context, max_tokens=9)


def test_escalation_moves_the_rest_of_the_turn_with_its_history_and_the_next_turn_starts_local(
    local, cloud, context, journal
):
    async def turn(gateway):
        first = await talk(gateway, context)
        gateway.routing.escalate("this needs a proof", context)
        return [each.content for each in (first, await talk(gateway, context), await talk(gateway, context))]

    assert using(turn, local.spec, cloud_model=cloud.spec) == ["hello", "from the cloud", "from the cloud"]
    assert "My name is Ada." in cloud.seen[0].text
    assert [(each.model, each.reason) for each in journal.state(context.run.state.run).routing] == [
        (local.spec, "it is the main model"),
        (cloud.spec, "this needs a proof"),
    ]
    resumed = CallContext.of(Run(journal, journal.state(context.run.state.run), ignore))
    using(lambda gateway: talk(gateway, resumed), local.spec, cloud_model=cloud.spec)
    assert (len(local.seen), len(cloud.seen)) == (1, 2)
    with Run.start(journal, started(), ignore) as run:
        assert (
            using(lambda gateway: talk(gateway, CallContext.of(run)), local.spec, cloud_model=cloud.spec).content
            == "hello"
        )


@pytest.mark.parametrize("failure", [Fault(500, "out of memory"), Say("")])
def test_repeated_local_failure_escalates_only_if_a_cloud_model_is_named(local, cloud, context, failure):
    local.replies = [failure]

    async def alone(gateway):
        with pytest.raises(Refused, match="STRUT_CLOUD_MODEL"):
            gateway.routing.escalate("please", context)
        try:
            return await talk(gateway, context)
        except ModelError:
            return None

    assert (using(alone, local.spec), cloud.seen) == (None, [])
    assert using(lambda gateway: talk(gateway, context), local.spec, cloud_model=cloud.spec).content == "from the cloud"
    assert "failed 2 times in a row" in context.run.state.escalation.reason


def test_one_bad_reply_a_wrong_name_and_an_overflow_do_not_escalate(local, cloud, context):
    local.replies = [Say(""), Say("hello"), local.overflow]
    assert using(lambda gateway: talk(gateway, context), local.spec, cloud_model=cloud.spec).content == "hello"
    for spec in (local.spec, "ollama:typo"):
        with pytest.raises(ModelError):
            using(lambda gateway: talk(gateway, context), spec, cloud_model=cloud.spec)
    assert cloud.seen == []


def test_an_image_that_the_local_model_refuses_escalates(stand_in, cloud, context):
    stand_in("openai").replies = [Fault(500, "image input is not supported - you may need to provide the mmproj")]
    looking = [Message(role="user", content="What?", images=(Image(media_type="image/png", base64="AA=="),))]
    using(lambda gateway: talk(gateway, context, looking), cloud_model=cloud.spec)
    assert (cloud.seen[0].images, context.run.state.escalation.reason) == (1, "openai:m can't see images")


def test_a_local_spare_comes_before_the_cloud(stand_in, cloud, context):
    stand_in("openai")
    assert (
        using(
            lambda gateway: talk(gateway, context), "ollama:m", spare_models=("openai:m",), cloud_model=cloud.spec
        ).content
        == "hello"
    )
    assert (cloud.seen, context.run.state.routing[0].reason) == ([], "ollama:m could not be reached")


def test_cloud_keys_alone_send_nothing_away_even_when_the_local_model_is_down(cli, notes, cloud, stand_in):
    others = [cloud, stand_in("openai"), stand_in("claude-cli")]
    result = cli("ask", QUESTION, notes, "--model", "ollama:m")
    assert "ollama serve" in result.error
    assert [each.seen for each in others] == [[], [], []]


def test_the_screen_and_the_answer_say_what_left_the_machine(cli, notes, server, cloud, monkeypatch):
    monkeypatch.setenv("STRUT_CLOUD_MODEL", cloud.spec)
    assert "Sending" not in cli("ask", QUESTION, notes, "--model", "openai:m").err
    assert cli("ask", QUESTION, notes, "--model", "none").status == 0
    assert cloud.seen == []
    monkeypatch.setenv("OPENAI_BASE_URL", unserved_url())
    cloud.replies = [Say('{"answer": "no"}')]
    result = cli("ask", QUESTION, "--model", "openai:m", "--json")
    assert result.err.index(f"Escalating to {cloud.spec}: openai:m failed") < result.err.index(
        "Sending your text to Anthropic"
    )
    assert [each["model"] for each in result.json["routing"]] == ["openai:m", cloud.spec]
    assert result.json["usage"]["usd"] > 0


def test_dollars_are_capped_by_default_and_before_each_call(cli, notes, server, workspace):
    server.usage = {"prompt_tokens": 1000, "completion_tokens": 0}
    cli("trust")
    (workspace / ".strut/config.toml").write_text('[prices]\n"openai:m" = [2000, 0]')
    stopped = cli("ask", SURVEY, notes, "--model", "openai:m", "--json", "--no-cache", "--effort=thorough")
    assert (stopped.json["status"], "--max-usd 5" in stopped.error) == ("budget_exhausted", True)
    server.requests.clear()
    assert cli("ask", SURVEY, "--model", "openai:m", "--max-usd", 0.01, "--no-cache", "--effort=thorough").status == 1
    assert server.requests == []
    assert cli("resume", "--max-usd", 500, "--max-calls", 3, "--json").json["status"] == "budget_exhausted"
    assert cli("resume", "--max-calls", 500, "--json").json["status"] == "completed"
